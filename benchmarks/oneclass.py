"""One-class active learning: refitting against scikit-learn, and how long each strategy takes."""

import time
from statistics import median

import numpy as np
from sklearn.svm import OneClassSVM

from oddsift import Review
from oddsift.strategies.one_class import ONE_CLASS

from .common import parser, print_table, suite


def milliseconds(work, *arguments):
    """Processor time over all threads, which other programs on the machine hardly change."""
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


def answer(review, queries, y):
    review.tell({q: "anomaly" if q.row is not None and y[q.row] else "normal" for q in queries})


def refit_milliseconds(detector, X, y, labels):
    """Median time to learn one more label, over a review of `labels` answers."""
    review, times = Review(detector, "refit", "top"), []
    review.ingest(X)
    for _ in range(labels):
        answer(review, review.ask(), y)
        times.append(milliseconds(review.model.lesson, review.history))
    return median(times), review


def refits(data, labels):
    for name, X, y in suite(data, 5000):
        if len(X) == 5000:
            runs = [refit_milliseconds(each, X, y, labels) for each in ("svdd", "svdd-neg", "ssad")]
            ground = runs[0][1].model.ground
            peer = OneClassSVM(gamma=ground.detector.gamma_, nu=ground.detector.nu)
            theirs = min(milliseconds(peer.fit, ground.X) for _ in range(2))
            yield name, round(theirs), *(f"{ours:.1f} ({theirs / ours:.0f}×)" for ours, _ in runs)


def choices(data, name, model):
    X, y = next((X, y) for each, X, y in suite(data, 100_000) if each == name)
    for entry in ONE_CLASS:
        if entry.needs_description and model[0] != "svdd-neg":
            continue
        review, times = Review(*model, entry.name), []
        review.ingest(X)
        review.tell({row: "anomaly" if y[row] else "normal" for row in range(50)})
        review.tell({int(np.argmax(y)): "anomaly"})
        for _ in range(4):
            review.scores()
            start = time.process_time()
            queries = review.ask({"pool": 32, "batch": 8, "synthesis": 1}[entry.family])
            times.append(1000 * (time.process_time() - start))
            answer(review, queries[:1], y)
        yield entry.name, round(times[0]), round(median(times[1:]))


def main():
    command = parser(__doc__)
    command.add_argument("part", choices=["refit", "strategies"])
    command.add_argument("--labels", type=int, default=30)
    command.add_argument("--set", default="cover", help="the set that strategies choose from")
    command.add_argument("--model", nargs=2, default=["svdd-neg", "refit"])
    args = command.parse_args()
    if args.part == "refit":
        header = ["Set", "OneClassSVM, ms", "svdd", "svdd-neg", "ssad"]
        print_table(header, refits(args.data, args.labels))
    else:
        header = ["Strategy", "First choice, ms", "Later choices, ms"]
        print_table(header, choices(args.data, args.set, args.model))


if __name__ == "__main__":
    main()
