//! Boxes of bytes whose bounds have been checked.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;

use super::{Memory, Place, Use};
use crate::device::{Device, Failure};
use crate::stream::{Region, Stream};
use crate::{Error, Result, require};

/// A box within some memory. The first dimension counts bytes, the others rows and slices.
#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    pub origin: [usize; 3],
    pub extent: [usize; 3],
    /// The distance between rows, and between slices. Neither rows nor slices overlap.
    pitches: [usize; 2],
}

impl Rectangle {
    pub fn line(offset: usize, bytes: usize) -> Self {
        Self { origin: [offset, 0, 0], extent: [bytes, 1, 1], pitches: [bytes; 2] }
    }

    /// A pitch of 0 leaves no gap.
    pub fn new(origin: [usize; 3], extent: [usize; 3], [row, slice]: [usize; 2]) -> Result<Self> {
        let row = if row == 0 { extent[0] } else { row };
        let rows = row
            .checked_mul(extent[1])
            .ok_or_else(|| Error::new(CL_INVALID_VALUE, "the size of a slice does not fit 64 bits"))?;
        let slice = if slice == 0 { rows } else { slice };
        require(
            !extent.contains(&0) && row >= extent[0] && slice >= rows,
            CL_INVALID_VALUE,
            "the region is empty, or a pitch is too small for it",
        )?;
        Ok(Self { origin, extent, pitches: [row, slice] })
    }

    pub fn pitches(&self) -> [usize; 2] {
        self.pitches
    }

    fn offset_of(&self, [x, y, z]: [usize; 3]) -> Option<usize> {
        x.checked_add(y.checked_mul(self.pitches[0])?)?.checked_add(z.checked_mul(self.pitches[1])?)
    }

    /// Places the box in the `available` bytes at `base`.
    fn locate(&self, base: usize, available: usize, owner: Option<Arc<Memory>>) -> Result<View> {
        let [bytes, rows, slices] = self.extent;
        let bounds = self.offset_of(self.origin).zip(self.offset_of([bytes, rows - 1, slices - 1]));
        let inside =
            |&(start, span): &(usize, usize)| start.checked_add(span).is_some_and(|end| end <= available);
        let (start, span) = bounds.filter(inside).ok_or_else(|| {
            Error::new(
                CL_INVALID_VALUE,
                format_args!(
                    "the region {:?} at {:?} lies outside the {available} bytes of its memory",
                    self.extent, self.origin
                ),
            )
        })?;
        Ok(View {
            address: base + start,
            span,
            extent: self.extent,
            pitches: self.pitches,
            owner,
            home: None,
        })
    }
}

/// The application's memory.
#[derive(Clone, Copy)]
pub struct HostMemory(usize);

impl HostMemory {
    /// Gives `None` for null.
    ///
    /// # Safety
    /// All that is reached through the result stays valid until the command or the object that uses it ends.
    pub unsafe fn new(pointer: *const c_void) -> Option<Self> {
        (!pointer.is_null()).then_some(Self(pointer as usize))
    }

    pub fn address(self) -> usize {
        self.0
    }

    /// [`crate::Context::view`] also knows the memory of GPUs.
    pub(crate) fn view(self, rectangle: &Rectangle) -> Result<View> {
        rectangle.locate(self.0, (isize::MAX as usize).saturating_sub(self.0), None)
    }
}

impl Memory {
    pub fn view(self: &Arc<Self>, rectangle: &Rectangle) -> Result<View> {
        Ok(rectangle
            .locate(self.addresses.start, self.addresses.len(), Some(self.clone()))?
            .at_home(self.home.clone()))
    }
}

/// A box of bytes that may be read and written while this lives.
#[derive(Clone)]
pub struct View {
    address: usize,
    /// From the first byte to the end of the last row.
    span: usize,
    pub(super) extent: [usize; 3],
    pitches: [usize; 2],
    owner: Option<Arc<Memory>>,
    /// The GPU, if the address is one of its own.
    pub(super) home: Option<Arc<dyn Device>>,
}

impl View {
    pub(super) fn of_gpu(range: Range<usize>, home: Arc<dyn Device>) -> Self {
        let Rectangle { extent, pitches, .. } = Rectangle::line(0, range.len());
        Self { address: range.start, span: range.len(), extent, pitches, owner: None, home: Some(home) }
    }

    pub(crate) fn at_home(self, home: Option<Arc<dyn Device>>) -> Self {
        Self { home, ..self }
    }

    /// The GPU whose address it has, unless that is the stream's.
    pub(super) fn other_home(&self, stream: Option<&dyn Stream>) -> Option<Arc<dyn Device>> {
        self.home.clone().filter(|home| home.stream().map(Stream::gpu) != stream.map(Stream::gpu))
    }

    /// Whether a stream finds it in the memory of a GPU.
    pub(super) fn is_for_gpus(&self) -> bool {
        self.can_move() || self.home.is_some()
    }

    pub fn address(&self) -> usize {
        self.address
    }

    /// From the first byte to the end of the last row.
    pub fn span(&self) -> usize {
        self.span
    }

    /// The same box in the host's memory, without its object.
    pub(super) fn outline(&self) -> Self {
        Self { owner: None, home: None, ..*self }
    }

    /// The object, if GPUs have copies of it.
    fn movable(&self) -> Option<&Memory> {
        self.owner.as_deref().filter(|owner| owner.residence.is_some())
    }

    pub(super) fn can_move(&self) -> bool {
        self.movable().is_some()
    }

    pub(super) fn has_copy_on(&self, gpu: u32) -> bool {
        self.home.is_some() || self.movable().is_some_and(|owner| owner.has_copy_on(gpu))
    }

    pub(super) fn reserve(&self, stream: &dyn Stream) -> std::result::Result<(), Failure> {
        self.movable().map_or(Ok(()), |owner| owner.address_for(stream).map(drop))
    }

    #[inline]
    pub(super) fn bring(&self, place: Place, how: Use) -> std::result::Result<(), Failure> {
        let Some(owner) = self.movable() else { return Ok(()) };
        // The gaps between rows are kept.
        let how = if how == Use::Overwrite && !self.is_contiguous() { Use::Change } else { how };
        owner.bring(place, self.address..self.address + self.span, how)
    }

    /// The box for an operation of a stream: in the GPU's copy, if it is part of an object.
    pub(super) fn region(&self, stream: &dyn Stream, how: Use) -> std::result::Result<Region, Failure> {
        self.bring(Place::Gpu(stream.gpu()), how)?;
        let address = match self.movable() {
            Some(owner) => owner.address_for(stream)? + (self.address - owner.addresses.start),
            None => self.address,
        };
        Ok(Region { address, pitches: self.pitches, is_on_device: self.is_for_gpus() })
    }

    /// The bytes in the box, without the gaps.
    pub(super) fn bytes(&self) -> usize {
        self.extent.iter().product()
    }

    pub(super) fn is_contiguous(&self) -> bool {
        self.span == self.bytes()
    }

    /// The address of a row, counted through all slices.
    pub(super) fn row(&self, index: usize) -> usize {
        self.address + index % self.extent[1] * self.pitches[0] + index / self.extent[1] * self.pitches[1]
    }

    /// Whether the boxes share a byte. Rows of one may lie in the gaps of the other.
    pub(super) fn overlaps(&self, other: &View) -> bool {
        if self.address + self.span <= other.address || other.address + other.span <= self.address {
            return false;
        }
        let rows = |view: &View| view.extent[1] * view.extent[2];
        let (mut mine, mut theirs) = (0, 0);
        while mine < rows(self) && theirs < rows(other) {
            if self.row(mine) + self.extent[0] <= other.row(theirs) {
                mine += 1;
            } else if other.row(theirs) + other.extent[0] <= self.row(mine) {
                theirs += 1;
            } else {
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(origin: [usize; 3], extent: [usize; 3]) -> Result<View> {
        Rectangle::new(origin, extent, [8, 32])?.locate(1000, 96, None)
    }

    #[test]
    fn the_last_row_needs_no_padding() {
        assert!(view([5, 3, 2], [3, 1, 1]).is_ok());
        assert!(view([5, 3, 2], [4, 1, 1]).is_err());
    }

    #[test]
    fn an_origin_that_wraps_around_is_refused() {
        for origin in [[usize::MAX, 0, 0], [0, 1 << 61, 0], [0, 0, 1 << 59]] {
            assert!(view(origin, [2, 1, 1]).is_err());
        }
    }

    #[test]
    fn interleaved_rows_do_not_overlap() {
        let left = view([0, 0, 0], [4, 2, 2]).unwrap();
        let overlaps = |origin| left.overlaps(&view(origin, [4, 2, 2]).unwrap());
        assert_eq!([[4, 0, 0], [0, 2, 0], [3, 1, 1], [5, 0, 0]].map(overlaps), [false, false, true, true]);
    }
}
