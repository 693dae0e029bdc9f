"""Linear models."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Optional, Union

from . import _html, _native
from ._control import LoopAnalysis, Margin, Margins, PidTuning, margins_of
from ._errors import UsageError
from ._named import Array, array_of, listed, unknown_name

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

_WIDEST_TABLE = 12
#: A fixed value, or the lowest and the highest, with None for no limit.
PidRange = Union[float, tuple[Optional[float], Optional[float]], None]


@dataclass(frozen=True, eq=False)
class FrequencyResponse:
    """The axes of `magnitude` and `phase` are the outputs, the inputs and the frequencies."""

    frequencies: Array  #: In rad/s.
    magnitude: Array  #: Plain ratios.
    phase: Array  #: In degrees, without jumps of 360.

    @property
    def values(self) -> NDArray[np.complex128]:
        """As complex numbers, for a Nyquist plot."""
        import numpy as np
        return np.asarray(self.magnitude * np.exp(1j * np.radians(self.phase)))


@dataclass(frozen=True, eq=False)
class StepResponse:
    """The axes of `values` are the outputs, the inputs and the times."""

    times: Array
    values: Array


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel:
    """`der(x) = A x + B u` and `y = C x + D u`, for small deviations from an operating point.

    With a `sample_time` it is `x[k+1] = A x[k] + B u[k]`.
    """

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
    sample_time: float  #: 0 for continuous time.

    @classmethod
    def from_matrices(cls, A: ArrayLike, B: ArrayLike, C: ArrayLike, D: ArrayLike,
                      sample_time: float = 0.0) -> LinearModel:
        """For a plant that comes from elsewhere. Its signals are called `x[1]`, `u[1]`, `y[1]` and so on."""
        import numpy as np
        a, b, c, d = (np.array(matrix, dtype=float, ndmin=2) for matrix in (A, B, C, D))
        sizes = {"x": len(a), "u": b.shape[1], "y": len(c)}
        states, inputs, outputs = ([f"{name}[{k + 1}]" for k in range(size)] for name, size in sizes.items())
        x, u, y = (np.zeros(size) for size in sizes.values())
        system = cls("matrices", states, inputs, outputs, a, b, c, d, 0.0, x, u, y, sample_time)
        system._record()
        return system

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
        found = _native.frequency_response(system=self._record(), lowest=lowest, highest=highest, count=count)
        frequencies = array_of(found["frequencies"])
        return FrequencyResponse(frequencies, *(self._channels(found, key, len(frequencies))
                                                for key in ("magnitudes", "phases")))

    def step_response(self, duration: float | None = None, count: int | None = None) -> StepResponse:
        """The change of each output after a step of 1 in each input; by default until it has settled."""
        found = _native.step_response(system=self._record(), duration=duration, count=count)
        times = array_of(found["times"])
        return StepResponse(times, self._channels(found, "values", len(times)))

    def _channels(self, response: dict[str, Any], key: str, length: int) -> Array:
        joined = array_of(bytearray().join(channel[key] for channel in response["channels"]))
        return joined.reshape(len(self.inputs), len(self.outputs), length).swapaxes(0, 1)

    def zeros(self, input: str | int = 0, output: str | int = 0) -> NDArray[np.complex128]:
        """From one input to one output, each given by its name or its position."""
        import numpy as np
        found = _native.zeros(system=self._record(), input=_position(input, self.inputs),
                              output=_position(output, self.outputs))
        return np.array(found, dtype=complex)

    def discretized(self, sample_time: float) -> LinearModel:
        """The exact discrete-time model for inputs that are held between samples."""
        return linear_model_of(_native.discretized(system=self._record(), sample_time=sample_time))

    def margins(self) -> Margins:
        """Of a loop with one input and one output, as `Model.linearize(loops=...)` gives it."""
        return margins_of(_native.margins(system=self._record()))

    def analyze_loop(self) -> LoopAnalysis:
        """The margins and the sensitivities of a loop that is broken at one or more points."""
        found = _native.analyze_loop(system=self._record())
        return LoopAnalysis([linear_model_of(loop) for loop in found["loops"]],
                            [margins_of(one) for one in found["margins"]], linear_model_of(found["sensitivity"]),
                            linear_model_of(found["complementary"]),
                            [[Margin(**peak) for peak in row] for row in found["peaks"]])

    def tune_pid(self, *, ms: float = 1.5, mt: float = 1.5, mks: float | None = None, nd: float | None = None,
                 kp: PidRange = None, ki: PidRange = None, kd: PidRange = None, tf: PidRange = None,
                 guess: Mapping[str, float] | None = None, filter_order: int = 1, tune_damping: bool = False,
                 setpoint: bool = False, target: float | None = None, duration: float | None = None,
                 time_weighted: bool = False) -> PidTuning:
        """The controller with the least squared error after a step in the disturbance, or in the `setpoint`.

        `ms`, `mt` and `mks` limit |S|, |T| and |K S|, and `nd` limits kd / (kp tf). `kd=0` gives a PI controller. This
        plant's first input is the control signal, and its first output the measurement. Its last input is the
        disturbance, and its last output the one whose error counts.
        """
        ranges, guess = {"kp": kp, "ki": ki, "kd": kd, "tf": tf}, guess or {}
        for name in guess.keys() - ranges.keys():
            raise unknown_name(name, list(ranges), "the controller")
        ends = {name: given if isinstance(given, (tuple, list)) else (given, given) for name, given in ranges.items()}
        found = _native.tune_pid(
            system=self._record(), ms=ms, mt=mt, mks=mks, nd=nd, filter_order=filter_order, tune_damping=tune_damping,
            setpoint=setpoint, target=target, duration=duration, time_weighted=time_weighted,
            **{name: {"lowest": low, "highest": high, "guess": guess.get(name)} for name, (low, high) in ends.items()})
        found.update({key: linear_model_of(found[key]) for key in ("controller", "loop", "closed_loop")},
                     margins=margins_of(found["margins"]), noise_peak=Margin(**found["noise_peak"]))
        return PidTuning(**found)

    def to_scipy(self) -> Any:
        """As a `scipy.signal.StateSpace`."""
        from scipy.signal import StateSpace
        return StateSpace(self.A, self.B, self.C, self.D, **({"dt": self.sample_time} if self.sample_time else {}))

    def _summary(self) -> str:
        signals = {"states": self.states, "inputs": self.inputs, "outputs": self.outputs}
        lists = (f"{kind}: {listed(names) or 'none'}" for kind, names in signals.items())
        sampling = f", sampled every {self.sample_time:g} s" if self.sample_time else ""
        return f"{self.model}{sampling}, with {'; '.join(lists)}"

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


def _position(signal: str | int, signals: list[str]) -> int:
    if not isinstance(signal, str) and -len(signals) <= signal < len(signals):
        return signal % len(signals)
    if signal not in signals:
        raise unknown_name(signal, signals, "the linear model")
    return signals.index(str(signal))


def _shapes(record: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    states, inputs, outputs = (len(record[key]) for key in ("states", "inputs", "outputs"))
    return {"A": (states, states), "B": (states, inputs), "C": (outputs, states), "D": (outputs, inputs),
            "state_values": (states,), "input_values": (inputs,), "output_values": (outputs,)}


def linear_model_of(record: dict[str, Any]) -> LinearModel:
    arrays = {name: array_of(bytearray().join(record[name]) if len(shape) == 2 else record[name]).reshape(shape)
              for name, shape in _shapes(record).items()}
    return LinearModel(**{**record, **arrays})
