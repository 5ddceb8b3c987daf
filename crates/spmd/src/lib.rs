//! The vectoriser: one work-item's function in, the function of a tile of them out.
//!
//! It knows nothing of OpenCL C, files or processes. `docs/vectoriser.md` walks through the steps.

#![forbid(unsafe_code)]

mod analysis;
mod cost;
mod emit;
mod intrinsics;
mod masks;
mod parts;
mod passes;
mod plan;
mod prepare;
mod regions;
mod steps;
mod summary;

use bulkhead_llvm::{Module, TargetMachine, Value};
use bulkhead_protocol::code::{Isa, KernelCode, Rung, Variant};
use bulkhead_protocol::signature::KernelSignature;

// A GPU needs no vectors, but the same inlining, and a meaning for the work-item functions.
pub use intrinsics::{Intrinsic, Query, calls as intrinsic_calls};
pub use prepare::inline::{choose as choose_what_to_inline, mark as mark_for_inlining};
use steps::{Steps, Usage};

pub struct Job<'a> {
    /// With its own parameters, `local` variables as globals, and calls of the `__bh_*` intrinsics.
    pub kernel: Value,
    pub signature: &'a KernelSignature,
    pub isa: Isa,
    pub variant: &'a Variant,
    pub rung: Rung,
}

pub struct Compiled {
    /// Its `object` is left empty.
    pub code: KernelCode,
    /// For the kernel's author: why the width was chosen, then `FILE:LINE: text` for each costly construct.
    pub remarks: String,
}

/// Leaves the module with the launch ABI's entry point, and describes it.
///
/// `stage` is told the name of each step as it begins, at which time the module is valid.
pub fn compile(
    module: &Module,
    machine: &TargetMachine,
    job: &Job,
    stage: &mut dyn FnMut(&str),
) -> Result<Compiled, String> {
    let mut steps = Steps::new(module, machine, job);
    stage("inline");
    steps.inline()?;
    let usage = Usage::of(module, job);
    stage("optimise");
    let own_vector_bytes = steps.optimise(&usage)?;
    stage("vectorise");
    let (compiled, written) = steps.vectorise(&usage, own_vector_bytes)?;
    stage("polish");
    steps.polish(&written)?;
    Ok(compiled)
}
