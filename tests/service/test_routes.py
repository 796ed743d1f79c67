import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsift.components import create_app

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture
def client(workspace):
    return create_app(workspace, login=False).server.test_client()


@pytest.fixture
def locked(workspace, monkeypatch):
    monkeypatch.setenv("ODDSIFT_TOKEN", "sesame")
    return create_app(workspace, login=True).server


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
def test_loopback_refuses_other_sites(client, headers):
    assert client.get("/").status_code == 200
    assert client.get("/", headers=headers).status_code == 403
    assert client.put("/api/uploads", data=b"a", headers=headers).status_code == 403


def test_every_route_needs_the_login(locked):
    client = locked.test_client()
    for rule in locked.url_map.iter_rules():
        for method in rule.methods:
            response = client.open(re.sub("<.*?>", "1", rule.rule), method=method)
            assert response.status_code == 401, (method, rule)


def test_the_token_signs_in(locked):
    client = locked.test_client()
    assert client.post("/", data={"token": "wrong"}).status_code == 401
    response = client.post("/", data={"token": "sesame"})
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert client.get("/_dash-layout").status_code == 200
    bearer = {"Authorization": "Bearer sesame"}
    assert locked.test_client().get("/_dash-layout", headers=bearer).status_code == 200


def test_an_upload_past_the_limit_is_refused_unread(client):
    response = client.put("/api/uploads", environ_overrides={"CONTENT_LENGTH": str(2**31)})
    assert response.status_code == 400
    assert "limit of 1 GiB" in response.json["error"]


@settings(max_examples=60)
@given(JSON | st.fixed_dictionaries({"id": st.just("a") | JSON, "rows": JSON, "label": JSON}), JSON)
def test_malformed_answers_are_refused_cleanly(client, review, event, showing):
    url = f"/api/reviews/{review.id}/answers"
    assert client.post(url, json={"events": [event], "showing": showing}).status_code == 400
    assert client.post(url, json={"events": []}).json["labels"] == 0


def test_cells_stay_text_on_a_card(client, open_file):
    review = open_file(b"<i>n</i>,kind\n" + b"1,a\n2,a\n" * 20 + b"99,<script>x</script>\n")
    html = client.get(f"/api/reviews/{review.id}/cards/40").json["html"]
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<i>" not in html
