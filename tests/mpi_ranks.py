"""Eight Open MPI ranks on one cold cache compile each kernel once, and a rank killed mid-build blocks nobody.

Needs Debian's openmpi-bin, python3-mpi4py and python3-pyopencl:

    OCL_ICD_VENDORS=$PWD/target/release/libbulkhead.so /usr/bin/python3 tests/mpi_ranks.py
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

RANKS = 8
SCALES = {"triple": 3, "quintuple": 5, "septuple": 7}
SOURCE = "".join(
    f"kernel void {name}(global int *v) {{ v[get_global_id(0)] *= {scale}; }}\n" for name, scale in SCALES.items()
)


def die_holding_the_first_entry() -> None:
    """The injected fault keeps the build going until the alarm kills this process."""
    import pyopencl as cl

    program = cl.Program(cl.create_some_context(interactive=False), SOURCE)
    signal.alarm(5)
    program.build()


def compute() -> None:
    import numpy as np
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    queue, program = cl.CommandQueue(context), cl.Program(context, SOURCE).build()
    for name, scale in SCALES.items():
        values = np.arange(64, dtype=np.int32)
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        cl.Kernel(program, name)(queue, values.shape, None, buffer)
        cl.enqueue_copy(queue, values, buffer)
        assert (values == np.arange(64) * scale).all()
    print("right", flush=True)


def rank(has_victim: bool) -> None:
    is_victim = has_victim and os.environ["OMPI_COMM_WORLD_RANK"] == "0"
    # MPI looks for OpenCL devices when it starts, and the driver then reads its settings.
    if is_victim:
        os.environ["BULKHEAD_INJECT_FAULT"] = "hang@source"
    from mpi4py import MPI

    MPI.COMM_WORLD.Barrier()
    if is_victim:
        die_holding_the_first_entry()
    while has_victim and not any(Path(os.environ["BULKHEAD_CACHE_DIR"]).glob("kernels/*")):
        time.sleep(0.05)
    compute()
    # Finalising would wait for the dead rank.
    if has_victim:
        os._exit(0)


def check(mode: str, survivors: int) -> None:
    # Without the last option, mpirun ends every rank when one dies.
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(RANKS), "--enable-recovery"]
    with tempfile.TemporaryDirectory() as cache:
        variables = {"BULKHEAD_CACHE_DIR": cache, "BULKHEAD_LOG": "compile", "PYOPENCL_NO_CACHE": "1"}
        ran = subprocess.run(
            [*command, sys.executable, __file__, mode],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
    lines = re.findall(r"bulkhead: compile: (build|kernel \w+)(.*)", ran.stderr)
    compiled = Counter(what for what, rest in lines if "cached" not in rest)
    expected = Counter(["build", *(f"kernel {name}" for name in SCALES)])
    assert ran.stdout.count("right") == survivors and compiled == expected, f"{compiled}\n{ran.stdout}{ran.stderr}"
    print(f"{mode}: {survivors} ranks right; {len(lines)} steps, of which {compiled.total()} compiled")


if __name__ == "__main__":
    if sys.argv[1:]:
        rank(has_victim=sys.argv[1] == "one-killed")
    else:
        check("all-live", RANKS)
        check("one-killed", RANKS - 1)
