"""Five public tables, as they were saved."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import NearestNeighbors

from oddsift import read_table
from oddsift.tables import Preparation, Role, as_table

SENSORS = ("temp", "cond", "ph", "do", "turb", "stage")


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "tables"


def having(table, role):
    return tuple(column.name for column in table.columns if column.role is role)


def test_river_sensors(folder, oddest):
    table = read_table(folder / "TonyGrove2014.csv")
    assert len(table) == 20_674
    assert table.schema.feature_names == SENSORS
    assert having(table, Role.TIME) == ("datetime",)
    assert all(table.column(name).doubt for name in having(table, Role.IGNORE))
    no_reading = np.flatnonzero((table.numbers == -9999).any(axis=1))
    assert len(no_reading) == 28
    # A tree of 256 rows seldom holds one of these 28, and cannot cut off what it never saw.
    assert np.isin(no_reading, oddest(table, max_samples=2048)[:50]).all()
    X = Preparation.fit(table).transform(table)
    distances = NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[0][:, -1]
    assert np.isin(no_reading, np.argsort(-distances)[:50]).all()
    marked = pd.read_csv(folder / "TonyGrove2014.csv")["ph_qual"].notna()
    assert_array_equal(table.with_roles({"ph_qual": "label"}).truth, marked)


def test_machine_temperature(folder, oddest):
    table = read_table(folder / "null_machine_temperature_system_failure.csv")
    assert table.schema.feature_names == ("value",)
    assert (len(table), table.truth.sum()) == (22_695, 2_268)
    assert table.truth[oddest(table)[:50]].mean() > 0.9


def test_network_connections(folder, oddest):
    table = read_table(folder / "KDDTest+.txt")
    assert table.schema.feature_names == table.names[:41]
    assert having(table, Role.CATEGORY) == table.names[1:4]
    assert (len(table), table.truth.sum()) == (22_544, 12_833)
    attacks = np.random.default_rng(0).choice(np.flatnonzero(table.truth), 300, replace=False)
    rare = table.take(np.sort([*attacks, *np.flatnonzero(~table.truth)]))
    assert rare.truth[oddest(rare)[:50]].sum() >= 35


def test_bird_strikes(folder, oddest):
    table = read_table(folder / "birdstrikes.csv")
    assert len(having(table, Role.CATEGORY)) == 9
    assert len(having(table, Role.NUMBER)) == 4
    assert having(table, Role.TIME) == ("Flight Date",)
    assert "None" in table.column("Effect Amount of damage").categories
    assert table.column("Cost Total $").numbers.argmax() in oddest(table)[:20]
    assert set(Preparation.fit(table).sources) == set(table.schema.feature_names)


def test_renaming_categories_leaves_the_ranking_alone(folder, oddest):
    table = read_table(folder / "birdstrikes.csv")
    frame = table.to_pandas()
    for name in having(table, Role.CATEGORY):
        frame[name] = "k" + frame[name].str[::-1]
    assert_array_equal(oddest(as_table(frame)), oddest(table))


def test_air_quality(folder):
    table = read_table(folder / "PRSA_data_2010.1.1-2014.12.31.csv")
    assert having(table, Role.ID) == ("No",)
    assert having(table, Role.TIME) == ("year", "month", "day", "hour")
    assert having(table, Role.CATEGORY) == ("cbwd",)
    assert np.isnan(table.column("pm2.5").numbers).sum() == 2_067
    assert len(table) == 43_824
