//! The one symbol that ICD loaders look up and that is not in [their table](crate::dispatch).

use opencl_sys::*;

use crate::abi::entry::{entry, plain};
use crate::api::platform;

/// # Safety
/// The arguments are as `cl_khr_icd` demands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller's promise is the same.
    unsafe { entry!(clIcdGetPlatformIDsKHR: plain(platform::list))(capacity, platforms, count) }
}
