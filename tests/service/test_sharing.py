import io

import pytest

from oddsift.errors import InputError, NotFoundError
from oddsift.service.offers import OFFERS
from oddsift.store.accounts import Accounts


@pytest.fixture
def first(workspace, open_file, payments_csv):
    """A review, as its owner sees it."""
    for name in {"first", "second", "third"} - set(workspace.people()):
        Accounts(workspace.home.engine).add(name, None)
    return open_file(payments_csv.read_bytes(), user="first")


@pytest.fixture
def second(first):
    first.workspace.share(first.id, ["second"])
    return first.seen_by("second")


def listed(review):
    return review.id in {summary.record.id for summary in review.workspace.summaries()}


@pytest.mark.parametrize("stranger", ["third", ""])
def test_a_review_does_not_exist_for_those_it_is_not_shared_with(first, second, stranger):
    space = first.seen_by(stranger).workspace
    attempts = [space.record, space.settings, space.delete, space.copy_file, space.import_status]
    attempts += [space.abandon_import, lambda at: space.start_import(at, "a.csv")]
    attempts += [lambda at: space.rename(at, "mine"), lambda at: space.share(at, ["third"])]
    attempts += [lambda at: space.download(at, "export")]
    attempts += [lambda at, offer=offer: space.ask(at, offer) for offer in OFFERS]
    for attempt in attempts:
        with pytest.raises(NotFoundError):
            attempt(first.id)
    assert [listed(each) for each in (first, second, first.seen_by(stranger))] == [1, 1, 0]


def test_only_the_owner_shares_renames_and_deletes(first, second):
    space = second.workspace
    for attempt in (space.delete, lambda at: space.rename(at, "x"), lambda at: space.share(at, [])):
        with pytest.raises(InputError, match="owner"):
            attempt(first.id)
    first.workspace.share(first.id, ["*"])
    assert listed(first.seen_by("third"))
    first.workspace.share(first.id, [])
    with pytest.raises(NotFoundError):
        second.send()


def test_an_upload_is_its_uploaders(first, second):
    upload = {"id": first.workspace.receive(io.BytesIO(b"a\n1\n")), "name": "a.csv"}
    with pytest.raises(NotFoundError):
        second.workspace.start_import(upload["id"], "a.csv")
    for offer in ("import_answers", "set_clean"):
        with pytest.raises(NotFoundError):
            second.ask(offer, upload=upload)


def test_undo_takes_back_only_ones_own_answer(first, second):
    first.send({"rows": [1], "label": "anomaly"})
    second.send({"rows": [2], "label": "normal"})
    event = {"id": "forged", "undo": True}
    first.ask("answer", events=[event], showing=None, author="second")
    outlook = first.send({"undo": True})
    assert (outlook["labels"], outlook["anomalies"]) == (1, 0)
