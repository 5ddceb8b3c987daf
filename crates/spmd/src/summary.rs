//! Describes the code that was made.

use std::collections::BTreeSet;
use std::fmt::Write;

use bulkhead_llvm::{Opcode::*, Value};
use bulkhead_protocol::code::Isa;

use crate::analysis::access::{Access, classify};
use crate::emit::has_wide_form;
use crate::intrinsics::Intrinsic;
use crate::plan::{Plan, RegionPlan};
use crate::prepare::inline::outlined_callee;

/// Something that costs more than plain vector code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    CheckedStride,
    Gather,
    Scatter,
    Serial,
    DivergentLoop,
}

impl Finding {
    const ALL: [Self; 5] =
        [Self::CheckedStride, Self::Gather, Self::Scatter, Self::Serial, Self::DivergentLoop];

    fn plural(self) -> &'static str {
        match self {
            Self::CheckedStride => "checked strides",
            Self::Gather => "gathers",
            Self::Scatter => "scatters",
            Self::Serial => "serial operations",
            Self::DivergentLoop => "divergent loops",
        }
    }

    fn remark(self, instruction: Value, plan: &RegionPlan) -> String {
        let stride = instruction.address().and_then(|address| plan.main().shapes.of(address).stride);
        let why = match stride {
            Some(stride) if stride.by != 0 => {
                format!("neighbouring work-items are {} bytes apart", stride.by)
            }
            _ => "the address depends on data, or on an id times a variable".to_owned(),
        };
        match self {
            Self::CheckedStride => {
                "checked stride: the address probably follows the id, which is tested each time".into()
            }
            Self::Gather => format!("gather: {why}"),
            Self::Scatter => format!("scatter: {why}"),
            Self::Serial => {
                "serial: this has no vector form, so it runs for one work-item after another".into()
            }
            Self::DivergentLoop => {
                "divergent loop: its end differs between work-items, so all wait for the last".into()
            }
        }
    }
}

fn is_opaque_call(instruction: Value) -> bool {
    instruction.is(LLVMCall) && !has_wide_form(instruction) && Intrinsic::of_call(instruction).is_none()
}

fn findings(plan: &RegionPlan) -> Vec<(Finding, Value)> {
    let (cfg, shapes) = (&plan.main().cfg, &plan.main().shapes);
    let of_instruction = |at: Value| match at.opcode()? {
        LLVMLoad | LLVMStore => match classify(at, shapes) {
            Access::LikelyWindow(_) | Access::LikelyScalar => Some(Finding::CheckedStride),
            Access::Scattered => Some(if at.is(LLVMLoad) { Finding::Gather } else { Finding::Scatter }),
            _ => None,
        },
        LLVMAtomicRMW | LLVMAtomicCmpXchg => {
            (!shapes.of(at.operand(0)).is_uniform()).then_some(Finding::Serial)
        }
        _ => (is_opaque_call(at) && outlined_callee(at).is_none() && !shapes.of(at).is_uniform())
            .then_some(Finding::Serial),
    };
    let usual = (0..cfg.blocks.len())
        .filter(|block| !cfg.is_rare(*block))
        .flat_map(|at| cfg.blocks[at].instructions());
    let loops = cfg.loops.iter().zip(&shapes.control.divergent_loop).filter(|(_, diverges)| **diverges);
    let loops = loops.map(|(around, _)| (Finding::DivergentLoop, cfg.blocks[around.latch].terminator()));
    usual.filter_map(|at| Some((of_instruction(at)?, at))).chain(loops).collect()
}

/// One line, which starts with the width.
pub fn line(plan: &Plan, isa: Isa, own_vector_bytes: Option<u32>) -> String {
    let spreads = plan.regions.iter().map(RegionPlan::spread);
    let widest = spreads.max_by_key(|spread| spread.parts).expect("there is a region");
    let axis = |dimension: usize| ["x", "y", "z"][dimension];
    let (bits, register) = (8 * widest.width * own_vector_bytes.unwrap_or(4), 8 * isa.vector_bytes());
    let mut text =
        format!("width {} ({bits} of {register} bits) along {}", widest.width, axis(widest.lane_dimension));
    if widest.parts > 1 {
        _ = write!(text, ", {} in step along {}", widest.parts, axis(widest.part_dimension));
    }
    let found: Vec<Finding> = plan.regions.iter().flat_map(findings).map(|(finding, _)| finding).collect();
    let counts = Finding::ALL.map(|kind| (kind.plural(), found.iter().filter(|at| **at == kind).count()));
    for (name, count) in
        [("barriers", plan.regions.len() - 1)].into_iter().chain(counts).filter(|at| at.1 > 0)
    {
        _ = write!(text, ", {name}: {count}");
    }
    text
}

/// Why the width was chosen, then one line for each finding, as `FILE:LINE: text`.
pub fn remarks(plan: &Plan) -> String {
    let placed = |region: &RegionPlan| -> Vec<_> {
        findings(region)
            .into_iter()
            .map(|(finding, at)| (at.file(), at.line(), finding.remark(at, region)))
            .collect()
    };
    let mut text = format!("{}\n", plan.reason);
    for (file, line, remark) in plan.regions.iter().flat_map(placed).collect::<BTreeSet<_>>() {
        _ = if line == 0 { writeln!(text, "{remark}") } else { writeln!(text, "{file}:{line}: {remark}") };
    }
    text
}

/// A bound on the instructions that one item runs, if it has no loop and calls nothing that might.
pub fn item_cost(plan: &Plan) -> Option<u64> {
    let mut total = 0;
    for (number, region) in plan.regions.iter().enumerate() {
        let cfg = &region.edge.as_ref().unwrap_or(region.main()).cfg;
        let repeats = !cfg.loops.is_empty() || region.successors.iter().any(|next| *next <= number);
        if repeats || cfg.instructions().any(is_opaque_call) {
            return None;
        }
        total += cfg.instructions().count() as u64;
    }
    Some(total)
}
