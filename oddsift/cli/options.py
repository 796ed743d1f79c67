"""Options that several commands share."""

from pathlib import Path

import click

from .. import catalog
from ..errors import InputError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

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
label = click.option("--label", metavar="COL", help="The known-label column; never a feature.")
ignore = click.option("--ignore", default="", metavar="A,B", help="Columns to leave out.")
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
budget = click.option(
    "--budget",
    type=click.FloatRange(0, 0.5, min_open=True),
    default=catalog.DEFAULT_BUDGET,
    show_default=True,
    help="The share of rows to flag.",
)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def pairs(texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"Write {text!r} as NAME=VALUE.")
    return dict(text.rsplit("=", 1) for text in texts)


def note(text: str) -> None:
    click.echo(text, err=True)
