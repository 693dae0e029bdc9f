"""Inputs, saved states, sensitivities and fitting."""

import math
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas
from numpy.testing import assert_allclose

import couplet
from couplet import Experiment, Model
from fixtures import DECAY, LAG, TIGHT, Case

TIMES = np.linspace(0, 2, 9)
RAMP = {"time": [0, 2], "u": [0, 2]}


def after_ramp(time, gain=2, lag=0.5):
    return gain * (time - lag * (1 - np.exp(-time / lag)))


class Inputs(Case):
    def test_each_kind_of_table(self):
        path = self.folder / "log.csv"
        path.write_text("Time;u\r\n2024-03-01 12:00:00;0\r\n2024-03-01 12:00:01;\r\n2024-03-01 12:00:02;2,0\r\n")
        frame = pandas.DataFrame(RAMP)
        model = Model.from_text(LAG)
        masked = {"time": [0, 1, 2], "u": np.ma.array([0, -999, 2], mask=[0, 1, 0])}
        nullable = pandas.DataFrame({"time": [0, 1, 2], "u": pandas.array([0, None, 2], dtype="Float64")})
        for table in (RAMP, masked, nullable, frame, frame.set_index("time"), path, str(path), couplet.read_table(path),
                      pandas.DataFrame({"u": [0, 2]}, pandas.to_timedelta([0, 2000], "ms"))):
            with self.subTest(type(table)):
                result = model.simulate(inputs=table, points=9, **TIGHT)
                assert_allclose(result["y"], after_ramp(TIMES), rtol=1e-6)
        self.assertEqual(model.overrides, {})

    def test_a_time_difference_counts_in_seconds(self):
        model = Model.from_text(LAG)
        half = np.timedelta64(500_000_000, "ns")
        assert_allclose(model.simulate(inputs=RAMP, stop=half, points=2).time, [0, 0.5])
        assert_allclose(model.simulate(inputs=RAMP, times=np.array([half, 2 * half])).time, [0.5, 1])

    def test_driven_inputs_outlast_other_calls_and_are_copied(self):
        model = Model.from_text(LAG)
        model.drive({"time": [0, 1, 2], "u": [1, 0, 0]}, interpolation="hold")
        self.assertAlmostEqual(model.simulate(inputs=RAMP, **TIGHT).final["y"], after_ramp(2), 6)
        self.assertAlmostEqual(model.steady(parameters={"u": 3})["y"], 6)
        for twin in (model, pickle.loads(pickle.dumps(model))):
            self.assertAlmostEqual(twin.simulate(**TIGHT).final["y"], 2 * (1 - math.exp(-2)) * math.exp(-2))

    def test_tables_that_are_unclear(self):
        model = Model.from_text(LAG)
        for kind, table in ((ValueError, {"u": [0, 1]}), (ValueError, pandas.DataFrame({"u": [0, 1]})),
                            (ValueError, pandas.DataFrame({"u": [0, 1]}, pandas.date_range("2024", periods=2))),
                            (ValueError, {"time": [0, 1], "u": [0]}), (ValueError, {"time": [0, 1], "u": ["a", "b"]}),
                            (TypeError, [1, 2]), (KeyError, {"time": [0, 1], "uu": [0, 1]}),
                            (couplet.Error, {"time": [1, 0], "u": [0, 1]}), (OSError, self.folder / "absent.csv")):
            with self.subTest(str(table)), self.assertRaises(kind):
                model.simulate(inputs=table)

    def test_a_run_goes_on_from_a_saved_state(self):
        model = Model.from_text(DECAY, parameters={"x.initial": 3})
        state = model.simulate(stop=0.5, save_state=True, **TIGHT).state
        state.save(self.folder / "half.state")
        for saved in (state, self.folder / "half.state"):
            result = Model.from_text(DECAY).simulate(resume=saved, stop=1, points=2, **TIGHT)
            assert_allclose(result["x"], 3 * np.exp([-1, -2]), rtol=1e-6)


class Fitting(Case):
    def test_sensitivities(self):
        found = Model.from_text(DECAY).sensitivities(["k", "x.initial"], times=TIMES, **TIGHT)
        x = np.exp(-2 * TIMES)
        assert_allclose(found.jacobian("x"), np.column_stack([-TIMES * x, x]), rtol=1e-6)
        assert_allclose(found.of("y", "k"), np.outer(-TIMES * x, [1, 2]), rtol=1e-6)

    def test_a_table_with_an_input_and_a_gap_in_memory_and_in_a_file(self):
        frame = pandas.DataFrame({"time": TIMES, "u": TIMES, "y": after_ramp(TIMES, 3, 0.25)})
        frame.loc[3, "y"] = math.nan
        frame.to_csv(self.folder / "run.csv", index=False)
        model = Model.from_text(LAG)
        for data in (frame, self.folder / "run.csv"):
            fit = model.fit(data, {"gain": None, "T": (0.01, 10)})
            assert_allclose([fit.values["gain"], fit.values["T"]], [3, 0.25], rtol=1e-5)
            self.assertEqual((len(fit.curves[0].times), fit.degrees_of_freedom), (8, 6))
        self.assertEqual(model.overrides, {})
        self.assertEqual(ElementTree.fromstring(fit._repr_html_()).findtext("table/tbody/tr/td"), "gain")
        self.assertEqual(fit.to_pandas().loc["T", "start"], 0.5)

    def test_weights_and_the_standard_error_of_a_linear_fit(self):
        shape, weights = after_ramp(TIMES, 1), 1 + TIMES
        measured = 3 * shape + 0.01 * np.cos(7 * TIMES)
        gain = np.sum(weights * shape * measured) / np.sum(weights * shape**2)
        error = math.sqrt(np.sum(weights * (measured - gain * shape)**2) / 8 / np.sum(weights * shape**2))
        experiment = Experiment({"time": TIMES, "y": measured}, inputs=RAMP, weights={"y": weights})
        estimate = Model.from_text(LAG).fit(experiment, "gain").parameters["gain"]
        assert_allclose([estimate.value, estimate.standard_error], [gain, error], rtol=1e-4)

    def test_several_experiments(self):
        experiments = [Experiment({"time": TIMES, "x": start * np.exp(-1.5 * TIMES)}, name)
                       for name, start in (("a", 2), ("b", 5))]
        fit = Model.from_text(DECAY).fit(experiments, ["k", "x.initial"], per_experiment="x.initial", guess={"k": 1})
        assert_allclose([fit.values[name] for name in ("k", "x.initial@a", "x.initial@b")], [1.5, 2, 5], rtol=1e-5)
        self.assertEqual(fit.correlation.shape, (3, 3))

    def test_wrong_requests(self):
        model, data = Model.from_text(DECAY), {"time": TIMES, "x": np.exp(-TIMES)}
        for kind, arguments in ((TypeError, (data, {"k": 1})), (couplet.Error, (data, "kk")),
                                (KeyError, ({"time": TIMES, "z": TIMES}, "k")),
                                (KeyError, (Experiment(data, weights={"z": 1}), "k"))):
            with self.subTest(kind), self.assertRaises(kind):
                model.fit(*arguments)
