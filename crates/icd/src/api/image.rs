//! Creating images, and queries about them.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use bulkhead_runtime::memory::{Format, ImageRequest, ImageType, MemoryRequest, check_flags};
use bulkhead_runtime::{Context, Error, Memory, Result, require};
use opencl_sys::*;

use super::{enumerate, memory};
use crate::abi::{Array, ArrayMut, Info, handle};

fn make(
    request: MemoryRequest,
    format: Array<cl_image_format>,
    description: Option<cl_image_desc>,
) -> Result<Arc<Memory>> {
    let format =
        format.first().ok_or_else(|| Error::new(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null"))?;
    let format = Format::new(format.image_channel_order, format.image_channel_data_type)?;
    let invalid = |reason| Error::new(CL_INVALID_IMAGE_DESCRIPTOR, reason);
    let description = description
        .filter(|it| it.num_mip_levels == 0 && it.num_samples == 0)
        .ok_or_else(|| invalid("the descriptor is null, or has mip levels or samples"))?;
    // SAFETY: the application passes null or a live object.
    let parent = (!description.buffer.is_null()).then(|| unsafe { handle::resolve(description.buffer) });
    request.image(&ImageRequest {
        image_type: ImageType::from_code(description.image_type)
            .ok_or_else(|| invalid("the image type is unknown"))?,
        format,
        width: description.image_width,
        height: description.image_height,
        depth: description.image_depth,
        layers: description.image_array_size,
        pitches: [description.image_row_pitch, description.image_slice_pitch],
        parent: parent.transpose().map_err(|_| invalid("its memory object is not valid"))?,
    })
}

pub fn create(
    context: Arc<Context>,
    flags: cl_mem_flags,
    format: Array<cl_image_format>,
    description: Array<cl_image_desc>,
    host: ArrayMut<c_void>,
) -> Result<Arc<Memory>> {
    make(memory::request(context, flags, host), format, description.first())
}

pub fn create_with_properties(
    context: Arc<Context>,
    properties: Array<cl_mem_properties>,
    flags: cl_mem_flags,
    format: Array<cl_image_format>,
    description: Array<cl_image_desc>,
    host: ArrayMut<c_void>,
) -> Result<Arc<Memory>> {
    let properties = memory::read_properties(properties, &[])?;
    make(MemoryRequest { properties, ..memory::request(context, flags, host) }, format, description.first())
}

/// The entry points of OpenCL 1.0 have no descriptor to blame.
fn make_old(
    request: MemoryRequest,
    format: Array<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
) -> Result<Arc<Memory>> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    };
    make(request, format, Some(description)).map_err(|error| match error.code() {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
        _ => error,
    })
}

pub fn create_2d(
    context: Arc<Context>,
    flags: cl_mem_flags,
    format: Array<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: ArrayMut<c_void>,
) -> Result<Arc<Memory>> {
    let request = memory::request(context, flags, host);
    make_old(request, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0])
}

pub fn create_3d(
    context: Arc<Context>,
    flags: cl_mem_flags,
    format: Array<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: ArrayMut<c_void>,
) -> Result<Arc<Memory>> {
    require(depth > 1, CL_INVALID_IMAGE_SIZE, "a 3D image needs a depth above 1")?;
    let request = memory::request(context, flags, host);
    make_old(request, format, CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch])
}

pub fn supported_formats(
    _: Arc<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    capacity: cl_uint,
    formats: ArrayMut<cl_image_format>,
    count: ArrayMut<cl_uint>,
) -> Result<()> {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let image_type = ImageType::from_code(image_type)
        .ok_or_else(|| Error::new(CL_INVALID_VALUE, "the image type is unknown"))?;
    let all = Vec::from_iter(Format::supported(image_type, flags).map(|format| cl_image_format {
        image_channel_order: format.order,
        image_channel_data_type: format.channel_type,
    }));
    // SAFETY: `capacity` is that of `formats`.
    unsafe { enumerate(all.into_iter(), capacity, formats, count) }
}

pub fn info(memory: Arc<Memory>, name: cl_image_info) -> Result<Info> {
    let image = memory.as_image()?;
    let ([width, height, slices], image_type) = (image.extent, image.image_type);
    let size_if = |present: bool, size: usize| Info::of(if present { size } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list([image.format.order, image.format.channel_type]),
        CL_IMAGE_ELEMENT_SIZE => Info::of(image.format.pixel_bytes),
        CL_IMAGE_ROW_PITCH => Info::of(image.pitches[0]),
        CL_IMAGE_SLICE_PITCH => Info::of(image.slice_pitch()),
        CL_IMAGE_WIDTH => Info::of(width),
        CL_IMAGE_HEIGHT => size_if(image_type.has_height(), height),
        CL_IMAGE_DEPTH => size_if(image_type == ImageType::Volume, slices),
        CL_IMAGE_ARRAY_SIZE => size_if(image_type.has_layers(), slices),
        CL_IMAGE_BUFFER => Info::handle_or_null(memory.parent().filter(|parent| parent.image.is_none())),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of::<cl_uint>(0),
        _ => return Err(Error::unknown_query(name)),
    })
}
