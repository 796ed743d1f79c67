"""Each feature through the command line, from the start of the process to its end."""

import os

from ..costs import Cost, run_python
from .cases import (
    EVERYWHERE,
    NARROW_100_000,
    NARROW_MILLION,
    NOT_WIDEST,
    SMALLEST,
    Case,
    Reach,
)


def costs(case: Case) -> dict[str, Cost]:
    found: dict[str, Cost] = {}
    table, folder = case.table, case.folder

    def timed(name: str, reach: Reach, *arguments: object, home: os.PathLike = case.home) -> None:
        if case.within(reach):
            environment = os.environ | {"ODDSIFT_HOME": str(home)}
            found[f"`{name}`"] = run_python("-m", "oddsift", *arguments, environment=environment)

    def score(options: str, reach: Reach, *arguments: object) -> None:
        timed(f"score {options}".strip(), reach, "score", table, *arguments)
        for written in folder.glob("out.*"):
            written.unlink()

    saved, backup = folder / "saved.oddsift", folder / "backup.zip"
    score("", EVERYWHERE)
    score("--detector iforest", NARROW_MILLION, "--detector", "iforest")
    score("-o .parquet", NARROW_100_000, "-o", folder / "out.parquet")
    score("-o .xlsx", SMALLEST._replace(wide=0), "-o", folder / "out.xlsx")
    score("--fit-on", NARROW_100_000, "--fit-on", table)
    learning = "--answers", case.answers, "--save", saved, "--report", folder / "out.html"
    score("--answers --save --report", NARROW_MILLION, *learning)
    score("--model", NARROW_MILLION, "--model", saved)
    timed("stream", NOT_WIDEST, "stream", table)
    timed("simulate", NARROW_MILLION, "simulate", table)
    timed("compare", NARROW_100_000, "compare", table)
    timed("backup", NARROW_MILLION, "backup", backup)
    timed("restore", NARROW_MILLION, "restore", backup, home=folder / "restored")
    return found
