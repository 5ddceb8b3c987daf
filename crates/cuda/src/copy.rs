//! Copies and fills of boxes, in terms of CUDA's lines and planes.

use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::{Backing, Region};

use crate::api::{INVALID_VALUE, Plane, PlaneCopy};
use crate::gpu::cuda;
use crate::stream::GpuStream;
use crate::{backing, staging};

/// CUDA refuses a plane with a longer pitch.
const MOST_PITCH: usize = i32::MAX as usize;

fn at(region: Region, offset: usize) -> Region {
    Region { address: region.address + offset, ..region }
}

fn backing_of(end: Region) -> Backing {
    if end.is_on_device { Backing::Pinned } else { backing::of(end.address) }
}

/// The same boxes, with each dimension that leaves no gap joined to the one before it.
fn simplify<const N: usize>(regions: &mut [Region; N], extent: &mut [usize; 3]) {
    for _ in 0..2 {
        if extent[1] == 1 || regions.iter().all(|region| region.pitches[0] == extent[0]) {
            *extent = [extent[0] * extent[1], extent[2], 1];
            regions.iter_mut().for_each(|region| region.pitches[0] = region.pitches[1]);
        }
    }
    if regions.iter().all(|region| region.pitches[0].checked_mul(extent[1]) == Some(region.pitches[1])) {
        *extent = [extent[0], extent[1] * extent[2], 1];
    }
}

/// # Safety
/// As for [`bulkhead_runtime::stream::Stream::copy`].
pub unsafe fn copy(
    stream: &GpuStream,
    from: Region,
    to: Region,
    mut extent: [usize; 3],
) -> Result<(), Failure> {
    let mut ends = [from, to];
    simplify(&mut ends, &mut extent);
    let [row_bytes, rows, slices] = extent;
    let takes_planes =
        ends.iter().all(|end| end.pitches[0] <= MOST_PITCH && backing_of(*end) != Backing::Mirror);
    for slice in 0..slices {
        let [from, to] = ends.map(|end| at(end, slice * end.pitches[1]));
        // SAFETY: the slice and its rows lie within the boxes.
        unsafe {
            if rows > 1 && takes_planes && try_plane(stream, from, to, row_bytes, rows)? {
                continue;
            }
            for row in 0..rows {
                line(stream, at(from, row * from.pitches[0]), at(to, row * to.pitches[0]), row_bytes)?;
            }
        }
    }
    Ok(())
}

/// # Safety
/// As for [`copy`].
unsafe fn line(stream: &GpuStream, from: Region, to: Region, bytes: usize) -> Result<(), Failure> {
    let backings = [from, to].map(backing_of);
    let is_long = bytes >= staging::LEAST_BYTES;
    let (current, handle) = stream.enter()?;
    // SAFETY: the caller's promise.
    unsafe {
        if backings.contains(&Backing::Mirror) || is_long && backings.contains(&Backing::Pageable) {
            return staging::copy(stream, from, to, bytes);
        }
        match (from.is_on_device, to.is_on_device) {
            _ if bytes == 0 => Ok(()),
            (true, true) => cuda!(current, cuMemcpyDtoDAsync_v2(to.address, from.address, bytes, handle)),
            (true, false) => cuda!(current, cuMemcpyDtoHAsync_v2(to.address, from.address, bytes, handle)),
            (false, _) => cuda!(current, cuMemcpyHtoDAsync_v2(to.address, from.address, bytes, handle)),
        }
    }
}

/// Gives false if CUDA refuses the pitches, as within a GPU it may any that it has not chosen itself.
///
/// # Safety
/// As for [`copy`].
unsafe fn try_plane(
    stream: &GpuStream,
    from: Region,
    to: Region,
    row_bytes: usize,
    rows: usize,
) -> Result<bool, Failure> {
    let [from, to] =
        [from, to].map(|Region { address, pitches: [pitch, _], is_on_device }| match is_on_device {
            true => Plane { memory_type: 2, device: address, pitch, ..Plane::default() },
            false => Plane { memory_type: 1, host: address, pitch, ..Plane::default() },
        });
    let (current, handle) = stream.enter()?;
    // SAFETY: the caller's promise.
    match unsafe { (current.api.cuMemcpy2DAsync_v2)(&PlaneCopy { from, to, row_bytes, rows }, handle) } {
        INVALID_VALUE => Ok(false),
        status => current.check("cuMemcpy2DAsync", status).map(|()| true),
    }
}

/// Sets the start of the first row, and then doubles what is set along each dimension in turn.
///
/// # Safety
/// As for [`bulkhead_runtime::stream::Stream::fill`].
pub unsafe fn fill(
    stream: &GpuStream,
    to: Region,
    mut extent: [usize; 3],
    pattern: &[u8],
) -> Result<(), Failure> {
    let mut regions = [to];
    simplify(&mut regions, &mut extent);
    let ([to], (current, handle)) = (regions, stream.enter()?);
    let repeats_after = |period: usize| pattern[period..] == pattern[..pattern.len() - period];
    let mut done = [extent[0], 1, 1];
    // SAFETY: each part lies within the box, and the pattern stays alive until the stream has read it.
    unsafe {
        if extent[0] == 0 {
            return Ok(());
        } else if repeats_after(1) {
            cuda!(current, cuMemsetD8Async(to.address, pattern[0], extent[0], handle))?;
        } else if repeats_after(4) && (to.address | extent[0]).is_multiple_of(4) {
            let word = u32::from_ne_bytes([0, 1, 2, 3].map(|index| pattern[index]));
            cuda!(current, cuMemsetD32Async(to.address, word, extent[0] / 4, handle))?;
        } else {
            done[0] = extent[0].min(pattern.len());
            cuda!(current, cuMemcpyHtoDAsync_v2(to.address, pattern.as_ptr() as usize, done[0], handle))?;
        }
        for (axis, step) in [1, to.pitches[0], to.pitches[1]].into_iter().enumerate() {
            while done[axis] < extent[axis] {
                let mut part = done;
                part[axis] = done[axis].min(extent[axis] - done[axis]);
                copy(stream, to, at(to, done[axis] * step), part)?;
                done[axis] += part[axis];
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dimensions_without_gaps_are_joined() {
        let simplified = |pitches, mut extent| {
            let mut regions = [Region { address: 0, pitches, is_on_device: true }];
            simplify(&mut regions, &mut extent);
            (extent, regions[0].pitches[0])
        };
        assert_eq!(simplified([4, 12], [4, 3, 2]).0, [24, 1, 1]);
        assert_eq!(simplified([4, 16], [4, 3, 2]), ([12, 2, 1], 16));
        assert_eq!(simplified([8, 24], [4, 3, 2]), ([4, 6, 1], 8));
        assert_eq!(simplified([8, 32], [4, 3, 2]), ([4, 3, 2], 8));
        assert_eq!(simplified([8, 32], [4, 1, 2]), ([4, 2, 1], 32));
    }
}
