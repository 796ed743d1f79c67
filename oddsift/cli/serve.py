"""`oddsift serve`."""

import ipaddress
import logging
import signal
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from . import options

if TYPE_CHECKING:
    from ..service.workspace import Workspace


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _open_file(workspace: "Workspace", file: Path) -> str:
    """Make a review of `file`, and return its address."""
    from ..tables.limits import check_size

    check_size(file.stat().st_size)
    with file.open("rb") as stream:
        review_id = workspace.receive(stream)
    workspace.start_import(review_id, file.name)
    options.note(f"Opening {file.name} …")
    while not workspace.import_status(review_id)["ready"]:
        pass
    return f"review/{review_id}"


@click.command()
@click.argument("file", type=options.FILE, required=False)
@click.option("--host", default="127.0.0.1", show_default=True, help="Others need a login.")
@click.option("--port", type=click.IntRange(0, 65535), default=8050, show_default=True)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(file: Path | None, host: str, port: int, no_browser: bool) -> None:
    """Open the dashboard, on FILE if one is given."""
    from ..service.local import LocalWorker
    from ..store.home import Home

    # The worker's imports are the slowest, so it starts before ours.
    home = Home.from_environment()
    worker = LocalWorker(home)
    threading.Thread(target=worker.start, daemon=True).start()

    from waitress import create_server

    from oddsift.components import create_app

    from ..service.workspace import Workspace
    from ..tables.limits import MAX_BYTES

    workspace = Workspace(home, worker)
    app = create_app(workspace, login=not _is_loopback(host))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            app.server, host=host, port=port, threads=16, max_request_body_size=MAX_BYTES + 1
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host} port {port} ({error}). Choose another with --host or --port."
        ) from error
    port = port or getattr(server, "effective_port", None) or server.effective_listen[0][1]
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        address += _open_file(workspace, file) if file else ""
        options.note(f"oddsift is at {address} (Ctrl-C stops it). Its data is in {home.root}.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run()
    finally:
        worker.close()
