"""`oddsift simulate`."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from ..errors import InputError
from ..experiments.design import INITIAL_POOLS, METRICS, ORACLES, SCALINGS, SPLITS, Experiment
from . import options
from .admin import on_team

_AXES = {
    "detector": "`oddsift list` names them.",
    "learner": "`oddsift list` names them.",
    "strategy": "`oddsift list` names them.",
    "oracle": f"One of: {', '.join(ORACLES)}. By default pool, or knn for made-up rows.",
    "split": f"One of: {', '.join(SPLITS)}.  [default: Sf]",
    "initial": f"The initial pool, one of: {', '.join(INITIAL_POOLS)}.  [default: Pu]",
    "initial-size": "Rows in the initial pool; for Pa, rows beyond one per column.",
    "iterations": "Rounds of queries.  [default: 50]",
    "batch": "Queries in a round. By default 1, or 4 for a batch strategy.",
    "noise": "The chance that an answer is flipped.  [default: 0]",
    "budget": "The share flagged by a model that has no boundary of its own.  [default: 0.05]",
    "scaling": f"One of: {', '.join(SCALINGS)}.  [default: standard]",
}


def _axes(command: Any) -> Any:
    for name, hint in reversed(_AXES.items()):
        command = click.option(f"--{name}", metavar="A[,B]", help=hint)(command)
    return command


def _values(text: str) -> list[Any]:
    """The alternatives in `text`. Square brackets make one value of a JSON list."""
    if not text.startswith("["):
        return options.names(text)
    try:
        return [json.loads(text)]
    except ValueError:
        raise InputError(f"{text!r} is not a JSON list.") from None


def _run_one(file: Path, reading: dict[str, Any], design: Experiment) -> dict[str, Any]:
    """Unlike a grid of one, this reads the file once and shows the progress of the rounds."""
    from oddsift.detectors import watch_progress

    from ..experiments.run import simulate
    from ..tables import read_table

    table = read_table(file, **reading)
    hidden = not sys.stderr.isatty()
    with (
        click.progressbar(length=100, file=sys.stderr, hidden=hidden) as bar,
        watch_progress(lambda share, _: bar.update(int(100 * share) - bar.pos)),
    ):
        result = simulate(table, name=file.name, **vars(design))
        bar.update(100 - bar.pos)
    return result


@click.command()
@click.argument("file", type=options.FILE)
@_axes
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="[PART.]NAME=A[,B]",
    help="A setting of the detector, or of the PART learner, strategy or oracle. May be repeated.",
)
@options.seed
@click.option("--seeds", type=click.IntRange(1), default=1, help="Repeat with this many seeds.")
@click.option("--metrics", default=",".join(METRICS), metavar="A,B", help="Measure only these.")
@click.option("--jobs", type=click.IntRange(1), help="Runs at once. By default one per core.")
@click.option("--team", is_flag=True, help="Run on the workers at DATABASE_URL and REDIS_URL.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .json file for the results, or a folder from which an interrupted grid resumes.",
)
@options.reading
def simulate(
    file: Path,
    settings: tuple[str, ...],
    seed: int,
    seeds: int,
    metrics: str,
    jobs: int | None,
    team: bool,
    output: Path | None,
    **rest: Any,
) -> None:
    """Let an oracle answer a review of FILE, and print the measurements as JSON.

    Several values, as in --strategy top,random, make a grid of every combination.
    """
    options.check_output(output, file)
    given = {name: rest.pop(name) for name in (axis.replace("-", "_") for axis in _AXES)}
    for name, text in options.pairs(settings).items():
        given[name if "." in name else f"detector.{name}"] = text
    axes: dict[str, Any] = {name: _values(text) for name, text in given.items() if text}
    axes["seed"] = range(seed, seed + seeds)
    options.load_models()

    from joblib import parallel_config

    from ..experiments import grid, save_results

    reading, fixed = options.reading_options(rest), {"metrics": options.names(metrics)}
    designs = grid.designs_of(axes, fixed)
    to_folder = output and (output.is_dir() or (len(designs) > 1 and not output.suffix))
    if len(designs) == 1 and not (to_folder or team):
        results = [_run_one(file, reading, designs[0])]
    else:
        plan = grid.plan_grid(file, axes, reading, **fixed)
        with (
            TemporaryDirectory() as scratch,
            parallel_config("loky", initializer=options.load_models),
        ):
            folder = output if output and to_folder else scratch
            results = grid.run_grid(plan, folder, workers=jobs, spread=on_team() if team else None)
    shown = results[0] if len(results) == 1 else results
    if output is None:
        click.echo(json.dumps(shown))
    elif not to_folder:
        save_results(shown, output)
    for status in (result["status"] for result in results):
        if status["exit_code"].endswith("_error"):
            raise click.ClickException(f"A run ended early. {status['message']}")
