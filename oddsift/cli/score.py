"""`oddsift score`."""

import sys
from pathlib import Path
from typing import Any

import click

from .. import catalog
from . import options


@click.command()
@click.argument("file", type=options.FILE)
@options.detector
@options.settings
@options.budget
@options.seed
@click.option(
    "--fit-on",
    type=options.FILE,
    metavar="CLEAN",
    help="Learn what is normal from this table. The budget is then a false-alarm rate.",
)
@options.output
@options.reading
def score(
    file: Path,
    detector: str,
    settings: tuple[str, ...],
    budget: float,
    seed: int,
    fit_on: Path | None,
    output: Path | None,
    **reading: Any,
) -> None:
    """Write FILE's rows, each with its score, rank, flag and reason.

    The result is CSV, unless the name after -o ends in .xlsx or .parquet.
    """
    values = catalog.checked("detector", detector, options.pairs(settings))
    options.check_output(output, file, fit_on)
    table = options.read(file, reading)

    from ..review import Review
    from ..review.results import Results

    review = Review(catalog.build("detector", detector, values), budget=budget, random_state=seed)
    if fit_on:
        review.fit_on(options.read(fit_on, reading, columns=False), like=table)
    review.ingest(table)
    for text in review.notes:
        options.note(text)
    Results(review, labels=False).save(output or sys.stdout.buffer)
    cut_off = "false-alarm rate" if fit_on else "review budget"
    options.note(
        f"Ranked {len(table):,} rows with {detector}, seed {seed}. "
        f"A {cut_off} of {100 * budget:g}% flags {review.flagged().sum():,}."
    )
