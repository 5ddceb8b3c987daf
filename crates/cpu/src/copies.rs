//! Each thread's own copy of the buffers that a kernel only counts into, and their sum.

use std::ops::Range;
use std::sync::atomic::Ordering::AcqRel;
use std::sync::atomic::{AtomicU32, AtomicU64};

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::ALIGNMENT;

/// Surrounds each copy, so that a count just outside the bins, a common slip, harms nothing.
const SLACK_BYTES: usize = 1024;
const ADDRESS_BYTES: usize = size_of::<usize>();

pub struct Tally {
    /// The place of its pointer in the argument block.
    pub offset: usize,
    /// The buffer or allocation, and how far into it the pointer is.
    pub memory: Range<usize>,
    pub bytes_before: usize,
    pub is_long: bool,
}

#[repr(C, align(128))]
struct Line([u8; ALIGNMENT]);

/// An argument block that points to counts of its own.
struct Own {
    arguments: Vec<Line>,
    /// Whole `u64`s, so that words of either size are aligned.
    counts: Vec<Vec<u64>>,
}

pub struct Copies<'a> {
    tallies: &'a [Tally],
    arguments: &'a [u8],
    idle: Mutex<Vec<Own>>,
}

impl<'a> Copies<'a> {
    pub fn new(tallies: &'a [Tally], arguments: &'a [u8]) -> Self {
        Self { tallies, arguments, idle: Mutex::default() }
    }

    /// Lends an argument block whose tallies no other thread is using.
    pub fn lend(&self, run: impl FnOnce(*const u8)) {
        let idle = || self.idle.lock();
        let taken = idle().pop();
        let own = taken.unwrap_or_else(|| self.make());
        run(own.arguments.as_ptr().cast());
        idle().push(own);
    }

    fn make(&self) -> Own {
        let mut counts: Vec<Vec<u64>> = self
            .tallies
            .iter()
            .map(|tally| vec![0; (tally.memory.len() + 2 * SLACK_BYTES).div_ceil(8)])
            .collect();
        let mut bytes = self.arguments.to_vec();
        for (tally, counts) in self.tallies.iter().zip(&mut counts) {
            let address =
                counts.as_mut_ptr().wrapping_byte_add(SLACK_BYTES + tally.bytes_before).expose_provenance();
            bytes[tally.offset..][..ADDRESS_BYTES].copy_from_slice(&address.to_ne_bytes());
        }
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        Own { arguments: bytes.as_chunks().0.iter().copied().map(Line).collect(), counts }
    }

    /// # Safety
    /// The buffers are live.
    pub unsafe fn add_to_buffers(self) {
        let mut all = self.idle.into_inner();
        let Some(Own { counts: mut totals, .. }) = all.pop() else { return };
        for (index, (tally, totals)) in self.tallies.iter().zip(&mut totals).enumerate() {
            for other in &all {
                let pairs = totals.iter_mut().zip(&other.counts[index]);
                pairs.for_each(|(total, count)| *total = tally.sum(*total, *count));
            }
            // SAFETY: the caller's promise.
            unsafe { tally.add(&totals[SLACK_BYTES / 8..]) };
        }
    }
}

impl Tally {
    /// Adds one long word, or two short ones side by side.
    fn sum(&self, a: u64, b: u64) -> u64 {
        const LOW: u64 = u32::MAX as u64;
        let carry = if self.is_long { 0 } else { ((a & LOW) + (b & LOW)) & !LOW };
        a.wrapping_add(b).wrapping_sub(carry)
    }

    /// Other launches may be counting into the memory too.
    ///
    /// # Safety
    /// The memory is live.
    unsafe fn add(&self, totals: &[u64]) {
        let (start, bytes) = (self.memory.start, self.memory.len());
        if self.is_long {
            // SAFETY: the memory is live, aligned and this long.
            let words = unsafe { std::slice::from_raw_parts(start as *const AtomicU64, bytes / 8) };
            for (word, total) in words.iter().zip(totals).filter(|(_, total)| **total != 0) {
                word.fetch_add(*total, AcqRel);
            }
        } else {
            // SAFETY: as above.
            let words = unsafe { std::slice::from_raw_parts(start as *const AtomicU32, bytes / 4) };
            let halves = totals.iter().flat_map(|pair| [*pair as u32, (*pair >> 32) as u32]);
            for (word, total) in words.iter().zip(halves).filter(|(_, total)| *total != 0) {
                word.fetch_add(total, AcqRel);
            }
        }
    }
}
