from contextlib import closing

import pytest

from oddsift.components import create_app
from oddsift.errors import InputError
from oddsift.service.workspace import Workspace
from oddsift.store.accounts import TRIES_FROM_ONE_ADDRESS, Accounts
from oddsift.store.home import Home

PASSWORD = "a long password"
FORM = {"name": "Analyst", "password": PASSWORD}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ODDSIFT_TOKEN", "sesame")
    return Home(tmp_path)


def client_of(home):
    with closing(Workspace(home)) as workspace:  # Signing in needs no worker.
        return create_app(workspace, login=True).server.test_client()


def status(client, **options):
    return client.get("/_dash-layout", **options).status_code


def test_a_login_lasts_until_sign_out_a_new_password_or_removal(empty_home):
    accounts, client = Accounts(empty_home.engine), client_of(empty_home)
    accounts.add("analyst", PASSWORD)
    for ending in (
        lambda: client.post("/sign-out"),
        lambda: accounts.set_password("analyst", PASSWORD),
        lambda: accounts.remove("analyst", None),
    ):
        response = client.post("/", data=FORM, headers={"Origin": "https://localhost"})
        for flag in ("HttpOnly", "Secure", "SameSite=Lax"):
            assert flag in response.headers["Set-Cookie"]
        assert status(client) == 200
        ending()
        assert status(client) == 401


def test_a_login_holds_in_every_web_process(empty_home):
    Accounts(empty_home.engine).add("analyst", PASSWORD)
    one, other = client_of(empty_home), client_of(empty_home)
    one.post("/", data=FORM)
    other.set_cookie("oddsift", one.get_cookie("oddsift").value)
    assert status(other) == 200


def test_guessing_is_limited_across_web_processes(empty_home, monkeypatch):
    monkeypatch.setenv("ODDSIFT_TOKEN", "sesame")
    one, other = client_of(empty_home), client_of(empty_home)
    for _ in range(TRIES_FROM_ONE_ADDRESS):
        assert status(one, headers={"Authorization": "Bearer wrong"}) == 401
    assert other.post("/", data={"token": "sesame"}).status_code == 429
    elsewhere = {"REMOTE_ADDR": "127.0.0.2"}
    assert other.post("/", data={"token": "sesame"}, environ_base=elsewhere).status_code == 303


def test_wrong_names_and_passwords_look_alike(home):
    Accounts(home.engine).add("analyst", PASSWORD)
    client = client_of(home)
    forms = [FORM | {"password": "wrong"}, FORM | {"name": "nobody"}, FORM | {"name": "\0"}]
    forms.append({"name": "", "password": "sesame"})
    responses = [client.post("/", data=form) for form in forms]
    assert {(each.status_code, each.text) for each in responses} == {(401, responses[0].text)}


def test_a_form_from_another_site_fails(home):
    client = client_of(home)
    client.post("/", data={"token": "sesame"})
    followed = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    for headers in ({"Origin": "http://elsewhere.example"}, followed):
        assert client.post("/sign-out", headers=headers).status_code == 403
    assert status(client, headers=followed) == 200


def test_only_the_trusted_proxy_may_name_the_user(home, monkeypatch):
    named = {"X-Forwarded-User": "Analyst@example.org"}
    assert status(client_of(home), headers=named) == 401
    monkeypatch.setenv("ODDSIFT_USER_HEADER", "X-Forwarded-User")
    client = client_of(home)
    assert status(client, headers=named, environ_base={"REMOTE_ADDR": "127.0.0.2"}) == 401
    assert status(client, headers=named) == 200
    assert Accounts(home.engine).names() == ["analyst@example.org"]
    assert client.post("/", data={"name": "analyst@example.org", "password": ""}).status_code == 401


def test_a_page_drawn_for_someone_else_is_refused(home):
    client = client_of(home)
    client.post("/", data={"token": "sesame"})
    assert status(client, headers={"Oddsift-Page-User": "="}) == 200
    assert status(client, headers={"Oddsift-Page-User": "=analyst"}) == 409


@pytest.mark.parametrize("sent_as", ["/tools/odd/review/1", "/review/1"])
def test_a_prefix_may_be_passed_on_or_stripped(home, monkeypatch, sent_as):
    monkeypatch.setenv("ODDSIFT_URL_PREFIX", "/tools/odd/")
    response = client_of(home).post(sent_as, data={"token": "sesame"})
    assert response.location == "/tools/odd/review/1"
    assert "Path=/tools/odd;" in response.headers["Set-Cookie"]


def test_a_program_acts_as_an_account_until_its_password_changes(home):
    accounts, client = Accounts(home.engine), client_of(home)
    accounts.add("analyst", PASSWORD)
    token = accounts.token("analyst", home.secret("cookies"))
    headers = {"Authorization": f"Bearer {token}", "Oddsift-Page-User": "=analyst"}
    assert status(client, headers=headers) == 200
    accounts.set_password("analyst", PASSWORD)
    assert status(client, headers=headers) == 401


def test_a_short_password_is_refused(home):
    with pytest.raises(InputError, match="at least"):
        Accounts(home.engine).add("analyst", "short")
