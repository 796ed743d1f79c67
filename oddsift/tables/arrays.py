"""MATLAB and NumPy files: `X` holds the rows, and `y`, if present, the known labels."""

import io
import json
import math
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from oddsift.errors import InputError

from . import wording
from .column import Field
from .convert import as_table
from .grids import grid_of
from .limits import check_shape, check_unpacked
from .role import Role
from .schema import Schema
from .table import Table
from .unpacking import DAMAGE, check_zip, damaged

Shapes = Mapping[str, tuple[int, ...]]

_NOT_NUMBERS = ("struct", "cell", "char", "object", "function", "opaque")


def read_npy(data: bytes) -> Table:
    with _failing_as("a .npy"):
        shapes = {"X": _npy_shape(io.BytesIO(data))}
        return _table(shapes, lambda _: np.load(io.BytesIO(data), allow_pickle=False))


def read_npz(data: bytes) -> Table:
    with _failing_as("a .npz"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_zip(data)
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        shapes = {name[:-4]: _npy_shape(archive.open(name)) for name in members}
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return _table(shapes, arrays.__getitem__)


def _npy_shape(file: IO[bytes]) -> tuple[int, ...]:
    formats = np.lib.format
    first = formats.read_magic(file) == (1, 0)
    read_header = formats.read_array_header_1_0 if first else formats.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            "The arrays hold Python objects, which are not safe to load. "
            "Save them as numbers, with X.astype(float), or save the table as CSV."
        )
    check_unpacked(dtype.itemsize * math.prod(shape))
    return shape


def read_mat(data: bytes) -> Table:
    from scipy.io.matlab import MatReadError, matfile_version

    file = io.BytesIO(data)
    with _failing_as("a .mat", MatReadError):
        return _read_hdf5(file) if matfile_version(file)[0] == 2 else _read_apart(data)


def _read_apart(data: bytes) -> Table:
    """MATLAB before v7.3, in a process of its own. If that dies, its answer is not JSON."""
    script: list[str | Path] = [sys.executable, "-P", Path(__file__).with_name("mat_reader.py")]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with TemporaryDirectory() as folder:
        Path(folder, "data.mat").write_bytes(data)
        with subprocess.Popen(script, cwd=folder, stdin=pipe, stdout=pipe, stderr=quiet) as child:

            def answer() -> Any:
                assert child.stdout
                return json.loads(child.stdout.readline())

            def load(name: str) -> Any:
                assert child.stdin
                child.stdin.write(json.dumps(name).encode() + b"\n")
                child.stdin.flush()
                answer()
                return np.load(Path(folder, "array.npy"), allow_pickle=False)

            found = {name: tuple(size) for name, size, kind in answer() if kind not in _NOT_NUMBERS}
            return _table(found, load)


def _read_hdf5(file: IO[bytes]) -> Table:
    """MATLAB v7.3, which stores each matrix transposed."""
    import h5py

    with h5py.File(file) as store:
        # Links, and arrays stored elsewhere, could name any other file on this machine.
        own = [name for name in store if type(store.get(name, getlink=True)) is h5py.HardLink]
        shapes = {
            name: item.shape[::-1]
            for name in own
            if isinstance(item := store[name], h5py.Dataset)
            and item.dtype.kind in "biuf"
            and item.attrs.get("MATLAB_class") not in (b"char", "char")
            and not (item.external or item.is_virtual)
        }
        if "X" in own and "X" not in shapes:
            raise InputError(
                "X is not a full matrix of numbers. Load the file in MATLAB and save it again "
                "with save('data.mat', 'X', 'y', '-v7')."
            )
        return _table(shapes, lambda name: store[name][()].T)


@contextmanager
def _failing_as(kind: str, *errors: type[Exception]) -> Iterator[None]:
    expected: tuple[type[Exception], ...] = (
        *DAMAGE,
        TypeError,
        LookupError,
        SyntaxError,
        TokenError,
        *errors,
    )
    try:
        yield
    except InputError:
        raise
    except expected as error:
        raise damaged(kind) from error


def _table(shapes: Shapes, load: Callable[[str], Any]) -> Table:
    def named(*wanted: str) -> str | None:
        return next((name for want in wanted for name in shapes if name.lower() == want), None)

    def dense(name: str) -> np.ndarray:
        check_unpacked(8 * math.prod(shapes[name]))
        return np.asarray(load(name))

    y_name = named("y", "label", "labels")
    others = [name for name in shapes if name != y_name]
    matrices = [name for name in others if sum(size > 1 for size in shapes[name]) == 2] or others
    x_name = named("x") or (matrices[0] if len(matrices) == 1 else None)
    if x_name is None:
        found = f"It holds {wording.names(shapes)}." if shapes else "It holds no numeric array."
        raise InputError(f"The file has no array named X. {found} Save the rows as X.")
    shape = shapes[x_name]
    if len(shape) not in (1, 2):
        raise InputError(f"{x_name} has the shape {shape}, not that of rows and columns.")
    y = dense(y_name) if y_name else None
    turned = y is not None and len(shape) == 2 and shape[0] != y.size == shape[1]
    check_shape(*(shape[::-1] if turned else (*shape, 1)[:2]))
    X = dense(x_name).T if turned else dense(x_name)
    table = as_table(X)
    if y is None:
        return table
    if y.size != len(X):
        raise InputError(
            f"{x_name} has {wording.counted(len(X), 'row')} but {y_name} has "
            f"{wording.counted(y.size, 'value')}. Give one label for each row."
        )
    notes = [f"{x_name} was turned on its side to match {y_name}."] if turned else []
    grid = table.to_arrow().append_column(y_name, grid_of(["y"], [y.ravel()]).column(0))
    schema = Schema((*table.schema.fields, Field(str(y_name), Role.IGNORE)))
    labelled = Table(schema, grid, table.numbers, [*table.notes, *notes])
    return labelled.with_roles({str(y_name): Role.LABEL})


READERS = {".mat": read_mat, ".npz": read_npz, ".npy": read_npy}
