import io
from types import SimpleNamespace

import pandas as pd
import pytest

from oddsift.errors import InputError, NotFoundError
from oddsift.history import History
from oddsift.service.offers import OFFERS
from oddsift.service.seats import AWAY_AFTER, Seats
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


def queued(outlook):
    return [card["row"] for card in outlook["queue"]]


@pytest.mark.parametrize("strategy", ["top", "batch-top-k"])
def test_two_analysts_are_never_asked_about_the_same_row(first, second, strategy):
    first.configure(strategy=strategy)
    queues = {each: queued(each.send()) for each in (first, second)}
    for analyst in [first, second, second, first] * 3:
        queues[analyst] = queued(analyst.send({"rows": queues[analyst][:1], "label": "normal"}))
        assert set(queues[first]).isdisjoint(queues[second])
    assert first.send()["labels"] == 12


def test_the_rows_of_an_analyst_who_has_left_go_to_the_others():
    now, session = 0, SimpleNamespace(ledger=SimpleNamespace(history=History()))
    seats = Seats(session, lambda: now)
    seats.hold("first", [1, 2])
    assert (seats.taken("first"), seats.taken("second")) == (set(), {1, 2})
    now = AWAY_AFTER + 1
    assert seats.taken("second") == set()


def test_a_disagreement_is_shown_until_it_is_settled(first, second):
    first.send({"rows": [1, 2, 3], "label": "anomaly"})
    answers = [{"rows": [1], "label": "normal"}, {"rows": [2], "label": "unsure"}]
    assert second.send(*answers)["disputed"] == [1]
    assert first.ask("card", row=1)["opinions"] == [["first", "anomaly"], ["second", "normal"]]
    assert first.send({"rows": [1], "label": "normal"})["disputed"] == []
    assert first.send({"undo": True})["disputed"] == [1]


def test_an_export_says_whose_answer_counts(first, second, review):
    first.send({"rows": [1, 2], "label": "anomaly"})
    second.send({"rows": [2], "label": "normal"}, {"rows": [1], "label": "normal"}, {"undo": True})
    authors = pd.read_csv(io.BytesIO(first.exported()))["oddsift_author"]
    assert authors.dropna().to_dict() == {1: "first", 2: "second"}
    review.send({"rows": [1], "label": "anomaly"})
    assert b"oddsift_author" not in review.exported()
