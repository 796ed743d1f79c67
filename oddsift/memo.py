"""Places to keep results that are slow to compute and safe to lose."""

import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Generic, TypeVar

V = TypeVar("V")


class Memo(ABC, Generic[V]):
    """Values by name. It may forget any of them at any time."""

    @abstractmethod
    def get(self, key: str) -> V | None: ...

    @abstractmethod
    def set(self, key: str, value: V) -> None: ...

    def fetch(self, key: str, compute: Callable[[], V]) -> V:
        """The value kept under `key`, computed and kept first if it is missing."""
        value = self.get(key)
        if value is None:
            value = compute()
            self.set(key, value)
        return value


class Recent(Memo[V]):
    """Keeps the `size` most recently used values in memory."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[str, V] = OrderedDict()

    def get(self, key: str) -> V | None:
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def set(self, key: str, value: V) -> None:
        self._values[key] = value
        self._values.move_to_end(key)
        if len(self._values) > self._size:
            self._values.popitem(last=False)

    def copy(self) -> "Recent[V]":
        other: Recent[V] = Recent(self._size)
        other._values.update(self._values)
        return other


class once(Generic[V]):
    """A `cached_property` for slow work. Python 3.11's makes every instance wait for any other."""

    def __init__(self, compute: Callable[[Any], V]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> V:
        if instance is None:
            return self  # type: ignore[return-value]
        values = vars(instance)
        with values.setdefault(f"_{self._name}_lock", threading.RLock()):
            if self._name not in values:
                values[self._name] = self._compute(instance)
            values.pop(f"_{self._name}_lock", None)
        return values[self._name]
