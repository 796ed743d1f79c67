"""The folders, brokers and webhook hosts that users of the page may reach. None by default."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from ..errors import InputError

FOLDERS, BROKERS, WEBHOOKS = (
    f"ODDSIFT_ALLOW_{kind}" for kind in ("FOLDERS", "BROKERS", "WEBHOOKS")
)
"""The environment variables. Folders are parted as in PATH, and the others by commas."""
_PORTS = {"mqtt": 1883, "mqtts": 8883, "http": 80, "https": 443}


def _split(url: str, schemes: tuple[str, ...], example: str) -> tuple[SplitResult, str, int]:
    """The parts of an address, with its host and port."""
    try:
        # In a topic, # is a wildcard.
        parts = urlsplit(url, allow_fragments=not url.startswith("mqtt"))
        if parts.scheme in schemes and parts.hostname and url.isprintable():
            return parts, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    # The address itself may hold a password, so it is not repeated.
    raise InputError(f"That address cannot be used. Write it like {example}.")


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    user: str = ""
    password: str = field(default="", repr=False)

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    @staticmethod
    def parse(url: str) -> tuple["Broker", str]:
        """The broker and the topic in `[mqtt[s]://][user:password@]host[:port][/topic]`."""
        url = url if "://" in url else f"mqtt://{url}"
        parts, host, port = _split(url, ("mqtt", "mqtts"), "mqtt://host:1883")
        login = unquote(parts.username or ""), unquote(parts.password or "")
        return Broker(host, port, parts.scheme == "mqtts", *login), unquote(parts.path[1:])


def checked_topic(topic: str) -> str:
    levels = r"((\+|[^/+#\0]*)/)*(\+|#|[^/+#\0]*)"
    if not (0 < len(topic) <= 1000 and topic.isprintable() and re.fullmatch(levels, topic)):
        raise InputError("Give a topic such as plant/pump, plant/+/sensors or plant/#.")
    return topic


def webhook_parts(url: str) -> tuple[SplitResult, str, int]:
    example = "https://host/path, without spaces or a login"
    parts, host, port = _split(url, ("http", "https"), example)
    if "@" in parts.netloc or not re.fullmatch(r"[!-~]+", url):
        raise InputError(f"That address cannot be used. Write it like {example}.")
    return parts, host, port


@dataclass(frozen=True)
class Allowed:
    folders: tuple[Path, ...] = ()
    brokers: tuple[Broker, ...] = ()
    webhooks: tuple[str, ...] = ()
    """Each `host`, for the usual ports of HTTP and HTTPS, or `host:port`."""

    @staticmethod
    def from_environment() -> "Allowed":
        def listed(name: str, separator: str = ",") -> list[str]:
            return [*filter(None, map(str.strip, os.environ.get(name, "").split(separator)))]

        return Allowed(
            tuple(Path(folder).resolve() for folder in listed(FOLDERS, os.pathsep)),
            tuple(Broker.parse(url)[0] for url in listed(BROKERS)),
            tuple(host.split("://")[-1].partition("/")[0].lower() for host in listed(WEBHOOKS)),
        )

    def file(self, path: str) -> Path:
        """Where `path` really leads. A relative one starts in the first allowed folder."""
        if self.folders and path.isprintable():
            real = Path(os.path.realpath(self.folders[0] / path))
            if any(folder in real.parents for folder in self.folders):
                return real
        raise _refusal("Files there", "folder")

    def broker(self, address: str) -> Broker:
        """With the login that came with its allowance, which is never stored or shown."""
        for broker in self.brokers:
            if broker.address == address:
                return broker
        raise _refusal("Connections to that broker", "broker")

    def webhook(self, url: str) -> str:
        parts, host, port = webhook_parts(url)
        host = f"[{host}]" if ":" in host else host
        usual = port == _PORTS[parts.scheme]
        if f"{host}:{port}" in self.webhooks or (usual and host in self.webhooks):
            return url
        raise _refusal("Webhooks to that host and port", "webhook")


def allow(
    folders: tuple[str, ...] = (), brokers: tuple[str, ...] = (), webhooks: tuple[str, ...] = ()
) -> None:
    """Add to the environment, which is how a worker that is started later learns of them."""
    for name, separator, more in (
        (FOLDERS, os.pathsep, folders),
        (BROKERS, ",", brokers),
        (WEBHOOKS, ",", webhooks),
    ):
        if more:
            os.environ[name] = separator.join([os.environ.get(name, ""), *more])
    Allowed.from_environment()  # A mistake shows at once.


def _refusal(subject: str, option: str) -> InputError:
    return InputError(
        f"{subject} are not allowed. Whoever starts oddsift can allow them with --allow-{option}."
    )
