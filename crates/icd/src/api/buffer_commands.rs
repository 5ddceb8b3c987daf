//! Commands on buffers.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::memory::{Fill, Rectangle, Transfer, View};
use bulkhead_runtime::{Error, Result, require};
use opencl_sys::*;

use super::memory;
use crate::abi::{Array, ArrayMut, Buffer, Enqueue};

fn view(enqueue: &Enqueue, Buffer(buffer): &Buffer, rectangle: &Rectangle) -> Result<View> {
    enqueue.admit(buffer)?;
    buffer.view(rectangle)
}

fn rectangle(origin: [usize; 3], region: [usize; 3], pitches: [usize; 2]) -> Result<Rectangle> {
    let rectangle = Rectangle::new(origin, region, pitches)?;
    let [row, slice] = rectangle.pitches();
    require(
        slice.is_multiple_of(row),
        CL_INVALID_VALUE,
        format_args!("the slice pitch {slice} is no multiple of the row pitch {row}"),
    )?;
    Ok(rectangle)
}

pub fn read(
    enqueue: &Enqueue,
    buffer: Buffer,
    blocking: bool,
    offset: usize,
    bytes: usize,
    host: ArrayMut<c_void>,
) -> Result<()> {
    let from = view(enqueue, &buffer, &Rectangle::line(offset, bytes))?;
    let to = enqueue.queue.context.view(host.as_const().host()?, &Rectangle::line(0, bytes))?;
    buffer.0.check_host_access(true, false)?;
    enqueue.submit_or_block(CL_COMMAND_READ_BUFFER, blocking, Transfer::new(from, to))
}

pub fn write(
    enqueue: &Enqueue,
    buffer: Buffer,
    blocking: bool,
    offset: usize,
    bytes: usize,
    host: Array<c_void>,
) -> Result<()> {
    let to = view(enqueue, &buffer, &Rectangle::line(offset, bytes))?;
    let from = enqueue.queue.context.view(host.host()?, &Rectangle::line(0, bytes))?;
    buffer.0.check_host_access(false, true)?;
    enqueue.submit_or_block(CL_COMMAND_WRITE_BUFFER, blocking, Transfer::new(from, to))
}

pub fn copy(
    enqueue: &Enqueue,
    source: Buffer,
    target: Buffer,
    source_offset: usize,
    target_offset: usize,
    bytes: usize,
) -> Result<()> {
    let from = view(enqueue, &source, &Rectangle::line(source_offset, bytes))?;
    let to = view(enqueue, &target, &Rectangle::line(target_offset, bytes))?;
    enqueue.submit(CL_COMMAND_COPY_BUFFER, Transfer::without_overlap(from, to)?)
}

pub fn read_rect(
    enqueue: &Enqueue,
    buffer: Buffer,
    blocking: bool,
    origin: [usize; 3],
    host_origin: [usize; 3],
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: ArrayMut<c_void>,
) -> Result<()> {
    let from = view(enqueue, &buffer, &rectangle(origin, region, [row_pitch, slice_pitch])?)?;
    let to = enqueue.queue.context.view(
        host.as_const().host()?,
        &rectangle(host_origin, region, [host_row_pitch, host_slice_pitch])?,
    )?;
    buffer.0.check_host_access(true, false)?;
    enqueue.submit_or_block(CL_COMMAND_READ_BUFFER_RECT, blocking, Transfer::new(from, to))
}

pub fn write_rect(
    enqueue: &Enqueue,
    buffer: Buffer,
    blocking: bool,
    origin: [usize; 3],
    host_origin: [usize; 3],
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: Array<c_void>,
) -> Result<()> {
    let to = view(enqueue, &buffer, &rectangle(origin, region, [row_pitch, slice_pitch])?)?;
    let from = enqueue
        .queue
        .context
        .view(host.host()?, &rectangle(host_origin, region, [host_row_pitch, host_slice_pitch])?)?;
    buffer.0.check_host_access(false, true)?;
    enqueue.submit_or_block(CL_COMMAND_WRITE_BUFFER_RECT, blocking, Transfer::new(from, to))
}

pub fn copy_rect(
    enqueue: &Enqueue,
    source: Buffer,
    target: Buffer,
    source_origin: [usize; 3],
    target_origin: [usize; 3],
    region: [usize; 3],
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
) -> Result<()> {
    let from = rectangle(source_origin, region, [source_row_pitch, source_slice_pitch])?;
    let to = rectangle(target_origin, region, [target_row_pitch, target_slice_pitch])?;
    require(
        from.pitches() == to.pitches() || !Arc::ptr_eq(&source.0, &target.0),
        CL_INVALID_VALUE,
        "a copy within one buffer needs equal pitches",
    )?;
    let transfer = Transfer::without_overlap(view(enqueue, &source, &from)?, view(enqueue, &target, &to)?)?;
    enqueue.submit(CL_COMMAND_COPY_BUFFER_RECT, transfer)
}

/// # Safety
/// `bytes` is the size that the application gave for `pattern`.
pub unsafe fn repeat(to: View, pattern: Array<c_void>, bytes: usize) -> Result<Fill> {
    require(
        Fill::is_pattern_size(bytes),
        CL_INVALID_VALUE,
        format_args!("a pattern of {bytes} bytes is no power of two up to 128"),
    )?;
    // SAFETY: the caller's promise.
    Fill::new(
        to,
        unsafe { pattern.bytes(bytes) }.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the pattern is null"))?,
    )
}

pub fn fill(
    enqueue: &Enqueue,
    buffer: Buffer,
    pattern: Array<c_void>,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
) -> Result<()> {
    let to = view(enqueue, &buffer, &Rectangle::line(offset, bytes))?;
    require(
        offset.is_multiple_of(pattern_bytes),
        CL_INVALID_VALUE,
        "the offset is no multiple of the pattern's size",
    )?;
    // SAFETY: `pattern_bytes` is the size of `pattern`.
    enqueue.submit(CL_COMMAND_FILL_BUFFER, unsafe { repeat(to, pattern, pattern_bytes) }?)
}

pub fn map(
    enqueue: &Enqueue,
    buffer: Buffer,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    bytes: usize,
) -> Result<usize> {
    let mapped = view(enqueue, &buffer, &Rectangle::line(offset, bytes))?;
    require(bytes != 0, CL_INVALID_VALUE, "the size is 0")?;
    memory::map(enqueue, CL_COMMAND_MAP_BUFFER, &buffer.0, blocking, flags, mapped)
}
