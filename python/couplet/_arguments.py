"""Python's values as the C++ library takes them."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat, Union

from ._errors import UsageError

#: A number, a truth value, an array of those, or an expression in the model's language.
Value = Union[SupportsFloat, str, "os.PathLike[str]", Iterable[Any]]
Values = Mapping[str, Value]
#: One name or several.
Names = Union[str, Iterable[str], None]
FilePath = Union[str, "os.PathLike[str]"]

# Below this a float holds every whole number, so that 3.0 may stand for the Integer 3.
_EXACT_INTEGERS = 2**53


def expression(name: str, value: Any) -> str:
    """The value in the model's language."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return '"' + os.fsdecode(full_path(value)).replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return "[" + ", ".join(expression(name, item) for item in value) + "]"
    if not hasattr(value, "__float__") or isinstance(value, complex):
        raise TypeError(f"`{name}` needs a number, a truth value, an array or an expression, and not {value!r}")
    number = float(value)
    if math.isnan(number):
        raise UsageError(f"the value of `{name}` is not a number (NaN)")
    if number.is_integer() and abs(number) < _EXACT_INTEGERS:
        return str(int(number))
    return repr(number).replace("inf", "Inf")


def expressions(values: Values | None) -> list[tuple[str, str]]:
    return [] if values is None else [(name, expression(name, value)) for name, value in values.items()]


def names(given: Names) -> list[str] | None:
    return None if given is None else [given] if isinstance(given, str) else list(given)


def in_seconds(value: Any) -> Any:
    """NumPy's time difference would pass for a number of its own unit. Anything else stays as it is."""
    if type(value).__name__ != "timedelta64":
        return value
    return float(value / type(value)(1, "s"))


def rows(times: Iterable[float] | None, points: int | None) -> list[float] | None:
    """The times, if they are a proper choice of rows."""
    if times is None:
        return None
    if points is not None:
        raise UsageError("give either `times` or `points`")
    listed = [in_seconds(time) for time in times]
    if not listed:
        raise UsageError("`times` is empty")
    return listed


def full_path(path: FilePath) -> bytes:
    """Files are read as they are needed, perhaps after the current folder has changed."""
    return os.fsencode(os.path.join(os.getcwd(), path))
