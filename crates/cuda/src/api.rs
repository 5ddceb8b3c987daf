//! The functions of the CUDA driver API that the device calls, found at run time.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{mem, ptr};

use bulkhead_backend::FloatState;
use bulkhead_runtime::device::Failure;

use crate::lifetime;

pub type Status = c_int;
pub const OUT_OF_MEMORY: Status = 2;
pub const NOT_READY: Status = 600;

/// CUDA 12.1, which brought the PTX that the compiler writes.
const OLDEST_VERSION: c_int = 12010;

/// A context, stream, event, module or function.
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

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[expect(non_snake_case, reason = "these are the library's names")]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Api {
            /// # Safety
            /// The library is CUDA's.
            unsafe fn find(library: *mut c_void) -> Result<Self, Failure> {
                // SAFETY: each type is the one in `cuda.h`.
                Ok(unsafe { Self { $($name: function(library, concat!(stringify!($name), "\0"))?,)* } })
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
    cuMemAlloc_v2(*mut usize, usize);
    cuMemFree_v2(usize);
    cuMemHostAlloc(*mut usize, usize, c_uint);
    cuMemFreeHost(usize);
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
/// `F` is the function's type, and `name` ends with a NUL.
unsafe fn function<F>(library: *mut c_void, name: &str) -> Result<F, Failure> {
    // SAFETY: the caller's promise.
    let found: Option<F> = unsafe { mem::transmute_copy(&libc::dlsym(library, name.as_ptr().cast())) };
    found.ok_or_else(|| Failure(format!("the CUDA driver lacks {}", name.trim_end_matches('\0'))))
}

/// Gives the number of devices too.
pub fn start() -> Result<(&'static Api, c_int), Failure> {
    let _state = FloatState::enter(false);
    // SAFETY: the name is a C string, and so is what `dlerror` gives after a failure. The library is never
    // closed, and each call gets room for its answer.
    unsafe {
        let library = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY);
        if library.is_null() {
            return Err(Failure(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()));
        }
        let api = &*Box::leak(Box::new(Api::find(library)?));
        let (mut version, mut count) = (0, 0);
        api.check("cuDriverGetVersion", (api.cuDriverGetVersion)(&mut version))?;
        if version < OLDEST_VERSION {
            return Err(Failure("NVIDIA's driver is older than release 530".into()));
        }
        api.check("cuInit", (api.cuInit)(0))?;
        api.check("cuDeviceGetCount", (api.cuDeviceGetCount)(&mut count))?;
        lifetime::watch();
        Ok((api, count))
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
