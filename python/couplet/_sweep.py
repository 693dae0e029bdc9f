"""The cases of a sweep, and what became of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Union

from . import _html
from ._arguments import Value, Values, expression
from ._errors import UsageError
from ._named import Array, Columns, floats_of
from ._results import Result

if TYPE_CHECKING:
    import numpy as np
    import pandas
    from numpy.typing import NDArray

#: A column for each parameter, or a mapping for each case.
Cases = Union[Mapping[str, Iterable[Value]], "pandas.DataFrame", Iterable[Values]]
Axis = dict[str, list[Any]]


def _column(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` needs a sequence of values, and not {values!r}")
    return list(values)


def axes_of(vary: Mapping[str, Iterable[Value]] | None, cases: Any) -> list[Axis]:
    axes = [{name: _column(name, values)} for name, values in (vary or {}).items()]
    if cases is None:
        return axes
    if hasattr(cases, "keys"):
        return [{name: _column(name, cases[name]) for name in cases.keys()}, *axes]
    rows = list(cases)
    if not rows or any(row.keys() != rows[0].keys() for row in rows):
        raise UsageError("`cases` needs at least one case, and all must set the same parameters")
    return [{name: [row[name] for row in rows] for name in rows[0]}, *axes]


def axis_record(axis: Axis) -> dict[str, object]:
    return {"names": list(axis), "columns": [[expression(name, value) for value in axis[name]] for name in axis]}


class Sweep:
    """Each array here has a value for each case; `reshape(sweep.shape)` gives it an axis for each thing varied."""

    def __init__(self, record: dict[str, Any], model: str, axes: list[Axis]) -> None:
        self._record = record
        self._axes = axes
        self.model = model
        self.shape = tuple(len(next(iter(axis.values()))) for axis in axes)
        #: These three map each variable's name to an array, with NaN for a case that failed. The extremes count
        #: between the rows too.
        self.final: Mapping[str, Array] = Columns(record["names"], record["finals"])
        self.min: Mapping[str, Array] = Columns(record["names"], record["minima"])
        self.max: Mapping[str, Array] = Columns(record["names"], record["maxima"])

    def __len__(self) -> int:
        return len(self._record["cases"])

    def _values(self) -> Iterator[list[Any]]:
        for rows in itertools.product(*(zip(*axis.values()) for axis in self._axes)):
            yield [value for row in rows for value in row]

    def _parameters(self) -> list[str]:
        return [name for axis in self._axes for name in axis]

    @property
    def cases(self) -> list[dict[str, Any]]:
        """The values of each case, as `Model.set` takes them."""
        names = self._parameters()
        return [dict(zip(names, values)) for values in self._values()]

    @property
    def failed(self) -> NDArray[np.bool_]:
        import numpy as np
        return np.array([case["has_failed"] for case in self._record["cases"]])

    @property
    def messages(self) -> list[str]:
        """Why each case failed or ended early, or else its first warning."""
        return [case["message"] for case in self._record["cases"]]

    @property
    def runs(self) -> list[Result]:
        if not self._record["runs"]:
            raise UsageError("the rows were not kept; ask for them with `sweep(trajectories=True)`")
        return [Result(run, self.model) for run in self._record["runs"]]

    def _table(self) -> tuple[list[str], Iterator[list[Any]]]:
        """As `couplet sweep` writes it."""
        kinds = {"final": "finals", "min": "minima", "max": "maxima"}
        columns = {f"{kind}({name})": floats_of(self._record[key][position])
                   for position, name in enumerate(self._record["names"]) for kind, key in kinds.items()}
        rows = ([*values, "failed" if case["has_failed"] else "ok", case["time"], *numbers, case["message"]]
                for values, case, *numbers in zip(self._values(), self._record["cases"], *columns.values()))
        return [*self._parameters(), "status", "time", *columns, "message"], rows

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each case, with the columns of `couplet sweep`."""
        import pandas
        heading, rows = self._table()
        return pandas.DataFrame(list(rows), columns=heading)

    def __repr__(self) -> str:
        failures = sum(case["has_failed"] for case in self._record["cases"])
        return f"<Sweep of {self.model} over {', '.join(self._parameters())}: {len(self)} cases, {failures} failed>"

    def _repr_html_(self) -> str:
        return _html.table(*self._table(), len(self))
