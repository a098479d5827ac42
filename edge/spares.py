"""Lets several threads use a tool that holds buffers, with no lock."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Concatenate, Generic, ParamSpec, Protocol, TypeVar

Tool = TypeVar("Tool")
Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


class Spread(Protocol):
    """`map`, or one that shares the items out among threads and keeps their order."""

    def __call__(
        self, job: Callable[[Item], Result], items: Iterable[Item], /
    ) -> Iterable[Result]: ...


class Spares(Generic[Tool]):
    """As many copies of a tool as have ever been needed at once. The first is made at once."""

    def __init__(self, make: Callable[[], Tool]) -> None:
        self._make, self._idle = make, deque([make()])  # A deque's ends are atomic.

    def use(
        self,
        job: Callable[Concatenate[Tool, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Call `job` with a tool that nobody else holds. Its result must own its memory."""
        try:
            tool = self._idle.pop()
        except IndexError:
            tool = self._make()
        try:
            return job(tool, *arguments, **keywords)
        finally:
            self._idle.append(tool)
