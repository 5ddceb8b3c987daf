//! The objects through which the texture units filter an image that lies in plain memory.

use std::ops::Range;
use std::ptr;

use bulkhead_protocol::abi::{Image, sampler};
use bulkhead_protocol::gpu::TEXTURE_ADDRESSING;
use bulkhead_runtime::stream::Backing;
use opencl_sys::*;

use crate::api::{PitchedResource, Sampling};
use crate::backing;
use crate::gpu::{Current, Gpu, cuda};

const PITCHED: i32 = 3;
const LINEAR: i32 = 1;
const NORMALISED_COORDINATES: u32 = 2;

/// CUDA's name for a channel type that can be filtered, and its size.
fn channel_format(channel_type: u32) -> Option<(i32, u32)> {
    Some(match channel_type {
        CL_UNORM_INT8 => (0x01, 1),
        CL_UNORM_INT16 => (0x02, 2),
        CL_SNORM_INT8 => (0x08, 1),
        CL_SNORM_INT16 => (0x09, 2),
        CL_HALF_FLOAT => (0x10, 2),
        CL_FLOAT => (0x20, 4),
        _ => return None,
    })
}

/// 0 where the units cannot read the image, which code then filters.
fn create(gpu: &Gpu, current: &Current, image: &Image, addressing: u64) -> u64 {
    let (address, pitch) = (image.data as usize, image.row_pitch as usize);
    let [start_alignment, pitch_alignment] = gpu.hardware.texture_alignments;
    let is_aligned = address.is_multiple_of(start_alignment) && pitch.is_multiple_of(pitch_alignment);
    let Some((format, channel_bytes)) = channel_format(image.channel_type).filter(|_| is_aligned) else {
        return 0;
    };
    let (width, height, channels) =
        (image.width as usize, image.height as usize, image.pixel_bytes / channel_bytes);
    let resource =
        PitchedResource { kind: PITCHED, address, format, channels, width, height, pitch, unused: [0; 12] };
    let (mode, flags) = match addressing {
        sampler::ADDRESS_REPEAT => (0, NORMALISED_COORDINATES),
        sampler::ADDRESS_CLAMP_TO_EDGE => (1, 0),
        _ => (3, 0),
    };
    let (sampling, mut object) =
        (Sampling { addressing: [mode; 3], filter: LINEAR, flags, unused: [0; 21] }, 0);
    // SAFETY: the call gets room for its answer, and the object is destroyed before the memory is freed.
    unsafe { cuda!(current, cuTexObjectCreate(&mut object, &resource, &sampling, ptr::null())) }
        .map_or(0, |()| object)
}

/// For a 2D image.
pub fn of(gpu: &Gpu, current: &Current, image: &Image) -> [u64; 3] {
    // Only the GPU's plain memory tells of its end. The units would filter sRGB before it is decoded.
    if backing::of(image.data as usize) != Backing::Pageable
        || [CL_sRGBA, CL_sBGRA].contains(&image.channel_order)
    {
        return [0; 3];
    }
    let [width, height, channel_type, bytes] =
        [image.width, image.height, image.channel_type, image.pixel_bytes].map(u64::from);
    let key = (image.data as usize, [width, height, channel_type, bytes, image.row_pitch]);
    let create_all = || TEXTURE_ADDRESSING.map(|addressing| create(gpu, current, image, addressing));
    *gpu.spares.textures.lock().entry(key).or_insert_with(create_all)
}

/// No kernel uses this memory any more.
pub fn forget(gpu: &Gpu, current: &Current, memory: Range<usize>) {
    let mut all = gpu.spares.textures.lock();
    let within = all.extract_if((memory.start, [0; 5])..(memory.end, [0; 5]), |_, _| true);
    for object in within.flat_map(|(_, objects)| objects).filter(|object| *object != 0) {
        // SAFETY: the object is ours, and nothing uses it.
        _ = unsafe { cuda!(current, cuTexObjectDestroy(object)) };
    }
}
