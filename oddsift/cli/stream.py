"""`oddsift stream`."""

import codecs
import os
import re
import signal
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import catalog
from ..errors import InputError
from ..streams import choices
from ..streams.access import Broker, checked_topic
from ..tables import Role, TextOptions, limits
from . import options

if TYPE_CHECKING:
    from ..streams.source import Source

GENERATOR = "generator"
_TEXT = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson")


def _is_lines(file: Path, text: TextOptions) -> bool:
    """Whether the file can be read line by line, and so may have any size."""
    if file.suffix.lower() in set(limits.SUFFIXES) - set(_TEXT):
        return False
    with file.open("rb") as stream, suppress(UnicodeError):
        head = stream.read(1 << 20)
        codecs.getincrementaldecoder(text.encoding or "utf-8")().decode(head)
        return b"\0" not in head[:200] and not re.match(rb"\s*\[\s*\{", head)
    return False


def _open(
    name: str, follow: bool, played: dict[str, Any], text: TextOptions, reading: dict[str, Any]
) -> "Source":
    from ..streams.files import GrowingFile, Pipe
    from ..streams.played import playing

    plays = played["speed"] or played["share"] or played["drifts"] != "none"
    live = name == "-" or name.startswith(("mqtt://", "mqtts://"))
    if plays and (live or follow):
        raise InputError("--speed, --inject and --drift are for the generator or a finished file.")
    if name == "-":
        with suppress(OSError, ValueError):
            # Not its buffer: a read in progress there would block the interpreter's shutdown.
            return Pipe(partial(os.read, sys.stdin.fileno()), text)
        return Pipe(sys.stdin.buffer.read, text)
    if live:
        from ..streams.mqtt import Subscription

        broker, topic = Broker.parse(name)
        return Subscription(broker, checked_topic(topic))
    file = Path(name)
    if name == GENERATOR and not file.exists():
        played["share"] = played["share"] or catalog.DEFAULT_BUDGET
        return playing(None, **played)
    if file.is_fifo() or file.is_char_device():
        return Pipe(file.open("rb", buffering=0).read, text)
    if follow or (not plays and _is_lines(file, text)):
        return GrowingFile(lambda: file, text, follow=follow)
    return playing(options.read(file, reading), **played)


@click.command()
@click.argument("source")
@click.option("-f", "--follow", is_flag=True, help="Wait for the file to grow, across rotations.")
@click.option("--speed", type=click.FloatRange(0, min_open=True), help="Replay at rows a second.")
@click.option("--inject", "share", type=click.FloatRange(0, 0.5), default=0.0, metavar="SHARE",
              help="Replace this share of the rows with made-up anomalies.")  # fmt: skip
@click.option("--drift", type=click.Choice(choices.DRIFTS), default="none", help="Inject drift.")
@click.option("--rows", type=click.IntRange(1), help="Stop after this many rows.")
@options.detector
@options.settings
@click.option("--preset", type=click.Choice(["published"]), help=f"{choices.PUBLISHED.title}.")
@click.option("--window", type=click.IntRange(10), default=choices.DEFAULT_WINDOW,
              show_default=True, help="The rows that count as normal.")  # fmt: skip
@click.option("--rolling", "span", type=click.IntRange(0, 500), default=0, metavar="ROWS",
              help=choices.SPAN.help)  # fmt: skip
@options.budget
@options.seed
@click.option("--webhook", metavar="URL", help="POST each new event there, as JSON.")
@options.output
@options.reading
def stream(source: str, **given: Any) -> None:
    """Write SOURCE's rows as they arrive, each with its score, rank, flag and reason, as CSV.

    SOURCE is a file, - for standard input, mqtt://HOST:PORT/TOPIC, or the word generator. Rows are
    judged before they are learnt; those of the warm-up have no score.
    """
    names = ("label", "anomaly", "ignore", "roles", "sheet", *options.SPELLING)
    reading = {name: given[name] for name in names}
    text = TextOptions(**{name: given[name] for name in options.SPELLING})
    roles = options.pairs(given["roles"]) | dict.fromkeys(
        options.names(given["ignore"]), Role.IGNORE
    )
    roles |= {given["label"]: Role.LABEL} if given["label"] else {}
    output, seed = given["output"], given["seed"]
    options.check_output(output, Path(source) if Path(source).exists() else None)
    if output and output.suffix.lower() in (".xlsx", ".parquet"):
        raise InputError("A stream is written as CSV. Give -o a name that ends in .csv.")
    values = catalog.checked("detector", given["detector"], options.pairs(given["settings"]))
    options.load_models()

    from ..review import Review
    from ..review.monitor import Monitor
    from ..streams.intake import Columns
    from .printer import Printer

    detector = catalog.build("detector", given["detector"], values)
    if published := bool(given["preset"]):
        from oddsift.detectors import WindowedPCAKMeans

        if options.given("detector", "settings"):
            raise InputError("The preset is a detector: leave out --detector and --set.")
        for name in ("window", "budget"):
            if not options.given(name):
                given[name] = getattr(choices.PUBLISHED, name)
        detector = WindowedPCAKMeans(window=given["window"])
    review = Review(detector, window=given["window"], budget=given["budget"], random_state=seed)
    monitor = Monitor(
        review, Columns(roles, given["anomaly"], given["span"], text), eager=published
    )
    played = {
        "speed": given["speed"],
        "share": given["share"],
        "drifts": given["drift"],
        "seed": seed,
    }
    with ExitStack() as stack:
        printer = Printer(monitor, given["rows"], given["webhook"])
        opened = _open(source, given["follow"], played, text, reading)
        out = stack.enter_context(output.open("wb")) if output else sys.stdout.buffer
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, printer.stop))
        printer.run(opened, out)
