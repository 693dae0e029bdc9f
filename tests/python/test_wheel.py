"""What `pip install .` gives works away from the checkout."""

import math
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import couplet
from fixtures import EXAMPLES, ROOT, Case

SCRIPT = """
import couplet
model = couplet.Model("bouncing_ball.dyad")
model.export("ball.fmu")
print(model.simulate(stop=0.1).final["height"])
print(model.simulate(events=True).events[0].file)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcouplet" in line})
"""


@unittest.skipUnless(Path(couplet.__file__).is_relative_to(ROOT / "build"), "pip would build all again, in `build`")
class Wheel(Case):
    def test_it_holds_the_library_the_components_and_the_runtime_of_fmus(self):
        site = self.folder / "site"
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-index",
                        "--no-deps", "--root-user-action=ignore", "--target", site, ROOT], check=True)
        shutil.copy(EXAMPLES / "bouncing_ball.dyad", self.folder)
        height, component, library = subprocess.check_output(
            [sys.executable, "-c", SCRIPT], cwd=self.folder, env={"PYTHONPATH": site, "PATH": "/usr/bin"},
            text=True).splitlines()
        self.assertTrue(math.isclose(float(height), 1 - 9.81 * 0.1**2 / 2, rel_tol=1e-5))
        self.assertTrue(Path(component).is_relative_to(site.resolve()) and Path(library).is_relative_to(site.resolve()))
        self.assertTrue((site / "couplet" / "py.typed").exists())
