//! The rules for a memory object's flags.

use opencl_sys::*;

use crate::{Result, require};

pub(super) const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Refuses unknown flags, and flags that exclude each other.
pub fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & PLACEMENT == CL_MEM_USE_HOST_PTR);
    require(valid, CL_INVALID_VALUE, format_args!("the flags {flags:#x} are unknown or exclude each other"))
}

pub(super) fn check_host_pointer(flags: cl_mem_flags, is_given: bool) -> Result<()> {
    require(
        is_given == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0),
        CL_INVALID_HOST_PTR,
        "a host pointer and CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR go together",
    )
}

/// The flags of an object that shares its parent's memory. It may narrow the parent's access, not widen it.
pub(super) fn inherit(parent: cl_mem_flags, asked: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(asked)?;
    let choose = |group| if asked & group == 0 { parent & group } else { asked & group };
    let (kernel, host) = (choose(KERNEL_ACCESS), choose(HOST_ACCESS));
    let valid = asked & PLACEMENT == 0
        && (parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) == 0 || kernel == parent & KERNEL_ACCESS)
        && (parent & HOST_ACCESS == 0 || host == parent & HOST_ACCESS || host == CL_MEM_HOST_NO_ACCESS);
    require(valid, CL_INVALID_VALUE, "the flags widen the parent's access, or ask for host memory")?;
    Ok(kernel | host | parent & PLACEMENT)
}

/// Returns whether a map with these flags reads, and whether it writes.
pub fn check_map_flags(flags: cl_map_flags) -> Result<(bool, bool)> {
    let valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    require(
        valid,
        CL_INVALID_VALUE,
        format_args!("the map flags {flags:#x} are unknown or exclude each other"),
    )?;
    Ok((flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0))
}
