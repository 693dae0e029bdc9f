"""A model of the C++ library, and the rules for calling it."""

from __future__ import annotations

import threading
from typing import Any, Callable, Optional

from . import _native
from ._arguments import in_seconds
from ._errors import Cancelled, Message, UsageError, messages_of, warn

#: Gets the time that a run has reached, about ten times a second. An exception from it ends the run.
Progress = Optional[Callable[[float], object]]
#: All that has been set on a model.
Snapshot = tuple[list[tuple[str, str]], dict[str, dict[str, object]]]


class Session:
    """Inside `with`, one thread has the model to itself."""

    def __init__(self, model: object) -> None:
        self._model = model
        self._lock = threading.RLock()
        self._is_calling = False
        self._is_cancelled = False
        # The library names a table of inputs by a placeholder among the overrides. For each, how to make it again.
        self._drives: dict[str, dict[str, object]] = {}
        self.messages: list[Message] = []
        self._take_messages()

    def __enter__(self) -> Session:
        self._lock.acquire()
        if self._is_calling:
            self._lock.release()
            raise UsageError("a model cannot be used by its own `progress`, or by a signal handler during its run")
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def ask(self, function: Callable[..., Any], **arguments: object) -> Any:
        """Calls a function that neither runs nor has messages."""
        with self:
            return function(model=self._model, **arguments)

    def call(self, function: Callable[..., Any], progress: Progress = None, **arguments: object) -> Any:
        """Calls a function that can be cancelled, and issues its warnings."""
        def poll(time: float) -> None:
            if self._is_cancelled:
                raise Cancelled("the run was cancelled")
            if progress is not None:
                progress(time)

        arguments = {name: in_seconds(value) for name, value in arguments.items()}
        with self:
            self._is_cancelled = False
            try:
                self._is_calling = True
                return function(model=self._model, poll=poll, **arguments)
            finally:
                self._is_calling = False
                self._take_messages()

    def cancel(self) -> None:
        self._is_cancelled = True

    def drive(self, record: dict[str, Any]) -> None:
        with self:
            names = self.call(_native.drive, **record)
            self._drives = {text: record if name in names else self._drives[text]
                            for name, text in self.ask(_native.overrides) if name in names or text in self._drives}

    def snapshot(self) -> Snapshot:
        with self:
            return self.ask(_native.overrides), self._drives

    def restore(self, snapshot: Snapshot) -> None:
        overrides, drives = snapshot
        with self:
            self._replace(overrides)
            drives = {text: drives[text] for _, text in overrides if text in drives}
            lost = {id(record): record for text, record in drives.items() if text not in self._drives}
            for record in lost.values():
                self.ask(_native.drive, poll=None, **record)
                self._replace(overrides)
            self._drives = drives

    def _replace(self, overrides: list[tuple[str, str]]) -> None:
        self.ask(_native.set, unset=[name for name, _ in self.ask(_native.overrides)], values=overrides)

    def _take_messages(self) -> None:
        records = _native.messages(model=self._model)
        self.messages = messages_of(records) if records else []
        if records:
            warn(self.messages)
