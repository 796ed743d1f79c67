"""Finds per label, kinds, calibration and speed of the defaults, beside coniferest's AADForest."""

import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from coniferest.aadforest import AADForest
from coniferest.label import Label as PeerLabel

from oddsift import Review
from oddsift.review.confidence import HORIZON, chances, doubts, outlook

from .common import parser, print_table, suite

LABELS = 100
SLIPS = 0.1


class Ours:
    def __init__(self, X: np.ndarray | pd.DataFrame, seed: int, strategy: str = "top") -> None:
        self.review = Review(strategy=strategy, random_state=seed)
        self.review.ingest(X)

    def ask(self) -> int:
        return self.review.ask()[0].row

    def tell(self, answers: dict[int, bool]) -> None:
        self.review.tell({row: "anomaly" if odd else "normal" for row, odd in answers.items()})


class Peer:
    def __init__(self, X: np.ndarray | pd.DataFrame, seed: int) -> None:
        self.X = np.ascontiguousarray(pd.get_dummies(pd.DataFrame(X)), np.float64)
        self.forest = AADForest(random_seed=seed).fit(self.X)
        self.answers: dict[int, bool] = {}

    def ask(self) -> int:
        scores = self.forest.score_samples(self.X)
        scores[list(self.answers)] = np.inf
        return int(scores.argmin())

    def tell(self, answers: dict[int, bool]) -> None:
        self.answers |= answers
        labels = np.where(list(self.answers.values()), PeerLabel.ANOMALY, PeerLabel.REGULAR)
        self.forest.fit_known(self.X, self.X[list(self.answers)], labels)


Tools = dict[str, Callable[..., Ours | Peer]]


def asked(tool: Ours | Peer, answers: np.ndarray, count: int = LABELS) -> list[int]:
    rows = []
    for _ in range(count):
        rows.append(row := tool.ask())
        tool.tell({row: answers[row]})
    return rows


def with_slips(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    return y ^ (np.random.default_rng(seed).random(len(y)) < share)


def finds(sets: list, seeds: range, tools: Tools, slips: float) -> Iterator[list]:
    shares = []
    for name, X, y in sets:
        found = [
            np.mean([y[asked(make(X, seed), with_slips(y, slips, seed))].sum() for seed in seeds])
            for make in tools.values()
        ]
        shares.append(np.divide(found, most := min(LABELS, y.sum())))
        yield [name, most, *found]
    yield ["Yield", 1, *np.mean(shares, axis=0)]


def kinds(data: Path, seeds: range, tools: Tools) -> Iterator[list]:
    table = pd.read_csv(data / "tables" / "KDDTest+.txt", header=None).add_prefix("c")
    normal = (table["c41"] == "normal").to_numpy()
    tools = tools | {"auto with discover": lambda X, seed: Ours(X, seed, "discover")}
    for name, make in tools.items():
        counts = []
        for seed in seeds:
            rng = np.random.default_rng(seed)
            attacks = rng.choice(np.flatnonzero(~normal), 300, replace=False)
            rows = rng.permutation(np.append(np.flatnonzero(normal), attacks))
            seen = rows[asked(make(table.iloc[rows, :41], seed), ~normal[rows], 50)]
            seen = seen[~normal[seen]]
            counts.append((table["c41"][seen].nunique(), len(seen)))
        yield [name, *np.mean(counts, axis=0), ", ".join(str(count) for count, _ in counts)]


def confidence(sets: list, seeds: range) -> None:
    cards, outlooks, slips = [], [], np.zeros(3)
    for _, X, y in sets:
        for seed in seeds:
            tool, rows, views = Ours(X, seed), [], []
            for _ in range(LABELS + HORIZON):
                rows.append(row := tool.ask())
                if (chance := chances(tool.review, [row])) is not None:
                    cards.append((chance[0], y[row]))
                tool.tell({row: y[row]})
                views.append(outlook(tool.review))
            for step, view in enumerate(views[:LABELS], 1):
                assert view
                outlooks.append((view.finds, y[rows[step : step + HORIZON]].sum(), view.exhausted))
            tool, answers = Ours(X, seed), with_slips(y, SLIPS, seed)
            wrong = {row for row in asked(tool, answers) if answers[row] != y[row]}
            doubted = set(doubts(tool.review))
            slips += len(wrong), len(doubted), len(wrong & doubted)
    said, truth = np.array(cards).T
    bands = np.digitize(said, [0.1, 0.3, 0.5, 0.7, 0.9])
    groups = [bands == band for band in np.unique(bands)]
    print_table(
        ["Rows asked about", "Mean chance shown", "Share that were anomalies"],
        ([group.sum(), said[group].mean(), truth[group].mean()] for group in groups),
    )
    expected, came, exhausted = np.array(outlooks).T
    print(f"Outlook: off by {np.abs(expected - came).mean():.1f} finds in {HORIZON} on average.")
    if exhausted.any():
        print(f"When called exhausted: {came[exhausted > 0].mean():.1f} finds followed.")
    print("Wrong answers: {:.0f}; doubted: {:.0f}, of which wrong: {:.0f}.".format(*slips))


def step_ms(tool: Ours | Peer, y: np.ndarray, steps: int) -> float:
    """The median time to learn one label and name the next row."""
    times, row = [], tool.ask()
    for _ in range(steps):
        start = time.perf_counter()
        tool.tell({row: y[row]})
        row = tool.ask()
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def speed(data: Path) -> Iterator[list]:
    ((X, y),) = [(X, y) for name, X, y in suite(data, 100_000) if name == "cover"]
    ours, peer = Ours(X, 0), Peer(X, 0)
    for labels in (20, 500):
        asked(ours, y, labels - ours.review.history.steps)
        peer.tell({row: y[row] for row in ours.review.labels})
        theirs, own = step_ms(peer, y, 5), step_ms(ours, y, 21)
        yield [labels, theirs, own, theirs / own]
    ours.tell(dict(enumerate(y[:10_000])))
    yield ["10,000 more at once", "", step_ms(ours, y, 21), ""]


def million() -> Iterator[list]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1_000_000, 20), dtype=np.float32)
    y = rng.random(len(X)) < 0.001
    X[y, :6] += 2
    start = time.perf_counter()
    ours = Ours(X, 0)
    yield ["Seconds to rank", time.perf_counter() - start]
    asked(ours, y, 2)
    yield ["Seconds until the first label is learnt", time.perf_counter() - start]
    yield ["Milliseconds a label, median of 100", step_ms(ours, y, LABELS)]
    yield ["Peak memory, GB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20]


def main() -> None:
    parts = ["million", "finds", "slips", "kinds", "confidence", "speed"]
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options.add_argument("--sets", nargs="+", help="names of the sets to use; all by default")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--first-seed", type=int, default=0)
    options.add_argument("--no-peer", action="store_true", help="the peer takes most of the time")
    args = options.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    tools: Tools = {"auto": Ours} if args.no_peer else {"AADForest": Peer, "auto": Ours}
    # First, so that the peak of memory is its own.
    if "million" in args.parts:
        print_table(["1,000,000 x 20", "auto"], million())
    sets = [each for each in suite(args.data) if not args.sets or each[0] in args.sets]
    for part, slips in (("finds", 0), ("slips", SLIPS)):
        if part in args.parts:
            header = [f"Finds in {LABELS} labels, {slips:.0%} wrong", "Most", *tools]
            print_table(header, finds(sets, seeds, tools, slips))
    if "kinds" in args.parts:
        header = ["In 50 labels", "Attack kinds", "Attacks", "Kinds by seed"]
        print_table(header, kinds(args.data, seeds, tools))
    if "confidence" in args.parts:
        confidence(sets, seeds)
    if "speed" in args.parts:
        header = ["Labels, 100,000 rows", "AADForest, ms", "auto, ms", "Times faster"]
        print_table(header, speed(args.data))


if __name__ == "__main__":
    main()
