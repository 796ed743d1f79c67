import io
import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.cluster import until
from oddsift import InputError


def select(review, picked=None, tests=None, text=""):
    made = review.ask("select", picked=picked or {}, tests=tests or {}, text=text)
    return made["token"], review.ask("selected_rows", token=made["token"])


def frame(review, **look):
    packed = review.ask("frame", version=0, look=look)
    start = 4 + int.from_bytes(packed[:4], "little")
    header = json.loads(packed[4:start])
    start += 12 * header["marks"] + 4 * -(-header["marks"] // 2)
    count = header["points"]["count"]
    places = np.frombuffer(packed, "<f4", 2 * count, start + 4 * count).reshape(-1, 2)
    return header, np.frombuffer(packed, "<u4", count, start), places


def test_filters_search_and_sorting_agree_with_pandas(review, payments):
    tests = {
        "c1": {"type": "inRange", "filter": 45, "filterTo": 60},
        "c4": {"type": "notContains", "filter": "SHO"},
    }
    token, rows = select(review, tests=tests, text="0001")
    wanted = payments.query("45 <= amount <= 60 and channel == 'web' and id.str.contains('0001')")
    assert rows == wanted.index.tolist()
    page = review.ask("ranked", start=2, stop=9, selection=token, sort="c3", descending=True)
    assert page["rowCount"] == len(wanted)
    order = wanted.sort_values("distance", ascending=False, kind="stable").index[2:9]
    assert [row["row"] for row in page["rowData"]] == order.tolist()


def test_a_lasso_selects_the_rows_that_are_drawn_inside_it(review, payments):
    _, rows, places = frame(review, axes=[1, 2], colour=4)
    assert (np.diff(places[payments["hour"].argsort(), 1]) >= 0).all()
    square = [[-2, -2], [0, -2], [0, -0.3], [-2, -0.3]]
    inside = rows[(places < [0, -0.3]).all(axis=1)].tolist()
    assert select(review, {"lasso": square, "axes": [1, 2]})[1] == inside != []


@pytest.mark.parametrize(
    "picked", [{"rows": [600]}, {"span": []}, {"lasso": [1, 2, 3]}, {"rule": "x"}, {"lasso": 1}]
)
def test_a_malformed_selection_is_refused(review, picked):
    with pytest.raises(InputError):
        select(review, picked)


def test_a_large_map_shows_density_and_every_lone_row_and_detail_on_zoom(open_file):
    X = np.random.default_rng(0).normal(size=(150_000, 2)).astype("f4")
    X[77_777] = 4, -4
    np.savez(out := io.BytesIO(), X=X)
    review = open_file(out.getvalue(), "large.npz")
    header, rows, _ = frame(review)
    assert header["points"]["dense"]
    assert 77_777 in rows
    assert len(rows) < 60_000
    header, rows, _ = frame(review, box=[0, 0.2, 0, 0.2])
    square = [[0, 0], [0.2, 0], [0.2, 0.2], [0, 0.2]]
    assert not header["points"]["dense"]
    assert rows.tolist() == select(review, {"lasso": square})[1]


def test_remarks_reach_the_card_and_the_exports(review):
    review.send({"rows": [3, 4], "label": "anomaly"})
    review.ask("write_remark", rows=[3], parts={"note": "=called the shop"})
    review.ask("write_remark", rows=[3, 4], parts={"kind": "night"})
    assert review.ask("card", row=3)["remark"] == "night: =called the shop"
    assert review.ask("read_remark", rows=[3, 4]) == {
        "kind": "night",
        "note": "",
        "kinds": ["night"],
    }
    table = pd.read_csv(io.BytesIO(review.exported()))
    assert table["oddsift_kind"].dropna().to_dict() == {3: "night", 4: "night"}
    with review.workspace.download(review.id, "export_answers") as file:
        assert file.read().decode().splitlines() == [
            "id,oddsift_label,oddsift_kind,oddsift_note",
            "000003,anomaly,night,'=called the shop",
            "000004,anomaly,night,",
        ]


def test_a_batch_stays_until_all_of_it_is_answered(review):
    review.configure(strategy="batch-top-k", batch_size=3)
    first, *others = batch = [card["row"] for card in review.send()["batch"]]

    def send(rows):
        event = {"id": f"batch{rows[0]}", "rows": rows, "label": "normal"}
        outlook = review.ask("answer", events=[event], showing=None, batch=batch)
        return [[card["row"] for card in outlook[part]] for part in ("batch", "queue")]

    assert send([first]) == [batch, others]
    following, queue = send(others)
    assert following == queue
    assert len(set(following) - set(batch)) == 3


def test_a_made_up_row_teaches_and_is_never_exported(review):
    review.configure(detector="svdd-neg", learner="refit", strategy="synth-random-outlier")
    before = pd.read_csv(io.BytesIO(review.exported()))
    (card,) = review.send()["queue"]
    assert card["row"] < 0
    assert len(card["place"]) == 2
    assert dict(card["fields"])["channel"] in ("shop", "web")
    review.configure(strategy="top")
    assert until(lambda: review.ask("branches", row=card["row"]))["normal"]["row"] >= 0
    outlook = review.send({"rows": [card["row"]], "label": "normal"})
    assert (outlook["labels"], outlook["anomalies"]) == (1, 0)
    after = review.exported()
    table = pd.read_csv(io.BytesIO(after))
    assert len(table) == 600
    assert table["oddsift_label"].isna().all()
    assert not table["oddsift_score"].equals(before["oddsift_score"])
    review.configure(seed=1)
    review.configure(seed=0)
    assert review.exported() == after
    assert review.configure(detector="lof")["settings"]["learner"] != "refit"


def test_a_saved_review_reopens_whole_and_judges_another_table(review, open_file, payments_csv):
    review.configure(detector="lof", options={"detector": {"n_neighbors": 33}}, budget=0.03)
    review.send({"rows": [3, 4], "label": "anomaly"}, {"rows": [25], "label": "normal"})
    review.ask("write_remark", rows=[3], parts={"kind": "night"})
    with review.workspace.download(review.id, "export_review") as file:
        content = file.read()
    reopened = open_file(content, "march.oddsift")
    assert reopened.exported() == review.exported()
    assert reopened.send({"undo": True})["labels"] == 2

    other = open_file(payments_csv.read_bytes())
    upload = {"id": other.workspace.receive(io.BytesIO(content)), "name": "march.oddsift"}
    other.ask("set_clean", upload=upload)
    ours, theirs = (pd.read_csv(io.BytesIO(each.exported())) for each in (other, review))
    assert ours["oddsift_score"].equals(theirs["oddsift_score"])
    assert other.ask("profile", start=0, stop=1)["columns"][0]["role"] == "id"
