"""Compiles and simulates acausal models that are written in Dyad.

    model = couplet.Model("examples/pendulum.dyad")
    model.set(l=0.5)
    result = model.simulate(stop=5)
    result["angle"]

docs/python.md is the manual.
"""

from ._co_simulation import CoSimulation
from ._errors import (AccuracyWarning, Cancelled, Error, FileError, Message, ModelError, ModelWarning, SolverError,
                      UnknownNameError, UsageError)
from ._linear import FrequencyResponse, LinearModel
from ._model import Model, NameInfo
from ._native import version as __version__
from ._results import Event, Point, Result, SolverStatistics, SteadyState
from ._sweep import Sweep

__all__ = [
    "AccuracyWarning", "Cancelled", "CoSimulation", "Error", "Event", "FileError", "FrequencyResponse", "LinearModel",
    "Message", "Model", "ModelError", "ModelWarning", "NameInfo", "Point", "Result", "SolverError", "SolverStatistics",
    "SteadyState", "Sweep", "UnknownNameError", "UsageError", "__version__",
]

# Tracebacks and pickles then name each class as its users do.
for _public in __all__:
    if isinstance(globals()[_public], type):
        globals()[_public].__module__ = __name__
