"""What the analysis and the tuning of a feedback loop give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _html

if TYPE_CHECKING:
    from ._linear import LinearModel


class Margin(NamedTuple):
    """A number, and the frequency in rad/s at which it is found. That is NaN if there is no such frequency."""

    value: float
    frequency: float


@dataclass(frozen=True)
class Margins:
    """How far a loop L is from instability, with S = 1 / (1 + L) and T = L / (1 + L)."""

    point: str  #: Where the loop is broken.
    is_stable: bool  #: When it is closed.
    gain_increase: Margin  #: The least factor above 1 that takes L through -1.
    gain_decrease: Margin  #: The greatest one below 1.
    phase: Margin  #: The least lag that does, in degrees; negative for a lead.
    delay: Margin  #: The least delay that does, in seconds.
    disk: Margin  #: 1 / max |S - 1/2|, for gain and phase together.
    sensitivity_peak: Margin  #: Ms, the largest |S|.
    complementary_peak: Margin  #: Mt, the largest |T|.
    gain_crossovers: list[Margin]  #: The phase margin wherever |L| is 1.
    phase_crossovers: list[Margin]  #: The gain margin wherever L is real and negative.

    def _repr_html_(self) -> str:
        rows = [(name.replace("_", " "), *margin) for name, margin in vars(self).items() if isinstance(margin, Margin)]
        verdict = _html.paragraph(f"The loop at {self.point} is {'stable' if self.is_stable else 'unstable'}.")
        return f"<div>{verdict}{_html.table(('margin', 'value', 'at rad/s'), rows, len(rows))}</div>"


def margins_of(record: dict[str, Any]) -> Margins:
    def converted(value: Any) -> Any:
        if isinstance(value, list):
            return [Margin(**one) for one in value]
        return Margin(**value) if isinstance(value, dict) else value

    return Margins(**{key: converted(value) for key, value in record.items()})


@dataclass(frozen=True, eq=False)
class LoopAnalysis:
    """A loop that is broken at one or more points."""

    loops: list[LinearModel]  #: L at each point, with the others closed.
    margins: list[Margins]  #: Of each of those.
    sensitivity: LinearModel  #: S: from what is added at each point to what each then passes on.
    complementary: LinearModel  #: T = I - S.
    peaks: list[list[Margin]]  #: Of `sensitivity`, with a row for each output.


@dataclass(frozen=True, eq=False)
class PidTuning:
    """A controller `kp + ki / s + kd s / (tf s + 1)`, or with a filter of the second order around all three terms."""

    kp: float
    ki: float
    kd: float
    tf: float
    damping: float  #: Of a filter of the second order.
    cost: float
    margins: Margins
    noise_peak: Margin  #: The largest |K S|.
    controller: LinearModel
    loop: LinearModel
    closed_loop: LinearModel  #: From the set-point and the disturbance to the output and the control signal.

    def __repr__(self) -> str:
        return (f"<PidTuning: kp = {self.kp:.6g}, ki = {self.ki:.6g}, kd = {self.kd:.6g}, tf = {self.tf:.6g}, "
                f"with Ms = {self.margins.sensitivity_peak.value:.3g}>")
