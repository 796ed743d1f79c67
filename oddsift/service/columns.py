"""A review's columns as the Data page shows and changes them."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..review.archive import Saved
from ..review.reasons import figure
from ..tables import Column, Role, Table, sheet_names, wording
from ..tables.truth import is_stated, tally
from .cards import shown
from .origin import changes_for, is_saved
from .session import Session

_SAMPLE = 50_000
_BARS = 24
_MOST_VALUES = 50


def _numbers(column: Column) -> dict[str, Any]:
    values = column.numbers[~np.isnan(column.numbers)]
    blanks = len(column.numbers) - len(values)
    if len(values) == 0:
        return {"blanks": blanks, "bars": [], "summary": "No numbers"}
    ranks = np.rint(np.array([0, 0.005, 0.5, 0.995, 1]) * (len(values) - 1)).astype(int)
    # Sorting is quicker than NumPy's search for several quantiles.
    least, low, middle, high, most = np.sort(values)[ranks]
    places = (values[:: len(values) // _SAMPLE + 1].clip(low, high) / 2 - low / 2) / (
        high / 2 - low / 2 or 1
    )
    bars = np.bincount((places * (_BARS - 0.01)).astype(int), minlength=_BARS).tolist()
    if column.field.dated:
        first, last = np.array([least, most]).astype("datetime64[s]").astype("M8[D]")
        summary = f"{first} to {last}"
    elif least == most:
        summary = f"Always {figure(low)}"
    else:
        summary = f"{figure(least)} to {figure(most)}, median {figure(middle)}"
    return {"blanks": blanks, "bars": bars, "summary": summary}


def _values(column: Column) -> dict[str, Any]:
    blanks, *counts = np.bincount(column.codes + 1, minlength=1).tolist()
    order = np.argsort(-np.array(counts), kind="stable")[:_BARS].tolist()
    common = ", ".join(shown(column.categories[at]) for at in order[:4])
    kinds = wording.counted(len(counts), "value")
    return {"blanks": blanks, "bars": [counts[at] for at in order], "summary": f"{kinds}: {common}"}


def _describe(table: Table, sample: Table, name: str) -> dict[str, Any]:
    column = table.column(name)
    numeric = column.role is Role.NUMBER or column.field.dated
    if column.role is Role.IGNORE:
        numeric = bool(np.isfinite(sample.column(name).numbers).mean() > 0.5)
    # Counting a million different IDs would take a second, and show nothing.
    source = column if numeric or column.role is Role.CATEGORY else sample.column(name)
    found = _numbers(source) if numeric else _values(source)
    found["blanks"] = round(
        found["blanks"] * (len(table) / len(sample) if source is not column else 1)
    )
    return found | {"name": name, "role": column.role, "doubt": column.doubt}


def profile(session: Session, start: int, stop: int) -> dict[str, Any]:
    """Columns `start:stop`, and what is known of the file and its known label."""
    with session.current() as scene:
        table, notes = scene.table, scene.whole.review.notes
    shown_elsewhere = {table.truth_note, *table.schema.doubts}
    sample = table if len(table) <= _SAMPLE else table.take(slice(0, None, len(table) // _SAMPLE))
    label = None
    if table.schema.label and table.truth is not None:
        column = table.column(table.schema.label.name)
        label = {
            "meaning": table.truth_note,
            "values": [value for value, _ in tally(column).most_common(_MOST_VALUES)],
            "anomalies": int(table.truth.sum()),
            "stated": int(is_stated(column).sum()),
        }
    return {
        "columns": [_describe(table, sample, name) for name in table.names[start:stop]],
        "doubtful": [field.name for field in table.schema.fields if field.doubt],
        "notes": [note for note in notes if note not in shown_elsewhere],
        "label": label,
        "sheets": sheet_names(session.stores.home.file_of(session.id), session.record.file_name),
    }


def set_role(session: Session, name: str | None, role: str, anomaly: str | None = None) -> Any:
    """Give column `name` a role; None names the known label, to say which value is `anomaly`."""
    with session.current() as scene:
        roles, label = dict(session.status()["settings"]["roles"]), scene.table.schema.label
        if role == Role.LABEL:
            roles = {key: Role.IGNORE if old == Role.LABEL else old for key, old in roles.items()}
        elif label and label.name != name:
            anomaly = session.settings.anomaly
        if name is None and label is None:
            raise InputError("No column is a known label.")
        roles[name or (label.name if label else "")] = role
    return session.configure({"roles": roles, "anomaly": anomaly})


def set_clean(session: Session, upload: dict[str, str] | None) -> Any:
    """Judge the rows by an uploaded clean table or saved review, or by each other again."""
    changes: dict[str, Any] = {"clean": upload and {"id": upload["id"], "name": upload["name"]}}
    if upload:
        home = session.stores.home
        home.upload(upload["id"], session.stores.reviews)
        home.attach(upload["id"], session.id)
        if is_saved(upload["name"]):
            changes |= changes_for(
                Saved.read(home.file_of(session.id, upload["id"]), upload["name"])
            )
    return session.configure(changes)
