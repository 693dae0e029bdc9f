"""Loading, setting and simulating."""

import copy
import json
import math
import os
import pickle
import re
import subprocess
import sys
import warnings
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose

import couplet
from couplet import Model
from fixtures import DECAY, DRAIN, EXAMPLES, LAG, ROOT, TIGHT, Case


class Loading(Case):
    def test_a_path_holds_after_a_change_of_folder(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(EXAMPLES)
        model = Model("Tanks", "TwoTanks")
        os.chdir(self.folder)
        self.assertEqual(len(model.copy().simulate(points=3).time), 3)

    def test_text_may_use_a_library(self):
        (self.folder / "dyad").mkdir()
        (self.folder / "Project.toml").write_text('name = "Mine"')
        (self.folder / "dyad" / "decay.dyad").write_text(DECAY)
        model = Model.from_text("component Top\n  part = Mine.Decay(k = 3)\nend", libraries=self.folder)
        self.assertAlmostEqual(model.simulate(**TIGHT).final["part.x"], math.exp(-3))

    def test_names_units_and_descriptions(self):
        model = Model.from_text(DECAY)
        self.assertEqual(model.variables, ["x", "y[1]", "y[2]"])
        self.assertEqual(dict(model.parameters), {"k": 2, "half": 1})
        self.assertEqual(model.describe()["k"], couplet.NameInfo("k", "parameter", "", "Rate of decay"))
        self.assertEqual(model.simulate().units["x"], "m")
        lag = Model.from_text(LAG)
        self.assertEqual((lag.inputs, lag.outputs), (["u"], ["y"]))

    def test_a_copy_and_a_pickle_are_independent(self):
        model = Model.from_text(DECAY, parameters={"k": 3})
        for twin in (model.copy(), copy.copy(model), pickle.loads(pickle.dumps(model))):
            self.assertEqual(twin.parameters["k"], 3)
            twin.set(k=4)
        self.assertEqual(model.parameters["k"], 3)

    def test_it_imports_and_simulates_without_numpy(self):
        script = ("import sys, couplet; model = couplet.Model.from_text(sys.argv[1]); "
                  "print(model.simulate().final['x'], 'numpy' in sys.modules)")
        value, has_numpy = subprocess.check_output([sys.executable, "-B", "-c", script, DECAY], text=True).split()
        self.assertAlmostEqual(float(value), math.exp(-2), 3)
        self.assertEqual(has_numpy, "False")

    def test_the_examples_of_the_manual_run(self):
        (self.folder / "examples").symlink_to(EXAMPLES)
        blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())
        self.assertGreater(len(blocks), 3)
        subprocess.run([sys.executable, "-B", "-W", "error::UserWarning", "-c", "".join(blocks)], cwd=self.folder,
                       check=True, stdout=subprocess.DEVNULL)


class Setting(Case):
    def test_each_way_to_give_a_value(self):
        model = Model.from_text(DECAY)
        for value in (3, 0.25, np.float32(1.5), np.int64(4), np.array(5.0), Fraction(1, 8), 1e-7, 0):
            model.set("k", value)
            self.assertAlmostEqual(model.simulate(**TIGHT)["x"][-1], math.exp(-float(value)))
        model.set({"k": "1 + 2"}, n=3.0)
        self.assertAlmostEqual(model.simulate(**TIGHT)["y[3]"][-1], 3 * math.exp(-3))
        model.unset()
        self.assertEqual((model.overrides, model.parameters["k"]), ({}, 2))

    def test_arrays_and_truth_values(self):
        model = Model.from_text("""
            component M
              structural parameter on::Boolean = false
              parameter m::Real[2, 2] = [[0, 0], [0, 0]]
              parameter limit::Real = 1
              variable z::Real[2, 2]
            relations
              z = if on then m else -m
            end""")
        model.set(m=np.array([[1, 2], [3, 4.5]]), on=np.True_, limit=math.inf)
        assert_allclose(model.initialize()["z"], [[1, 2], [3, 4.5]])
        self.assertEqual(model.simulate(points=5)["z"].shape, (5, 2, 2))
        self.assertEqual(model.parameters["limit"], math.inf)

    def test_new_numbers_need_no_compilation(self):
        model = Model.from_text(LAG, parameters={"u": 1})
        counts = set()
        for gain in (2, 3, 5):
            model.set(gain=gain)
            self.assertAlmostEqual(model.simulate(**TIGHT).final["y"], gain * (1 - math.exp(-2)))
            self.assertAlmostEqual(model.steady()["y"], gain)
            assert_allclose(model.linearize().B, [[2 * gain]])
            counts.add(model.compilations)
        self.assertEqual(len(counts), 1)

    def test_parameters_of_one_call(self):
        model = Model.from_text(DECAY, parameters={"k": 3})
        for k in (1, 4):
            self.assertAlmostEqual(model.simulate(parameters={"k": k, "n": 1}, **TIGHT).final["x"], math.exp(-k))
        self.assertEqual(model.compilations, 1)
        with self.assertRaises(KeyError):
            model.simulate(parameters={"kk": 1})
        self.assertEqual(model.overrides, {"k": "3"})

    def test_a_later_number_is_checked_like_the_first(self):
        model = Model.from_text(DECAY, parameters={"k": 1})
        model.simulate()
        model.set(k=-1)
        with self.assertWarnsRegex(couplet.ModelWarning, "`k` is -1, which is below its `min`"):
            model.simulate()
        ball = Model(EXAMPLES / "bouncing_ball.dyad", parameters={"e": 0.5})
        with warnings.catch_warnings(), self.assertRaisesRegex(couplet.ModelError, "bad-restitution"):
            warnings.simplefilter("ignore")
            ball.simulate(stop=0.1, parameters={"e": 1.5})

    def test_a_wrong_set_changes_nothing(self):
        model = Model.from_text(DECAY)
        for kind, values in ((KeyError, {"k": 1, "kk": 1}), (couplet.ModelError, {"k": "1 +"}),
                             (TypeError, {"k": None}), (TypeError, {"k": 1j}), (ValueError, {"k": math.nan})):
            with self.subTest(values), self.assertRaises(kind):
                model.set(values)
        with self.assertRaises(KeyError):
            model.unset("k")
        self.assertEqual(model.overrides, {})

    def test_values_that_are_missing_can_be_set_one_by_one(self):
        model = Model.from_text("""
            component M
              parameter a::Real
              parameter b::Real
              variable x::Real
            relations
              x = a + b
            end""")
        model.set(a=1)
        with self.assertRaisesRegex(couplet.ModelError, "`b`"):
            model.simulate()
        model.set(b=2)
        self.assertEqual(model.initialize()["x"], 3)


class Results(Case):
    def setUp(self):
        super().setUp()
        self.result = Model.from_text(DECAY).simulate(stop=2, times=np.array([0, 0.5, 2]), **TIGHT)

    def test_it_is_a_mapping_of_arrays(self):
        self.assertEqual(list(self.result), ["time", "x", "y[1]", "y[2]"])
        self.assertIsInstance(self.result["x"], np.ndarray)
        assert_allclose(self.result["x"], np.exp([0, -1, -4]), rtol=1e-6)
        assert_allclose(self.result["y"], np.outer(np.exp([0, -1, -4]), [1, 2]), rtol=1e-6)
        self.assertTrue("y" in self.result and "z" not in self.result and self.result.get("z") is None)
        with self.assertRaisesRegex(KeyError, "no `xx`; did you mean x"):
            self.result["xx"]

    def test_pandas_files_and_pickles(self):
        frame = self.result.to_pandas()
        self.assertAlmostEqual(frame.loc[0.5, "y[2]"], 2 / math.e)
        self.result.save(self.folder / "run.csv")
        assert_allclose(np.loadtxt(self.folder / "run.csv", delimiter=",", skiprows=1), frame.reset_index())
        self.result.save(self.folder / "run.json")
        self.assertEqual(json.loads((self.folder / "run.json").read_text())["model"], "Decay")
        with self.assertRaises(OSError):
            self.result.save(self.folder / "absent" / "run.csv")
        assert_allclose(pickle.loads(pickle.dumps(self.result))["x"], self.result["x"])

    def test_a_notebook_gets_plots_and_the_users_text_stays_text(self):
        model = Model.from_text("""
            component M
              variable x::Real(units = "<b>")
            relations
              x = time
              when x > 0.5
                terminate("a < b & c")
              end
            end""")
        page = ElementTree.fromstring(model.simulate()._repr_html_())
        self.assertIn("a < b & c", page.findtext("p"))
        self.assertEqual(page.findtext("svg/text"), "x (<b>)")
        self.assertTrue(page.find("svg/polyline").get("points").endswith("322.0,22.0"))

    def test_events(self):
        model = Model(EXAMPLES / "bouncing_ball.dyad")
        impact = next(event for event in model.simulate(events=True, **TIGHT).events if event.kind == "impact")
        self.assertAlmostEqual(impact.time, math.sqrt(2 / 9.81))
        self.assertAlmostEqual(impact.impulse, 0.1 * 1.7 * math.sqrt(2 * 9.81), 6)
        self.assertEqual(impact.instance, "floor")
        with self.assertRaisesRegex(couplet.UsageError, "events=True"):
            model.simulate().events


class Failures(Case):
    def test_a_fault_in_the_model_has_its_place(self):
        model = Model.from_text("component M\n  variable x::Real\nrelations\n  x = why\nend")
        for _ in range(2):
            with self.assertRaises(couplet.ModelError) as caught:
                model.simulate()
            message = caught.exception.messages[0]
            self.assertEqual(caught.exception.code, "unknown-name")
            self.assertEqual((message.file, message.line, message.column), ("<text>", 4, 7))
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).messages, [message])

    def test_a_syntax_error_in_another_file_is_told_each_time(self):
        (self.folder / "top.dyad").write_text("component Top\n  part = Part()\n  parameter k::Real = 1\nend")
        (self.folder / "part.dyad").write_text("component Part\n  variable (\nend")
        model = Model(self.folder, "Top", parameters={"k": 2})
        with self.assertRaisesRegex(couplet.ModelError, r"part\.dyad:2"):
            model.simulate()

    def test_wrong_arguments(self):
        model = Model.from_text(DECAY)
        for kind, text, arguments in (
                (ValueError, "must not come before", {"stop": -1}), (ValueError, "rtol", {"rtol": 2}),
                (ValueError, "ascend", {"times": [1, 0]}), (ValueError, "empty", {"times": []}),
                (ValueError, "may hold", {"points": 10**12}), (couplet.UnknownNameError, "`z`", {"variables": "z"}),
                (TypeError, "`stop` needs a number", {"stop": "1"}), (ValueError, "`points`", {"points": -1})):
            with self.subTest(arguments), self.assertRaisesRegex(kind, text):
                model.simulate(**arguments)
        with self.assertRaises(couplet.FileError):
            Model(self.folder / "absent.dyad")

    def test_a_run_that_fails_leaves_its_rows(self):
        with self.assertRaisesRegex(couplet.SolverError, "the tank is empty") as caught:
            Model.from_text(DRAIN).simulate(stop=2, points=6)
        assert_allclose(caught.exception.partial_result["level"], [1, 0.6, 0.2])

    def test_a_warning_points_at_the_callers_line(self):
        model = Model.from_text("component M\n  variable x::Real\nrelations\n  der(x) = 1\nend")
        with self.assertWarns(couplet.ModelWarning) as caught:
            model.simulate()
        self.assertEqual(caught.filename, __file__)
        self.assertEqual(model.messages, [caught.warning.details])
        self.assertEqual(caught.warning.details.line, 2)
