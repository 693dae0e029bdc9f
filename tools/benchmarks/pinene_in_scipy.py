"""Fits examples/pinene.dyad with SciPy's `least_squares` around `solve_ivp`.

Usage: pinene_in_scipy.py FILE METHOD TOLERANCE. It prints the five rate constants, and on standard error the time of
the fit alone.
"""

import importlib
import sys
import time
from typing import Any

import numpy as np

# SciPy has no type stubs in Debian.
integrate: Any = importlib.import_module("scipy.integrate")
optimize: Any = importlib.import_module("scipy.optimize")


def rates(_: float, y: Any, k1: float, k2: float, k3: float, k4: float, k5: float) -> list[float]:
    pinene, _, alloocimene, _, dimer = y
    return [
        -(k1 + k2) * pinene,
        k1 * pinene,
        k2 * pinene - (k3 + k4) * alloocimene + k5 * dimer,
        k3 * alloocimene,
        k4 * alloocimene - k5 * dimer,
    ]


def main() -> None:
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    times, measured = table[:, 0], table[:, 1:].T
    options = {"t_eval": times, "method": sys.argv[2], "rtol": float(sys.argv[3]), "atol": float(sys.argv[3])}

    def residuals(constants: Any) -> Any:
        run = integrate.solve_ivp(rates, (0, times[-1]), [100, 0, 0, 0, 0], args=tuple(constants), **options)
        return (run.y - measured).ravel()

    began = time.perf_counter()
    found = optimize.least_squares(residuals, [1e-4] * 5, bounds=(0, 1), x_scale=1e-4)
    print(f"total {1000 * (time.perf_counter() - began):.3f} ms", file=sys.stderr)
    print(*found.x)


if __name__ == "__main__":
    main()
