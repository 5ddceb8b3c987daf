//! The functions of the CUDA driver API that the device calls, found at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr;

use bulkhead_backend::FloatState;
use bulkhead_runtime::device::Failure;
use libloading::Library;

use crate::lifetime;

pub type Status = c_int;
pub const INVALID_VALUE: Status = 1;
pub const OUT_OF_MEMORY: Status = 2;
pub const NOT_READY: Status = 600;

/// CUDA 12.1, which brought the PTX that the compiler writes.
const OLDEST_VERSION: c_int = 12010;

/// A context, stream, event, module, function or graph.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle(usize);

/// One end of a `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Default)]
pub struct Plane {
    pub origin: [usize; 2],
    /// 1 for the host, 2 for the device.
    pub memory_type: c_uint,
    pub host: usize,
    pub device: usize,
    pub array: Handle,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct PlaneCopy {
    pub from: Plane,
    pub to: Plane,
    pub row_bytes: usize,
    pub rows: usize,
}

/// `CUmemLocation`, of a GPU.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Location {
    pub kind: c_int,
    pub device: c_int,
}

/// `CUmemAllocationProp`.
#[repr(C)]
pub struct PhysicalRequest {
    pub kind: c_int,
    pub handle_types: c_int,
    pub location: Location,
    pub unused: [usize; 2],
}

/// `CUmemAccessDesc`.
#[repr(C)]
pub struct Permission {
    pub location: Location,
    pub flags: c_int,
}

/// `CUDA_RESOURCE_DESC`, of pitched memory.
#[repr(C)]
pub struct PitchedResource {
    pub kind: c_int,
    pub address: usize,
    pub format: c_int,
    pub channels: c_uint,
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
    pub unused: [usize; 12],
}

/// `CUDA_TEXTURE_DESC`.
#[repr(C)]
pub struct Sampling {
    pub addressing: [c_int; 3],
    pub filter: c_int,
    pub flags: c_uint,
    pub unused: [c_int; 21],
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[expect(non_snake_case, reason = "these are the library's names")]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Api {
            /// # Safety
            /// The library is CUDA's.
            unsafe fn find(library: &Library) -> Result<Self, Failure> {
                // SAFETY: each type is the one in `cuda.h`.
                Ok(unsafe { Self { $($name: function(library, stringify!($name))?,)* } })
            }
        }
    };
}

// Addresses, of the host and of a device, are passed as `usize`.
functions! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut u8, c_int, c_int);
    cuDeviceGetUuid_v2(*mut [u8; 16], c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDeviceTotalMem_v2(*mut usize, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxSynchronize();
    cuPointerGetAttribute(*mut usize, c_int, usize);
    cuMemAlloc_v2(*mut usize, usize);
    cuMemFree_v2(usize);
    cuMemHostAlloc(*mut usize, usize, c_uint);
    cuMemFreeHost(usize);
    cuMemGetAllocationGranularity(*mut usize, *const PhysicalRequest, c_int);
    cuMemAddressReserve(*mut usize, usize, usize, usize, u64);
    cuMemAddressFree(usize, usize);
    cuMemCreate(*mut u64, usize, *const PhysicalRequest, u64);
    cuMemRelease(u64);
    cuMemMap(usize, usize, usize, u64, u64);
    cuMemUnmap(usize, usize);
    cuMemSetAccess(usize, usize, *const Permission, usize);
    cuTexObjectCreate(*mut u64, *const PitchedResource, *const Sampling, *const c_void);
    cuTexObjectDestroy(u64);
    cuMemcpyHtoDAsync_v2(usize, usize, usize, Handle);
    cuMemcpyDtoHAsync_v2(usize, usize, usize, Handle);
    cuMemcpyDtoDAsync_v2(usize, usize, usize, Handle);
    cuMemcpy2DAsync_v2(*const PlaneCopy, Handle);
    cuMemsetD8Async(usize, u8, usize, Handle);
    cuMemsetD32Async(usize, u32, usize, Handle);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamDestroy_v2(Handle);
    cuStreamQuery(Handle);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, c_uint);
    cuStreamWriteValue32_v2(Handle, usize, u32, c_uint);
    cuStreamBeginCapture_v2(Handle, c_int);
    cuStreamEndCapture(Handle, *mut Handle);
    cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
    cuGraphDestroy(Handle);
    cuGraphLaunch(Handle, Handle);
    cuGraphExecDestroy(Handle);
    cuEventCreate(*mut Handle, c_uint);
    cuEventRecord(Handle, Handle);
    cuEventQuery(Handle);
    cuEventSynchronize(Handle);
    cuEventElapsedTime(*mut f32, Handle, Handle);
    cuModuleLoadData(*mut Handle, *const u8);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut usize, *mut usize, Handle, *const c_char);
    cuFuncGetAttribute(*mut c_int, c_int, Handle);
    cuFuncSetAttribute(Handle, c_int, c_int);
    cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const u8, *const c_void);
}

/// # Safety
/// `F` is the function's type, and the library stays open.
unsafe fn function<F: Copy>(library: &Library, name: &str) -> Result<F, Failure> {
    // SAFETY: the caller's promise.
    let found = unsafe { library.get::<F>(name.as_bytes()) };
    found.map(|function| *function).map_err(|_| Failure(format!("the CUDA driver lacks {name}")))
}

/// Gives the number of devices too, or nothing if this machine has no sign of NVIDIA's driver.
pub fn start() -> Result<Option<(&'static Api, c_int)>, Obstacle> {
    let _state = FloatState::enter(false);
    let update = |Failure(why)| Obstacle { why, remedy: "Install NVIDIA's driver 530 or later." };
    let restart = |Failure(why)| Obstacle {
        why,
        remedy: "See whether nvidia-smi works, and what CUDA_VISIBLE_DEVICES holds. After an update of NVIDIA's driver, restart.",
    };
    // SAFETY: the library is made to be loaded, and is never closed. Each call gets room for its answer.
    unsafe {
        let library = match Library::new("libcuda.so.1") {
            Ok(library) => ManuallyDrop::new(library),
            Err(_) if !Path::new("/dev/nvidiactl").exists() => return Ok(None),
            Err(error) => {
                let remedy =
                    "Install the libraries of NVIDIA's driver, or put their folder in LD_LIBRARY_PATH.";
                return Err(Obstacle { why: error.to_string(), remedy });
            }
        };
        let api = &*Box::leak(Box::new(Api::find(&library).map_err(update)?));
        let (mut version, mut count) = (0, 0);
        api.check("cuDriverGetVersion", (api.cuDriverGetVersion)(&mut version)).map_err(restart)?;
        if version < OLDEST_VERSION {
            return Err(update(Failure("NVIDIA's driver is older than release 530".into())));
        }
        api.check("cuInit", (api.cuInit)(0)).map_err(restart)?;
        api.check("cuDeviceGetCount", (api.cuDeviceGetCount)(&mut count)).map_err(restart)?;
        lifetime::watch();
        Ok(Some((api, count)))
    }
}

impl Api {
    pub fn check(&self, call: &str, status: Status) -> Result<(), Failure> {
        if status == 0 {
            return Ok(());
        }
        let mut name = ptr::null();
        // SAFETY: the call gives null or a static C string.
        let name = unsafe {
            (self.cuGetErrorName)(status, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Err(Failure(format!("{call} failed with {} ({status})", name.to_string_lossy())))
    }
}

/// Why a GPU is not listed, or why none is.
pub struct Obstacle {
    pub why: String,
    pub remedy: &'static str,
}

impl From<Failure> for Obstacle {
    fn from(Failure(why): Failure) -> Self {
        Self {
            why,
            remedy: "See what nvidia-smi says of the GPU, and whether another process holds it or its memory.",
        }
    }
}
