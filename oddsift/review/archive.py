"""A review as one file: its rows, settings and answers. The model is fitted again from them.

The file is a zip archive. `review.json` holds the format version and all but the cells, which are
Arrow IPC streams packed by Zstandard: `rows.arrow.zst`, and `basis.arrow.zst` if the review was
judged by another table. Zip's own packing is eight times slower.
"""

import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from .. import catalog
from ..errors import InputError
from ..files import replacing
from ..history import History
from ..labels import Label, Remark
from ..tables import Schema, Table
from ..tables.limits import MAX_BYTES, check_shape
from .asking import MADE_UP
from .basis import Basis

if TYPE_CHECKING:
    from .loop import Review

FORMAT = 1
MAX_UNPACKED = 4 * MAX_BYTES
_DAMAGE = (zipfile.BadZipFile, zlib.error, pa.ArrowException, EOFError, NotImplementedError)
_NONSENSE = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError)


@dataclass(frozen=True, eq=False)
class Saved:
    table: Table
    history: History
    made_up: dict[int, dict[str, Any]]
    basis: Basis | None
    parts: dict[catalog.Kind, tuple[str, dict[str, Any]]]
    """The name and the parameters of the detector, the learner and the strategy."""
    seed: int
    budget: float
    remarks: Mapping[int, Remark] = field(default_factory=dict)

    @staticmethod
    def of(review: "Review", remarks: Mapping[int, Remark] | None = None) -> "Saved":
        if review.window:
            raise InputError("A stream's model moves with its window, so it cannot be saved.")
        keys = np.unique(review.history.rows[review.history.rows < 0])
        made_up = _values(review.look_up(keys), keys.tolist()) if len(keys) else {}
        parts = {kind: _described(kind, getattr(review, kind)) for kind in catalog.CATALOG}
        found = review.held.table, review.history, made_up, review.basis
        return Saved(*found, parts, review.seed, review.budget, remarks or {})

    def build(self, kind: catalog.Kind) -> Any:
        name, parameters = self.parts[kind]
        try:
            return catalog.entry(kind, name).load()(**parameters)
        except TypeError as error:
            raise InputError(f"The saved {kind} {name!r} has unknown settings: {error}") from None

    def as_basis(self) -> Basis:
        """All that was learnt, for judging another table by."""
        basis, rows = self.basis or Basis(self.table), self.history.rows
        others = np.unique(rows if self.basis else rows[rows < 0]).tolist()
        real = [row for row in others if row >= 0]
        values = self.made_up | _values(self.table.take(real), real)
        keys = dict(zip(others, MADE_UP[len(basis.outside) :], strict=False))
        history = basis.history.then(
            *(
                {keys.get(row, row - len(self.table)): said for row, said in step.items()}
                for step in self.history.by_step()
            )
        )
        return Basis(
            basis.table, history, basis.outside | {keys[row]: values[row] for row in others}
        )

    def write(self, path: str | PathLike[str]) -> None:
        tables = {"rows": self.table} | ({"basis": self.basis.table} if self.basis else {})
        about = {
            "format": FORMAT,
            "parts": self.parts,
            "seed": self.seed,
            "budget": self.budget,
            "steps": _steps(self.history),
            "made_up": self.made_up,
            "remarks": {row: asdict(remark) for row, remark in self.remarks.items()},
            "basis": self.basis
            and {"steps": _steps(self.basis.history), "outside": self.basis.outside},
            "fields": {name: t.schema.as_json() for name, t in tables.items()},
            "notes": self.table.notes,
        }
        with replacing(Path(path)) as out, zipfile.ZipFile(out, "w") as archive:
            about["bytes"] = {name: _pack(table, name, archive) for name, table in tables.items()}
            text = json.dumps(about, default=np.generic.item)
            archive.writestr("review.json", text, zipfile.ZIP_DEFLATED)

    @staticmethod
    def read(path: str | PathLike[str], name: str | None = None) -> "Saved":
        name = name or Path(path).name
        try:
            with zipfile.ZipFile(path) as archive:
                return _parsed(archive)
        except InputError as error:
            raise InputError(f"Cannot open {name}. {error}") from error
        except (*_DAMAGE, *_NONSENSE) as error:
            raise InputError(
                f"{name} is not a saved review, or it is damaged or cut short."
            ) from error


def _pack(table: Table, name: str, archive: zipfile.ZipFile) -> int:
    """Add a table's cells to `archive`, and return their size before packing."""
    grid = table.to_arrow()
    with (
        archive.open(f"{name}.arrow.zst", "w", force_zip64=True) as member,
        pa.CompressedOutputStream(member, "zstd") as packed,
    ):
        with pa.ipc.new_stream(packed, grid.schema) as writer:
            writer.write_table(grid)
        return packed.tell()


def _check_size(sizes: Iterable[int]) -> None:
    if sum(map(abs, sizes)) > MAX_UNPACKED:
        raise InputError(f"It unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB.")


def _parsed(archive: zipfile.ZipFile) -> Saved:
    _check_size(member.file_size for member in archive.infolist())
    about = json.loads(archive.read("review.json"))
    if about["format"] != FORMAT:
        raise InputError(f"It has format {about['format']}, from a newer oddsift. Upgrade oddsift.")
    _check_size(about["bytes"].values())

    def table(name: str, notes: list[str]) -> Table:
        cells = pa.decompress(archive.read(f"{name}.arrow.zst"), about["bytes"][name], "zstd")
        grid = pa.ipc.open_stream(cells).read_all()
        check_shape(*grid.shape)
        grid.validate(full=True)
        schema = Schema.from_json(about["fields"][name])
        if list(schema.names) != grid.column_names:
            raise ValueError(name)
        return Table.parse(schema, grid, map(str, notes))

    rows, made_up, basis = table("rows", about["notes"]), _by_row(about["made_up"]), None
    if earlier := about["basis"]:
        fitted, outside = table("basis", []), _by_row(earlier["outside"])
        basis = Basis(fitted, _history(earlier["steps"], range(-len(fitted), 0), outside), outside)
    return Saved(
        rows,
        _history(about["steps"], range(len(rows)), made_up),
        made_up,
        basis,
        {
            k: (catalog.entry(k, about["parts"][k][0]).name, dict(about["parts"][k][1]))
            for k in catalog.CATALOG
        },
        int(about["seed"]),
        float(about["budget"]),
        {
            row: Remark(str(r["kind"]), str(r["note"]))
            for row, r in _by_row(about["remarks"]).items()
        },
    )


def _by_row(entries: dict[str, Any]) -> dict[int, dict[str, Any]]:
    return {int(row): dict(entry) for row, entry in entries.items()}


def _steps(history: History) -> list[list[tuple[int, Label]]]:
    return [list(step.items()) for step in history.by_step()]


def _history(steps: list[Any], rows: range, others: Mapping[int, Any]) -> History:
    answered = (row for step in steps for row, _ in step)
    if not all(type(row) is int and (row in rows or row in others) for row in answered):
        raise ValueError("An answer is for no row.")
    return History().then(*({row: Label(said) for row, said in step} for step in steps))


def _values(table: Table, keys: list[int]) -> dict[int, dict[str, Any]]:
    """Rows with their numbers parsed, so that they read the same beside any table."""
    rows: list[dict[str, Any]] = [
        dict(zip(table.names, cells, strict=True)) for cells in table.cells(slice(None))
    ]
    for row, numbers in zip(rows, table.numbers.tolist(), strict=True):
        row.update(
            zip(table.schema.number_names, (n if n == n else None for n in numbers), strict=True)
        )
    return dict(zip(keys, rows, strict=True))


def _described(kind: catalog.Kind, part: Any) -> tuple[str, dict[str, Any]]:
    entry = catalog.entry_of(kind, part)
    parameters = catalog.parameters_of(part)
    plain = all(isinstance(v, str | float | int | np.generic | None) for v in parameters.values())
    if entry is None or type(part) is not entry.load() or not plain:
        raise InputError(f"Only oddsift's own {catalog.PLURALS[kind]} can be saved, without code.")
    return entry.name, parameters
