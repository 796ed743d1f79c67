"""Save a small review in today's format, for every later release to prove it can read.

Run it once for each new format: python tests/review/formats/make.py
"""

import tempfile
from pathlib import Path

import pandas as pd

from oddsift import Review
from oddsift.labels import Remark
from oddsift.review.archive import FORMAT, Saved

TABLE = pd.DataFrame({"size": [*range(7)] * 6 + [99], "kind": [*"ab" * 21, "c"]})

if __name__ == "__main__":
    earlier = Review("lof", strategy="synth-random", budget=0.05, random_state=7)
    earlier.ingest(TABLE)
    earlier.tell({earlier.ask()[0]: "normal", 5: "normal"})
    with tempfile.TemporaryDirectory() as folder:
        earlier.save(path := Path(folder, "earlier"))
        review = Review.load(path)
    review.ingest(TABLE[20:])
    review.tell({22: "anomaly", 1: "unsure"})
    saved = Saved.of(review, {22: Remark("typo", "too large")})
    saved.write(Path(__file__).with_name(f"{FORMAT}.oddsift"))
