"""The few OpenCL host calls the kernels section needs, through ctypes."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

from .results import Failure

if TYPE_CHECKING:  # The driver has to be loaded before numpy.
    from .workload import Array

Call = Callable[..., Any]

DEVICE_TYPES = {"cpu": 1 << 1, "gpu": 1 << 2, "any": 0xFFFFFFFF}
PLATFORM_NAME, DEVICE_NAME, DRIVER_VERSION, PROGRAM_BUILD_LOG = 0x0902, 0x102B, 0x102D, 0x1183
MEM_READ_WRITE, MEM_READ_ONLY, MEM_COPY_HOST_PTR = 1 << 0, 1 << 2, 1 << 5
QUEUE_PROPERTIES, DEFAULT_ON_DEVICE = 0x1093, 0b1101
RGBA, IMAGE2D = 0x10B5, 0x10F1
CHANNEL_TYPES = {"uint8": 0x10D2, "float32": 0x10DE}  # CL_UNORM_INT8, CL_FLOAT

# Argument types: p pointer or handle, u cl_uint, l cl_ulong, z size_t.
TYPES = {"p": c_void_p, "u": c_uint32, "l": c_uint64, "z": c_size_t}
SIGNATURES = {
    "GetPlatformIDs": "upp",
    "GetPlatformInfo": "puzpp",
    "GetDeviceIDs": "plupp",
    "GetDeviceInfo": "puzpp",
    "CreateContext": "puppp",
    "CreateCommandQueue": "ppl",
    "CreateCommandQueueWithProperties": "ppp",
    "CreatePipe": "pluup",
    "CreateProgramWithSource": "pupp",
    "BuildProgram": "pupppp",
    "GetProgramBuildInfo": "ppuzpp",
    "CreateKernel": "pp",
    "SetKernelArg": "puzp",
    "CreateBuffer": "plzp",
    "CreateImage": "plppp",
    "EnqueueWriteBuffer": "ppuzzpupp",
    "EnqueueReadBuffer": "ppuzzpupp",
    "EnqueueNDRangeKernel": "ppupppupp",
    "Finish": "p",
    "ReleaseCommandQueue": "p",
    "ReleaseKernel": "p",
    "ReleaseMemObject": "p",
    "ReleaseProgram": "p",
}


class ImageDesc(ctypes.Structure):
    _fields_ = [
        ("type", c_uint32),
        *((name, c_size_t) for name in ("width", "height", "depth", "array_size", "row_pitch", "slice_pitch")),
        ("mip_levels", c_uint32),
        ("samples", c_uint32),
        ("buffer", c_void_p),
    ]


def bind(library: ctypes.CDLL, name: str) -> Call:
    """The call as a function that raises on an error code; clCreate* ones return their handle."""
    function = getattr(library, f"cl{name}")
    creates = name.startswith("Create")
    function.argtypes = [TYPES[letter] for letter in SIGNATURES[name]] + [POINTER(c_int32)] * creates
    function.restype = c_void_p if creates else c_int32

    def call(*args: object) -> None:
        if code := function(*args):
            raise Failure("error", f"cl{name} returned {code}")

    def create(*args: object) -> c_void_p:
        code = c_int32()
        handle = function(*args, byref(code))
        if code.value or not handle:
            raise Failure("error", f"cl{name} returned {code.value}")
        return c_void_p(handle)

    return create if creates else call


class Device:
    """The first device of a type, with a context and an in-order queue."""

    def __init__(self, device_type: str) -> None:
        try:
            library = ctypes.CDLL("libOpenCL.so.1")
        except OSError as error:
            raise Failure("error", str(error)) from None
        self.calls = {name: bind(library, name) for name in SIGNATURES}
        self.platform, self.device = self.find(device_type)
        self.context = self.CreateContext(None, 1, byref(self.device), None, None)
        self.queue = self.CreateCommandQueue(self.context, self.device, 0)
        self.owned: list[tuple[c_void_p, Call]] = []

    def __getattr__(self, name: str) -> Call:
        return self.calls[name]

    def find(self, device_type: str) -> tuple[int | None, c_void_p]:
        platforms, count, device = (c_void_p * 16)(), c_uint32(), c_void_p()
        self.GetPlatformIDs(len(platforms), platforms, byref(count))
        for platform in platforms[: count.value]:
            try:
                self.GetDeviceIDs(platform, DEVICE_TYPES[device_type], 1, byref(device), None)
            except Failure:
                continue
            return platform, device
        raise Failure("error", f"no {device_type} device")

    @staticmethod
    def text(query: Call, *args: object) -> str:
        size = c_size_t()
        query(*args, 0, None, byref(size))
        value = ctypes.create_string_buffer(size.value + 1)
        query(*args, size.value, value, None)
        return value.value.decode(errors="replace").strip()

    def describe(self) -> str:
        platform = self.text(self.GetPlatformInfo, self.platform, PLATFORM_NAME)
        version, device = (self.text(self.GetDeviceInfo, self.device, key) for key in (DRIVER_VERSION, DEVICE_NAME))
        return f"{platform} {version}, {device}"

    def own(self, handle: c_void_p, release: Call) -> c_void_p:
        self.owned.append((handle, release))
        return handle

    def release_all(self) -> None:
        while self.owned:
            handle, release = self.owned.pop()
            release(handle)

    def program(self, source: str, options: str) -> c_void_p:
        program = self.CreateProgramWithSource(self.context, 1, byref(c_char_p(source.encode())), None)
        try:
            self.BuildProgram(program, 1, byref(self.device), options.encode(), None, None)
        except Failure as failure:
            log = self.text(self.GetProgramBuildInfo, program, self.device, PROGRAM_BUILD_LOG)
            raise Failure("error", f"{failure.detail}: {log[:800]}") from None
        return self.own(program, self.ReleaseProgram)

    def kernel(self, program: c_void_p, name: str) -> c_void_p:
        return self.own(self.CreateKernel(program, name.encode()), self.ReleaseKernel)

    def buffer(self, data: "Array", read_only: bool) -> c_void_p:
        flags = MEM_COPY_HOST_PTR | (MEM_READ_ONLY if read_only else MEM_READ_WRITE)
        return self.own(self.CreateBuffer(self.context, flags, data.nbytes, data.ctypes.data), self.ReleaseMemObject)

    def image(self, pixels: "Array") -> c_void_p:
        layout = (c_uint32 * 2)(RGBA, CHANNEL_TYPES[pixels.dtype.name])
        desc = ImageDesc(type=IMAGE2D, width=pixels.shape[1], height=pixels.shape[0])
        image = self.CreateImage(
            self.context, MEM_READ_ONLY | MEM_COPY_HOST_PTR, layout, byref(desc), pixels.ctypes.data
        )
        return self.own(image, self.ReleaseMemObject)

    def pipe(self, packet_bytes: int, packets: int) -> c_void_p:
        return self.own(self.CreatePipe(self.context, 0, packet_bytes, packets, None), self.ReleaseMemObject)

    def add_default_device_queue(self) -> None:
        properties = (c_uint64 * 3)(QUEUE_PROPERTIES, DEFAULT_ON_DEVICE, 0)
        self.own(self.CreateCommandQueueWithProperties(self.context, self.device, properties), self.ReleaseCommandQueue)

    def write(self, buffer: c_void_p, data: "Array") -> None:
        self.EnqueueWriteBuffer(self.queue, buffer, True, 0, data.nbytes, data.ctypes.data, 0, None, None)

    def read(self, buffer: c_void_p, into: "Array") -> None:
        self.EnqueueReadBuffer(self.queue, buffer, True, 0, into.nbytes, into.ctypes.data, 0, None, None)
