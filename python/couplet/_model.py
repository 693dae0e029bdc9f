"""A model, and all that can be done with it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from . import _native
from ._arguments import FilePath, Names, Value, Values, expressions, full_path, names, rows
from ._co_simulation import CoSimulation
from ._data import Interpolation, SavedState, Table, TableFormat, drive_record
from ._errors import Error, Message, is_about_request
from ._fit import Experiment, Fit, Ranges, experiment_records, parameter_records
from ._linear import LinearModel, linear_model_of
from ._named import floats_of, unknown_name
from ._results import Point, Result, Sensitivities, SteadyState
from ._session import Progress, Session, Snapshot
from ._sweep import Cases, Sweep, axes_of, axis_record

# No other value that is set later could put these right. A wrong size, say, could be.
_FAULTS_OF_ONE_SET = {"unknown-member", "unknown-variable", "unknown-signal", "unknown-name", "syntax", "bad-override",
                      "final-modified", "not-a-parameter"}


@dataclass(frozen=True)
class NameInfo:
    """What the model says of one scalar variable or parameter."""

    name: str
    kind: str  #: "parameter", "input" or "output" at the top level, or else "variable"
    unit: str
    description: str


def _trim(hold: Mapping[str, float] | None, free: Names, moving: Names) -> dict[str, object]:
    return {"hold": hold, "free": names(free), "moving": names(moving)}


class Model:
    """A component or an analysis, with the values that have been set on it.

    `path` is a file, a folder or a library. `name` may be left out where there is one obvious choice. `libraries` are
    further libraries, or folders of them. `parameters` are set at once.

    The keywords of the methods are the flags of the `couplet` program, with the same defaults. Their `parameters` hold
    for that call alone. Calls on one model take turns, and calls on different ones run in parallel.
    """

    def __init__(self, path: FilePath, name: str | None = None, *, libraries: FilePath | Iterable[FilePath] = (),
                 parameters: Values | None = None) -> None:
        self._load(full_path(path), False, name, libraries)
        self.set(parameters or {})

    @classmethod
    def from_text(cls, text: str, name: str | None = None, *, libraries: FilePath | Iterable[FilePath] = (),
                  parameters: Values | None = None) -> Model:
        """Reads the text as a `.dyad` file in the current folder."""
        model = cls.__new__(cls)
        model._load(text, True, name, libraries)
        model.set(parameters or {})
        return model

    def _load(self, source: str | bytes, is_text: bool, name: str | None,
              libraries: FilePath | Iterable[FilePath]) -> None:
        folders = [libraries] if isinstance(libraries, (str, os.PathLike)) else libraries
        self._open({"source": source, "is_text": is_text, "name": name or "",
                    "libraries": [full_path(folder) for folder in folders]})

    def _open(self, origin: dict[str, object]) -> None:
        self._origin = origin
        self._session = Session(_native.load(**origin))
        #: Of the component or the analysis, with its library and namespace.
        self.name: str = self._session.ask(_native.name)

    def copy(self) -> Model:
        """An independent model with the same values set. Like a pickled one, it reads the files again."""
        twin = type(self).__new__(type(self))
        twin.__setstate__(self.__getstate__())
        return twin

    def __getstate__(self) -> tuple[dict[str, object], Snapshot]:
        return self._origin, self._session.snapshot()

    def __setstate__(self, state: tuple[dict[str, object], Snapshot]) -> None:
        self._open(state[0])
        self._session.restore(state[1])

    def __repr__(self) -> str:
        return f"<Model {', '.join([self.name, *(f'{name} = {text}' for name, text in self.overrides.items())])}>"

    # Names and values

    def set(self, name: str | Values | None = None, value: Value | None = None, /, **values: Value) -> None:
        """Sets parameters at any depth, or top-level inputs: `set("rod.m", 2)`, `set({"rod.m": 2})` or `set(l=0.5)`.

        `x.initial` names the initial value of `x`. A string is an expression in the model's language.
        If a name is wrong, nothing is set.
        """
        if isinstance(name, str) != (value is not None):
            raise TypeError("`set` takes a name and a value, a mapping, or keywords")
        given: Any = {name: value} if isinstance(name, str) else {} if name is None else name
        wanted = {**given, **values}
        with self._session as session:
            before = session.snapshot()
            session.ask(_native.set, unset=[], values=expressions(wanted))
            if wanted.keys() - dict(before[0]).keys() or any(isinstance(one, str) for one in wanted.values()):
                self._check_names(before)

    def drive(self, inputs: Table, *, interpolation: Interpolation = "linear",
              format: TableFormat | None = None) -> None:
        """Lets top-level inputs follow the columns of those names. The table's span becomes the default of a run."""
        with self._session as session:
            before = session.snapshot()
            session.drive(drive_record(inputs, interpolation, format))
            self._check_names(before)

    def _check_names(self, before: Snapshot) -> None:
        """Takes back a change that is wrong in itself. Other faults show when the model is used."""
        try:
            self._session.call(_native.parameters)
        except Error as error:
            if any(one.code in _FAULTS_OF_ONE_SET and is_about_request(one) for one in error.messages):
                self._session.restore(before)
                raise

    def unset(self, *names: str) -> None:
        """Takes back what was set or driven for these names, or with none for all."""
        with self._session as session:
            known = self.overrides
            for name in names:
                if name not in known:
                    raise unknown_name(name, list(known), "what has been set")
            session.ask(_native.set, unset=names or list(known), values=[])

    @property
    def overrides(self) -> dict[str, str]:
        """The expression for each name that has been set."""
        return dict(self._session.ask(_native.overrides))

    @property
    def parameters(self) -> Point:
        """The values of those that are not structural."""
        record = self._session.call(_native.parameters)
        point = Point(record["names"], floats_of(record["values"]))
        point._owner = "the list of parameters"
        return point

    def describe(self) -> dict[str, NameInfo]:
        """The kind, the unit and the description of each variable and parameter."""
        kinds = ("variable", "input", "output", "parameter")
        return {record["name"]: NameInfo(**{**record, "kind": kinds[record["kind"]]})
                for record in self._session.call(_native.describe)}

    @property
    def variables(self) -> list[str]:
        """The names of all, inputs and outputs included."""
        return [name for name, info in self.describe().items() if info.kind != "parameter"]

    @property
    def inputs(self) -> list[str]:
        return [name for name, info in self.describe().items() if info.kind == "input"]

    @property
    def outputs(self) -> list[str]:
        return [name for name, info in self.describe().items() if info.kind == "output"]

    # Calls

    @property
    def messages(self) -> list[Message]:
        """The warnings and the notes of the last call."""
        return self._session.messages

    @property
    def compilations(self) -> int:
        """How often the model has been compiled."""
        count: int = self._session.ask(_native.compilations)
        return count

    def cancel(self) -> None:
        """From another thread: makes the call that is under way raise `Cancelled`."""
        self._session.cancel()

    @contextmanager
    def _holding(self, parameters: Values | None, drive: dict[str, object] | None = None) -> Iterator[None]:
        with self._session as session:
            before = session.snapshot()
            try:
                session.ask(_native.set, unset=[], values=expressions(parameters))
                if drive is not None:
                    session.drive(drive)
                yield
            finally:
                session.restore(before)

    def _call(self, function: Callable[..., Any], parameters: Values | None, progress: Progress = None,
              drive: dict[str, object] | None = None, **settings: Any) -> Any:
        if parameters is None and drive is None:
            return self._session.call(function, progress, **settings)
        with self._holding(parameters, drive):
            return self._session.call(function, progress, **settings)

    def simulate(self, *, start: float | None = None, stop: float | None = None, points: int | None = None,
                 times: Iterable[float] | None = None, variables: Names = None, rtol: float | None = None,
                 atol: float | None = None, parameters: Values | None = None, inputs: Table | None = None,
                 events: bool = False, save_state: bool = False, resume: SavedState | FilePath | None = None,
                 progress: Progress = None) -> Result:
        """Runs the model. Unless a tolerance is given, the result is checked to 0.1% of each variable's range.

        The rows are at `times`, or at `points` evenly spaced ones. In `variables`, `*` stands for any text.
        `inputs` are as for `drive`, for this call alone. With `resume`, the run goes on from a saved state.
        """
        listed = rows(times, points)
        state = resume if resume is None or isinstance(resume, SavedState) else SavedState.load(resume)
        drive = None
        if inputs is not None:
            drive = drive_record(inputs, "linear", TableFormat(origin=state.origin if state else None))
        with self._session as session:
            try:
                record = self._call(_native.simulate, parameters, progress, drive, start=start, stop=stop,
                                    points=points, times=listed, variables=names(variables), rtol=rtol, atol=atol,
                                    events=events, save_state=save_state, resume=state and state._text)
            except Error as error:
                partial = session.ask(_native.partial_result)
                error.partial_result = Result(partial, self.name, events) if partial["times"] else None
                raise
        return Result(record, self.name, events)

    def sensitivities(self, by: str | Iterable[str], *, start: float | None = None, stop: float | None = None,
                      points: int | None = None, times: Iterable[float] | None = None, variables: Names = None,
                      rtol: float | None = None, atol: float | None = None, parameters: Values | None = None,
                      progress: Progress = None) -> Sensitivities:
        """Simulates, with the exact derivatives by these Real parameters or initial values."""
        record = self._call(_native.sensitivities, parameters, progress, by=names(by), start=start, stop=stop,
                            points=points, times=rows(times, points), variables=names(variables), rtol=rtol, atol=atol)
        return Sensitivities(record, self.name)

    def fit(self, data: Table | Experiment | Sequence[Table | Experiment], ranges: Ranges, *,
            guess: Mapping[str, float] | None = None, per_experiment: Names = None, starts: int | None = None,
            iterations: int | None = None, threads: int | None = None, rtol: float | None = None,
            atol: float | None = None, parameters: Values | None = None, progress: Progress = None) -> Fit:
        """Finds, by least squares, the values in the `ranges` with which the model comes nearest to the data.

        The search begins at the model's own values, or those in `guess`, and leaves the model as it is. Each name in
        `per_experiment` gets a value for each experiment.
        """
        sought = parameter_records(ranges, guess or {}, names(per_experiment) or [])
        with self._holding(parameters):
            experiments = experiment_records(self._session, data, self.inputs)
            return Fit(self._session.call(_native.fit, progress, parameters=sought, experiments=experiments,
                                          starts=starts, iterations=iterations, threads=threads, rtol=rtol, atol=atol))

    def initialize(self, *, start: float | None = None, variables: Names = None, rtol: float | None = None,
                   atol: float | None = None, parameters: Values | None = None) -> Point:
        """The values at the start."""
        record = self._call(_native.initialize, parameters, start=start, variables=names(variables), rtol=rtol,
                            atol=atol)
        return Point(record["names"], floats_of(record["values"]), record["time"])

    def steady(self, *, at: float | None = None, duration: float | None = None, variables: Names = None,
               hold: Mapping[str, float] | None = None, free: Names = None, moving: Names = None,
               rtol: float | None = None, atol: float | None = None, parameters: Values | None = None,
               progress: Progress = None) -> SteadyState:
        """A state in which nothing changes, for the signals of the time `at`.

        If Newton's method fails, the model is simulated towards it, for `duration` at most. To trim, `hold` variables
        at values and `free` as many inputs or parameters; `moving` states may change at a constant rate.
        """
        return SteadyState(self._call(_native.steady, parameters, progress, time=at, duration=duration,
                                      variables=names(variables), rtol=rtol, atol=atol, trim=_trim(hold, free, moving)))

    def linearize(self, *, inputs: Names = None, outputs: Names = None, states: Names = None, openings: Names = None,
                  loops: Names = None, discrete: bool = False, sample_time: float | None = None,
                  start: float | None = None, at: float | None = None, steady: bool = False,
                  hold: Mapping[str, float] | None = None, free: Names = None, moving: Names = None,
                  rtol: float | None = None, atol: float | None = None, parameters: Values | None = None,
                  progress: Progress = None) -> LinearModel:
        """The linear model at the time `at` of a run, or at the steady state for the signals of that time.

        `inputs` are top-level inputs or analysis points, and `outputs` variables or analysis points. The loop is open
        at the analysis points in `openings`. With `loops`, the result is the loop transfer function at those points.
        `discrete` gives the model from one tick of its clocks to the next, and `sample_time` that of a continuous
        model whose inputs are held for so long. `hold`, `free` and `moving` trim, as for `steady`.
        """
        return linear_model_of(self._call(
            _native.linearize, parameters, progress, inputs=names(inputs), outputs=names(outputs), states=names(states),
            openings=names(openings), start=start, time=at, steady=steady, rtol=rtol, atol=atol, loops=names(loops),
            discrete=discrete, sample_time=sample_time, trim=_trim(hold, free, moving)))

    def sweep(self, vary: Mapping[str, Iterable[Value]] | None = None, *, cases: Cases | None = None,
              start: float | None = None, stop: float | None = None, points: int | None = None,
              times: Iterable[float] | None = None, variables: Names = None, rtol: float | None = None,
              atol: float | None = None, parameters: Values | None = None, trajectories: bool = False,
              threads: int | None = None, progress: Progress = None) -> Sweep:
        """Simulates, on all cores, every combination of one of the `cases` and one value of each name in `vary`.

        The last name changes fastest. It reports the `variables`, by default up to 20 outermost ones, and keeps their
        rows if `trajectories` is true. `progress` gets the number of finished cases.
        """
        axes = axes_of(vary, cases)
        record = self._call(_native.sweep, parameters, progress, axes=[axis_record(axis) for axis in axes],
                            start=start, stop=stop, points=points, times=rows(times, points),
                            variables=names(variables), rtol=rtol, atol=atol, trajectories=trajectories,
                            threads=threads)
        return Sweep(record, self.name, axes)

    def start(self, *, start: float | None = None, inputs: Mapping[str, float] | None = None, rtol: float | None = None,
              atol: float | None = None, parameters: Values | None = None) -> CoSimulation:
        """Begins a run that goes on in steps. Top-level inputs start at their values in `inputs`, or at 0."""
        run, (variables, open_inputs) = self._call(_native.start_run, parameters, start=start, inputs=inputs,
                                                   rtol=rtol, atol=atol)
        return CoSimulation(self._session, run, variables, open_inputs)

    def export(self, path: FilePath, *, fmi: int = 3, outputs: Names = None, start: float | None = None,
               stop: float | None = None, rtol: float | None = None, atol: float | None = None,
               parameters: Values | None = None) -> Path:
        """Writes a co-simulation FMU, with these `outputs` besides the top-level ones."""
        self._call(_native.write_fmu, parameters, path=os.fsencode(path), fmi=fmi, variables=names(outputs),
                   start=start, stop=stop, rtol=rtol, atol=atol)
        return Path(path)
