"""A run that its caller moves on in time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import _native
from ._named import Named, listed
from ._session import Progress, Session


class CoSimulation(Named[Any]):
    """A mapping from each variable's name to its present value. Assign to an input's name to change it.

    `Model.start` makes one. It keeps the parameters that the model had then.
    """

    _owner = "the run"

    def __init__(self, session: Session, run: object, variables: list[str], inputs: list[str]) -> None:
        super().__init__(variables)
        self._session = session
        self._run = run
        #: The top-level inputs that have no equation.
        self.inputs = inputs
        # Steps of one length count from their first, so that rounding does not add up.
        self._origin, self._length, self._steps = 0.0, 0.0, 0

    @property
    def time(self) -> float:
        time: float = self._session.ask(_native.run_status, run=self._run)[0]
        return time

    @property
    def termination(self) -> str | None:
        """If the model has ended the run, its message."""
        message: str | None = self._session.ask(_native.run_status, run=self._run)[1]
        return message

    def _value(self, position: int) -> Any:
        return self._session.call(_native.get_variable, run=self._run, name=self._keys[position])

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self._arrays:
            self._session.call(_native.set_input, run=self._run, name=name.replace(" ", ""), value=value)
            return
        import numpy as np
        values = np.broadcast_to(value, self._array(name).shape)
        for at, position in self._arrays[name].items():
            self[self._keys[position]] = values[tuple(subscript - 1 for subscript in at)]

    def advance_to(self, time: float, inputs: Mapping[str, Any] | None = None, *, progress: Progress = None) -> None:
        """Sets the inputs, and goes on to that time, unless the model ends the run before."""
        with self._session:
            for name, value in (inputs or {}).items():
                self[name] = value
            self._session.call(_native.advance, progress, run=self._run, time=time)

    def step(self, duration: float, inputs: Mapping[str, Any] | None = None, *, progress: Progress = None) -> None:
        """As `advance_to`, for a length of time."""
        with self._session:
            time = self.time
            if duration != self._length or time != self._origin + self._steps * duration:
                self._origin, self._length, self._steps = time, duration, 0
            self._steps += 1
            self.advance_to(self._origin + self._steps * duration, inputs, progress=progress)

    def __repr__(self) -> str:
        return f"<CoSimulation at time {self.time:g}, with the inputs: {listed(self.inputs) or 'none'}>"
