"""Every feature through Python and the command line, on four shapes of table, beside its peer."""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from ..common import parser
from ..shapes import SHAPES
from . import commands, in_python, rivals
from .cases import Case, sizes
from .figures import Figures

PARTS = ("python", "commands", "peers")


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"))


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("--shapes", choices=SHAPES, nargs="+", default=SHAPES)
    options.add_argument("--rows", type=int, nargs="+", help="other sizes than the usual three")
    options.add_argument("--parts", choices=PARTS, nargs="+", default=PARTS)
    options.add_argument("--unlimited", action="store_true", help="every feature at every size")
    chosen = options.parse_args()
    planned = {shape: sorted(chosen.rows or sizes(shape)) for shape in chosen.shapes}
    figures, start = Figures(planned), time.perf_counter()
    try:
        for shape, counts in planned.items():
            # A process keeps some of the memory that it once used, so each shape gets a new one.
            with _process() as ours:
                ours.submit(in_python.warm_up).result()
                for rows in counts:
                    with tempfile.TemporaryDirectory() as folder:
                        (case := Case(shape, rows, Path(folder), chosen.unlimited)).write()
                        if "python" in chosen.parts:
                            figures.add("Python", case, ours.submit(in_python.costs, case).result())
                        if "commands" in chosen.parts:
                            figures.add("`oddsift`", case, commands.costs(case))
                        if "peers" in chosen.parts:
                            figures.add_peers(case, rivals.times(case))
                    passed = time.perf_counter() - start
                    print(f"{shape}, {rows:,} rows: done at {passed:.0f} s", file=sys.stderr)
    finally:
        figures.print()


if __name__ == "__main__":
    main()
