//! The vectoriser: one work-item's function in, the function of a tile of them out.
//!
//! It knows nothing of OpenCL C, files or processes. `docs/vectoriser.md` walks through the steps.
//!
//! Forbidding `unsafe` does not make this crate memory-safe: a `Value` can outlive what it names. See `bulkhead_llvm`.

#![forbid(unsafe_code)]

mod analysis;
mod emit;
mod masks;
mod options;
mod passes;
mod pieces;
mod plan;
mod prepare;
mod regions;
mod steps;
mod summary;
mod target;
mod verify;

use bulkhead_llvm::{Module, TargetMachine, Value};
use bulkhead_protocol::code::{Isa, KernelCode, Variant};
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_protocol::tuning::Tuning;

use steps::Steps;

pub struct Job<'a> {
    /// With its own parameters, `local` variables as globals, and calls of the `__bh_*` intrinsics.
    pub kernel: Value,
    /// Its arguments are the kernel's parameters, which include the fields of structs.
    pub signature: &'a KernelSignature,
    pub sub_group_size: u32,
    pub isa: Isa,
    pub variant: &'a Variant,
    pub tuning: Tuning,
}

pub struct Compiled {
    /// Its `object` is left empty.
    pub code: KernelCode,
    /// For the kernel's author: why the width was chosen, then `FILE:LINE: text` for how each construct was lowered.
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
    let usage = steps.usage();
    stage("optimise");
    let own_vector_bytes = steps.optimise(&usage)?;
    stage("vectorise");
    let (mut compiled, written) = steps.vectorise(&usage, own_vector_bytes)?;
    stage("polish");
    compiled.code.applied = steps.polish(&written)?;
    Ok(compiled)
}
