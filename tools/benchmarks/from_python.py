"""Prints rows of a table: what repeated calls from Python cost. It needs PYTHONPATH=build/python."""

import statistics
import time
from pathlib import Path
from typing import Callable

import couplet

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
REPEATS = 25


def pendulum() -> couplet.Model:
    return couplet.Model(EXAMPLES / "pendulum.dyad")


def second_simulate(stop: float, sets: bool) -> float:
    """The whole call, with all variables, over the time that it spends solving."""
    model = pendulum()
    if sets:
        model.set(l=0.9)
    model.simulate(stop=stop)
    began = time.perf_counter()
    if sets:
        model.set(l=1.1)
    result = model.simulate(stop=stop)
    return (time.perf_counter() - began) / result.statistics.seconds


def second_steady() -> float:
    """With a new value of a parameter, over the first call."""
    model = couplet.Model(EXAMPLES / "ball_on_platform.dyad", "RollingBallOnPlatformLoop")
    seconds = []
    for gain in (0.2, 0.3):
        began = time.perf_counter()
        model.set(k_x=gain)
        model.steady()
        seconds.append(time.perf_counter() - began)
    return seconds[1] / seconds[0]


def main() -> None:
    measures: dict[str, Callable[[], float]] = {
        "A second `simulate` of the pendulum, for 1 s ÷ its solving": lambda: second_simulate(1, False),
        "The same for 10 s": lambda: second_simulate(10, False),
        "The same for 1 s, with a `set` of the length": lambda: second_simulate(1, True),
        "A second `set` and `steady` of the ball's control loop ÷ the first": second_steady,
    }
    for name, measure in measures.items():
        print(f"| {name} | {statistics.median(measure() for _ in range(REPEATS)):.2f} |")


if __name__ == "__main__":
    main()
