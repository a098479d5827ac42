"""Telling whoever listens."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

_log = logging.getLogger(__name__)

Item = TypeVar("Item")


class Topic(Generic[Item]):
    """Listeners are called on the publisher's thread, so they must not block."""

    def __init__(self) -> None:
        self._listeners: dict[object, Callable[[Item], object]] = {}
        self._failed: set[object] = set()
        self._lock = threading.Lock()

    @contextmanager
    def subscribe(self, listener: Callable[[Item], object]) -> Iterator[None]:
        token = object()
        with self._lock:
            self._listeners = {**self._listeners, token: listener}
        try:
            yield
        finally:
            with self._lock:
                self._listeners = {k: v for k, v in self._listeners.items() if k is not token}

    def publish(self, item: Item) -> None:
        for token, listener in self._listeners.items():
            try:
                listener(item)
            except BrokenPipeError:  # whoever read the command's output has left
                raise
            except Exception:  # a listener's fault must not take the door down
                if token not in self._failed:
                    self._failed.add(token)
                    _log.exception("a listener failed")
