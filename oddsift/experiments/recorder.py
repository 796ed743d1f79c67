"""Collects an experiment's measurements, iteration by iteration."""

import time
import tracemalloc
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .design import COUNTED, RANKED
from .metrics import summarise

_ALWAYS = ("finds", "query_history", "query_labels", "fallback")


class Recorder:
    def __init__(self, wanted: Collection[str]) -> None:
        self.wanted = {*wanted, *_ALWAYS}
        self.series: dict[str, dict[str, Any]] = {}

    def log(self, iteration: int, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if name in self.wanted:
                series = self.series.setdefault(name, {"iterations": [], "values": []})
                series["iterations"].append(iteration)
                series["values"].append(value)
                series["lastiter"] = iteration

    @contextmanager
    def measuring(self, iteration: int, step: str) -> Iterator[None]:
        """Log the seconds that the block takes, and the most bytes that it holds at once."""
        trace = f"mem_{step}" in self.wanted and not tracemalloc.is_tracing()
        if trace:
            tracemalloc.start()
        try:
            start = time.perf_counter()
            yield
            seconds = time.perf_counter() - start
            peak = tracemalloc.get_traced_memory()[1] if trace else None
        finally:
            if trace:
                tracemalloc.stop()
        self.log(iteration, {f"time_{step}": seconds, f"mem_{step}": peak})

    def summaries(self) -> dict[str, Any]:
        batches = self.series.get("query_labels", {}).get("values", [])
        answers = [label == "outlier" for batch in batches for label in batch]
        return {
            name: summarise(series["values"], answers)
            for name, series in self.series.items()
            if name in (*COUNTED, *RANKED, "finds")
        }
