//! Describes the code that was made.

use std::fmt::Write;

use bulkhead_llvm::Opcode::*;
use bulkhead_protocol::code::Isa;

use crate::analysis::access::{Access, classify};
use crate::plan::RegionPlan;

pub fn line(plans: &[RegionPlan], isa: Isa, own_vector_bytes: Option<u32>) -> String {
    let widest =
        plans.iter().map(RegionPlan::spread).max_by_key(|spread| spread.parts).expect("there is a region");
    let axis = |dimension: usize| ["x", "y", "z"][dimension];
    let bits = 8 * widest.width * own_vector_bytes.unwrap_or(4);
    let mut text = format!(
        "width {} ({bits} of {} bits) along {}",
        widest.width,
        8 * isa.vector_bytes(),
        axis(widest.lane_dimension)
    );
    if widest.parts > 1 {
        _ = write!(text, ", {} in step along {}", widest.parts, axis(widest.part_dimension));
    }

    let (mut checked, mut gathers, mut scatters, mut divergent) = (0, 0, 0, 0);
    for version in plans.iter().map(RegionPlan::main) {
        divergent += version.shapes.control.divergent_loop.iter().filter(|is| **is).count();
        for access in version.cfg.instructions().filter(|at| at.is(LLVMLoad) || at.is(LLVMStore)) {
            match classify(access, &version.shapes) {
                Access::LikelyWindow(_) | Access::LikelyScalar => checked += 1,
                Access::Scattered if access.is(LLVMLoad) => gathers += 1,
                Access::Scattered => scatters += 1,
                _ => {}
            }
        }
    }
    let counts = [
        (plans.len() - 1, "barriers"),
        (checked, "checked strides"),
        (gathers, "gathers"),
        (scatters, "scatters"),
        (divergent, "divergent loops"),
    ];
    for (count, name) in counts.into_iter().filter(|(count, _)| *count > 0) {
        _ = write!(text, ", {name}: {count}");
    }
    text
}

/// A bound on the instructions that one item runs, if it has no loop and calls nothing that might.
pub fn item_cost(plans: &[RegionPlan]) -> Option<u64> {
    let mut total = 0;
    for (number, plan) in plans.iter().enumerate() {
        let cfg = &plan.edge.as_ref().unwrap_or(plan.main()).cfg;
        let is_unbounded = |at: bulkhead_llvm::Value| {
            at.is(LLVMCall)
                && !crate::emit::has_wide_form(at)
                && crate::intrinsics::Intrinsic::of_call(at).is_none()
        };
        if !cfg.loops.is_empty()
            || plan.successors.iter().any(|next| *next <= number)
            || cfg.instructions().any(is_unbounded)
        {
            return None;
        }
        total += cfg.instructions().count() as u64;
    }
    Some(total)
}
