"""Experiments, and parameters that are fitted to them."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Optional, Union

from . import _html, _native
from ._arguments import Names, Values, expressions, full_path, names
from ._data import (Interpolation, Table, TableFormat, columns_of, format_record, input_records, interpolation_number,
                    is_path)
from ._errors import UsageError
from ._named import Array, array_of, floats_of, listed, unknown_name
from ._session import Session

if TYPE_CHECKING:
    import pandas

#: For each name its lowest and its highest value, with None for no limit; or the names alone.
Ranges = Union[Mapping[str, Optional[tuple[Optional[float], Optional[float]]]], str, Iterable[str]]


@dataclass(frozen=True, eq=False)
class Experiment:
    """One run of the real thing."""

    data: Table  #: The measurements under the names of variables, with NaN for a gap. It may have top-level inputs too.
    name: str | None = None
    inputs: Table | None = None  #: Further inputs.
    parameters: Values | None = None  #: Values that hold for this experiment alone.
    variables: Names = None  #: The measurements to use; by default all.
    #: For a variable, the factor on its squared residuals, ideally 1 / variance: one number, or one for each row.
    weights: Mapping[str, float | Iterable[float]] = field(default_factory=dict)
    start: float | None = None  #: Of its run.
    interpolation: Interpolation = "linear"  #: Of its inputs.
    format: TableFormat | None = None  #: Of its files.


def _read_files(session: Session, given: Any) -> dict[str, Any]:
    files = [full_path(given.inputs)] if is_path(given.inputs) else []
    record: dict[str, Any] = session.call(
        _native.read_experiment, data=full_path(given.data), inputs=files, variables=names(given.variables),
        interpolation=interpolation_number(given.interpolation), format=format_record(given.format))
    for part in (record, *record["measurements"], *record["inputs"]):
        part.update({key: floats_of(value) for key, value in part.items() if isinstance(value, bytearray)})
    return record


def _read_memory(given: Experiment, inputs: list[str]) -> dict[str, Any]:
    if is_path(given.inputs):
        raise UsageError("with measurements in memory, the inputs must be there too; `couplet.read_table` reads a file")
    table: Any = given.data
    measured = names(given.variables)
    times, columns = columns_of(table, measured and measured + [name for name in inputs if name in table])
    driven = {name: columns.pop(name) for name in inputs if name in columns}
    return {"times": times, "inputs": input_records(times, driven, given.interpolation),
            "measurements": [{"variable": name, "values": values} for name, values in columns.items()]}


def experiment_records(session: Session, data: Any, inputs: list[str]) -> list[dict[str, Any]]:
    """`inputs` are the model's."""
    records = []
    for number, one in enumerate(data if isinstance(data, (list, tuple)) else [data], 1):
        given = one if isinstance(one, Experiment) else Experiment(one)
        record = _read_files(session, given) if is_path(given.data) else _read_memory(given, inputs)
        if given.inputs is not None and not is_path(given.inputs):
            record["inputs"] += input_records(*columns_of(given.inputs), given.interpolation)
        measurements = {measurement["variable"]: measurement for measurement in record["measurements"]}
        for name, weights in given.weights.items():
            if name not in measurements:
                raise unknown_name(name, list(measurements), "the experiment")
            measurements[name]["weights"] = [weights] if isinstance(weights, numbers.Real) else weights
        record["name"] = given.name or record.get("name") or f"run{number}"
        record["settings"] = expressions(given.parameters)
        if given.start is not None:
            record["start"] = given.start
        records.append(record)
    return records


def parameter_records(ranges: Ranges, guess: Mapping[str, float], own: list[str]) -> list[dict[str, object]]:
    limits: Mapping[str, Any] = ranges if isinstance(ranges, Mapping) else dict.fromkeys(names(ranges) or [])
    for name in (*guess, *own):
        if name not in limits:
            raise unknown_name(name, list(limits), "the fit")
    records: list[dict[str, object]] = []
    for name, ends in limits.items():
        if ends is not None and not (hasattr(ends, "__len__") and len(ends) == 2):
            raise TypeError(f"`{name}` needs a range (low, high) or None, and not {ends!r}; `guess` takes first values")
        low, high = (None, None) if ends is None else ends
        records.append({"name": name, "low": low, "high": high, "start": guess.get(name), "is_own": name in own})
    return records


@dataclass(frozen=True)
class Estimate:
    """What a fit has found for one parameter."""

    value: float
    standard_error: float  #: Infinite if the data do not determine the value, and NaN on a bound.
    unit: str
    start: float
    bound: str | None  #: "low" or "high", if it has come to rest on that end of its range.


@dataclass(frozen=True, eq=False)
class FitCurve:
    """One measurement beside the fitted model, without its gaps."""

    experiment: str
    variable: str
    times: Array
    measured: Array
    fitted: Array
    weights: Array


class Fit:
    """The parameters with which a model comes nearest to the measurements."""

    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record
        self.parameters: dict[str, Estimate] = {
            one["name"]: Estimate(one["value"], one["standard_error"], one["unit"], one["start"],
                                  (None, "low", "high")[one["bound"]]) for one in record["parameters"]}
        #: Each is a set of parameters that the data cannot tell apart, or a single one that has no effect on them.
        self.unidentifiable: list[list[str]] = record["unidentifiable"]
        self.sum_of_squares: float = record["sum_of_squares"]  #: Weighted.
        self.degrees_of_freedom: int = record["degrees_of_freedom"]
        self.converged: bool = record["converged"]
        self.iterations: int = record["iterations"]
        self.runs: int = record["runs"]
        self.failed_runs: int = record["failed_runs"]

    @property
    def values(self) -> dict[str, float]:
        """As `Model.set` takes them."""
        return {name: estimate.value for name, estimate in self.parameters.items()}

    @property
    def standard_errors(self) -> dict[str, float]:
        return {name: estimate.standard_error for name, estimate in self.parameters.items()}

    @property
    def correlation(self) -> Array:
        return array_of(bytearray().join(self._record["correlation"])).reshape(len(self.parameters), -1)

    @property
    def curves(self) -> list[FitCurve]:
        return [FitCurve(curve["experiment"], curve["variable"],
                         *(array_of(curve[key]) for key in ("times", "measured", "fitted", "weights")))
                for curve in self._record["curves"]]

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each parameter."""
        import pandas
        return pandas.DataFrame(map(vars, self.parameters.values()), index=list(self.parameters))

    def __repr__(self) -> str:
        found = [f"{name} = {one.value:.6g} ± {one.standard_error:.2g}" for name, one in self.parameters.items()]
        return f"<Fit: {listed(found)}{'' if self.converged else '; not converged'}>"

    def _repr_html_(self) -> str:
        rows: list[Sequence[object]] = [(name, one.value, one.standard_error, one.unit)
                                        for name, one in self.parameters.items()]
        text = _html.table(("parameter", "value", "standard error", "unit"), rows, len(rows))
        text += _html.paragraph(f"The sum of squares is {self.sum_of_squares:.6g}."
                                + ("" if self.converged else " The fit has not converged."))
        for curve in self._record["curves"][:_html.MOST_PLOTS]:
            text += _html.plot(f"{curve['variable']} in {curve['experiment']}", floats_of(curve["model_times"]),
                               floats_of(curve["model_values"]),
                               sorted(zip(floats_of(curve["times"]), floats_of(curve["measured"]))))
        return f"<div>{text}</div>"
