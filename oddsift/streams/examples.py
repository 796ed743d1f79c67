"""Tables to try oddsift on. Listing them imports nothing heavy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from .shapes import SHAPES, shape

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Example:
    title: str
    summary: str
    file_name: str
    make: Callable[[], "pd.DataFrame"]
    plays: bool = False
    """Whether it is meant to be watched as a stream."""

    def csv(self) -> bytes:
        return self.make().to_csv(index=False).encode()


def _biopsies() -> "pd.DataFrame":
    """Breast Cancer Wisconsin (Wolberg, Street and Mangasarian), with few malignant rows kept."""
    import pandas as pd
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer(as_frame=True).frame
    benign = table.pop("target") == 1
    table["label"] = benign.map({True: "benign", False: "malignant"})
    kept = pd.concat([table[benign], table[~benign].sample(21, random_state=0)])
    return kept.sample(frac=1, random_state=0)


def _pump() -> "pd.DataFrame":
    """A made-up pump with three duties, a bearing that slowly wears, and four kinds of fault."""
    import numpy as np
    import pandas as pd

    rows, rng = 6000, np.random.default_rng(0)
    speed = rng.choice([900.0, 1500.0, 2400.0], rows, p=[0.3, 0.45, 0.25]) + rng.normal(0, 90, rows)
    load, wear = speed / 1500, np.linspace(0, 1, rows)
    weather = 3 * np.sin(np.arange(rows) / 400) + rng.normal(0, 1.5, rows)
    table = pd.DataFrame(
        {
            "time": pd.date_range("2026-03-02", periods=rows, freq="min"),
            "speed_rpm": speed,
            "flow_m3h": 40 * load + rng.normal(0, 1.5, rows),
            "pressure_bar": 1.2 + 2 * load**2 + rng.normal(0, 0.12, rows),
            "power_kw": 2 + 5 * load**2 + rng.normal(0, 0.3, rows),
            "casing_temp_c": 42 + weather,
            "bearing_temp_c": 55 + weather + 4 * wear + rng.normal(0, 0.7, rows),
            "vibration_mms": 2 + 0.5 * wear + rng.normal(0, 0.25, rows),
            "label": "normal",
        }
    )
    faults = {
        "blockage": {"flow_m3h": 0.35, "pressure_bar": 1.5},
        "leak": {"pressure_bar": 0.4, "flow_m3h": 1.35},
        "bearing": {"vibration_mms": 2.1, "bearing_temp_c": 1.2},
        "overload": {"power_kw": 1.9, "casing_temp_c": 1.22},
    }
    faulty = rng.choice(rows, (len(faults), 18), replace=False)
    for chosen, (fault, factors) in zip(faulty, faults.items(), strict=True):
        table.loc[chosen, "label"] = fault
        for column, factor in factors.items():
            table.loc[chosen, column] *= factor * rng.normal(1, 0.04, len(chosen))
    return table.round(dict.fromkeys(table.select_dtypes("number"), 2))


EXAMPLES = {
    "biopsies": Example(
        "Breast biopsies",
        "378 real samples with 30 measurements. 21 are malignant.",
        "biopsies.csv",
        _biopsies,
    ),
    "pump": Example(
        "Pump sensors, live",
        "A generated stream of 6,000 readings, with four kinds of fault.",
        "pump.csv",
        _pump,
        plays=True,
    ),
}
EXAMPLES |= {
    name: Example(title, summary, f"{name}.csv", partial(shape, name))
    for name, (title, summary) in SHAPES.items()
}
