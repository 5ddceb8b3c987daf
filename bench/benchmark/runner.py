"""Runs, times and checks kernel workloads on one device, inside a worker process."""

import ctypes
import pickle
import time
from pathlib import Path

import numpy as np

from .cl import Device
from .workload import Array, Image, InOut, Launch, Local, Memory, Pipe, Temp


def sizes(values: list[int] | None) -> ctypes.Array[ctypes.c_size_t] | None:
    return (ctypes.c_size_t * len(values))(*values) if values else None


class Runner:
    """Its methods describe, build, load and run are the requests."""

    def __init__(self, device: Device) -> None:
        self.cl = device

    def describe(self) -> str:
        return self.cl.describe()

    def build(self, source: str, options: str) -> None:
        self.cl.release_all()
        self.handles: dict[Memory, ctypes.c_void_p] = {}
        self.verified: dict[Memory, Array] = {}
        self.program = self.cl.program(source, options)
        if "get_default_queue" in source:
            self.cl.add_default_device_queue()

    def load(self, path: Path) -> None:
        """Set up the launches pickled at `path` and run them once, as drivers compile on first launch."""
        with open(path, "rb") as file:
            self.enqueues = [self.prepare(launch) for launch in pickle.load(file)]
        self.run()

    def prepare(self, launch: Launch) -> tuple[object, ...]:
        # A kernel object per launch leaves only enqueue calls in the timed part.
        kernel = self.cl.kernel(self.program, launch.kernel)
        for index, arg in enumerate(launch.args):
            if isinstance(arg, Local):
                self.cl.SetKernelArg(kernel, index, arg.nbytes, None)
            elif isinstance(arg, Memory):
                self.cl.SetKernelArg(kernel, index, ctypes.sizeof(ctypes.c_void_p), ctypes.byref(self.handle(arg)))
            else:
                value = np.asarray(arg, {int: np.int32, float: np.float32}.get(type(arg))).tobytes()
                self.cl.SetKernelArg(kernel, index, len(value), value)
        shape = len(launch.global_size), None, sizes(launch.global_size), sizes(launch.local_size)
        return self.cl.queue, kernel, *shape, 0, None, None

    def handle(self, memory: Memory) -> ctypes.c_void_p:
        if memory not in self.handles:
            if isinstance(memory, Image):
                self.handles[memory] = self.cl.image(memory.data)
            elif isinstance(memory, Pipe):
                self.handles[memory] = self.cl.pipe(memory.packet_bytes, memory.packets)
            else:
                self.handles[memory] = self.cl.buffer(memory.data, read_only=not isinstance(memory, Temp))
        return self.handles[memory]

    def run(self) -> float:
        """Restore the buffers, run all launches, check the results; return the launches' milliseconds."""
        cl = self.cl
        for memory, handle in self.handles.items():
            if isinstance(memory, Temp):
                cl.write(handle, memory.data)
        cl.Finish(cl.queue)
        start = time.perf_counter()
        for enqueue in self.enqueues:
            cl.EnqueueNDRangeKernel(*enqueue)
        cl.Finish(cl.queue)
        elapsed = time.perf_counter() - start
        for memory, handle in self.handles.items():
            if isinstance(memory, InOut):
                self.verify(memory, handle)
        return elapsed * 1e3

    def verify(self, memory: InOut, handle: ctypes.c_void_p) -> None:
        got = memory.data.copy()
        self.cl.read(handle, got)
        if memory not in self.verified or not np.array_equal(got, self.verified[memory]):
            memory.check(got)
            self.verified[memory] = got
