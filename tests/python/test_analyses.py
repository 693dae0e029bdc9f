"""Linear models, sweeps, runs in steps and export."""

import dataclasses
import math
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas
from numpy.testing import assert_allclose

import couplet
from couplet import Model
from fixtures import DECAY, DRAIN, EXAMPLES, LAG, TIGHT, Case


class Linear(Case):
    def test_a_lag_is_gain_over_1_plus_sT(self):
        system = Model.from_text(LAG).linearize()
        assert_allclose(np.block([[system.A, system.B], [system.C, system.D]]), [[-2, 4], [1, 0]])
        assert_allclose(system.poles(), [-2])
        assert_allclose(system.to_scipy().A, [[-2]])
        response = system.frequency_response(0.2, 20, 3)
        assert_allclose(response.magnitude[0, 0], 2 / np.hypot(1, [0.1, 1, 10]))
        assert_allclose(response.phase[0, 0], -np.degrees(np.arctan([0.1, 1, 10])))
        self.assertEqual(ElementTree.fromstring(system._repr_html_()).findtext("table/tbody/tr/td[2]"), "-2")

    def test_shapes_without_inputs_and_wrong_ones(self):
        system = Model.from_text(DECAY).linearize(outputs="y")
        self.assertEqual((system.B.shape, system.C.shape, system.D.shape), ((1, 0), (2, 1), (2, 0)))
        with self.assertRaisesRegex(ValueError, "shape"):
            dataclasses.replace(system, A=np.eye(3)).poles()


class Sweeps(Case):
    def test_a_grid_with_cases(self):
        model = Model.from_text(LAG, parameters={"u": 1})
        expected = np.outer([1, 2], 1 - np.exp([-1, -0.5, -0.25]))
        for cases in ({"gain": [1, 2]}, [{"gain": 1}, {"gain": 2}], pandas.DataFrame({"gain": [1, 2]})):
            sweep = model.sweep({"T": np.array([1, 2, 4])}, cases=cases, **TIGHT)
            assert_allclose(sweep.final["y"].reshape(sweep.shape), expected, rtol=1e-6)
        self.assertEqual(sweep.cases[4], {"gain": 2, "T": 2})
        assert_allclose(sweep.to_pandas()["max(y)"], expected.ravel(), rtol=1e-6)
        self.assertEqual(model.overrides, {"u": "1"})

    def test_failed_cases_and_trajectories(self):
        model = Model.from_text(DRAIN)
        with self.assertWarnsRegex(couplet.ModelWarning, "1 of 2 cases failed; with rate = 2"):
            sweep = model.sweep({"rate": [0.5, 2]}, points=3, trajectories=True)
        self.assertEqual(list(sweep.failed), [False, True])
        self.assertIn("the tank is empty", sweep.messages[1])
        assert_allclose(sweep.min["level"], [0.5, math.nan])
        assert_allclose(sweep.runs[0]["level"], [1, 0.75, 0.5])
        self.assertEqual(len(ElementTree.fromstring(sweep._repr_html_()).findall("tbody/tr")), 2)
        with self.assertRaises(couplet.SolverError):
            model.sweep({"rate": [2, 3]})

    def test_wrong_requests(self):
        model = Model.from_text(LAG)
        for kind, arguments in ((ValueError, {}), (ValueError, {"vary": {"T": []}}),
                                (TypeError, {"vary": {"T": "1,2"}}), (KeyError, {"vary": {"TT": [1]}}),
                                (ValueError, {"cases": {"T": [1], "gain": [1, 2]}})):
            with self.subTest(arguments), self.assertRaises(kind):
                model.sweep(**arguments)


class Steps(Case):
    def test_a_sampled_controller_in_python(self):
        model = Model.from_text(LAG)
        run = model.start(**TIGHT)
        model.set(gain=100)  # which the run must not see
        y, decay = 0, math.exp(-0.2)
        for _ in range(10):
            run.step(0.1, {"u": 1 - run["y"]})
            y = decay * y + (1 - decay) * 2 * (1 - y)
        self.assertEqual(run.time, 1)
        self.assertAlmostEqual(run["y"], y, 6)

    def test_an_array_of_inputs_acts_at_once(self):
        run = Model.from_text("""
            component M
              u = [RealInput() for i in 1:2]
              variable total::Real
            relations
              total = u[1] + 10 * u[2]
            end""").start(start=5, inputs={"u[1]": 1})
        self.assertEqual((run.time, run["total"]), (5, 1))
        run["u"] = [2, 3]
        self.assertEqual(run["total"], 32)

    def test_misuse_and_failure(self):
        run = Model.from_text(LAG).start()
        for kind, name, value in ((KeyError, "uu", 1), (ValueError, "y", 1), (ValueError, "u", math.nan)):
            with self.subTest(name), self.assertRaises(kind):
                run[name] = value
        with self.assertRaisesRegex(ValueError, "forward"):
            run.step(-1)
        run = Model.from_text(DRAIN).start()
        with self.assertRaises(couplet.SolverError):
            run.advance_to(2)
        with self.assertRaisesRegex(ValueError, "has failed"):
            run["level"]


class Export(Case):
    def test_an_fmu_has_the_values_and_outputs(self):
        path = Model(EXAMPLES / "pendulum.dyad").export(self.folder / "p.fmu", fmi=2, outputs="angle",
                                                        parameters={"l": 0.5})
        description = ElementTree.fromstring(zipfile.ZipFile(path).read("modelDescription.xml"))
        self.assertEqual(description.get("fmiVersion"), "2.0")
        self.assertEqual(description.find(".//*[@name='l']/Real").get("start"), "0.5")
        self.assertEqual(description.find(".//*[@name='angle']").get("causality"), "output")
