import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from oddsift.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which keep their own licences and are not in this project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def unavailable():
    """Call it with the reason when an outside program is missing: it skips, but never in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture
def run():
    """Runs a command in this process."""

    def invoke(*arguments, **options):
        return CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )

    return invoke


@pytest.fixture(scope="session")
def payments():
    """600 payments. The first 20 are small frauds at night; the next 20 are large but honest."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"{row:06}" for row in range(600)],
            "amount": rng.normal(50, 8, 600).round(2),
            "hour": rng.normal(14, 2, 600).round(1),
            "distance": rng.gamma(9, 1, 600).round(1),
            "channel": rng.choice(["shop", "web"], 600),
            "label": (np.arange(600) < 20).astype(int),
        }
    )
    table.loc[:19, "hour"] = rng.normal(7, 0.6, 20).round(1)
    table.loc[20:39, ["amount", "distance"]] = rng.normal((140, 40), (25, 9), (20, 2)).round(1)
    return table


@pytest.fixture(scope="session")
def payments_csv(payments, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "payments.csv"
    payments.to_csv(path, index=False)
    return path
