"""`oddsift score`."""

import sys
from pathlib import Path

import click

from .. import catalog
from ..errors import InputError
from . import options


@click.command()
@click.argument("file", type=options.FILE)
@options.detector
@options.settings
@options.label
@options.ignore
@options.budget
@options.seed
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write here instead of to standard output.",
)
def score(
    file: Path,
    detector: str,
    settings: tuple[str, ...],
    label: str | None,
    ignore: str,
    budget: float,
    seed: int,
    output: Path | None,
) -> None:
    """Write FILE's rows as CSV, each with its score, rank, flag and reason."""
    values = catalog.checked("detector", detector, options.pairs(settings))
    if output and output.exists() and output.samefile(file):
        raise InputError(f"{output} is the input file. Write the result to another.")

    from ..tables import read_table

    table = read_table(file, label=label, ignore=options.names(ignore))

    from ..review import Review
    from ..review.results import Results

    review = Review(catalog.build("detector", detector, values), budget=budget, random_state=seed)
    review.ingest(table)
    for text in review.notes:
        options.note(text)
    Results(review, labels=False).save(output or sys.stdout.buffer)
    options.note(f"Ranked {len(table):,} rows; the oddest {review.flagged().sum():,} are flagged.")
