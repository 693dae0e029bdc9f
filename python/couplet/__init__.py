"""Compiles and simulates acausal models that are written in Dyad.

    model = couplet.Model("examples/pendulum.dyad")
    model.set(l=0.5)
    result = model.simulate(stop=5)
    result["angle"]

docs/python.md is the manual.
"""

from ._co_simulation import CoSimulation
from ._control import LoopAnalysis, Margin, Margins, PidTuning
from ._data import SavedState, TableFormat, TimeSeries, read_table
from ._errors import (AccuracyWarning, Cancelled, Error, FileError, Message, ModelError, ModelWarning, SolverError,
                      UnknownNameError, UsageError)
from ._fit import Estimate, Experiment, Fit, FitCurve
from ._linear import FrequencyResponse, LinearModel, StepResponse
from ._model import Model, NameInfo
from ._native import version as __version__
from ._results import Event, Point, Result, Sensitivities, SolverStatistics, SteadyState
from ._sweep import Sweep

__all__ = [
    "AccuracyWarning", "Cancelled", "CoSimulation", "Error", "Estimate", "Event", "Experiment", "FileError", "Fit",
    "FitCurve", "FrequencyResponse", "LinearModel", "LoopAnalysis", "Margin", "Margins", "Message", "Model",
    "ModelError", "ModelWarning", "NameInfo", "PidTuning", "Point", "Result", "SavedState", "Sensitivities",
    "SolverError", "SolverStatistics", "SteadyState", "StepResponse", "Sweep", "TableFormat", "TimeSeries",
    "UnknownNameError", "UsageError", "__version__", "read_table",
]

# Tracebacks and pickles then name each class as its users do.
for _public in __all__:
    if isinstance(globals()[_public], type):
        globals()[_public].__module__ = __name__
