"""Ctrl-C, cancelling and threads. The runs here would take hours if nothing stopped them."""

import math
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import couplet
from couplet import Model
from fixtures import DECAY, OSCILLATOR, TIGHT, Case

FOREVER = 1e6  # much longer, and the solver would soon give the run up as hopeless


class Stopping(Case):
    def test_ctrl_c_stops_each_kind_of_run(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        model = Model.from_text(OSCILLATOR)
        restless = Model.from_text(OSCILLATOR.replace("relations", "variable turn::Real\nrelations\n"
                                                                   "initial turn = 0\nder(turn) = 1"))
        for call in (lambda: model.simulate(stop=FOREVER), lambda: model.linearize(at=FOREVER),
                     lambda: restless.steady(duration=FOREVER), lambda: model.start().step(FOREVER),
                     lambda: model.sweep({"w": [1, 2, 3]}, stop=FOREVER),
                     lambda: model.sensitivities("w", stop=FOREVER),
                     lambda: model.fit({"time": [0, FOREVER], "x": [1, 0]}, "w")):
            with self.assertRaises(KeyboardInterrupt):
                # The timer's thread can act only if the run holds no lock.
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
                call()
        self.assertEqual(model.simulate(stop=1e-3)["x"][0], 1)

    def test_another_thread_cancels(self):
        model = Model.from_text(OSCILLATOR)
        has_begun, is_cancelled = threading.Event(), threading.Event()

        def wait_for_cancel(time):
            has_begun.set()
            is_cancelled.wait()

        with ThreadPoolExecutor() as pool:
            running = pool.submit(model.simulate, stop=FOREVER, progress=wait_for_cancel, rtol=1e-6)
            has_begun.wait()
            model.cancel()
            is_cancelled.set()
            self.assertIsInstance(running.exception(), couplet.Cancelled)
        self.assertEqual(running.exception().partial_result["x"][0], 1)

    def test_an_exception_from_progress_passes_through(self):
        model = Model.from_text(OSCILLATOR)
        with self.assertRaises(ZeroDivisionError):
            model.simulate(stop=FOREVER, progress=lambda time: 1 / 0)
        with self.assertRaisesRegex(couplet.UsageError, "its own `progress`"):
            model.simulate(stop=FOREVER, progress=lambda time: model.set(w=1))

    def test_python_exits_while_a_daemon_thread_runs(self):
        script = ("import sys, threading, couplet; begun = threading.Event(); threading.Thread(daemon=True, "
                  "target=couplet.Model.from_text(sys.argv[1]).simulate, "
                  "kwargs={'stop': 1e9, 'progress': lambda time: begun.set()}).start(); begun.wait()")
        self.assertEqual(subprocess.run([sys.executable, "-B", "-c", script, OSCILLATOR]).returncode, 0)


class Threads(Case):
    def test_two_models_run_at_once(self):
        both = threading.Barrier(2, timeout=60)

        def meet(time):
            both.wait()
            raise StopIteration

        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(Model.from_text(OSCILLATOR).simulate, stop=FOREVER, progress=meet) for _ in range(2)]
        self.assertEqual([type(run.exception()) for run in runs], [StopIteration] * 2)

    def test_calls_on_one_model_take_turns(self):
        model = Model.from_text(DECAY)
        with ThreadPoolExecutor(4) as pool:
            finals = pool.map(lambda k: model.simulate(parameters={"k": k / 10}, **TIGHT).final["x"], range(40))
        for k, final in enumerate(finals):
            self.assertAlmostEqual(final, math.exp(-k / 10))
