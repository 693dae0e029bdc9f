"""Trim, margins and tuning."""

import math
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose

from couplet import LinearModel, Model
from fixtures import LAG, Case

# 1 / (s + 1)^3
THREE_LAGS = ([[-1, 1, 0], [0, -1, 1], [0, 0, -1]], [[0], [0], [1]], [[1, 0, 0]], 0)

# L = k / s
LOOP = """
component Loop
  parameter k::Real = 3
  gain = BlockComponents.Math.Gain(k = -k)
  plant = BlockComponents.Continuous.Integrator()
relations
  initial plant.y = 0
  u: analysis_point(gain.y, plant.u)
  connect(gain.y, plant.u)
  connect(plant.y, gain.u)
end
"""


class Control(Case):
    def test_trim(self):
        model = Model.from_text(LAG)
        self.assertAlmostEqual(model.steady(hold={"y": 5}, free="u")["u"], 2.5)
        self.assertAlmostEqual(model.steady(hold={"y": 7}, free="u")["u"], 3.5)
        system = model.linearize(hold={"y": 6}, free="gain", parameters={"u": 2}, inputs="u")
        assert_allclose(system.B, [[3 / 0.5]])

    def test_a_step_a_zero_and_sampling(self):
        system = Model.from_text(LAG).linearize()
        step = system.step_response(1, 5)
        assert_allclose(step.values[0, 0], 2 * (1 - np.exp(-2 * step.times)))
        for sampled in (system.discretized(0.1), Model.from_text(LAG).linearize(sample_time=0.1)):
            assert_allclose(sampled.poles(), [math.exp(-0.2)])
            self.assertEqual(sampled.to_scipy().dt, 0.1)
        assert_allclose(LinearModel.from_matrices(-1, 1, 2, 1).zeros("u[1]"), [-3])  # 1 + 2 / (s + 1)

    def test_margins(self):
        margins = LinearModel.from_matrices(*THREE_LAGS).margins()
        assert_allclose(margins.gain_increase, [8, math.sqrt(3)])
        self.assertIn("stable", ElementTree.fromstring(margins._repr_html_()).findtext("p"))
        loop = Model.from_text(LOOP).linearize(loops="u")
        assert_allclose(loop.margins().phase, [90, 3])
        assert_allclose(loop.analyze_loop().sensitivity.poles(), [-3])

    def test_a_tuned_controller_keeps_its_limit(self):
        tuning = LinearModel.from_matrices(*THREE_LAGS).tune_pid(ms=1.4, kd=0)
        s = 1j * np.geomspace(0.01, 100, 20001)
        peak = np.max(1 / abs(1 + (tuning.kp + tuning.ki / s) / (s + 1)**3))
        self.assertEqual(tuning.kd, 0)
        assert_allclose([peak, tuning.margins.sensitivity_peak.value], 1.4, rtol=1e-3)
