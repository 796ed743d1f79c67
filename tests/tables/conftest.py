import io

import numpy as np
import pytest

from oddsift.detectors import IsolationForest
from oddsift.tables import Preparation, read_table, write_table


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """Read text or bytes as a file."""
    return lambda content, name="table.csv", **options: read_table(saved(content, name), **options)


@pytest.fixture(scope="session")
def exported():
    def export(table, added=None, format="csv", **options):
        out = io.BytesIO()
        write_table(table, added or {}, out, format, **options)
        return out.getvalue()

    return export


@pytest.fixture(scope="session")
def oddest():
    """The positions of a table's rows, oddest first by the isolation forest."""

    def rank(table, **settings):
        X = Preparation.fit(table).transform(table)
        forest = IsolationForest(random_state=0, **settings).fit(X)
        return np.argsort(forest.score_samples(X), kind="stable")

    return rank
