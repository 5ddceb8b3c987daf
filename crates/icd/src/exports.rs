//! The only symbols that the library exports: those that ICD loaders look up.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use crate::abi::entry::{entry, plain, query};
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

/// # Safety
/// The arguments are as the specification demands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the caller's promise is the same.
    unsafe { entry!(clGetPlatformInfo: query(platform::info))(platform, name, capacity, value, size) }
}

/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise is the same.
    unsafe { entry!(clGetExtensionFunctionAddress: plain(platform::function_address))(name) }
}
