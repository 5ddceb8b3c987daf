//! Creating kernels, and setting their arguments.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::{HostMemory, UnifiedSharedMemory};
use bulkhead_protocol::signature::ArgumentKind;
use bulkhead_runtime::{Error, Kernel, Program, Result, Sampler, require};
use opencl_sys::*;

use super::give_all;
use crate::abi::handle::{self, Handle};
use crate::abi::{Array, ArrayMut, Text};

pub fn create(program: Arc<Program>, name: Text) -> Result<Arc<Kernel>> {
    Kernel::new(&program, name.bytes().ok_or_else(|| Error::new(CL_INVALID_VALUE, "the name is null"))?)
}

pub fn create_all(
    program: Arc<Program>,
    capacity: cl_uint,
    kernels: ArrayMut<cl_kernel>,
    count: ArrayMut<cl_uint>,
) -> Result<()> {
    // A kernel that differs between devices is left out.
    let names = program.kernel_names()?;
    let all = names.iter().filter_map(|name| Kernel::new(&program, name.as_bytes()).ok());
    // SAFETY: `capacity` is that of `kernels`.
    unsafe { give_all(all.collect(), capacity, kernels, count) }
}

pub fn duplicate(kernel: Arc<Kernel>) -> Result<Arc<Kernel>> {
    kernel.duplicate()
}

pub fn set_argument(kernel: Arc<Kernel>, index: cl_uint, bytes: usize, value: Array<c_void>) -> Result<()> {
    let argument = kernel.argument(index)?;
    let check_size = |wanted: usize| {
        require(
            bytes == wanted,
            CL_INVALID_ARG_SIZE,
            format_args!("argument {index} takes {wanted} bytes, not {bytes}"),
        )
    };
    let object = || -> Result<Handle> {
        check_size(size_of::<Handle>())?;
        // SAFETY: `bytes` is the size of `value`.
        Ok(unsafe { value.value::<Handle>() }.unwrap_or_default())
    };
    match argument.kind {
        ArgumentKind::Value => {
            check_size(argument.bytes as usize)?;
            // SAFETY: `bytes` is the size of `value`.
            kernel.set_value(
                index,
                unsafe { value.bytes(bytes) }.ok_or_else(|| {
                    Error::new(CL_INVALID_ARG_VALUE, format_args!("argument {index} needs a value, not null"))
                })?,
            )
        }
        ArgumentKind::Local => {
            require(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                format_args!("argument {index} is local, so its value has to be null"),
            )?;
            kernel.set_local(index, bytes)
        }
        ArgumentKind::Global | ArgumentKind::Constant if object()?.is_null() => kernel.set_pointer(index, 0),
        ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Image(..) | ArgumentKind::Pipe(_) => {
            // SAFETY: the application passes null or a live object.
            kernel.set_memory(index, &unsafe { handle::resolve(object()?) }?)
        }
        ArgumentKind::Queue => {
            // SAFETY: as above.
            let queue = unsafe { handle::resolve(object()?) };
            kernel.set_queue(index, &queue.map_err(|error| error.with_code(CL_INVALID_DEVICE_QUEUE))?)
        }
        ArgumentKind::Sampler => {
            // SAFETY: as above.
            kernel.set_sampler(index, &*unsafe { handle::resolve::<Sampler>(object()?) }?)
        }
    }
}

pub fn set_pointer_argument(kernel: Arc<Kernel>, index: cl_uint, pointer: Array<c_void>) -> Result<()> {
    kernel.set_pointer(index, pointer.address())
}

fn check_device_addresses(kernel: &Kernel) -> Result<()> {
    let is_able = kernel.program().context.has(HostMemory);
    require(is_able, CL_INVALID_OPERATION, "no device of the context has cl_ext_buffer_device_address")
}

pub fn set_device_address(kernel: Arc<Kernel>, index: cl_uint, address: cl_ulong) -> Result<()> {
    check_device_addresses(&kernel)?;
    kernel.set_pointer(index, address as usize).map_err(|error| match error.code() {
        CL_INVALID_ARG_VALUE => error.with_code(CL_INVALID_ARG_INDEX),
        _ => error,
    })
}

pub fn set_execution_info(
    kernel: Arc<Kernel>,
    name: cl_kernel_exec_info,
    bytes: usize,
    value: Array<c_void>,
) -> Result<()> {
    let is_list_empty = || {
        let is_list = bytes.is_multiple_of(size_of::<usize>()) && (bytes == 0 || !value.is_null());
        require(is_list, CL_INVALID_VALUE, "the value is not a list of pointers").map(|()| bytes == 0)
    };
    let flag = || {
        require(bytes == size_of::<cl_bool>(), CL_INVALID_VALUE, "the value is not a cl_bool")?;
        // SAFETY: `bytes` is the size of `value`.
        let flag = unsafe { value.value::<cl_bool>() }.map(|flag| flag != CL_FALSE);
        flag.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the value is null"))
    };
    match name {
        // Kernels reach all SVM anyway, and the compiler sees for itself which follow pointers.
        CL_KERNEL_EXEC_INFO_SVM_PTRS => _ = is_list_empty()?,
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            check_device_addresses(&kernel)?;
            is_list_empty()?;
            // SAFETY: `bytes` is the size of `value`.
            let list = unsafe { value.values(bytes / size_of::<usize>()) };
            kernel.set_indirect_addresses(list.unwrap_or_default().to_vec());
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            let is_able = kernel.program().devices.iter().any(|device| device.description().has(HostMemory));
            require(!flag()? || is_able, CL_INVALID_OPERATION, "no device of the program has system SVM")?;
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let is_able = kernel.program().context.has(UnifiedSharedMemory);
            require(is_able, CL_INVALID_OPERATION, "no device of the context has unified shared memory")?;
            let is_on = if name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL { !is_list_empty()? } else { flag()? };
            kernel.set_indirect_access(name, is_on);
        }
        _ => return Err(Error::new(CL_INVALID_VALUE, format_args!("the setting {name:#x} is unknown"))),
    }
    Ok(())
}
