//! The platform.

use std::ffi::c_void;
use std::panic;
use std::sync::{Arc, LazyLock};

use bulkhead_builder::Builder;
use bulkhead_cpu::Cpu;
use bulkhead_os::clock;
use bulkhead_protocol::capabilities::{Capabilities, Capability};
use bulkhead_protocol::features::{SPIRV_VERSIONS, language_extensions};
use bulkhead_runtime::device::Device;
use bulkhead_runtime::{Error, Platform, Result, require};
use bulkhead_settings::Settings;
use bulkhead_settings::log::Topic;
use opencl_sys::*;

use super::{
    command_buffer, enumerate, kernel, kernel_info, launch, mutable_dispatch, program, queue, usm, variable,
};
use crate::abi::entry::{creation, look_up, plain, query};
use crate::abi::{ArrayMut, Info, Text, handle};
use crate::dispatch::DISPATCH;

pub const NAME: &str = "Bulkhead";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 Bulkhead ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 1, 0);

const FURTHER_EXTENSIONS: &[(Capability, &[&str])] = &[
    (Capability::HostMemory, &["cl_ext_buffer_device_address"]),
    (Capability::HostVariables, &["cl_intel_global_variable_access"]),
    (Capability::IntelSubGroups, &["cl_intel_spirv_subgroups"]),
    (Capability::UnifiedSharedMemory, &["cl_intel_unified_shared_memory"]),
];

pub fn extensions(capabilities: Capabilities) -> impl Iterator<Item = &'static str> {
    let always = [
        command_buffer::EXTENSION,
        mutable_dispatch::EXTENSION,
        "cl_khr_create_command_queue",
        "cl_khr_device_uuid",
        "cl_khr_extended_versioning",
        "cl_khr_icd",
        "cl_khr_spirv_queries",
        "cl_khr_suggested_local_work_size",
    ];
    always
        .into_iter()
        .chain(SPIRV_VERSIONS.first().map(|_| "cl_khr_il_program"))
        .chain(language_extensions(capabilities))
        .chain(capabilities.select(FURTHER_EXTENSIONS).copied())
}

/// It is never dropped, so work may still be running when the process exits.
pub static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
    // The library has a standard library of its own, so the hook of a Rust application is not touched.
    panic::set_hook(Box::new(|panic| {
        Settings::get().log.print(Topic::Error, format_args!("internal error: {panic}"))
    }));
    let builder = Builder::get();
    let cpu = Cpu::new(builder).map(|cpu| Arc::new(cpu) as Arc<dyn Device>);
    let host = cpu.clone();
    let find_gpus = move || host.iter().flat_map(|host| bulkhead_cuda::find_gpus(builder, host)).collect();
    Platform::new((&raw const DISPATCH).cast(), builder, cpu.into_iter().collect(), Box::new(find_gpus))
});

pub fn with_version(extension: &str) -> (&str, cl_version) {
    let version = match extension {
        command_buffer::EXTENSION => command_buffer::VERSION,
        mutable_dispatch::EXTENSION => mutable_dispatch::VERSION,
        "cl_ext_buffer_device_address" => make_version(1, 0, 2),
        "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        _ => make_version(1, 0, 0),
    };
    (extension, version)
}

pub fn list(capacity: cl_uint, platforms: ArrayMut<cl_platform_id>, count: ArrayMut<cl_uint>) -> Result<()> {
    require(!platforms.is_null() || !count.is_null(), CL_INVALID_VALUE, "there is no room for an answer")?;
    // SAFETY: `capacity` is that of `platforms`.
    unsafe { enumerate([handle::lend(&PLATFORM)].into_iter(), capacity, platforms, count) }
}

pub fn info(_: Option<Arc<Platform>>, name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => Info::of(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Info::text(NAME),
        CL_PLATFORM_EXTENSIONS => Info::text(Vec::from_iter(extensions(PLATFORM.capabilities())).join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            Info::versions(extensions(PLATFORM.capabilities()).map(with_version))
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of::<cl_ulong>(clock::resolution()),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("BULKHEAD"),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn function_address(name: Text) -> Result<*mut c_void> {
    let name = name.bytes().unwrap_or_default();
    let own = look_up! { name;
        clIcdGetPlatformIDsKHR: plain(list),
        clGetPlatformInfo: query(info),
        clCreateCommandQueueWithPropertiesKHR: creation(queue::create_with_properties),
        clCreateProgramWithILKHR: creation(program::create_with_il),
        clGetKernelSubGroupInfoKHR: plain(kernel_info::sub_group_info),
        clGetKernelSuggestedLocalWorkSizeKHR: plain(launch::suggest_local_size),
        clSetKernelArgDevicePointerEXT: plain(kernel::set_device_address),
    };
    let extensions = [
        command_buffer::function_address,
        mutable_dispatch::function_address,
        usm::function_address,
        variable::function_address,
    ];
    Ok(own.or_else(|| extensions.iter().find_map(|find| find(name))).unwrap_or_default())
}

pub fn function_address_for(_: Arc<Platform>, name: Text) -> Result<*mut c_void> {
    function_address(name)
}

/// It is a hint, and the compiler is not in the application's process.
pub fn unload_any_compiler() -> Result<()> {
    Ok(())
}

pub fn unload_compiler(_: Arc<Platform>) -> Result<()> {
    unload_any_compiler()
}
