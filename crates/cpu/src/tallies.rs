//! Gives each thread its own copy of the buffers that a kernel only counts into, and adds the copies up.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::AcqRel;
use std::sync::{Arc, Mutex, PoisonError};

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Code, Failure, Launch, LaunchRequest};

use crate::code::LoadedCode;

/// Copies of this size cost any launch next to nothing. Bigger ones need a work-item for each byte.
const CHEAP_BYTES: usize = 16 << 10;
const MOST_BYTES: usize = 4 << 20;
/// Surrounds each copy, so that a count just outside the bins, a common slip, harms nothing.
const SLACK_WORDS: usize = 256;
const ADDRESS_BYTES: usize = size_of::<usize>();

struct Tally {
    /// The place of its address in the argument block.
    offset: usize,
    address: usize,
    words: usize,
}

pub struct TallyingCode {
    code: Arc<LoadedCode>,
    tallies: Vec<Tally>,
}

impl TallyingCode {
    /// `None` unless the code has tallies and does not wait, and each is a buffer of whole words.
    pub fn new(
        code: &Arc<LoadedCode>,
        signature: &KernelSignature,
        request: &LaunchRequest<'_>,
    ) -> Option<Self> {
        // The host may be watching the counts of a kernel that waits for it.
        if code.about.tallies.is_empty() || code.about.waits {
            return None;
        }
        let tally = |index: &u32| {
            let offset = signature.arguments.get(*index as usize)?.offset as usize;
            let address = usize::from_ne_bytes(*request.arguments.get(offset..)?.first_chunk()?);
            let buffer = request.buffers.iter().find(|buffer| buffer.start == address)?;
            address.is_multiple_of(4).then(|| Tally { offset, address, words: buffer.len() / 4 })
        };
        let tallies = code.about.tallies.iter().map(tally).collect::<Option<_>>()?;
        Some(Self { code: Arc::clone(code), tallies })
    }

    fn repays_copies(&self, launch: &Launch<'_>) -> bool {
        let bytes: usize = self.tallies.iter().map(|tally| 4 * tally.words).sum();
        let items_per_thread = launch.range.items() / u64::from(launch.device.description().compute_units);
        bytes <= (items_per_thread as usize).clamp(CHEAP_BYTES, MOST_BYTES)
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
    counts: Vec<Vec<u32>>,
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
        let mut counts: Vec<Vec<u32>> =
            self.tallies.iter().map(|tally| vec![0; tally.words + 2 * SLACK_WORDS]).collect();
        let mut bytes = self.arguments.to_vec();
        for (tally, counts) in self.tallies.iter().zip(&mut counts) {
            let address = counts.as_mut_ptr().wrapping_add(SLACK_WORDS).expose_provenance();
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
                pairs.for_each(|(total, count)| *total = total.wrapping_add(*count));
            }
            // SAFETY: the buffer is live, aligned and this long. Other launches may be counting into it too.
            let buffer =
                unsafe { std::slice::from_raw_parts(tally.address as *const AtomicU32, tally.words) };
            for (word, total) in buffer.iter().zip(&totals[SLACK_WORDS..]).filter(|(_, total)| **total != 0) {
                word.fetch_add(*total, AcqRel);
            }
        }
    }
}
