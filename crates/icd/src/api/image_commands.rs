//! Commands on images.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::memory::{Fill, Transfer, View};
use bulkhead_runtime::{Error, Memory, Result, require};
use opencl_sys::*;

use super::memory;
use crate::abi::{Array, ArrayMut, Buffer, Enqueue};

fn pixels(enqueue: &Enqueue, image: &Arc<Memory>, origin: [usize; 3], region: [usize; 3]) -> Result<View> {
    enqueue.admit(image)?;
    image.pixels(origin, region)
}

/// The buffer's side of a copy to or from `pixels`, a view of `image`.
fn packed(
    enqueue: &Enqueue,
    Buffer(buffer): Buffer,
    offset: usize,
    image: &Memory,
    pixels: &View,
) -> Result<View> {
    enqueue.admit(&buffer)?;
    require(
        !image.parent().is_some_and(|parent| Arc::ptr_eq(parent, &buffer)),
        CL_INVALID_MEM_OBJECT,
        "the image was made from that buffer",
    )?;
    buffer.packed_pixels(pixels, offset)
}

pub fn read(
    enqueue: &Enqueue,
    image: Arc<Memory>,
    blocking: bool,
    origin: [usize; 3],
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    host: ArrayMut<c_void>,
) -> Result<()> {
    let from = pixels(enqueue, &image, origin, region)?;
    let to = image.host_pixels(&from, host.as_const().host()?, [row_pitch, slice_pitch])?;
    image.check_host_access(true, false)?;
    enqueue.submit_or_block(CL_COMMAND_READ_IMAGE, blocking, Transfer::new(from, to))
}

pub fn write(
    enqueue: &Enqueue,
    image: Arc<Memory>,
    blocking: bool,
    origin: [usize; 3],
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
    host: Array<c_void>,
) -> Result<()> {
    let to = pixels(enqueue, &image, origin, region)?;
    let from = image.host_pixels(&to, host.host()?, [row_pitch, slice_pitch])?;
    image.check_host_access(false, true)?;
    enqueue.submit_or_block(CL_COMMAND_WRITE_IMAGE, blocking, Transfer::new(from, to))
}

pub fn copy(
    enqueue: &Enqueue,
    source: Arc<Memory>,
    target: Arc<Memory>,
    source_origin: [usize; 3],
    target_origin: [usize; 3],
    region: [usize; 3],
) -> Result<()> {
    require(
        source.as_image()?.format == target.as_image()?.format,
        CL_IMAGE_FORMAT_MISMATCH,
        "the images' formats differ",
    )?;
    let from = pixels(enqueue, &source, source_origin, region)?;
    let to = pixels(enqueue, &target, target_origin, region)?;
    enqueue.submit(CL_COMMAND_COPY_IMAGE, Transfer::without_overlap(from, to)?)
}

pub fn copy_to_buffer(
    enqueue: &Enqueue,
    image: Arc<Memory>,
    buffer: Buffer,
    origin: [usize; 3],
    region: [usize; 3],
    offset: usize,
) -> Result<()> {
    let from = pixels(enqueue, &image, origin, region)?;
    let to = packed(enqueue, buffer, offset, &image, &from)?;
    enqueue.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, Transfer::new(from, to))
}

pub fn copy_from_buffer(
    enqueue: &Enqueue,
    buffer: Buffer,
    image: Arc<Memory>,
    offset: usize,
    origin: [usize; 3],
    region: [usize; 3],
) -> Result<()> {
    let to = pixels(enqueue, &image, origin, region)?;
    let from = packed(enqueue, buffer, offset, &image, &to)?;
    enqueue.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Transfer::new(from, to))
}

pub fn fill(
    enqueue: &Enqueue,
    image: Arc<Memory>,
    colour: Array<c_void>,
    origin: [usize; 3],
    region: [usize; 3],
) -> Result<()> {
    let to = pixels(enqueue, &image, origin, region)?;
    let format = image.as_image()?.format;
    // SAFETY: the colour is four words, or a single float for a depth image.
    let colour = unsafe {
        match format.order {
            CL_DEPTH => colour.value().map(|depth: u32| [depth; 4]),
            _ => colour.value(),
        }
    };
    let pixel = format.pack(colour.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the colour is null"))?);
    enqueue.submit(CL_COMMAND_FILL_IMAGE, Fill::new(to, &pixel)?)
}

pub fn map(
    enqueue: &Enqueue,
    memory: Arc<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    origin: [usize; 3],
    region: [usize; 3],
    row_pitch: ArrayMut<usize>,
    slice_pitch: ArrayMut<usize>,
) -> Result<usize> {
    let mapped = pixels(enqueue, &memory, origin, region)?;
    let image = memory.as_image()?;
    require(!row_pitch.is_null(), CL_INVALID_VALUE, "the place for the row pitch is null")?;
    require(
        !slice_pitch.is_null() || !image.image_type.has_slices(),
        CL_INVALID_VALUE,
        "the place for the slice pitch is null",
    )?;
    row_pitch.set(image.pitches[0]);
    slice_pitch.set(image.slice_pitch());
    memory::map(enqueue, CL_COMMAND_MAP_IMAGE, &memory, blocking, flags, mapped)
}
