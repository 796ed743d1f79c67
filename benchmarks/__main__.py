"""Every benchmark, one after another. Those on public data sets need the folder that holds them."""

import subprocess
import sys

from .common import parser

GENERATED = [
    "start",
    "features",
    "page",
    "load",
    "load --heavy",
    "load --team",
    "fan_out",
]
PUBLIC = [
    "ranking DATA",
    "learning DATA",
    "detectors DATA",
    "published DATA",
    "oneclass DATA refit",
    "oneclass DATA strategies",
    "tables DATA",
    "reasons DATA",
    "streams DATA",
    "compare DATA",
    "compare DATA --part choice",
]


def main() -> None:
    options = parser(__doc__, data=False)
    options.add_argument("data", nargs="?")
    data, failed = options.parse_args().data, []
    for line in GENERATED + (PUBLIC if data else []):
        print(f"\n## python -m benchmarks.{line}\n", flush=True)
        name, *arguments = (data if word == "DATA" else word for word in line.split())
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments]):
            failed.append(line)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
