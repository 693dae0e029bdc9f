"""The cheapest runs of `links` in Couplet and in MuJoCo that keep within an error."""

import subprocess
from pathlib import Path
from typing import Iterable

from measure import Command, Run, probing, run
from peer import curve

SCRIPT = Path(__file__).with_name("links_in_mujoco.py")
INTEGRATORS = ("Euler", "implicitfast", "RK4")
STEPS_PER_ROW = sorted({round(2 ** (k / 2)) for k in range(22)})
TOLERANCES = [10 ** (-k / 2) for k in range(4, 21)]


class Links:
    def __init__(self, couplet: Path, python: list[str], size: int, folder: Path) -> None:
        self.couplet, self.python, self.size, self.folder = couplet, python, size, folder
        self.runs: dict[tuple[str | Path, ...], Run | None] = {}
        # Neither program's word is taken for the solution unless the other agrees.
        self.truth = curve(run(self.ours(1e-12)).output.splitlines())
        if not self.cheapest((self.theirs("RK4", steps) for steps in STEPS_PER_ROW), 1e-8):
            raise SystemExit(f"links:{size}: the results differ")

    def ours(self, tolerance: float) -> Command:
        return probing(self.couplet, f"links:{self.size}", (f"--rtol={tolerance:.2e}", f"--atol={tolerance:.2e}"))

    def theirs(self, integrator: str, steps: int) -> Command:
        return [*self.python, SCRIPT, str(self.size), integrator, str(steps)]

    def error(self, result: Run) -> float:
        """As a fraction of the range."""
        values = curve(result.output.splitlines())
        worst = max(abs(values[time] - value) for time, value in self.truth.items())
        return worst / (max(self.truth.values()) - min(self.truth.values()))

    def attempt(self, command: Command) -> Run | None:
        if tuple(command) not in self.runs:
            try:
                self.runs[tuple(command)] = run(command, self.folder)
            except subprocess.CalledProcessError:
                self.runs[tuple(command)] = None
        return self.runs[tuple(command)]

    def cheapest(self, commands: Iterable[Command], error: float, most: float = 1e9) -> tuple[float, Command] | None:
        """The seconds and the command of the first that is good enough, unless one before it takes `most`."""
        for command in commands:
            if (result := self.attempt(command)) is None:
                continue
            if result.stat("total") > most:
                return None
            if self.error(result) <= error:
                return result.stat("total"), command
        return None

    def rivals(self, error: float) -> tuple[Command, Command]:
        ours = self.cheapest(map(self.ours, TOLERANCES), error)
        best: tuple[float, Command] | None = None
        for integrator in reversed(INTEGRATORS):
            commands = (self.theirs(integrator, steps) for steps in STEPS_PER_ROW)
            best = self.cheapest(commands, error, best[0] if best else 1e9) or best
        if ours is None or best is None:
            raise SystemExit(f"links:{self.size}: an error of {error} is out of reach")
        return ours[1], best[1]
