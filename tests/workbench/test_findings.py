import re

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay
from sklearn.neighbors import NearestNeighbors

from oddsift.labels import Remark
from oddsift.workbench.filters import enclosed
from oddsift.workbench.groups import find_groups
from oddsift.workbench.report import report_of
from oddsift.workbench.similar import similar_rows


def test_look_alikes_and_episodes_are_gathered(opened):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "c"])
    table["time"] = pd.date_range("2026-01-01", periods=3000, freq="min")
    scattered, episode = list(range(50, 3000, 300)), list(range(1000, 1019))
    table.loc[scattered, "a"] += 15
    table.loc[episode, "b"] += np.linspace(9, 40, 19)
    table.loc[7, "c"] = -20
    review = opened(table.sample(frac=1, random_state=0), detector="envelope")
    ids = table.sample(frac=1, random_state=0).index
    groups = {tuple(sorted(ids[group.rows])): group for group in find_groups(review)}
    assert set(groups) == {tuple(scattered), tuple(episode), (7,)}
    assert groups[tuple(episode)].span == ("2026-01-01 16:40:00", "2026-01-01 16:58:00")
    assert groups[tuple(scattered)].span is None
    assert groups[tuple(scattered)].reason.startswith("a is high")


def test_similar_rows_are_the_nearest_of_their_kind(opened, payments):
    review = opened(payments, {1: "anomaly", 2: "anomaly", 25: "normal", 3: "unsure"})
    ordinary, answered = similar_rows(review, 1)
    X = review.held.X
    order = NearestNeighbors(n_neighbors=600).fit(X).kneighbors(X[1:2])[1][0].tolist()
    odd = review.ranking.flagged(0.05)
    assert ordinary == [row for row in order if row not in (1, 2) and not odd[row]][:3]
    assert answered == [2, 25]


@given(st.integers(0, 99))
def test_an_outline_encloses_what_its_hull_does(seed):
    rng = np.random.default_rng(seed)
    corners, points = rng.normal(size=(12, 2)), rng.normal(size=(300, 2))
    outline = corners[ConvexHull(corners).vertices]
    assert (enclosed(points, outline) == (Delaunay(corners).find_simplex(points) >= 0)).all()


def test_the_report_stands_alone_and_keeps_text_as_text(opened, payments):
    table = payments.rename(columns={"hour": "<i>hour</i>"})
    review = opened(table, dict.fromkeys(range(8), "anomaly") | {25: "normal"})
    page = report_of(review, "<script>x</script>", {3: Remark("night", "<img src=x>")})
    assert not re.search("<script|<i>|<img|https?:|href=", page)
    for part in ("&lt;i&gt;hour&lt;/i&gt; is low", "night: &lt;img", "SELECT * FROM", "000003"):
        assert part in page
