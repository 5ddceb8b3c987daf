//! Boxes of bytes whose bounds have been checked.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::Memory;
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
        let rows = row.checked_mul(extent[1]).ok_or(Error(CL_INVALID_VALUE))?;
        let slice = if slice == 0 { rows } else { slice };
        require(!extent.contains(&0) && row >= extent[0] && slice >= rows, CL_INVALID_VALUE)?;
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
        let (start, span) = bounds.filter(inside).ok_or(Error(CL_INVALID_VALUE))?;
        Ok(View { address: base + start, span, extent: self.extent, pitches: self.pitches, _owner: owner })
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

    pub fn view(self, rectangle: &Rectangle) -> Result<View> {
        rectangle.locate(self.0, (isize::MAX as usize).saturating_sub(self.0), None)
    }
}

impl Memory {
    pub fn view(self: &Arc<Self>, rectangle: &Rectangle) -> Result<View> {
        rectangle.locate(self.addresses.start, self.addresses.len(), Some(self.clone()))
    }
}

/// A box of bytes that may be read and written while this lives.
pub struct View {
    address: usize,
    /// From the first byte to the end of the last row.
    span: usize,
    pub(super) extent: [usize; 3],
    pitches: [usize; 2],
    _owner: Option<Arc<Memory>>,
}

impl View {
    pub fn address(&self) -> usize {
        self.address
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
