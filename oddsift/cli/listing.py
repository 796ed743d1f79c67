"""`oddsift list`."""

import json

import click

from ..catalog import CATALOG, PLURALS


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print only the names, as JSON.")
def list_catalog(as_json: bool) -> None:
    """List the detectors, learners and strategies. The first of each is the default."""
    if as_json:
        click.echo(json.dumps({PLURALS[kind]: list(entries) for kind, entries in CATALOG.items()}))
        return
    page = click.HelpFormatter(max_width=110)
    for kind, entries in CATALOG.items():
        lines = []
        for entry in entries.values():
            settings = ", ".join(
                f"{each.name}={'auto' if each.default is None else each.default}"
                for each in entry.settings
            )
            suffix = f" Settings: {settings}." if settings else ""
            lines.append((entry.name, f"{entry.title}. {entry.summary}{suffix}"))
        with page.section(PLURALS[kind].capitalize()):
            page.write_dl(lines)
    click.echo(page.getvalue(), nl=False)
