//! Which memories hold the current content of an object, in a context that has GPUs.
//!
//! Bytes are tracked apart, because devices may work on different sub-buffers at once. The state changes when a
//! command is issued. Content moves through the host, on a GPU's own stream, and has arrived before the command
//! goes on. Whoever needs it has already waited for the commands that made it.

use std::ops::Range;

use bulkhead_os::sync::Mutex;

use super::Memory;
use crate::Context;
use crate::device::Failure;
use crate::stream::{Allocation, Region, Stream};

/// A memory that can hold a copy of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Host,
    Gpu(u32),
}

impl Place {
    pub fn of(stream: Option<&dyn Stream>) -> Self {
        stream.map_or(Self::Host, |stream| Self::Gpu(stream.gpu()))
    }

    fn bit(self) -> u32 {
        match self {
            Self::Host => 1 << 31,
            Self::Gpu(gpu) => 1 << gpu,
        }
    }
}

/// What a command does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Change,
    /// What they hold does not matter.
    Overwrite,
}

/// Consecutive runs of bytes, each with its end and the places that hold it. None does before the first write.
#[derive(Debug, PartialEq, Eq)]
struct Runs(Vec<(usize, u32)>);

impl Runs {
    /// Gives each run's part of `range` to `change`, and stores the holders that it returns.
    fn update<E>(
        &mut self,
        range: Range<usize>,
        mut change: impl FnMut(Range<usize>, u32) -> Result<u32, E>,
    ) -> Result<(), E> {
        let [first, end] = [range.start, range.end].map(|at| self.cut(at));
        let mut start = range.start;
        let outcome = self.0[first..end].iter_mut().try_for_each(|(end, holders)| {
            *holders = change(std::mem::replace(&mut start, *end)..*end, *holders)?;
            Ok(())
        });
        self.0.dedup_by(|later, earlier| {
            let is_alike = later.1 == earlier.1;
            earlier.0 = if is_alike { later.0 } else { earlier.0 };
            is_alike
        });
        outcome
    }

    /// Gives the number of runs before a boundary, which it makes if there is none.
    fn cut(&mut self, at: usize) -> usize {
        let before = self.0.partition_point(|(end, _)| *end <= at);
        if at == before.checked_sub(1).map_or(0, |last| self.0[last].0) {
            return before;
        }
        self.0.insert(before, (at, self.0[before].1));
        before + 1
    }
}

/// It is shared by all objects on the same bytes.
pub(super) struct Residence {
    /// The address of the host's copy.
    start: usize,
    bytes: usize,
    state: Mutex<State>,
}

struct State {
    runs: Runs,
    copies: Vec<(u32, Box<dyn Allocation>)>,
}

impl State {
    fn address_on(&self, gpu: u32) -> Option<usize> {
        self.copies.iter().find(|(own, _)| *own == gpu).map(|(_, copy)| copy.address())
    }
}

impl Residence {
    pub fn new(addresses: Range<usize>, has_content: bool) -> Self {
        let runs = Runs(vec![(addresses.len(), if has_content { Place::Host.bit() } else { 0 })]);
        Self {
            start: addresses.start,
            bytes: addresses.len(),
            state: Mutex::new(State { runs, copies: Vec::new() }),
        }
    }

    fn reserve(&self, state: &mut State, stream: &dyn Stream) -> Result<usize, Failure> {
        if let Some(address) = state.address_on(stream.gpu()) {
            return Ok(address);
        }
        let copy = stream.allocate(self.bytes)?;
        let address = copy.address();
        state.copies.push((stream.gpu(), copy));
        Ok(address)
    }

    fn bring(&self, context: &Context, place: Place, bytes: Range<usize>, how: Use) -> Result<(), Failure> {
        let mut state = self.state.lock();
        if let [(_, holders)] = state.runs.0[..]
            && (holders == place.bit() || (how == Use::Read && holders & place.bit() != 0))
        {
            return Ok(());
        }
        if let Place::Gpu(gpu) = place {
            self.reserve(&mut state, context.stream_of(gpu))?;
        }
        let State { runs, copies } = &mut *state;
        let carry = |gpu: u32, part: &Range<usize>, is_upload: bool| {
            let (_, copy) = copies.iter().find(|(own, _)| *own == gpu).expect("a holder has a copy");
            let region = |start: usize, is_on_device| Region {
                address: start + part.start,
                pitches: [part.len(); 2],
                is_on_device,
            };
            let (host, device) = (region(self.start, false), region(copy.address(), true));
            let (from, to) = if is_upload { (host, device) } else { (device, host) };
            let stream = context.stream_of(gpu);
            // SAFETY: the part lies within both copies, and the stream has passed it before they can be freed.
            unsafe { stream.copy(from, to, [part.len(), 1, 1]) }.and(stream.finish())
        };
        runs.update(bytes, |part, mut holders| {
            if how != Use::Overwrite && holders != 0 && holders & place.bit() == 0 {
                if holders & Place::Host.bit() == 0 {
                    carry(holders.trailing_zeros(), &part, false)?;
                    holders |= Place::Host.bit();
                }
                if let Place::Gpu(gpu) = place {
                    carry(gpu, &part, true)?;
                }
            }
            Ok(if how == Use::Read { holders | place.bit() } else { place.bit() })
        })
    }
}

impl Memory {
    /// Makes the copy in `place` current, for some of the object's addresses on the host.
    #[inline]
    pub(crate) fn bring(&self, place: Place, addresses: Range<usize>, how: Use) -> Result<(), Failure> {
        let Some(residence) = &self.residence else { return Ok(()) };
        let bytes = addresses.start - residence.start..addresses.end - residence.start;
        residence.bring(&self.context, place, bytes, how)
    }

    /// Where a stream finds the object, which gets room on the GPU if it has none.
    pub(crate) fn address_for(&self, stream: &dyn Stream) -> Result<usize, Failure> {
        let Some(residence) = &self.residence else { return Ok(self.addresses.start) };
        Ok(residence.reserve(&mut residence.state.lock(), stream)? + (self.addresses.start - residence.start))
    }

    pub(super) fn has_copy_on(&self, gpu: u32) -> bool {
        self.residence.as_ref().is_some_and(|residence| residence.state.lock().address_on(gpu).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_cut_where_a_range_ends_and_joined_when_alike() {
        let mut runs = Runs(vec![(100, 1)]);
        let mut set = |range, holders| {
            let mut seen = Vec::new();
            let change = |part, old| {
                seen.push((part, old));
                Ok::<_, ()>(holders)
            };
            runs.update(range, change).unwrap();
            (seen, runs.0.clone())
        };
        assert_eq!(set(10..20, 2), (vec![(10..20, 1)], vec![(10, 1), (20, 2), (100, 1)]));
        assert_eq!(set(15..100, 4), (vec![(15..20, 2), (20..100, 1)], vec![(10, 1), (15, 2), (100, 4)]));
        assert_eq!(set(50..50, 8), (vec![], vec![(10, 1), (15, 2), (100, 4)]));
        assert_eq!(set(0..15, 4), (vec![(0..10, 1), (10..15, 2)], vec![(100, 4)]));
    }
}
