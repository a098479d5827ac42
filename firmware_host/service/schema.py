"""From TOML's tables to frozen dataclasses, strictly and by their type hints."""

import dataclasses
import difflib
import json
import math
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from edge.errors import UsageError

Keys = tuple[str, ...]  # from the top of the document to one setting
Table = Mapping[str, Any]
Section = TypeVar("Section")

_WORDS = {
    bool: "true or false, without quotes",
    int: "a whole number, without quotes",
    float: "a number, without quotes",
    str: "text in quotes",
    Path: "a path in quotes",
}


@dataclasses.dataclass(frozen=True)
class Between:
    """For `Annotated[int, Between(1, 10)]`. Both ends are allowed."""

    low: float
    high: float


class SettingError(UsageError):
    """A section's own check may raise this to say which of its keys is at fault."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


class _MissingError(SettingError):
    pass


def build(kind: type[Section], document: Table, folder: Path) -> Section:
    """Relative paths start at `folder`. A field with `repr=False` is never quoted in an error."""
    reader = _Reader(folder, kind)
    return reader.section(kind, document, (), blame=True)  # type: ignore[no-any-return]


def leaves(table: Table) -> Iterator[Keys]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from ((key, *rest) for rest in leaves(value))
        else:
            yield (key,)


@dataclasses.dataclass
class _Reader:
    folder: Path
    root: Any

    def section(self, kind: Any, table: Table, keys: Keys, *, blame: bool) -> Any:
        fields = {field.name: field for field in dataclasses.fields(kind) if field.init}
        hints, values = get_type_hints(kind, include_extras=True), {}
        for key, value in table.items():
            if key not in fields:
                raise SettingError((*keys, key), self._unknown(key, list(fields), keys))
            values[key] = self._value(hints[key], value, (*keys, key), fields[key].repr, blame)
        required = [name for name, field in fields.items() if _is_required(field)]
        if missing := [name for name in required if name not in values]:
            raise _MissingError(keys, f"{_title(keys)} needs a line `{missing[0]} = ...`")
        try:
            return kind(**values)
        except SettingError as error:
            raise SettingError((*keys, *error.keys), str(error)) from None
        except UsageError as error:
            culprit = self._culprit(kind, table, keys, str(error)) if blame else None
            raise SettingError((*keys, *(culprit or required[:1])), str(error)) from None

    def _culprit(self, kind: Any, table: Table, keys: Keys, complaint: str) -> Keys | None:
        """A section checks itself as a whole. This is the last key without which it says less."""
        for leaf in reversed(list(leaves(table))):
            try:
                self.section(kind, _without(table, leaf), keys, blame=False)
            except SettingError as error:
                elsewhere = isinstance(error, _MissingError) or len(error.keys) > len(keys) + 1
                if elsewhere or str(error) == complaint:
                    continue
            return leaf
        return None

    def _value(self, hint: Any, value: Any, keys: Keys, quotable: bool, blame: bool) -> Any:
        hint = _unless_none(hint)
        if isinstance(value, Mapping) and dataclasses.is_dataclass(hint):
            return self.section(hint, value, keys, blame=blame)
        if isinstance(value, Mapping) and get_origin(hint) is dict:
            kind = get_args(hint)[1]
            return {k: self._value(kind, v, (*keys, k), False, blame) for k, v in value.items()}
        try:
            return self._plain(hint, value)
        except ValueError:
            if dataclasses.is_dataclass(hint) or get_origin(hint) is dict:
                header = ".".join(keys if get_origin(hint) is not dict else (*keys, "NAME"))
                problem = f"{keys[-1]} must be a table, begun by one line such as [{header}]"
                if len(keys) == 2 and dataclasses.is_dataclass(hint) and keys[0].endswith("s"):
                    problem = f"[{keys[0]}] holds named tables, such as [{keys[0]}.front]"
            else:
                quotable &= not isinstance(value, Mapping)  # it may hold a secret of its own
                given = json.dumps(value, ensure_ascii=False, default=str)[:80]
                problem = f"{keys[-1]} must be {_words(hint)}" + f", not {given}" * quotable
            raise SettingError(keys, problem) from None

    def _plain(self, hint: Any, value: Any) -> Any:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            number, bounds = self._plain(arguments[0], value), arguments[1]
            if bounds.low <= number <= bounds.high:
                return number
        elif origin is Literal:
            if any(type(value) is type(choice) and value == choice for choice in arguments):
                return value
        elif origin is tuple:
            if isinstance(value, list | tuple):
                hints = arguments[:1] * len(value) if arguments[-1] is ... else arguments
                return tuple(self._plain(*pair) for pair in zip(hints, value, strict=True))
        elif isinstance(hint, type) and issubclass(hint, Enum):
            return hint(value)
        elif hint is float:
            if type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value):
                return float(value)
        elif isinstance(value, str) and "\0" in value:
            pass  # no file name or address can hold it
        elif hint is Path:
            if isinstance(value, str | Path) and value:
                return self.folder / value
        elif type(value) is hint:
            return value
        raise ValueError

    def _unknown(self, key: str, known: list[str], keys: Keys) -> str:
        problem = f"{_title(keys)} has no setting `{key}`"
        homes = [home for home, names in _tables(self.root, ()) if key in names]
        close = difflib.get_close_matches(key.lower().replace("-", "_"), known, 1, 0.7)
        if homes and not close:
            places = [
                f"under {_title(home)}" if home else "above the first [table]" for home in homes
            ]
            return f"{problem}; it belongs {' or '.join(places)}"
        if close:
            return f"{problem}; did you mean `{close[0]}`?"
        return f"{problem}; choose from {', '.join(known)}"


def _tables(hint: Any, keys: Keys) -> Iterator[tuple[Keys, list[str]]]:
    """Every table that a document may have, with its settings' names."""
    hint = _unless_none(hint)
    if get_origin(hint) is dict:
        yield from _tables(get_args(hint)[1], (*keys, "NAME"))
    elif dataclasses.is_dataclass(hint):
        hints = get_type_hints(hint)
        yield keys, list(hints)
        for name, inner in hints.items():
            yield from _tables(inner, (*keys, name))


def _words(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        kind = "a whole number" if arguments[0] is int else "a number"
        return f"{kind} from {arguments[1].low} to {arguments[1].high}"
    if origin is tuple:
        count = "" if arguments[-1] is ... else f" of {len(arguments)}"
        return f"a list{count} in [brackets], each {_words(arguments[0])}"
    if origin is Literal or issubclass(hint, Enum):
        return f"one of {', '.join(map(json.dumps, arguments or hint))}"
    return _WORDS[hint]


def _unless_none(hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        (hint,) = set(get_args(hint)) - {NoneType}
    return hint


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _without(table: Table, keys: Keys) -> Table:
    if len(keys) > 1:
        return {**table, keys[0]: _without(table[keys[0]], keys[1:])}
    return {key: value for key, value in table.items() if key != keys[0]}


def _title(keys: Keys) -> str:
    return f"[{'.'.join(keys)}]" if keys else "the top of the file"
