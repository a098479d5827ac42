"""Checks JSON from a file that someone brought, before any of it is believed.

A checksum or a seal shows that the file is as it was written, but not who wrote it.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from edge import limits


class ShapeError(ValueError):
    """The message says which part is wrong, and never quotes a value, which may be a key."""


class Either:
    def __init__(self, *shapes: object) -> None:
        self.shapes = shapes


class Many(NamedTuple):
    shape: object
    least: int = 0
    most: int = limits.MAX_JSON_VALUES


class Table(NamedTuple):
    """An object whose keys are data."""

    keys: object
    values: object


def whole(least: int, most: int) -> Callable[[object], bool]:
    return lambda value: type(value) is int and least <= value <= most


def number(least: float, most: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and least <= value <= most


def text(pattern: str) -> Callable[[object], bool]:
    compiled = re.compile(pattern, re.DOTALL)
    return lambda value: isinstance(value, str) and bool(compiled.fullmatch(value))


def one_of(*words: str) -> Callable[[object], bool]:
    return lambda value: value in words


COUNT = whole(0, 1 << 48)
PERSON_ID = whole(1, limits.MAX_PERSON_ID)
SECONDS = number(-1e11, 1e11)  # on any clock
WORD = text(r"[ -~]{1,64}")
# Not `clean_name`, whose idea of a printable character depends on Python's version.
NAME = text(rf"(?=.*\S)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{{1,{limits.MAX_NAME_BYTES}}}")


def parsed(data: bytes, what: str) -> Any:
    # As Python objects, small values take 30 times the room.
    if sum(map(data.count, (b",", b"[", b"{"))) > limits.MAX_JSON_VALUES:
        raise ShapeError(f"{what} has over {limits.MAX_JSON_VALUES} values")
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise ShapeError(f"{what} is not JSON") from None


def checked(value: Any, shape: object, what: str) -> Any:
    """`value`, if it has that shape.

    A dict or list is the shape of exactly those keys or items. Any other shape is None, a type,
    a test, or an `Either`, `Many` or `Table`.
    """
    match shape:
        case Either():
            return _checked_any(value, shape, what)
        case Many() if isinstance(value, list) and shape.least <= len(value) <= shape.most:
            for item in value:
                checked(item, shape.shape, what)
        case Table() if isinstance(value, dict):
            for key, item in value.items():
                checked(key, shape.keys, what)
                checked(item, shape.values, what)
        case dict() if isinstance(value, dict) and value.keys() == shape.keys():
            for key, item in value.items():
                checked(item, shape[key], f"{what}.{key}")
        case list() if isinstance(value, list) and len(value) == len(shape):
            for item, its_shape in zip(value, shape, strict=True):
                checked(item, its_shape, what)
        case type() if isinstance(value, shape):
            pass
        case None if value is None:
            pass
        case _:
            if isinstance(shape, type) or not callable(shape) or not shape(value):
                raise ShapeError(f"{what} is malformed")
    return value


def _checked_any(value: Any, either: Either, what: str) -> Any:
    for shape in either.shapes[:-1]:
        try:
            return checked(value, shape, what)
        except ShapeError:
            continue
    return checked(value, either.shapes[-1], what)
