"""The file inside a gzip or zip file."""

import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import PurePath

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from . import wording
from .limits import ARCHIVES, SUFFIXES, check_unpacked

DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)
_BLOCK = 2**24
_PAPERWORK = ("readme", "license", "licence", "notice")


def damaged(kind: str) -> InputError:
    return InputError(
        f"The file is cut short, damaged or not {kind} file. Save or download it again."
    )


def unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The content and name of the table in an archive."""
    suffix = PurePath(name).suffix.lower()
    try:
        data, name = _unzipped(data) if suffix == ".zip" else (_gunzipped(data), name[:-3])
    except InputError:
        raise
    except DAMAGE as error:
        raise damaged(f"a {suffix}") from error
    if PurePath(name).suffix.lower() in (*ARCHIVES, ".tar"):
        raise InputError("It holds another archive. Unpack it and open the table inside.")
    return data, name


def check_zip(data: bytes) -> None:
    """Refuse a zip file, which a workbook or an .npz also is, that unpacks past the limit."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()))


def _gunzipped(data: bytes) -> bytes:
    # The size in gzip's trailer wraps at 4 GiB, so it is counted on the way.
    packed, content = io.BytesIO(data), io.BytesIO()
    with gzip.open(packed) as file:
        while content.write(file.read(_BLOCK)):
            check_unpacked(content.tell())
            report_progress(packed.tell() / len(data))
    return content.getvalue()


def _unzipped(data: bytes) -> tuple[bytes, str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
        ]
        tables = [member for member in files if _may_be_table(member.filename)] or files
        if len(tables) != 1:
            held = wording.names(member.filename for member in tables) if tables else "no file"
            raise InputError(f"It holds {held}. Unpack it and open one table.")
        (member,) = tables
        if member.flag_bits & 1:
            raise InputError("It is locked with a password. Unpack it and open the table inside.")
        check_unpacked(member.file_size)
        with archive.open(member) as file:
            # A read with no size would inflate the whole stream, whatever size was declared.
            return file.read(member.file_size + 1), member.filename


def _may_be_table(name: str) -> bool:
    path = PurePath(name.lower())
    return path.suffix in SUFFIXES and path.stem not in _PAPERWORK
