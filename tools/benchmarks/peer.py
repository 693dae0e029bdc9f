"""The same equations in OpenModelica."""

import csv
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Iterable

from measure import MODELS, run

SETTINGS = {
    "daeMode": ("--daeMode", "ida"),
    "newBackend": ("--newBackend", "ida"),
    "ida": ("", "ida"),
    "default": ("", "dassl"),
}
START_SECONDS = 3


def curve(lines: Iterable[str]) -> dict[float, float]:
    return {round(float(row["time"]), 9): float(row["probe"]) for row in csv.DictReader(lines)}


def agree(ours: dict[float, float], theirs: dict[float, float]) -> bool:
    times = ours.keys() & theirs.keys()
    allowed = 1e-3 * (max(ours.values()) - min(ours.values()))
    return len(times) > 0.9 * len(ours) and all(abs(ours[time] - theirs[time]) <= allowed for time in times)


def peer_seconds(omc: list[str], entry: str, setting: str, ours: dict[float, float], limit: float) -> float | None:
    """By its own count, without its start. None if it fails, passes the limit, or gives another curve."""
    name, size = entry.split(":")
    flags, method = SETTINGS[setting]
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work)
        (folder / "model.mo").write_text(
            (MODELS / f"{name}.mo").read_text() + f"model Top extends {name.title()}(N={size}); end Top;\n"
        )
        (folder / "run.mos").write_text(
            f'setCommandLineOptions("{flags}"); loadFile("model.mo");\n'
            f'simulate(Top, stopTime=10, tolerance=1e-6, numberOfIntervals=500, method="{method}",'
            ' outputFormat="csv", variableFilter="probe");\n'
        )
        try:
            report = run(["timeout", f"{limit + START_SECONDS}", *omc, "run.mos"], folder).output
        except subprocess.CalledProcessError:
            return None
        total = re.search(r"timeTotal = ([\d.e-]+)", report)
        if total is None or "simulation finished successfully" not in report:
            return None
        return float(total[1]) if agree(ours, curve((folder / "Top_res.csv").read_text().splitlines())) else None


def best_of_peer(omc: list[str], entry: str, ours: dict[float, float]) -> tuple[float, str] | None:
    """The seconds and the name of its fastest setting; the median of three runs if they take under 10 s."""
    seconds, best = 300.0, None
    for setting in SETTINGS:
        if (found := peer_seconds(omc, entry, setting, ours, seconds)) and found < seconds:
            seconds, best = found, setting
    if best is None:
        return None
    again = [peer_seconds(omc, entry, best, ours, 60) for _ in range(2 if seconds < 10 else 0)]
    return statistics.median([seconds, *filter(None, again)]), best
