"""`oddsift compare`."""

import json
from pathlib import Path
from typing import Any

import click

from .. import catalog
from ..errors import InputError
from . import options


def _by_detector(texts: tuple[str, ...]) -> dict[str, dict[str, str]]:
    settings: dict[str, dict[str, str]] = {}
    for key, value in options.pairs(texts).items():
        detector, dot, name = key.partition(".")
        if not dot:
            raise InputError(f"Write {key!r} with its detector, as in lof.n_neighbors=50.")
        settings.setdefault(detector, {})[name] = value
    return settings


@click.command()
@click.argument("file", type=options.FILE)
@click.option(
    "--detectors",
    metavar="A,B",
    help=f"Any of: {', '.join(catalog.CATALOG['detector'])}; or all. By default, six quick ones.",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="DETECTOR.NAME=VALUE",
    help="A setting of one detector; `oddsift list` names them. May be repeated.",
)
@click.option(
    "--mode",
    type=click.Choice(["outlier", "novelty", "stream"]),
    default="outlier",
    show_default=True,
    help="Fit on every row; fit on half of the normal rows and test on the rest; or replay.",
)
@options.seed
@click.option("--seeds", type=int, default=3, show_default=True, help="How many seeds to run.")
@click.option("--top", type=int, metavar="K", help="Rows that count as the top; by default ≤ 100.")
@click.option("--window", type=int, default=300, show_default=True, help="For --mode stream.")
@click.option("--fit-on", type=options.FILE, metavar="CLEAN", help="Fit on this table instead.")
@click.option("--answers", type=options.FILE, help="Your answers, such as a review's export.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure, as JSON.")
@options.reading
def compare(
    file: Path,
    detectors: str | None,
    settings: tuple[str, ...],
    seed: int,
    fit_on: Path | None,
    answers: Path | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Say which detector to trust on FILE.

    With a known label, by how each ranks its anomalies. Without, by planted anomalies.
    """
    plan = {name: chosen.pop(name) for name in ("mode", "seeds", "top", "window")}
    names = None if detectors is None else options.names(detectors)
    names = list(catalog.CATALOG["detector"]) if names == ["all"] else names
    for name in names or ():
        catalog.entry("detector", name)
    table = options.read(file, chosen)
    options.load_models()

    from ..experiments import comparison
    from ..review.answers import read_answers

    result = comparison.compare(
        table,
        names,
        label=chosen["label"],
        answers=read_answers(answers, table).labels if answers else None,
        settings=_by_detector(settings),
        random_state=seed,
        fit_on=fit_on and options.read(fit_on, chosen, columns=False),
        **plan,
    )
    failures = [f"{row['detector']} failed: {row['error']}" for row in result.rows if row["error"]]
    if not result.ranked:
        raise InputError(" ".join(failures))
    for text in result.subject.notes + (failures if as_json else []):
        options.note(text)
    click.echo(json.dumps(result.rows, indent=2, allow_nan=False) if as_json else result)
