//! Copies and fills.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use bulkhead_settings::trace::{Detail, Details};
use opencl_sys::*;

use super::{HostMemory, Place, Rectangle, Use, View, unset};
use crate::device::{Device, Failure};
use crate::stream::{Backing, Stream};
use crate::work::Work;
use crate::{Result, require};

/// Moving this much takes about as long as handing it to another thread.
const BRIEF_BYTES: usize = 64 << 10;
/// A thread's share of a big transfer is a multiple of this, and so of every pattern.
const SHARE_BYTES: usize = 512 << 10;
/// The size of `long16`.
const MAX_PATTERN_BYTES: usize = 128;
/// A GPU fills by doubling what it has, unless the pattern is a word. This much saves it the first steps.
const SEED_BYTES: usize = 16 << 10;

/// Calls `each` with the address in every view, and the length, of runs that together cover the views once.
/// The views have the same extent.
fn for_each_run<const N: usize>(
    views: [&View; N],
    device: &dyn Device,
    each: impl Fn([usize; N], usize) + Sync,
) {
    let total = views[0].bytes();
    let is_contiguous = views.iter().all(|view| view.is_contiguous());
    if is_contiguous && total <= BRIEF_BYTES {
        return each(views.map(View::address), total);
    }
    let row_bytes = if is_contiguous { total } else { views[0].extent[0] };
    let cover = |Range { mut start, end }: Range<usize>| {
        while start < end {
            let (row, column) = (start / row_bytes, start % row_bytes);
            let length = (row_bytes - column).min(end - start);
            each(views.map(|view| view.row(row) + column), length);
            start += length;
        }
    };
    if total <= 2 * SHARE_BYTES {
        return cover(0..total);
    }
    // Few shares, so that each is long enough for the C library to stream it past the cache.
    let share = total.div_ceil(4 * device.description().compute_units as usize).next_multiple_of(SHARE_BYTES);
    device.for_each(total.div_ceil(share), &|index| cover(index * share..total.min((index + 1) * share)));
}

/// A copy between two boxes.
pub struct Transfer {
    from: View,
    to: View,
}

impl Transfer {
    /// The boxes have the same extent.
    pub fn new(from: View, to: View) -> Self {
        assert_eq!(from.extent, to.extent);
        Self { from, to }
    }

    pub fn without_overlap(from: View, to: View) -> Result<Self> {
        require(!from.overlaps(&to), CL_MEM_COPY_OVERLAP, "the source and the destination overlap")?;
        Ok(Self::new(from, to))
    }

    /// Gives a new object its content. A small one may never be used on a GPU, so it waits on the host.
    pub(super) fn initialise(mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        let has_room = |stream: &dyn Stream| self.to.region(stream, Use::Read).is_ok();
        if self.has_a_home() || !self.is_brief() && device.stream().is_some_and(has_room) {
            return self.run(device).and(device.catch_up());
        }
        self.run_on_host(device)
    }

    fn involves(&self, stream: &dyn Stream) -> bool {
        self.to.is_for_gpus() || self.from.has_copy_on(stream.gpu())
    }

    fn has_a_home(&self) -> bool {
        self.from.home.is_some() || self.to.home.is_some()
    }

    fn other_home(&self, stream: Option<&dyn Stream>) -> Option<Arc<dyn Device>> {
        self.from.other_home(stream).or_else(|| self.to.other_home(stream))
    }

    /// Runs to its end on the GPU that has one of the boxes. If another has the other, that takes the host's help.
    fn run_at(&mut self, home: &dyn Device) -> std::result::Result<(), Failure> {
        if self.other_home(home.stream()).is_none() {
            return self.run(home).and(home.catch_up());
        }
        let refuse = |_| Failure(format!("the host has no room for a copy of {} bytes", self.to.bytes()));
        let mut stage = Vec::<u8>::new();
        stage.try_reserve_exact(self.to.bytes().max(1)).map_err(|_| refuse(()))?;
        // SAFETY: the stage has room for the box, and outlives both copies.
        let host = unsafe { HostMemory::new(stage.as_mut_ptr().cast()) }.expect("an allocation is not null");
        let shape = Rectangle::new([0; 3], self.to.extent, [0; 2]).unwrap_or(Rectangle::line(0, 0));
        let middle = host.view(&shape).map_err(|_| refuse(()))?;
        for mut half in [Self::new(self.from.clone(), middle.clone()), Self::new(middle, self.to.clone())] {
            half.run(home).and(home.catch_up())?;
        }
        Ok(())
    }

    fn run_on_host(&self, device: &dyn Device) -> std::result::Result<(), Failure> {
        self.from.bring(Place::Host, Use::Read)?;
        self.to.bring(Place::Host, Use::Overwrite)?;
        for_each_run([&self.from, &self.to], device, |[from, to], length| {
            // Applications read an object that uses their memory into that same memory.
            if from != to {
                unset::note_copy(from, to, length);
                // SAFETY: both runs lie within their views, and `copy` allows them to overlap.
                unsafe { ptr::copy(from as *const u8, to as *mut u8, length) };
            }
        });
        Ok(())
    }
}

impl Work for Transfer {
    fn is_brief(&self) -> bool {
        self.to.bytes() <= BRIEF_BYTES && !self.has_a_home()
    }

    fn details(&self) -> Details {
        vec![("bytes", Detail::Number(self.to.bytes() as u64))]
    }

    fn admit(&self, stream: &dyn Stream) -> std::result::Result<bool, Failure> {
        if !self.involves(stream) || self.other_home(Some(stream)).is_some() {
            return Ok(false);
        }
        self.from.reserve(stream).and_then(|()| self.to.reserve(stream))?;
        let backing = |view: &View| {
            if view.is_for_gpus() { Backing::Pinned } else { stream.backing_of(view.address()) }
        };
        Ok(match (backing(&self.from), backing(&self.to)) {
            (Backing::Pageable, Backing::Pinned) => self.to.bytes() <= BRIEF_BYTES,
            ends => ends == (Backing::Pinned, Backing::Pinned),
        })
    }

    fn can_be_recorded(&self, stream: &dyn Stream) -> bool {
        self.from.is_for_gpus() && self.to.is_for_gpus() && self.other_home(Some(stream)).is_none()
    }

    fn gather(&self, stream: &dyn Stream) -> std::result::Result<(), Failure> {
        if self.can_be_recorded(stream) {
            self.from.region(stream, Use::Read)?;
            self.to.region(stream, Use::Overwrite)?;
        }
        Ok(())
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        if let Some(home) = self.other_home(device.stream()) {
            return device.catch_up().and_then(|()| self.run_at(&*home));
        }
        match device.stream() {
            Some(stream) if self.involves(stream) => {
                let (from, to) =
                    (self.from.region(stream, Use::Read)?, self.to.region(stream, Use::Overwrite)?);
                // SAFETY: the views hold the extent, and this work keeps them until its command ends.
                unsafe { stream.copy(from, to, self.to.extent) }
            }
            Some(stream) => stream.finish().and_then(|()| self.run_on_host(device)),
            None => self.run_on_host(device),
        }
    }
}

/// A pattern repeated over a box.
pub struct Fill {
    to: View,
    repeated: [u8; MAX_PATTERN_BYTES],
    /// More repeats, which a stream may read for as long as the command lasts.
    seed: Vec<u8>,
}

impl Fill {
    pub fn is_pattern_size(bytes: usize) -> bool {
        bytes.is_power_of_two() && bytes <= MAX_PATTERN_BYTES
    }

    pub fn new(to: View, pattern: &[u8]) -> Result<Self> {
        let fits = Self::is_pattern_size(pattern.len()) && to.extent[0].is_multiple_of(pattern.len());
        require(fits, CL_INVALID_VALUE, "the size is no multiple of the pattern's")?;
        let repeated = std::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
        Ok(Self { to, repeated, seed: Vec::new() })
    }

    fn is_one_word(&self) -> bool {
        self.repeated[4..] == self.repeated[..MAX_PATTERN_BYTES - 4]
    }
}

impl Work for Fill {
    fn is_brief(&self) -> bool {
        self.to.bytes() <= BRIEF_BYTES && self.to.home.is_none()
    }

    fn details(&self) -> Details {
        vec![("bytes", Detail::Number(self.to.bytes() as u64))]
    }

    fn admit(&self, stream: &dyn Stream) -> std::result::Result<bool, Failure> {
        self.to.reserve(stream).map(|()| self.can_be_recorded(stream))
    }

    fn can_be_recorded(&self, stream: &dyn Stream) -> bool {
        self.to.is_for_gpus() && self.to.other_home(Some(stream)).is_none()
    }

    fn gather(&self, stream: &dyn Stream) -> std::result::Result<(), Failure> {
        if self.can_be_recorded(stream) { self.to.region(stream, Use::Overwrite).map(drop) } else { Ok(()) }
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        if let Some(home) = self.to.other_home(device.stream()) {
            return device.catch_up().and_then(|()| self.run(&*home).and(home.catch_up()));
        }
        let repeated = self.repeated;
        if let Some(stream) = device.stream().filter(|_| self.to.is_for_gpus()) {
            if self.seed.is_empty() {
                let bytes = if self.is_one_word() { 1 } else { self.to.extent[0].clamp(1, SEED_BYTES) };
                self.seed = repeated.repeat(bytes.div_ceil(MAX_PATTERN_BYTES));
            }
            let to = self.to.region(stream, Use::Overwrite)?;
            // SAFETY: the view holds the extent, and this work keeps it and the seed until its command ends.
            return unsafe { stream.fill(to, self.to.extent, &self.seed) };
        }
        device.catch_up()?;
        self.to.bring(Place::Host, Use::Overwrite)?;
        let is_one_byte = repeated == [repeated[0]; MAX_PATTERN_BYTES];
        for_each_run([&self.to], device, |[to], length| {
            unset::note_set(to..to + length);
            let to = to as *mut u8;
            if is_one_byte {
                // SAFETY: the run lies within the view.
                return unsafe { to.write_bytes(repeated[0], length) };
            }
            let (whole, rest) = (length / MAX_PATTERN_BYTES, length % MAX_PATTERN_BYTES);
            // SAFETY: the writes cover exactly the run, which lies within the view.
            unsafe {
                (0..whole).for_each(|index| to.cast::<[u8; MAX_PATTERN_BYTES]>().add(index).write(repeated));
                to.add(length - rest).copy_from_nonoverlapping(repeated.as_ptr(), rest);
            }
        });
        Ok(())
    }
}
