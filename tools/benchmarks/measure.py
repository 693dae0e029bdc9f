"""Timed runs of programs."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

MODELS = Path(__file__).resolve().parent / "models"
COMPILING = ("read and flatten", "structure", "lower", "jit")
STATED = ("--rtol=1e-6", "--atol=1e-6")
CHECKED = ()

Command = Sequence[str | Path]


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str
    errors: str

    def stat(self, name: str) -> float:
        """A line of --stats; times in seconds."""
        found = re.search(rf"^{name} +([\d.]+)( ms)?$", self.errors, re.MULTILINE)
        if found is None:
            raise KeyError(name)
        return float(found[1]) / (1000 if found[2] else 1)

    def compiling(self) -> float:
        return sum(self.stat(stage) for stage in COMPILING)

    def last_number(self) -> float:
        return float(re.split(r"[,\s]+", self.output.strip())[-1])


def run(command: Command, folder: Path | None = None) -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        result = Run(seconds, usage.ru_maxrss / 1024, output.read(), errors.read())
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command, result.output, result.errors)
    return result


class Pairs:
    """Two commands, run in turns so that both meet the same machine."""

    def __init__(self, first: Command, second: Command, count: int = 5) -> None:
        self.pairs = [(run(first), run(second)) for _ in range(count)]

    def ratio(self, first: Callable[[Run], float], second: Callable[[Run], float] | None = None) -> float:
        return statistics.median(first(a) / (second or first)(b) for a, b in self.pairs)


def wall(result: Run) -> float:
    return result.seconds


def simulation(couplet: Path, entry: str, tolerances: Sequence[str] = STATED) -> list[str | Path]:
    """The standard run of MODEL:N, still without columns and outputs."""
    name, size = entry.split(":")
    model: list[str | Path] = [MODELS / f"{name}.dyad", name.title(), f"--set=N={size}"]
    return [couplet, "simulate", *model, "--stop=10", *tolerances, "--stats"]


def probing(couplet: Path, entry: str, tolerances: Sequence[str] = STATED) -> list[str | Path]:
    return [*simulation(couplet, entry, tolerances), "--var=probe", "-o", "-"]
