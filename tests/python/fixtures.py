"""Small models with closed forms, and a test case for which any warning is an error."""

import tempfile
import unittest
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
TIGHT = {"rtol": 1e-9, "atol": 1e-10}

# x = exp(-k t), and y[i] = i x.
DECAY = """
component Decay
  structural parameter n::Integer = 2
  "Rate of decay"
  parameter k::Real(min = 0) = 2
  parameter half::Real = k / 2
  variable x::Length
  variable y::Real[n]
relations
  initial x = 1
  der(x) = -k * x
  for i in 1:n
    y[i] = i * x
  end
end
"""

# y = gain u (1 - exp(-t / T)) for a constant u.
LAG = """
component Lag
  u = RealInput()
  y = RealOutput()
  parameter gain::Real = 2
  parameter T::Real = 0.5
relations
  initial y = 0
  T * der(y) = gain * u - y
end
"""

# It takes many steps for each unit of time, and never comes to rest.
OSCILLATOR = """
component Oscillator
  parameter w::Real = 1000
  variable x::Real
  variable v::Real
relations
  initial x = 1
  initial v = 0
  der(x) = w * v
  der(v) = -w * sin(x)
end
"""

# The level is 1 - rate t, and must stay above 0.
DRAIN = """
component Drain
  parameter rate::Real = 1
  variable level::Real
relations
  initial level = 1
  der(level) = -rate
  assert(level > 0, "the tank is empty")
end
"""


class Case(unittest.TestCase):
    def setUp(self):
        caught = warnings.catch_warnings()
        caught.__enter__()
        self.addCleanup(caught.__exit__)
        warnings.simplefilter("error", UserWarning)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
