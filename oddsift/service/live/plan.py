"""Where a stream's rows come from, and what is done with them."""

from dataclasses import asdict, dataclass
from typing import Any

from ... import catalog
from ...errors import InputError
from ...streams import choices
from ...streams.access import Allowed, checked_topic

SOURCES = {
    "generator": "Generator",
    "replay": "Replay",
    "file": "Growing file",
    "http": "HTTP POST",
    "mqtt": "MQTT",
}
PLAYED = ("generator", "replay")
"""The sources whose speed is ours to choose."""
_FIXED = ("source", "path", "broker", "topic", "published", "share", "kinds", "drift")
_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Plan:
    """Kept in `Settings.stream`, as a dict."""

    source: str = "generator"
    path: str = ""
    broker: str = ""
    topic: str = ""
    published: bool = False
    """Whether it runs the published preset in place of a detector."""
    share: float = 0.0
    kinds: str = "all"
    drift: str = "none"
    span: int = 0
    keep_mb: int = 256
    label: str = ""
    ignore: str = ""
    """Column names, with commas between them."""
    webhook: str = ""

    def changed(self, changes: dict[str, Any], *, new: bool = False) -> "Plan":
        """This plan with `changes`, checked. Only a `new` stream can be given its source."""
        if unknown := changes.keys() - (asdict(self).keys() - (() if new else _FIXED)):
            raise InputError(f"A stream has no setting {min(unknown)!r} that can be changed.")
        values: dict[str, Any] = asdict(self) | changes
        for setting in (choices.SHARE, choices.KIND, choices.DRIFT, choices.SPAN, choices.KEEP):
            values[setting.name] = catalog.parsed(setting, values[setting.name])
        for name in ("source", "path", "broker", "topic", "label", "ignore", "webhook"):
            values[name] = text = str(values[name] or "").strip()
            if len(text) > _LONGEST_TEXT or not text.isprintable():
                raise InputError(
                    f"The {name} must be one line of at most {_LONGEST_TEXT:,} letters."
                )
        if values["source"] not in SOURCES:
            raise InputError(f"The source is one of: {', '.join(SOURCES)}.")
        if values["source"] not in PLAYED:
            values |= {"share": 0.0, "drift": "none"}
        values["published"] = bool(values["published"])
        return Plan(**values)

    def check(self, allowed: Allowed) -> None:
        """Refuse what the server does not allow. It is checked again whenever it is used."""
        if self.source == "file":
            if not self.path:
                raise InputError("Give the path of the file to follow.")
            if allowed.file(self.path).is_dir():
                raise InputError(f"{self.path} is a folder. Give the path of a file in it.")
        if self.source == "mqtt":
            allowed.broker(self.broker)
            checked_topic(self.topic)
        if self.webhook:
            allowed.webhook(self.webhook)

    @property
    def roles(self) -> dict[str, str]:
        ignored = dict.fromkeys(filter(None, map(str.strip, self.ignore.split(","))), "ignore")
        return ignored | ({self.label: "label"} if self.label else {})

    @property
    def title(self) -> str:
        named = {"file": self.path, "mqtt": self.topic}
        return named.get(self.source, SOURCES[self.source])
