//! Decides whether a launch of a kernel that only counts into some buffers gets [copies](crate::copies) of them.

use std::sync::Arc;

use bulkhead_protocol::code;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Code, Failure, Launch, LaunchRequest};

use crate::code::LoadedCode;
use crate::copies::{Copies, Tally};

/// Copies of this size cost any launch next to nothing. Bigger ones need a work-item, or two nanoseconds, for each byte.
const CHEAP_BYTES: usize = 16 << 10;
const MOST_BYTES: usize = 4 << 20;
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
        let copies = Copies::new(&self.tallies, launch.arguments);
        // SAFETY: the caller's promise, and the copies are as long as the buffers.
        let result = unsafe { self.code.run_with(launch, self.repays_copies(launch).then_some(&copies)) };
        // SAFETY: the caller keeps the buffers alive until this returns.
        unsafe { copies.add_to_buffers() };
        result
    }
}
