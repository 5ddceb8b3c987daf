//! When a compile is worth it on a CPU, where both it and a launch can be timed.

use std::time::Duration;

use bulkhead_backend::variants::{self, Made, Maker};
use bulkhead_protocol::code::Variant;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Failure, NdRange};

use crate::code::LoadedCode;
use crate::program::Module;

/// How many compiles' worth of time code has to run, for each variant so far, before it is remade.
const HOT_FACTOR: u32 = 4;
/// A guess for a kernel that has not been timed and whose loops have no bound.
const LOOPING_ITEM_COST: u64 = 1000;
const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;

pub type Kernel = variants::Kernel<Module>;

impl Maker for Module {
    type Code = LoadedCode;

    fn make(&self, signature: &KernelSignature, variant: Variant) -> Result<LoadedCode, Failure> {
        self.load_kernel(signature, variant)
    }

    fn repays_a_compile(&self, made: Made<'_, LoadedCode>, range: &NdRange, _: bool) -> bool {
        let guess = || {
            let cost = made.variants.last().and_then(|code| code.about.item_cost);
            let instructions = cost.unwrap_or(LOOPING_ITEM_COST).saturating_mul(range.items());
            Duration::from_nanos(instructions / INSTRUCTIONS_PER_NANOSECOND)
        };
        let measured = made.variants.iter().filter_map(|code| code.expected_time(range)).min();
        measured.unwrap_or_else(guess) > made.compile_time
    }

    fn is_hot(&self, made: Made<'_, LoadedCode>, code: &LoadedCode, _: &NdRange) -> bool {
        code.time_taken() > made.compile_time * HOT_FACTOR * made.variants.len() as u32
    }
}
