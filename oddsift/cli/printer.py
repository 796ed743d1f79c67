"""What `oddsift stream` writes: rows to its output, and news to standard error."""

from functools import partial
from typing import BinaryIO

import pyarrow as pa

from ..errors import InputError
from ..review.monitor import Monitor
from ..review.verdicts import LEVEL
from ..streams.intake import united
from ..streams.pump import Pump
from ..streams.source import Delivery, Source
from ..streams.webhook import Webhook
from ..streams.written import write_rows
from ..tables import Table, wording
from .options import note

_MOST_SHOWN = 20
_WEBHOOK_PATIENCE = 10


class Printer:
    def __init__(self, monitor: Monitor, most_rows: int | None, webhook: str | None) -> None:
        self._monitor, self._most_rows = monitor, most_rows
        self._webhook = Webhook(webhook, {"stream": "oddsift stream"}) if webhook else None
        self._names: list[str] = []
        self._troubles: set[str] = set()
        self._shown, self._stopped = 0, False

    def stop(self, *_: object) -> None:
        """End after the rows in hand. Asked twice, end at once."""
        if self._stopped:
            raise KeyboardInterrupt
        self._stopped = True

    def run(self, source: Source, out: BinaryIO) -> None:
        def going() -> bool:
            troubles = {source.trouble, self._webhook.trouble if self._webhook else ""} - {""}
            for trouble in troubles - self._troubles:
                note(trouble)
            self._troubles = troubles
            return not self._stopped and self._monitor.tally.rows != self._most_rows

        # No answer waits behind a delivery here, and large ones cost far less for each row.
        Pump(source, partial(self._write, out=out), turn=1, rows=(4096, 65_536)).run(going)
        self._monitor.check_columns()
        if self._webhook and (unsent := self._webhook.close(_WEBHOOK_PATIENCE)):
            note(f"The webhook did not get {wording.counted(unsent, 'event')}.")
        self._sum_up()

    def _write(self, delivery: Delivery, out: BinaryIO) -> None:
        monitor = self._monitor
        if self._most_rows:
            delivery.parts = _first_rows(delivery.parts, self._most_rows - monitor.tally.rows)
        outcome = monitor.take(delivery)
        if outcome.grids:
            grid, header = united(outcome.grids), not self._names
            if header:
                self._names = list(
                    monitor.intake.plain.names if monitor.intake else grid.column_names
                )
            verdicts = pa.concat_tables(outcome.verdicts).drop_columns(LEVEL)
            write_rows(grid, self._names, verdicts, out, header=header)
            out.flush()
        if self._webhook:
            self._webhook.announce([event.announcement() for event in outcome.begun])
        for text in outcome.notes:
            note(text)
        for example in delivery.examples[: max(_MOST_SHOWN - self._shown, 0)]:
            note(f"Skipped a malformed message: {example}")
        self._shown += len(delivery.examples)
        if delivery.dropped:
            note(f"Dropped {wording.counted(delivery.dropped, 'message')} to keep up.")

    def _sum_up(self) -> None:
        monitor, tally = self._monitor, self._monitor.tally
        skipped = f"Skipped as malformed: {tally.malformed:,}." if tally.malformed else ""
        if not tally.rows and not self._stopped:
            raise InputError(f"The stream ended without a row of data. {skipped}".strip())
        warm_up = f"The first {min(monitor.warm_up, tally.rows):,} were the warm-up, with no score."
        found = (
            f"A review budget of {100 * monitor.review.budget:g}% of the window flagged "
            f"{tally.alerts:,}, in {wording.counted(tally.events, 'event')}."
        )
        sentences = [f"Read {wording.counted(tally.rows, 'row')}.", warm_up, found, skipped]
        if tally.dropped:
            sentences.append(f"Dropped to keep up: {tally.dropped:,}.")
        if tally.known and tally.alerts:
            precision, recall = tally.caught / tally.alerts, tally.caught / tally.known
            sentences.append(f"By the known label, precision {precision:.2f}, recall {recall:.2f}.")
        note(" ".join(filter(None, sentences)))


def _first_rows(parts: list[Table | pa.Table], count: int) -> list[Table | pa.Table]:
    kept = []
    for part in parts:
        kept.append(part.take(slice(count)) if isinstance(part, Table) else part.slice(0, count))
        count -= len(kept[-1])
    return kept
