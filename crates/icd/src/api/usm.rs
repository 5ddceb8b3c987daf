//! `cl_intel_unified_shared_memory`. Copies, fills and kernels' arguments are those of SVM.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::{HostMemory, UnifiedSharedMemory};
use bulkhead_runtime::device::Description;
use bulkhead_runtime::memory::{Fill, Kind, Usage};
use bulkhead_runtime::work::Nothing;
use bulkhead_runtime::{ComputeDevice, Context, Error, Result, require};
use opencl_sys::*;

use super::properties::Properties;
use super::{kernel, memory, svm};
use crate::abi::entry::{command, creation, look_up, plain, query};
use crate::abi::{Array, ArrayMut, Enqueue, Info};

pub fn function_address(name: &[u8]) -> Option<*mut c_void> {
    look_up! { name;
        clHostMemAllocINTEL: creation(allocate_host),
        clDeviceMemAllocINTEL: creation(allocate_device),
        clSharedMemAllocINTEL: creation(allocate_shared),
        clMemFreeINTEL: plain(free::<false>),
        clMemBlockingFreeINTEL: plain(free::<true>),
        clGetMemAllocInfoINTEL: query(info),
        clSetKernelArgMemPointerINTEL: plain(kernel::set_pointer_argument),
        clEnqueueMemcpyINTEL: command(svm::copy::<CL_COMMAND_MEMCPY_INTEL>),
        clEnqueueMemFillINTEL: command(svm::fill::<CL_COMMAND_MEMFILL_INTEL>),
        clEnqueueMemsetINTEL: command(set),
        clEnqueueMigrateMemINTEL: command(migrate),
        clEnqueueMemAdviseINTEL: command(advise),
    }
}

pub fn device_info(device: &Description, name: cl_device_info) -> Option<Info> {
    const IN_TURNS: cl_bitfield =
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    const AT_ONCE: cl_bitfield = IN_TURNS | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    let queries = CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL;
    let access = match name {
        _ if device.has(HostMemory) => AT_ONCE | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => IN_TURNS,
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => 0,
        // A GPU's atomics do not reach across the bus.
        _ => AT_ONCE,
    };
    (queries.contains(&name) && device.has(UnifiedSharedMemory)).then(|| Info::of(access))
}

type Allocated = Result<(*mut c_void, Result<()>)>;
type PropertyList = Array<cl_mem_properties_intel>;

fn allocate(
    context: &Context,
    kind: Kind,
    device: Option<Arc<ComputeDevice>>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
) -> Allocated {
    let name = CL_MEM_ALLOC_FLAGS_INTEL as cl_mem_properties_intel;
    // SAFETY: it is a property list.
    let flags = unsafe { Properties::read(properties, &[name], CL_INVALID_PROPERTY) }?.get(name).unwrap_or(0);
    Ok((context.allocate_usm(kind, device, flags, bytes, alignment)? as *mut c_void, Ok(())))
}

fn allocate_host(
    context: Arc<Context>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
) -> Allocated {
    allocate(&context, Kind::Host, None, properties, bytes, alignment)
}

fn allocate_device(
    context: Arc<Context>,
    device: Arc<ComputeDevice>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
) -> Allocated {
    allocate(&context, Kind::Device, Some(device), properties, bytes, alignment)
}

fn allocate_shared(
    context: Arc<Context>,
    device: Option<Arc<ComputeDevice>>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
) -> Allocated {
    allocate(&context, Kind::Shared, device, properties, bytes, alignment)
}

fn free<const WAITS: bool>(context: Arc<Context>, pointer: ArrayMut<c_void>) -> Result<()> {
    context.free_usm(pointer.as_const().address(), WAITS)
}

fn info(context: Arc<Context>, pointer: Array<c_void>, name: cl_mem_info_intel) -> Result<Info> {
    let found = context.allocation_around(pointer.address()).filter(|allocation| allocation.kind.is_usm());
    let found = found.as_ref();
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => Info::of::<cl_uint>(match found.map(|allocation| allocation.kind) {
            Some(Kind::Host) => CL_MEM_TYPE_HOST_INTEL,
            Some(Kind::Device) => CL_MEM_TYPE_DEVICE_INTEL,
            Some(Kind::Shared) => CL_MEM_TYPE_SHARED_INTEL,
            _ => CL_MEM_TYPE_UNKNOWN_INTEL,
        }),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Info::of(found.map_or(0, |allocation| allocation.addresses.start)),
        CL_MEM_ALLOC_SIZE_INTEL => Info::of(found.map_or(0, |allocation| allocation.addresses.len())),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            Info::handle_or_null(found.and_then(|allocation| allocation.device.as_ref()))
        }
        _ if name == CL_MEM_ALLOC_FLAGS_INTEL as cl_mem_info_intel => {
            Info::of(found.map_or(0, |allocation| allocation.flags))
        }
        _ => return Err(Error::unknown_query(name)),
    })
}

fn set(enqueue: &Enqueue, to: ArrayMut<c_void>, value: cl_int, bytes: usize) -> Result<()> {
    let mut usage = Usage::default();
    let fill = Fill::new(svm::view(enqueue, to.as_const(), bytes, &mut usage)?, &[value as u8])?;
    enqueue.submit_using(CL_COMMAND_MEMFILL_INTEL, false, usage, fill)
}

fn migrate(
    enqueue: &Enqueue,
    pointer: Array<c_void>,
    bytes: usize,
    flags: cl_mem_migration_flags,
) -> Result<()> {
    svm::check_range(enqueue, pointer.address(), bytes, &mut Usage::default())?;
    memory::check_migration_flags(flags)?;
    enqueue.submit(CL_COMMAND_MIGRATEMEM_INTEL, Nothing)
}

fn advise(
    enqueue: &Enqueue,
    pointer: Array<c_void>,
    bytes: usize,
    advice: cl_mem_advice_intel,
) -> Result<()> {
    svm::check_range(enqueue, pointer.address(), bytes, &mut Usage::default())?;
    require(advice == 0, CL_INVALID_VALUE, "the extension defines no advice but 0")?;
    enqueue.submit(CL_COMMAND_MEMADVISE_INTEL, Nothing)
}
