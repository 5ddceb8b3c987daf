//! When a compile is worth it on a CPU, where a launch can be timed.

use std::sync::Arc;
use std::time::Duration;

use crate::contest::Contest;
use crate::stopgap;
use bulkhead_backend::variants::{self, Maker};
use bulkhead_protocol::code::Variant;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Failure, NdRange};

use crate::code::LoadedCode;
use crate::module::Module;

/// A guess for a kernel that has not been timed and whose loops have no bound.
const LOOPING_ITEM_COST: u64 = 1000;
const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;
/// An earlier process has had its chance to improve such code, so a run like that one should compile nothing.
const PATIENCE_WITH_CACHED_CODE: u32 = 16;
const SHORTEST_COMPILE: Duration = Duration::from_millis(10);
const COMPILE_TIME_PER_BYTE: Duration = Duration::from_micros(5);

pub type Kernel = variants::Kernel<Module>;

impl Maker for Module {
    type Code = LoadedCode;

    fn make(&self, signature: &KernelSignature, variant: Variant) -> Result<LoadedCode, Failure> {
        self.load_kernel(signature, variant)
    }

    fn repays_a_compile(&self, made: &[Arc<LoadedCode>], range: &NdRange, _: bool) -> bool {
        let guess = || {
            let cost = made.last().and_then(|code| code.about.item_cost);
            let instructions = cost.unwrap_or(LOOPING_ITEM_COST).saturating_mul(range.items());
            Duration::from_nanos(instructions / INSTRUCTIONS_PER_NANOSECOND)
        };
        let measured = made.iter().filter_map(|code| code.expected_time(range)).min();
        measured.unwrap_or_else(guess) > compile_time(made)
    }

    fn hot_variants(&self, signature: &KernelSignature) -> Vec<Variant> {
        self.hot_notes(signature).read()
    }

    fn note_hot_variant(&self, signature: &KernelSignature, variant: &Variant) {
        self.hot_notes(signature).add(variant);
    }

    fn make_first(
        self: &Arc<Self>,
        signature: &KernelSignature,
        variant: Variant,
    ) -> Result<LoadedCode, Failure> {
        stopgap::make(self, signature, variant)
    }

    fn challenge(&self, signature: &KernelSignature, code: &LoadedCode) {
        let rival = self.load_kernel(signature, Variant { is_rival: true, ..code.requested.clone() });
        let is_fit = |rival: &LoadedCode| {
            // Another rung of the ladder may have made it.
            (rival.about.schedule, &rival.about.tallies) == (code.about.schedule, &code.about.tallies)
                && code.about.assumes.implies(&rival.about.assumes)
        };
        _ = code.contest.set(
            rival.ok().filter(is_fit).map(|rival| Box::new(Contest::new(rival, self.hot_notes(signature)))),
        );
    }

    fn is_hot(&self, made: &[Arc<LoadedCode>], code: &LoadedCode, _: &NdRange) -> bool {
        let patience = if code.is_cached { PATIENCE_WITH_CACHED_CODE } else { 1 };
        code.time_taken() > patience * compile_time(made) * made.len() as u32
    }
}

/// An estimate, not a measurement: a process that finds its code in the cache has to decide as the one that made it did.
fn compile_time(made: &[Arc<LoadedCode>]) -> Duration {
    let bytes = made.iter().map(|code| code.object_bytes).max().unwrap_or(0);
    SHORTEST_COMPILE + COMPILE_TIME_PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX)
}
