"""Commands for whoever runs oddsift for others: `worker`, `users`, `backup` and `restore`."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..files import replacing
from ..store.home import Home
from . import options

if TYPE_CHECKING:
    from ..store.accounts import Accounts
    from ..store.shared import SharedHome


def _team_home() -> "SharedHome":
    from ..store.shared import SharedHome

    if not isinstance(home := Home.from_environment(), SharedHome):
        raise InputError(
            "A team's workers need DATABASE_URL and REDIS_URL. On one machine, oddsift starts "
            "the processes that it needs."
        )
    return home


def on_team() -> Any:
    """What `run_grid` takes as `spread`, to run on the team's workers."""
    home = _team_home()

    from ..service.crew import Crew
    from ..service.remote import RemoteWorkers

    return partial(Crew(RemoteWorkers(home)).grid, home)


@click.command()
def worker() -> None:
    """Run one of a team's workers. Needs DATABASE_URL and REDIS_URL."""
    from ..service.logs import start_logging

    home = _team_home()
    start_logging("worker", "info")

    from ..service.member import Member

    member = Member(home)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: member.stopping.set())
    member.run()
    sys.stderr.flush()
    os._exit(0)  # A model that is still being fitted would hold the interpreter's exit up.


def _accounts() -> "Accounts":
    from ..store.accounts import Accounts

    return Accounts(Home.from_environment().engine)


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)


@click.group()
def users() -> None:
    """Manage named accounts."""


@users.command("add")
@click.argument("name")
def add_user(name: str) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    _accounts().add(name, _new_password())


@users.command("password")
@click.argument("name")
def change_password(name: str) -> None:
    """Give an account a new password, and sign it out everywhere."""
    _accounts().set_password(name, _new_password())


@users.command("token")
@click.argument("name")
def print_token(name: str) -> None:
    """Print a bearer token with which a program acts as the account."""
    click.echo(_accounts().token(name, Home.from_environment().secret("cookies")))


@users.command("remove")
@click.argument("name")
@click.option("--give-to", metavar="NAME", help="The account that gets their reviews.")
def remove_user(name: str, give_to: str | None) -> None:
    """Remove an account. The labels that it gave stay."""
    _accounts().remove(name, give_to)


@users.command("list")
def list_users() -> None:
    """Print the accounts' names."""
    for name in _accounts().names():
        click.echo(name)


@click.command()
@click.argument("file", type=options.NEW_FILE)
def backup(file: Path) -> None:
    """Write every review, label and account to FILE, a ZIP. oddsift may be running."""
    from ..store.backup import back_up

    home = Home.from_environment()
    os.umask(0o077)
    with replacing(file) as out:
        count = back_up(home, out)
    options.note(f"Reviews in {file}: {count:,}.")


@click.command()
@click.argument("file", type=options.FILE)
def restore(file: Path) -> None:
    """Load a backup into an empty ODDSIFT_HOME or database."""
    from ..store import backup

    options.note(f"Reviews restored: {backup.restore(Home.from_environment(), file):,}.")
