"""The rows of a simulation, and the values at one instant."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import _html, _native
from ._arguments import FilePath
from ._data import SavedState
from ._errors import UsageError
from ._named import Array, Columns, Named, floats_of, listed, unknown_name

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Event:
    """Something that happened at an instant: a `when` fired, a contact changed, or an equation switched branches."""

    time: float
    kind: str  #: Such as "when", "tick" or "impact".
    instance: str  #: The component; empty for the model itself.
    file: str  #: With `line`: the place of the relation.
    line: int
    impulse: float | None


@dataclass(frozen=True)
class SolverStatistics:
    """What a simulation has cost, and what its check has found."""

    seconds: float  #: For initializing and solving, with the check.
    steps: int
    events: int
    estimated_error: float | None  #: Of a checked run, as a fraction of each variable's range.
    accurate_until: float | None  #: If that holds only up to a time.


class Point(Named[Any]):
    """Values at one instant: a float for each name, or a NumPy array for an array's name."""

    def __init__(self, names: Sequence[str], values: Sequence[float], time: float = 0.0) -> None:
        super().__init__(names)
        self._values = values
        self.time = time

    def _value(self, position: int) -> float:
        return self._values[position]

    def to_pandas(self) -> pandas.Series[float]:
        import pandas
        return pandas.Series(self._values, index=self._keys, dtype=float)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {listed([f'{name} = {value:.6g}' for name, value in self.items()])}>"

    def _repr_html_(self) -> str:
        return _html.table(("name", "value"), self.items(), len(self))


class SteadyState(Point):
    """A point at which nothing changes."""

    def __init__(self, record: dict[str, Any]) -> None:
        super().__init__(record["names"], floats_of(record["values"]), record["time"])
        #: For how long the model was simulated on the way; 0 if Newton's method sufficed.
        self.run_time: float = record["run_time"]
        #: If not, there are others next to it, and the initial values decide among them.
        self.is_isolated: bool = record["is_isolated"]


class Result(Columns):
    """The rows of a simulation: a mapping from `time` and each variable's name to a NumPy array."""

    def __init__(self, record: dict[str, Any], model: str, has_events: bool = False) -> None:
        super().__init__(["time", *record["names"]], [record["times"], *record["columns"]])
        self._record = record
        self._has_events = has_events
        self.model = model
        #: If the model ended the run early, its message.
        self.termination: str | None = record["termination"]

    @property
    def time(self) -> Array:
        return self._value(0)

    @property
    def names(self) -> list[str]:
        """Of the variables."""
        return list(self._keys[1:])

    @property
    def units(self) -> dict[str, str]:
        """As they are written in the model; empty where it has none."""
        return dict(zip(self.names, self._record["units"]))

    @property
    def final(self) -> Point:
        """The last row."""
        time, *values = (floats_of(column[-8:])[0] for column in self._columns)
        return Point(self.names, values, time)

    @property
    def events(self) -> list[Event]:
        if not self._has_events:
            raise UsageError("the events were not recorded; ask for them with `simulate(events=True)`")
        return [Event(**record) for record in self._record["events"]]

    @property
    def state(self) -> SavedState:
        """At the end, for another run to `resume` from."""
        if self._record["state"] is None:
            raise UsageError("the state was not saved; ask for it with `simulate(save_state=True)`")
        return SavedState(self._record["state"])

    @property
    def statistics(self) -> SolverStatistics:
        return SolverStatistics(**self._record["statistics"])

    def to_pandas(self) -> pandas.DataFrame:
        """A column for each variable, with the time as the index."""
        import pandas
        return pandas.DataFrame({name: self[name] for name in self.names}, index=pandas.Index(self.time, name="time"))

    def save(self, path: FilePath) -> None:
        """Writes CSV or JSON, by the path's ending, as `couplet simulate` does."""
        times, *columns = (memoryview(column).cast("d") for column in self._columns)
        _native.write_rows(path=os.fsencode(path), name=self.model, names=self.names, times=times, columns=columns)

    def _summary(self) -> str:
        times = floats_of(self._columns[0])
        span = f", from time {times[0]:g} to {times[-1]:g}" if times else ""
        return f"{self.model}: {len(self) - 1} variables at {len(times)} times{span}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._summary()}>"

    def _repr_html_(self) -> str:
        """Plots of the outermost variables; of many, only those that change."""
        times, units = floats_of(self._columns[0]), self.units
        order = sorted(range(1, len(self)), key=lambda position: self._keys[position].count("."))
        curves = ((self._keys[position], floats_of(self._columns[position])) for position in order if times)
        most = _html.MOST_PLOTS
        shown = islice((curve for curve in curves if len(order) <= most or min(curve[1]) < max(curve[1])), most)
        plots = [_html.plot(f"{name} ({units[name]})" if units[name] else name, times, values)
                 for name, values in shown]
        remarks = [self._summary()]
        if self.termination is not None:
            remarks.append(f"The model ended the run: {self.termination}")
        if self.statistics.accurate_until is not None:
            remarks.append(f"It is accurate only up to time {self.statistics.accurate_until:g}")
        return f"<div>{_html.paragraph('. '.join(remarks) + '.')}{''.join(plots)}</div>"


class Sensitivities(Result):
    """The rows of a simulation, with the derivative of each variable by each of some parameters."""

    def __init__(self, record: dict[str, Any], model: str) -> None:
        super().__init__(record, model)
        self.parameters: list[str] = record["parameters"]

    def of(self, variable: str, parameter: str) -> Array:
        """The derivative at each time."""
        if parameter not in self.parameters:
            raise unknown_name(parameter, self.parameters, "the list of parameters")
        position = self.parameters.index(parameter)
        return Columns(self.names, [columns[position] for columns in self._record["derivatives"]])[variable]

    def jacobian(self, variable: str) -> Array:
        """A row for each time, and a column for each parameter."""
        import numpy as np
        return np.stack([self.of(variable, parameter) for parameter in self.parameters], axis=-1)
