"""Linear models."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from . import _html, _native
from ._errors import UsageError
from ._named import Array, array_of, listed

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WIDEST_TABLE = 12


@dataclass(frozen=True, eq=False)
class FrequencyResponse:
    """The axes of `magnitude` and `phase` are the outputs, the inputs and the frequencies."""

    frequencies: Array  #: In rad/s.
    magnitude: Array  #: Plain ratios.
    phase: Array  #: In degrees, without jumps of 360.


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    """`der(x) = A x + B u` and `y = C x + D u`, for small deviations from an operating point."""

    model: str
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    A: Array
    B: Array
    C: Array
    D: Array
    #: The operating point.
    time: float
    state_values: Array
    input_values: Array
    output_values: Array

    def _record(self) -> dict[str, Any]:
        """For the C++ library, which relies on the shapes."""
        for name, shape in _shapes(vars(self)).items():
            if getattr(self, name).shape != shape:
                raise UsageError(f"{name} must have the shape {shape}, to fit the states, inputs and outputs")
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def poles(self) -> NDArray[np.complex128]:
        """The eigenvalues of A, slowest first."""
        import numpy as np
        return np.array(_native.poles(system=self._record()), dtype=complex)

    def frequency_response(self, lowest: float | None = None, highest: float | None = None,
                           count: int | None = None) -> FrequencyResponse:
        """At `count` frequencies in rad/s, on a logarithmic scale; by default 501 around the poles."""
        import numpy as np
        found = _native.frequency_response(system=self._record(), lowest=lowest, highest=highest, count=count)
        frequencies = array_of(found["frequencies"])

        def gathered(key: str) -> Array:
            channels = np.array([array_of(channel[key]) for channel in found["channels"]])
            return channels.reshape(len(self.inputs), len(self.outputs), len(frequencies)).swapaxes(0, 1)

        return FrequencyResponse(frequencies, gathered("magnitudes"), gathered("phases"))

    def to_scipy(self) -> Any:
        """As a `scipy.signal.StateSpace`."""
        from scipy.signal import StateSpace
        return StateSpace(self.A, self.B, self.C, self.D)

    def _summary(self) -> str:
        signals = {"states": self.states, "inputs": self.inputs, "outputs": self.outputs}
        lists = (f"{kind}: {listed(names) or 'none'}" for kind, names in signals.items())
        return f"{self.model}, with {'; '.join(lists)}"

    def __repr__(self) -> str:
        return f"<LinearModel of {self._summary()}>"

    def _repr_html_(self) -> str:
        text = _html.paragraph(self._summary())
        if len(self.states) + len(self.inputs) <= _WIDEST_TABLE:
            for title, names, left, right in (("A | B", self.states, self.A, self.B),
                                              ("C | D", self.outputs, self.C, self.D)):
                rows = ([name, *left[row], *right[row]] for row, name in enumerate(names))
                text += _html.table([title, *self.states, *self.inputs], rows, len(names))
        return f"<div>{text}</div>"


def _shapes(record: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    states, inputs, outputs = (len(record[key]) for key in ("states", "inputs", "outputs"))
    return {"A": (states, states), "B": (states, inputs), "C": (outputs, states), "D": (outputs, inputs),
            "state_values": (states,), "input_values": (inputs,), "output_values": (outputs,)}


def linear_model_of(record: dict[str, Any]) -> LinearModel:
    arrays = {name: array_of(bytearray().join(record[name]) if len(shape) == 2 else record[name]).reshape(shape)
              for name, shape in _shapes(record).items()}
    return LinearModel(**{**record, **arrays})
