"""What a column's name says about it."""

import re
from collections.abc import Collection

from .truth import ANOMALY_WORDS

_ID = {"id", "uuid", "guid", "uid", "pk", "idx"}
_ID_ALONE = {"no", "nr", "index", "key", "row", "rownum", "seq", "serial", "ref", "reference"}
# What pandas and spreadsheets call a column of row numbers.
_ROW_NAMES = (["unnamed", "0"], ["index", "level", "0"], ["#"])
_IDENTIFIED = {"account", "acct", "card", "customer", "invoice", "order", "phone", "serial", "row"}
_IDENTIFIED |= {
    "transaction",
    "txn",
    "ticket",
    "record",
    "user",
    "ref",
    "reference",
    "line",
    "case",
}
_CODE = {"zip", "zipcode", "postcode", "code", "mcc", "port", "sku"}
_TIME = {"time", "timestamp", "date", "datetime", "epoch", "ts", "unixtime", "datum"}
_DURATION = {"duration", "elapsed", "runtime", "length", "delay", "latency", "wait", "spent"}
_TIMED = {"response", "handle", "talk", "hold", "lap", "run", "cycle", "processing", "total"}
_CALENDAR = {"year", "month", "day", "hour", "minute", "second"}
_LABEL = {"label", "labels", "y", "truth", "ground truth", "true label", "class label", "y true"}
_LABEL_IF_BINARY = {"class", "target"}
_REVIEWED = {"cor", "corrected", "qual", "qualifier", "qc", "qa", "cleaned"}


def words(name: str) -> list[str]:
    """'TransactionID' and 'transaction_id' both give ['transaction', 'id']."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]


def names_id(name: str) -> bool:
    *before, last = parts = words(name)
    if last in _ID or parts[0] == "id" or parts in _ROW_NAMES:
        return True
    if not before:
        stem = last.removesuffix("id")
        return last in _ID_ALONE | {"account", "phone", "tel", "iban"} or (
            stem != last and stem in _IDENTIFIED
        )
    return before[-1] in _IDENTIFIED and last in {"no", "nr", "num", "number", "key", "ref", "#"}


def names_code(name: str) -> bool:
    parts = words(name)
    return parts[-1] in _CODE and "of" not in parts


def names_duration(name: str) -> bool:
    parts = words(name)
    return not _DURATION.isdisjoint(parts) or (parts[-1] == "time" and parts[0] in _TIMED)


def names_time(name: str) -> bool:
    parts = words(name)
    return not _TIME.isdisjoint(parts) or parts[-1] == "at"


def calendar_parts(names: Collection[str]) -> set[str]:
    """The columns that spell a date between them. An hour on its own is a feature."""
    parts = {name: name.casefold() for name in names if name.casefold() in _CALENDAR}
    return set(parts) if {"month", "day"} <= set(parts.values()) else set()


def label_evidence(name: str) -> int:
    """2 for a name that is given to known labels, 1 for one that may be, otherwise 0."""
    parts = words(name)
    stem = " ".join(part for part in parts if part not in ("is", "flag", "label"))
    if stem in ANOMALY_WORDS or stem.removeprefix("is") in ANOMALY_WORDS:
        return 2
    whole = " ".join(parts)
    return 2 if whole in _LABEL - {"y"} else int(whole in _LABEL | _LABEL_IF_BINARY)


def names_result(name: str) -> bool:
    """Whether the column is the output of an earlier hunt for anomalies."""
    parts = words(name)
    return parts[0] == "oddsift" or parts in (["anomaly", "score"], ["outlier", "score"])


def names_review(name: str, names: Collection[str]) -> bool:
    """Whether it is like 'temp_cor' or 'temp_qual', in a table that has 'temp' too."""
    found = re.fullmatch(r"(.+)[_ .-](\w+)", name)
    return bool(found and found[2].casefold() in _REVIEWED and found[1] in names)
