"""The command line. Commands import what they need when they run, so that `--help` is instant."""

from typing import Any

import click

from ..collector import collect_rarely
from ..errors import InputError, UnavailableError
from .admin import backup, restore, users, worker
from .compare import compare
from .listing import list_catalog
from .score import score
from .serve import serve
from .simulate import simulate
from .stream import stream


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, UnavailableError) as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(
    cls=_Commands,
    commands=[
        serve,
        score,
        stream,
        compare,
        simulate,
        list_catalog,
        worker,
        users,
        backup,
        restore,
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="oddsift")
@click.pass_context
def main(context: click.Context) -> None:
    """Find anomalies in a table or stream. Without a command, open the dashboard."""
    collect_rarely()
    if context.invoked_subcommand is None:
        context.invoke(serve)
