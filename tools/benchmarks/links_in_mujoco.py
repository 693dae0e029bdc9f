"""models/links.dyad in MuJoCo: links_in_mujoco.py N INTEGRATOR STEPS_PER_ROW

Prints the probe as CSV, and to the standard error the seconds from the model's text to the last row.
"""

import importlib
import sys
import time

INTERVALS = 500
STOP = 10


def model_text(size: int, integrator: str, step: float) -> str:
    length = 1 / size
    across, along = 0.1 / size**3, 0.01 / size**3
    bodies = "".join(
        f'<body pos="0 {-length if k > 1 else 0} 0"><joint axis="{k % 2} 0 {1 - k % 2}" damping="{0.02 * size}"/>'
        f'<inertial pos="0 {-length / 2} 0" mass="{1 / size}" diaginertia="{across} {along} {across}"/>'
        for k in range(1, size + 1)
    )
    return (
        f'<mujoco><option timestep="{step}" integrator="{integrator}" gravity="0 -9.80665 0"/>'
        f'<worldbody>{bodies}<site pos="0 {-length} 0"/>{"</body>" * size}</worldbody></mujoco>'
    )


def main() -> None:
    mujoco = importlib.import_module("mujoco")
    size, integrator, steps = int(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    began = time.perf_counter()
    model = mujoco.MjModel.from_xml_string(model_text(size, integrator, STOP / INTERVALS / steps))
    data = mujoco.MjData(model)
    data.qpos[:] = 1 / size
    lines = ["time,probe"]
    for row in range(INTERVALS + 1):
        mujoco.mj_kinematics(model, data)
        lines.append(f"{row * STOP / INTERVALS},{data.site_xpos[0, 0]}")
        if row < INTERVALS:
            mujoco.mj_step(model, data, steps)
        # It starts again from rest when its steps have blown up.
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number > 0:
            sys.exit("unstable")
    print(f"total {1000 * (time.perf_counter() - began):.3f} ms", file=sys.stderr)
    print("\n".join(lines))


if __name__ == "__main__":
    main()
