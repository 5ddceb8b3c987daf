//! Gives each thread its own copy of the buffers that a kernel only counts into, and adds the copies up.

use std::ops::Range;
use std::sync::atomic::Ordering::AcqRel;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Code, Failure, Launch, LaunchRequest};

use crate::code::LoadedCode;

/// Copies of this size cost any launch next to nothing. Bigger ones need a work-item, or two nanoseconds, for each byte.
const CHEAP_BYTES: usize = 16 << 10;
const MOST_BYTES: usize = 4 << 20;
/// Surrounds each copy, so that a count just outside the bins, a common slip, harms nothing.
const SLACK_BYTES: usize = 1024;
const ADDRESS_BYTES: usize = size_of::<usize>();

struct Tally {
    /// The place of its pointer in the argument block.
    offset: usize,
    /// The buffer or allocation, and how far into it the pointer is.
    memory: Range<usize>,
    bytes_before: usize,
    is_long: bool,
}

pub struct TallyingCode {
    code: Arc<LoadedCode>,
    tallies: Vec<Tally>,
}

impl TallyingCode {
    /// `None` unless the code has tallies and does not wait, and the words of each are aligned.
    pub fn new(
        code: &Arc<LoadedCode>,
        signature: &KernelSignature,
        request: &LaunchRequest<'_>,
    ) -> Option<Self> {
        // The host may be watching the counts of a kernel that waits for it.
        if code.about.tallies.is_empty() || code.about.waits {
            return None;
        }
        let tally = |&code::Tally { slot, is_long }| {
            let place = signature.slot(slot)?;
            let memory = request.pointers.iter().find(|pointer| pointer.slot == slot)?.memory.clone()?;
            let (address, word) = (place.address_in(request.arguments), if is_long { 8 } else { 4 });
            let bytes_before = address.checked_sub(memory.start)?;
            let is_aligned = (address | memory.start).is_multiple_of(word);
            is_aligned.then_some(Tally { offset: place.offset as usize, memory, bytes_before, is_long })
        };
        let tallies = code.about.tallies.iter().map(tally).collect::<Option<_>>()?;
        Some(Self { code: Arc::clone(code), tallies })
    }

    fn repays_copies(&self, launch: &Launch<'_>) -> bool {
        let bytes: usize = self.tallies.iter().map(|tally| tally.memory.len()).sum();
        let nanoseconds = self.code.expected_time(&launch.range).map_or(0, |time| time.as_nanos() as u64);
        let work = launch.range.items().max(nanoseconds / 2);
        let work_per_thread = work / u64::from(launch.device.description().compute_units);
        bytes <= (work_per_thread as usize).clamp(CHEAP_BYTES, MOST_BYTES)
    }
}

impl Code for TallyingCode {
    unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Failure> {
        let copies = Copies { tallies: &self.tallies, arguments: launch.arguments, idle: Mutex::default() };
        // SAFETY: the caller's promise, and the copies are as long as the buffers.
        let result = unsafe { self.code.run_with(launch, self.repays_copies(launch).then_some(&copies)) };
        // SAFETY: the caller keeps the buffers alive until this returns.
        unsafe { copies.add_to_buffers() };
        result
    }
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

impl Copies<'_> {
    /// Lends an argument block whose tallies no other thread is using.
    pub fn lend(&self, run: impl FnOnce(*const u8)) {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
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
    unsafe fn add_to_buffers(self) {
        let mut all = self.idle.into_inner().unwrap_or_else(PoisonError::into_inner);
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
