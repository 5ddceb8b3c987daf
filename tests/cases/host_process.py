"""The driver is a guest in the application's process: it must cope with it and leave it as it was."""

import contextlib
import ctypes
import os
import platform
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from harness import AFFINE, Device, Host, Unsupported, assert_equal, assert_that, case, check_affine, check_still_works


@case
def host_builds_from_many_threads():
    """Crash or mixed-up programs when threads build and launch at the same time."""
    device = Device()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda scale: check_affine(device.build(AFFINE, f"-DSCALE={scale}u"), scale),
                      [3, 3, 5, 7, 9, 11, 13, 5]))


@case
def host_forks_after_a_build():
    """A forked child that never uses OpenCL hangs at exit, or takes the parent's compiler with it."""
    device = Device()
    check_affine(device.build(AFFINE, "-DSCALE=3u"), 3)
    if (child := os.fork()) == 0:
        ctypes.CDLL(None).exit(0)  # the C library's exit, which runs the driver's destructors
    status = os.waitpid(child, 0)[1]
    assert_that(status == 0, f"the forked child ended with wait status {status}")
    check_still_works(device)


@case
def host_has_another_llvm():
    """Abort or symbol clash when the application has loaded its own LLVM first."""
    for version in range(11, 30):
        for name in (f"libLLVM-{version}.so.1", f"libLLVM-{version}.so"):
            with contextlib.suppress(OSError):
                ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
                check_still_works(Device())
                return name
    raise Unsupported("no shared LLVM library is installed")


def signal_handlers():
    handlers = {}
    for number in signal.Signals:
        action = (ctypes.c_size_t * 32)()  # room for a struct sigaction; the handler comes first
        ctypes.CDLL(None).sigaction(number, None, action)
        handlers[number.name] = action[0]
    return handlers


@case
def host_signal_handlers_untouched():
    """The driver replaces signal handlers that the application or its language runtime relies on."""
    before = signal_handlers()
    check_still_works(Device())
    changed = [name for name, handler in signal_handlers().items() if handler != before[name]]
    assert_that(not changed, f"handlers replaced: {' '.join(changed)}")


@case
def host_ignores_sigchld():
    """Builds fail because the driver cannot wait for its own subprocess when SIGCHLD is ignored."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    check_still_works(Device())


def build_something():
    check_still_works(Device())


@case
def host_without_tools_on_path():
    """Abort at first launch because the driver looks for a linker on the application's PATH."""
    Host(build_something, env={"PATH": os.getcwd()}).join()


@case
def host_rounding_mode():
    """The application's rounding mode leaks into kernels, or the driver resets it."""
    upward = {"x86_64": 0x800, "aarch64": 0x400000}.get(platform.machine())
    if upward is None:
        raise Unsupported("FE_UPWARD is not known for this machine")
    values, libm = np.full(64, 1, np.float32), ctypes.CDLL("libm.so.6")
    tiny = np.float32(2.0 ** -30)
    libm.fesetround(upward)
    program = Device().build("__kernel void k(__global float *v, float t) { v[get_global_id(0)] += t; }")
    program.launch("k", 64, 8, values, tiny)
    assert_that(libm.fegetround() == upward, "the application's rounding mode was changed")
    assert_equal(values, np.ones(64), "kernels round to nearest")
