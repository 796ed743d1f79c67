"""`oddsift serve`."""

import ipaddress
import os
import signal
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..streams.access import allow
from . import options

if TYPE_CHECKING:
    from ..service.workspace import Workspace


THREADS = 32
"""Most requests only wait for the worker, and a key press must never queue behind them."""


def _proxy_settings() -> dict[str, Any]:
    """Behind a proxy, failed logins must count against the visitor's address, not the proxy's."""
    count = os.environ.get("ODDSIFT_PROXY_COUNT")
    if not count or os.environ.get("ODDSIFT_USER_HEADER"):  # Then it is the proxy's that matters.
        return {}
    headers = {"x-forwarded-for", "x-forwarded-proto"}
    return {"trusted_proxy": "*", "trusted_proxy_count": count, "trusted_proxy_headers": headers}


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
@click.option("--login", is_flag=True, help="Need a login on loopback too, as behind a proxy.")
@click.option("--allow-folder", "folders", multiple=True, metavar="PATH",
              type=click.Path(exists=True, file_okay=False, resolve_path=True),
              help="Let the page follow files in this folder. May be repeated.")  # fmt: skip
@click.option("--allow-broker", "brokers", multiple=True, metavar="URL",
              help="Let the page subscribe at this MQTT broker. May be repeated.")  # fmt: skip
@click.option("--allow-webhook", "webhooks", multiple=True, metavar="HOST[:PORT]",
              help="Let the page announce events to this host. May be repeated.")  # fmt: skip
def serve(
    file: Path | None,
    host: str,
    port: int,
    no_browser: bool,
    login: bool,
    **allowed: tuple[str, ...],
) -> None:
    """Open the dashboard, on FILE if one is given."""
    from ..service.logs import start_logging
    from ..service.transport import transport_for
    from ..store.home import Home

    login = login or not _is_loopback(host) or bool(os.environ.get("ODDSIFT_USER_HEADER"))
    start_logging("web", "info" if login else "warning")
    allow(**allowed)
    # The worker's imports are the slowest, so it starts before ours.
    home = Home.from_environment()
    worker = transport_for(home)
    threading.Thread(target=worker.start, daemon=True).start()

    from waitress import create_server

    from oddsift.components import create_app

    from ..service.inflight import Draining
    from ..service.workspace import Workspace
    from ..tables.limits import MAX_BYTES

    workspace = Workspace(home, worker)
    app = create_app(workspace, login=login)
    served = Draining(app.server)
    try:
        server = create_server(
            served,
            host=host,
            port=port,
            threads=THREADS,
            max_request_body_size=MAX_BYTES + 1,
            connection_limit=500,
            **_proxy_settings(),
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host} port {port} ({error}). Choose another with --host or --port."
        ) from error
    port = port or getattr(server, "effective_port", None) or server.effective_listen[0][1]
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}"
    address += app.config.requests_pathname_prefix
    signal.signal(signal.SIGTERM, served.stop)
    try:
        address += _open_file(workspace, file) if file else ""
        place = "PostgreSQL" if home.shared else home.root
        options.note(f"oddsift is at {address} (Ctrl-C stops it). Its data is in {place}.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run()
    finally:
        workspace.close()
