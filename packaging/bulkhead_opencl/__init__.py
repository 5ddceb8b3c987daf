"""Starts the `bulkhead` command, which lies with the driver where PyOpenCL looks for drivers."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).parent.parent / "pyopencl" / ".libs" / "bulkhead"
    # Python ignores these, which an application under `bulkhead run` would inherit.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(command, ["bulkhead", *sys.argv[1:]])
