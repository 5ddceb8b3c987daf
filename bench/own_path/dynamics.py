"""Twenty steps of a box of water: OpenMM's OpenCL platform against its CPU platform."""

from typing import Any

from applications.openmm_pme import OPENCL, STEPS, WaterBox, check_state, full_state, total_energy
from benchmark.harness import THREADS, Errors, compare


def advance(context: Any) -> Any:
    context.getIntegrator().step(STEPS)
    return context.getState(getEnergy=True)


def main() -> None:
    box = WaterBox()
    opencl = box.context("OpenCL", **OPENCL)
    # Trajectories are chaotic, so forces are compared in a third context, at the OpenCL path's positions.
    own, reference = (box.context("CPU", Threads=str(THREADS)) for _ in range(2))

    def check(_: Any, own_state: Any) -> Errors:
        return check_state(full_state(opencl), reference, total_energy(own_state))

    compare(lambda: advance(opencl), lambda: advance(own), check)


if __name__ == "__main__":
    main()
