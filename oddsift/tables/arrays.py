"""MATLAB and NumPy files: `X` holds the rows, and `y`, if present, the known labels."""

import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from oddsift.errors import InputError

from . import wording
from .column import Field
from .convert import as_table, grid_of
from .limits import check_shape, check_size
from .role import Role
from .table import Schema, Table

Shapes = Mapping[str, tuple[int, ...]]

_DAMAGE = (OSError, EOFError, ValueError, TypeError, IndexError, zipfile.BadZipFile, zlib.error)


def read_npz(path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            shapes = {name[:-4]: _npy_shape(archive, name) for name in members}
        with np.load(path, allow_pickle=False) as arrays:
            return _table(shapes, arrays.__getitem__)
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "The arrays hold Python objects, which are not safe to load. "
                "Save them as numbers, with X.astype(float), or save the table as CSV."
            ) from error
        raise _damaged(".npz") from error


def _npy_shape(archive: zipfile.ZipFile, name: str) -> tuple[int, ...]:
    formats = np.lib.format
    with archive.open(name) as member:
        first = formats.read_magic(member) == (1, 0)
        return (formats.read_array_header_1_0 if first else formats.read_array_header_2_0)(member)[
            0
        ]


def read_mat(path: Path) -> Table:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        with path.open("rb") as file:
            shapes = {
                name: shape
                for name, shape, kind in whosmat(file)
                if kind not in ("struct", "cell", "char", "object", "function", "opaque")
            }
            return _table(shapes, lambda name: loadmat(file, variable_names=[name])[name])
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(
            "This is a MATLAB v7.3 file. Load it in MATLAB or Octave and save it again with "
            "save('data.mat', 'X', 'y', '-v7')."
        ) from None
    except (*_DAMAGE, MatReadError) as error:
        raise _damaged(".mat") from error


def _damaged(kind: str) -> InputError:
    return InputError(
        f"The file is cut short, damaged or not a {kind} file. Save or download it again."
    )


def _table(shapes: Shapes, load: Callable[[str], Any]) -> Table:
    def named(*wanted: str) -> str | None:
        return next((name for want in wanted for name in shapes if name.lower() == want), None)

    def dense(name: str) -> np.ndarray:
        check_size(8 * math.prod(shapes[name]))
        array = load(name)
        return np.asarray(array.toarray() if hasattr(array, "toarray") else array)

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
    schema = Schema([*table.schema.fields, Field(str(y_name), Role.IGNORE)])
    labelled = Table(schema, grid, table.numbers, [*table.notes, *notes])
    return labelled.with_roles({str(y_name): Role.LABEL})
