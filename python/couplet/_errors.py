"""Exceptions and warnings."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._results import Result


@dataclass(frozen=True)
class Message:
    """An error, a warning or a note, in its parts."""

    severity: str  #: "error", "warning" or "note"
    code: str  #: Such as "initial-conflict"; docs/errors.md explains each.
    summary: str
    advice: str
    text: str  #: All of it as the `couplet` program prints it, with the source lines.
    file: str  #: Empty if it has no place.
    line: int
    column: int

    def __str__(self) -> str:
        return self.text.rstrip()


def messages_of(records: Iterable[dict[str, Any]]) -> list[Message]:
    severities: Any = ("note", "warning", "error")
    return [Message(**{**record, "severity": severities[record["severity"]]}) for record in records]


class Error(Exception):
    """Any failure. The model stays fit for use."""

    #: Of a `simulate` that failed or was cancelled on its way: the rows so far.
    partial_result: Result | None = None

    def __init__(self, text: str, messages: Sequence[Message] = ()) -> None:
        super().__init__(text)
        self.messages = list(messages)

    @property
    def code(self) -> str | None:
        """That of the first message."""
        return self.messages[0].code if self.messages else None

    def __str__(self) -> str:
        return str(self.args[0])  # a KeyError would put it in quotes


class ModelError(Error):
    """The model, or a value that was set, is wrong."""


class UsageError(Error, ValueError):
    """The arguments are wrong, whatever the model."""


class UnknownNameError(Error, KeyError):
    """The model or the result has no such variable, parameter or signal."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class SolverError(Error):
    """The solver gave up, or an `assert` failed during the run."""


class Cancelled(Error):
    """`Model.cancel` has stopped the call."""


class ModelWarning(UserWarning):
    """Something in the model or its run is doubtful. `details` has the code and the place."""

    def __init__(self, details: Message) -> None:
        super().__init__(details)
        self.details = details


class AccuracyWarning(ModelWarning):
    """The result is accurate only up to `result.statistics.accurate_until`."""


_BY_STATUS: dict[int, type[Error]] = {1: ModelError, 2: UsageError, 3: SolverError, 130: Cancelled}
_UNKNOWN_NAMES = {"unknown-member", "unknown-variable", "unknown-signal"}


def is_about_request(message: Message) -> bool:
    """Whether it points at what the caller gave, and not at a file."""
    return not message.file or message.file.startswith("--")


def error_of(status: int, text: str, records: list[dict[str, Any]]) -> Error:
    """The extension calls this for a failure of the C++ library."""
    messages = messages_of(records)
    kind = _BY_STATUS[status]
    if messages:
        first = messages[0]
        if first.code in _UNKNOWN_NAMES and is_about_request(first):
            kind = UnknownNameError
        elif first.code in ("cannot-read", "cannot-write"):
            kind = FileError
        elif first.advice and first.advice not in text:
            text += f"; {first.advice}"
    return kind(text.rstrip(), messages)


def warn(messages: Iterable[Message]) -> None:
    """Issues the warnings at the line that called into the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        if message.severity == "warning":
            kind = AccuracyWarning if message.code == "accuracy-limited" else ModelWarning
            warnings.warn(kind(message), stacklevel=level)
