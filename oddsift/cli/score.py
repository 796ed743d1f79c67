"""`oddsift score`."""

import sys
from pathlib import Path
from typing import Any

import click

from .. import catalog
from ..errors import InputError
from ..files import replacing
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
@click.option("--model", type=options.FILE, help="Apply what a saved review (.oddsift) learnt.")
@click.option("--answers", type=options.FILE, help="First learn from the labels in this file.")
@click.option("--save", type=options.NEW_FILE, help="Save the review.")
@click.option("--report", type=options.NEW_FILE, help="Write HTML.")
@options.output
@options.reading
def score(
    file: Path,
    detector: str,
    settings: tuple[str, ...],
    budget: float,
    seed: int,
    fit_on: Path | None,
    model: Path | None,
    answers: Path | None,
    save: Path | None,
    report: Path | None,
    output: Path | None,
    **reading: Any,
) -> None:
    """Write FILE's rows, each with its score, rank, flag and reason.

    The result is CSV, unless the name after -o ends in .xlsx or .parquet.
    """
    values = catalog.checked("detector", detector, options.pairs(settings))
    targets = [target for target in (output, save, report) if target]
    for target in targets:
        options.check_output(target, file, fit_on, model, answers)
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError("-o, --save and --report each need a file of their own.")
    if model and (fixed := options.given("detector", "settings", "seed", "fit_on")):
        raise InputError(f"A saved review brings its own settings, so leave out {fixed[0]}.")
    table = options.read(file, reading, fewest_rows=1 if model or fit_on else 2)
    options.load_models()

    from ..review import Review
    from ..review.results import Results
    from ..tables import wording

    if model:
        review = Review.load(model)
    else:
        review = Review(catalog.build("detector", detector, values), random_state=seed)
    if options.given("budget"):
        review.budget = budget
    if fit_on:
        review.fit_on(options.read(fit_on, reading, columns=False), like=table)
    review.ingest(table)
    for text in review.notes:
        options.note(text)
    if answers:
        from ..review.answers import read_answers

        found = read_answers(answers, table)
        review.tell(found.labels)
        options.note(found.summary)
    if save:
        review.save(save)
    if report:
        from ..workbench.report import report_of

        with replacing(report) as out:
            out.write(report_of(review, file.name).encode())
    Results(review, labels=bool(answers)).save(output or sys.stdout.buffer)
    cut_off = "false-alarm rate" if fit_on else "review budget"
    options.note(
        f"Ranked {wording.counted(len(table), 'row')} with {model.name if model else detector}, "
        f"seed {review.seed}. "
        f"A {cut_off} of {100 * review.budget:g}% flags {review.flagged().sum():,}."
    )
