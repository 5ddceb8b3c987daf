//! Asks the driver for its devices, as an ICD loader would.

use std::ffi::{CStr, c_void};
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use opencl_sys::*;

const MOST_DEVICES: usize = 64;

type ListPlatforms = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;

/// The start of the table to which every object of a driver points.
#[repr(C)]
struct Dispatch {
    _of_platforms: [*const c_void; 2],
    list_devices: unsafe extern "C" fn(
        cl_platform_id,
        cl_device_type,
        cl_uint,
        *mut cl_device_id,
        *mut cl_uint,
    ) -> cl_int,
    device_info: unsafe extern "C" fn(cl_device_id, cl_device_info, usize, *mut c_void, *mut usize) -> cl_int,
}

/// One line for each device.
pub fn describe(library: &Path) -> Result<Vec<String>, libloading::Error> {
    let (mut platform, mut devices, mut count) = (null_mut(), [null_mut(); MOST_DEVICES], 0);
    // SAFETY: the driver is made to be loaded into any process, and stays loaded. The calls and the table are
    // those of `cl_khr_icd`, and each list has the stated length.
    let dispatch = unsafe {
        let library = Box::leak(Box::new(Library::new(library)?));
        if library.get::<ListPlatforms>(b"clIcdGetPlatformIDsKHR")?(1, &mut platform, null_mut())
            != CL_SUCCESS
        {
            return Ok(Vec::new());
        }
        let dispatch = *platform.cast::<&Dispatch>();
        (dispatch.list_devices)(
            platform,
            CL_DEVICE_TYPE_ALL,
            MOST_DEVICES as u32,
            devices.as_mut_ptr(),
            &mut count,
        );
        dispatch
    };
    let line = |device: cl_device_id| {
        let info = |name| {
            let mut bytes = [0u8; 256];
            // SAFETY: the driver gave this device, and the size is that of `bytes`.
            unsafe {
                (dispatch.device_info)(device, name, bytes.len(), bytes.as_mut_ptr().cast(), null_mut())
            };
            bytes
        };
        let number = |name| u64::from_le_bytes(info(name).as_chunks().0[0]);
        format!(
            "{} ({}, compute units: {}, memory: {} MiB)",
            CStr::from_bytes_until_nul(&info(CL_DEVICE_NAME)).unwrap_or_default().to_string_lossy(),
            if number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0 { "GPU" } else { "CPU" },
            number(CL_DEVICE_MAX_COMPUTE_UNITS),
            number(CL_DEVICE_GLOBAL_MEM_SIZE) >> 20,
        )
    };
    Ok(devices.into_iter().take(count as usize).map(line).collect())
}
