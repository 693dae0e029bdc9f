"""Tables over time, and saved states."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Union

from . import _native
from ._arguments import FilePath, full_path
from ._errors import UsageError
from ._named import Array, Columns

if TYPE_CHECKING:
    import pandas

#: A CSV file; a mapping from "time" and other names to columns; or a DataFrame with the time as a column or its index.
Table = Union[FilePath, Mapping[str, Any], "pandas.DataFrame"]
Interpolation = Literal["linear", "hold", "smooth"]
_INTERPOLATIONS = ("linear", "hold", "smooth")


@dataclass(frozen=True)
class TableFormat:
    """What may be stated of a CSV file. What is left out is found from the file."""

    decimal: Literal[".", ",", None] = None
    time: str | None = None  #: A unit such as "ms", an order such as "dmy", or "h:m" or "m:s".
    headings: Mapping[str, str] = field(default_factory=dict)  #: For a name, or for "time", its column's heading.
    origin: int | None = None  #: The instant that dates count from, in nanoseconds since 1970; by default the earliest.


def format_record(stated: TableFormat | None) -> dict[str, object]:
    if stated is None:
        return {}
    if stated.decimal not in (".", ",", None):
        raise UsageError("the decimal mark must be `.` or `,`")
    return {"decimal": stated.decimal and ord(stated.decimal), "time": stated.time,
            "headings": list(stated.headings.items()), "origin": stated.origin}


def interpolation_number(name: Interpolation) -> int:
    if name not in _INTERPOLATIONS:
        raise UsageError(f"the interpolation must be one of {', '.join(_INTERPOLATIONS)}, and not {name!r}")
    return _INTERPOLATIONS.index(name)


def is_path(table: object) -> bool:
    return isinstance(table, (str, os.PathLike))


def _seconds(times: Any) -> Array:
    import numpy as np
    values = np.asarray(times)
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind not in "iuf":
        # Each table would count from its own first row, and two would be out of step unnoticed.
        raise UsageError("the times must be seconds or time differences; from dates, subtract that of the start")
    return values.astype(float)


def columns_of(table: Any, wanted: list[str] | None = None) -> tuple[Array, dict[str, Array]]:
    """The times of a table in memory, and its other columns or the `wanted` ones."""
    import numpy as np
    if not hasattr(table, "keys") or getattr(table, "ndim", 2) != 2:
        raise TypeError(f"a table must be a path, a mapping of columns or a DataFrame, and not {type(table).__name__}")
    index = getattr(table, "index", None)
    if "time" in table:
        times = _seconds(table["time"])
    elif index is not None and (index.name == "time" or index.dtype.kind not in "iu"):  # not the rows' numbers
        times = _seconds(index)
    else:
        raise UsageError('a table needs a column "time", or an index of that name')
    columns = {}
    for name in table.keys() if wanted is None else wanted:
        if name == "time":
            continue
        column = table[name]
        try:
            if hasattr(column, "isna"):  # pandas has more marks for a gap than NaN
                column = column.to_numpy(dtype=float, na_value=np.nan)
            elif isinstance(column, np.ma.MaskedArray):
                column = np.where(column.mask, np.nan, np.asarray(column))
            columns[name] = np.asarray(column, dtype=float)
        except (TypeError, ValueError) as error:
            raise UsageError(f"the column `{name}` must hold numbers: {error}") from None
        if times.ndim != 1 or columns[name].shape != times.shape:
            raise UsageError(f"the column `{name}` must have one number for each time")
    return times, columns


def input_records(times: Array, columns: Mapping[str, Array], interpolation: Interpolation) -> list[dict[str, object]]:
    """As in a file, an input passes over its gaps."""
    import numpy as np
    return [{"name": name, "times": times[~np.isnan(values)].tolist(), "values": values[~np.isnan(values)].tolist(),
             "interpolation": interpolation_number(interpolation)} for name, values in columns.items()]


def drive_record(table: Any, interpolation: Interpolation, stated: TableFormat | None) -> dict[str, object]:
    """The arguments of the extension's `drive`."""
    if is_path(table):
        return {"path": full_path(table), "interpolation": interpolation_number(interpolation),
                "format": format_record(stated), "inputs": []}
    inputs = input_records(*columns_of(table), interpolation)
    if not inputs:
        raise UsageError("the table has no column besides the time")
    return {"path": "", "interpolation": 0, "format": {}, "inputs": inputs}


class TimeSeries(Columns):
    """A mapping from `time`, in seconds, and each column's name to a NumPy array. A gap is NaN."""

    _owner = "the table"

    def __init__(self, record: dict[str, Any]) -> None:
        super().__init__(["time", *record["names"]], [record["times"], *record["columns"]])
        self.units: dict[str, str] = dict(zip(record["names"], record["units"]))
        #: If the file has dates: the instant of time 0, in nanoseconds since 1970.
        self.origin: int | None = record["origin"]


def read_table(path: FilePath, format: TableFormat | None = None) -> TimeSeries:
    """Reads a CSV file as loggers and spreadsheets write it, as the `couplet` program does."""
    return TimeSeries(_native.read_table(path=os.fsencode(path), format=format_record(format)))


class SavedState:
    """All that it takes to go on with a run."""

    def __init__(self, record: dict[str, Any]) -> None:
        self._text: str = record["text"]
        self.time: float = record["time"]
        #: If the run's inputs had dates: the `TableFormat.origin` for those that it goes on with.
        self.origin: int | None = record["origin"]

    @classmethod
    def load(cls, path: FilePath) -> SavedState:
        return cls(_native.read_state(path=os.fsencode(path)))

    def save(self, path: FilePath) -> None:
        _native.write_state(state=self._text, path=os.fsencode(path))

    def __repr__(self) -> str:
        return f"<SavedState at time {self.time:g}>"
