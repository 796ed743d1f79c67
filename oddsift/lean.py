"""Importing scikit-learn without two libraries that it loads and seldom uses."""

import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType


def import_sklearn() -> None:
    """They are a third of a short command's time. Only for commands, which run one job at a time.

    scikit-learn does without pandas, and SciPy loads `stats` when it is first used, so both still
    work afterwards. Should a later version need either at once, the usual import follows.
    """
    stand_ins = {"pandas": None, "scipy.stats": ModuleType("scipy.stats")}
    absent = [name for name in stand_ins if name not in sys.modules]
    sys.modules.update({name: stand_ins[name] for name in absent})  # type: ignore[misc]
    try:
        with suppress(ImportError):
            import_module("sklearn.base")
    finally:
        for name in absent:
            del sys.modules[name]
