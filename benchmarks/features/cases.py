"""The tables that features are timed on, and which features are timed on which."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from oddsift.store.home import Home, new_id
from oddsift.store.reviews import Record, Reviews

from ..shapes import write_table

ANSWERS = 1000


def sizes(shape: str) -> tuple[int, ...]:
    """A million rows of 1,000 columns would be past the limit on a file's size."""
    return (1000, 10_000, 100_000) if shape == "wide" else (1000, 100_000, 1_000_000)


class Reach(NamedTuple):
    """The most rows that a feature is timed on, which keeps the whole run to minutes."""

    narrow: int = 1_000_000
    mixed: int = 1_000_000
    repeated: int = 1_000_000
    wide: int = 100_000


EVERYWHERE = Reach()
NOT_WIDEST = Reach(wide=10_000)
NARROW_MILLION = Reach(1_000_000, 100_000, 100_000, 10_000)
NO_MILLION = Reach(100_000, 100_000, 100_000, 10_000)
NARROW_100_000 = Reach(100_000, 1000, 1000, 1000)
SMALLEST = Reach(1000, 1000, 1000, 1000)


@dataclass(frozen=True)
class Case:
    """One table. All of its files lie in `folder`."""

    shape: str
    rows: int
    folder: Path
    unlimited: bool = False

    def within(self, reach: Reach) -> bool:
        return self.unlimited or self.rows <= getattr(reach, self.shape)

    @property
    def table(self) -> Path:
        return self.folder / "table.csv"

    @property
    def answers(self) -> Path:
        return self.folder / "answers.csv"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def write(self) -> None:
        """The table, answers to its first rows, and a home that holds it as a review."""
        write_table(self.folder, self.shape, self.rows, labelled=True).rename(self.table)
        labels = pd.read_csv(self.table, nrows=ANSWERS, usecols=["label"])
        labels.set_axis(labels.index + 1).to_csv(self.answers, index_label="oddsift_row")
        home, review = Home(self.home), new_id()
        home.file_of(review).hardlink_to(self.table)
        record = Record(review, self.shape, self.table.name, self.rows, 0, {}, time.time())
        Reviews(home.engine).add(record)
        home.engine.dispose()
