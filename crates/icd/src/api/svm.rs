//! Shared virtual memory.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::memory::{Kind, Rectangle, Transfer, Usage, View};
use bulkhead_runtime::work::{HostCall, Nothing};
use bulkhead_runtime::{Context, Error, Result, require};
use opencl_sys::*;

use super::{buffer_commands, memory};
use crate::abi::entry::Void;
use crate::abi::{Array, ArrayMut, Enqueue, UserData, handle};
use crate::reserve;

pub fn allocate(
    context: Arc<Context>,
    flags: cl_svm_mem_flags,
    bytes: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    reserve::check()?;
    let address = context.allocate_svm(flags, bytes, alignment).ok_or_else(|| {
        Error::new(
            CL_INVALID_VALUE,
            format_args!(
                "{bytes} bytes cannot be allocated with the flags {flags:#x} and the alignment {alignment}"
            ),
        )
    })?;
    Ok(address as *mut c_void)
}

pub fn free(context: Arc<Context>, pointer: ArrayMut<c_void>) -> Result<Void> {
    context.free_svm(pointer.as_const().address());
    Ok(Void)
}

pub fn enqueue_free(
    enqueue: &Enqueue,
    count: cl_uint,
    pointers: ArrayMut<*mut c_void>,
    custom: Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>,
    data: UserData,
) -> Result<()> {
    require(
        (count == 0) == pointers.is_null(),
        CL_INVALID_VALUE,
        "the count disagrees with the list of pointers",
    )?;
    let pointers = pointers.as_const();
    // SAFETY: `count` is that of `pointers`.
    let pointers = unsafe { pointers.slice(count as usize) }.unwrap_or_default();
    let mut addresses = Vec::from_iter(pointers.iter().map(|pointer| *pointer as usize));
    let queue = enqueue.queue.clone();
    let free = move || match custom {
        // SAFETY: the application gave the function for this call.
        Some(free) => unsafe { free(handle::lend(&queue), count, addresses.as_mut_ptr().cast(), data.get()) },
        None => addresses.iter().for_each(|address| queue.context.free_svm(*address)),
    };
    enqueue.submit(CL_COMMAND_SVM_FREE, HostCall(free))
}

/// A range that starts in an allocation has to end there. Any other is the host's own memory.
pub(super) fn check_range(enqueue: &Enqueue, address: usize, bytes: usize, usage: &mut Usage) -> Result<()> {
    let allocation = enqueue.queue.context.allocation_around(address);
    allocation.iter().for_each(|allocation| usage.add(allocation));
    require(
        address != 0 && allocation.is_none_or(|allocation| bytes <= allocation.addresses.end - address),
        CL_INVALID_VALUE,
        "a pointer is null, or its range passes the end of its allocation",
    )
}

pub(super) fn view(
    enqueue: &Enqueue,
    pointer: Array<c_void>,
    bytes: usize,
    usage: &mut Usage,
) -> Result<View> {
    check_range(enqueue, pointer.address(), bytes, usage)?;
    enqueue.queue.context.view(pointer.host()?, &Rectangle::line(0, bytes))
}

/// `COMMAND` is the type of the event, which tells SVM's function from USM's.
pub fn copy<const COMMAND: cl_command_type>(
    enqueue: &Enqueue,
    blocking: bool,
    to: ArrayMut<c_void>,
    from: Array<c_void>,
    bytes: usize,
) -> Result<()> {
    let mut usage = Usage::default();
    let from = view(enqueue, from, bytes, &mut usage)?;
    let transfer = Transfer::without_overlap(from, view(enqueue, to.as_const(), bytes, &mut usage)?)?;
    enqueue.submit_using(COMMAND, blocking, usage, transfer)
}

pub fn fill<const COMMAND: cl_command_type>(
    enqueue: &Enqueue,
    to: ArrayMut<c_void>,
    pattern: Array<c_void>,
    pattern_bytes: usize,
    bytes: usize,
) -> Result<()> {
    let mut usage = Usage::default();
    let to = view(enqueue, to.as_const(), bytes, &mut usage)?;
    require(
        to.address().is_multiple_of(pattern_bytes),
        CL_INVALID_VALUE,
        "the pointer is not aligned to the pattern's size",
    )?;
    // SAFETY: `pattern_bytes` is the size of `pattern`.
    enqueue
        .submit_using(COMMAND, false, usage, unsafe { buffer_commands::repeat(to, pattern, pattern_bytes) }?)
}

pub fn map(
    enqueue: &Enqueue,
    blocking: bool,
    flags: cl_map_flags,
    pointer: ArrayMut<c_void>,
    bytes: usize,
) -> Result<()> {
    let address = pointer.as_const().address();
    check_range(enqueue, address, bytes, &mut Usage::default())?;
    require(bytes != 0, CL_INVALID_VALUE, "the size is 0")?;
    let how = memory::use_of_map(flags)?;
    let submit = |work| enqueue.submit_or_block(CL_COMMAND_SVM_MAP, blocking, work);
    enqueue.queue.context.map_svm(address..address.saturating_add(bytes), how, submit)
}

pub fn unmap(enqueue: &Enqueue, pointer: ArrayMut<c_void>) -> Result<()> {
    require(!pointer.is_null(), CL_INVALID_VALUE, "the pointer is null")?;
    let submit = |work| enqueue.submit(CL_COMMAND_SVM_UNMAP, work);
    enqueue.queue.context.unmap_svm(pointer.as_const().address(), submit)
}

pub fn migrate(
    enqueue: &Enqueue,
    count: cl_uint,
    pointers: ArrayMut<*const c_void>,
    sizes: Array<usize>,
    flags: cl_mem_migration_flags,
) -> Result<()> {
    let pointers = pointers.as_const();
    // SAFETY: `count` is that of both lists.
    let (pointers, sizes) = unsafe { (pointers.required(count)?, sizes.slice(count as usize)) };
    for (index, pointer) in pointers.iter().enumerate() {
        let (address, bytes) = (*pointer as usize, sizes.map_or(0, |sizes| sizes[index]));
        check_range(enqueue, address, bytes, &mut Usage::default())?;
        let allocation = enqueue.queue.context.allocation_around(address);
        let is_allocated = bytes == 0 || allocation.is_some_and(|allocation| allocation.kind != Kind::Object);
        require(is_allocated, CL_INVALID_VALUE, "a range lies in no SVM allocation")?;
    }
    memory::check_migration_flags(flags)?;
    enqueue.submit(CL_COMMAND_SVM_MIGRATE_MEM, Nothing)
}
