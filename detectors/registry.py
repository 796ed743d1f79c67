"""The catalog's classes. Importing this imports every detector."""

from .base import Detector
from .catalog import CATALOG

DETECTORS: dict[str, type[Detector]] = {name: entry.load() for name, entry in CATALOG.items()}
