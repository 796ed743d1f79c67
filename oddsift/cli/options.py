"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import catalog
from ..errors import InputError
from ..tables import Role, limits

if TYPE_CHECKING:
    from ..tables import Table

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

detector = click.option(
    "--detector",
    default=catalog.default("detector"),
    show_default=True,
    metavar="NAME",
    help=f"One of: {', '.join(catalog.CATALOG['detector'])}.",
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting of the detector; `oddsift list` names them. May be repeated.",
)
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
budget = click.option(
    "--budget",
    type=click.FloatRange(0, 0.5, min_open=True),
    default=catalog.DEFAULT_BUDGET,
    show_default=True,
    help="The share of rows to flag.",
)
output = click.option(
    "-o", "--output", type=NEW_FILE, help="Write here instead of to standard output."
)

_READING = (
    click.option("--label", metavar="COL", help="The known-label column; never a feature."),
    click.option("--anomaly", metavar="VALUE", help="The known label's value for an anomaly."),
    click.option("--ignore", default="", metavar="A,B", help="Columns to leave out."),
    click.option(
        "--role",
        "roles",
        multiple=True,
        metavar="COL=ROLE",
        help=f"Use a column as one of: {', '.join(Role)}. May be repeated.",
    ),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--encoding", help="Such as cp1252, if the file leaves it open."),
    click.option("--separator", help="Such as ';', or 'tab'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header/--no-header", default=None, help="Whether row 1 names the columns."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2026."),
)
SPELLING = ("encoding", "separator", "decimal", "header", "day_first")


def reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of `read`, which the command takes as keywords."""
    for option in reversed(_READING):
        command = option(command)
    return command


def reading_options(reading: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `read_table` that the options of `reading` stand for."""
    return reading | {"ignore": names(reading["ignore"]), "roles": pairs(reading["roles"])}


def read(
    file: Path, reading: dict[str, Any], *, columns: bool = True, fewest_rows: int = 2
) -> "Table":
    """`file` as a table. Without `columns`, only the options on how it is spelt apply."""
    from ..tables import read_table

    if file.suffix.lower() == limits.SAVED_SUFFIX:
        raise InputError(
            f"{file.name} is a saved review. Apply it with `oddsift score TABLE --model "
            f"{file.name}`, or open it with `oddsift serve {file.name}`."
        )
    chosen = reading_options(reading)
    chosen = chosen if columns else {key: chosen[key] for key in SPELLING}
    return read_table(file, fewest_rows=fewest_rows, **chosen)


def check_output(output: Path | None, *inputs: Path | None) -> None:
    if output and output.exists() and any(file and output.samefile(file) for file in inputs):
        raise InputError(f"{output} is an input file. Write the result to another.")
    if output and not output.parent.is_dir():
        raise InputError(f"Cannot write {output}, as there is no folder {output.parent}.")


def given(*names: str) -> list[str]:
    """Which of these parameters the user set, as they are written on the command line."""
    context = click.get_current_context()
    typed = click.ParameterSource.COMMANDLINE
    ours = (each for each in context.command.params if each.name in names)
    return [
        each.opts[-1] for each in ours if context.get_parameter_source(each.name or "") is typed
    ]


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def pairs(texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"Write {text!r} as NAME=VALUE.")
    return dict(text.rsplit("=", 1) for text in texts)


def load_models() -> None:
    """Call before importing any. The first run after installing compiles, and will say so."""
    from ..compiling import announce_compiling
    from ..lean import import_sklearn

    import_sklearn()
    announce_compiling(note)


def note(text: str) -> None:
    click.echo(text, err=True)
