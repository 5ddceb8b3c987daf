//! Describes the code that was made.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::plan::Cause;
use bulkhead_kernel_ir::inline::outlined_callee;
use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_llvm::{Opcode::*, Value};

use crate::emit::has_wide_form;
use crate::plan::lowering::{Lowering, Scattering};
use crate::plan::{Plan, RegionPlan, Version};
use crate::regions::Passage;
use crate::target::Target;

/// What the summary counts, since it costs more than plain vector code.
const COUNTED: [&str; 7] = [
    "checked strides",
    "spaced accesses",
    "table lookups",
    "gathers",
    "scatters",
    "serial operations",
    "divergent loops",
];

/// How one instruction was lowered.
struct Finding {
    at: Value,
    /// One of [`COUNTED`].
    counts_as: Option<&'static str>,
    remark: String,
}

fn describe_access(at: Value, version: &Version) -> Option<Finding> {
    let (verb, many, counted) =
        if at.is(LLVMLoad) { ("load", "gather", "gathers") } else { ("store", "scatter", "scatters") };
    let why = || match version.shapes.of(at.address()?).stride {
        Some(stride) if stride.by != 0 => {
            Some(format!("neighbouring work-items are {} bytes apart", stride.by))
        }
        _ => None,
    };
    let why = |otherwise: &str| why().unwrap_or_else(|| format!("the address depends on {otherwise}"));
    let anywhere = "data, or on an id times a variable";
    let (counts_as, remark) = match version.lowerings.of(at) {
        Lowering::Scalar => return None,
        Lowering::Window(window, _) if window.pitch == window.components => {
            (None, format!("contiguous {verb}"))
        }
        Lowering::Window(window, _) if window.is_dense() => (None, format!("reversed {verb}")),
        Lowering::Window(..) => (None, format!("strided {verb}: {}", why(anywhere))),
        Lowering::CheckedWindow(..) | Lowering::CheckedScalar(_) | Lowering::CheckedSpacing(..) => (
            Some("checked strides"),
            "checked stride: the address probably follows the id, which is tested each time".into(),
        ),
        Lowering::Spaced(_) => {
            (Some("spaced accesses"), format!("spaced {verb}: {}", why("an id times a variable")))
        }
        Lowering::Table(words, _) => (
            Some("table lookups"),
            format!("table lookup: registers are permuted if all read within {words} words"),
        ),
        Lowering::Near(_) => {
            (Some("table lookups"), "near load: registers are permuted if all read close to the first".into())
        }
        Lowering::Scattered(Scattering::Instruction | Scattering::InWords) => {
            (Some(counted), format!("{many}: {}", why(anywhere)))
        }
        Lowering::Scattered(Scattering::LaneByLane) => {
            (Some(counted), format!("lane-by-lane {verb}: {}", why(anywhere)))
        }
        Lowering::Serial => return Some(serial(at)),
    };
    Some(Finding { at, counts_as, remark })
}

fn serial(at: Value) -> Finding {
    let remark = "serial: this has no vector form, so it runs for one work-item after another".into();
    Finding { at, counts_as: Some("serial operations"), remark }
}

fn is_opaque_call(instruction: Value) -> bool {
    instruction.is(LLVMCall) && !has_wide_form(instruction) && Intrinsic::of_call(instruction).is_none()
}

fn findings(version: &Version) -> Vec<Finding> {
    let (cfg, shapes) = (&version.cfg, &version.shapes);
    let of_instruction = |at: Value| match at.opcode()? {
        _ if shapes.spread.width == 1 => None,
        LLVMLoad | LLVMStore => describe_access(at, version),
        LLVMAtomicRMW | LLVMAtomicCmpXchg => (!shapes.of(at.operand(0)).is_uniform()).then(|| serial(at)),
        _ => (is_opaque_call(at) && outlined_callee(at).is_none() && !shapes.of(at).is_uniform())
            .then(|| serial(at)),
    };
    let usual = (0..cfg.blocks.len())
        .filter(|block| !cfg.is_rare(*block))
        .flat_map(|at| cfg.blocks[at].instructions());
    let loops = cfg.loops.iter().zip(&shapes.control.divergent_loop).filter(|(_, diverges)| **diverges);
    let loops = loops.map(|(around, _)| Finding {
        at: cfg.blocks[around.latch].terminator(),
        counts_as: Some("divergent loops"),
        remark: "divergent loop: its end differs between work-items, so all wait for the last".into(),
    });
    usual.filter_map(of_instruction).chain(loops).collect()
}

/// Those of each region's main version, and of the vector forms that they call.
fn all_findings(plan: &Plan, forms: &[Version]) -> Vec<Finding> {
    plan.regions.iter().map(RegionPlan::main).chain(forms).flat_map(findings).collect()
}

/// One line, which starts with the width.
pub fn line(plan: &Plan, forms: &[Version], target: Target, own_vector_bytes: Option<u32>) -> String {
    let spreads = plan.regions.iter().map(RegionPlan::spread);
    let widest = spreads.max_by_key(|spread| spread.parts).expect("there is a region");
    let axis = |dimension: usize| ["x", "y", "z"][dimension];
    let (bits, register) = (8 * widest.width * own_vector_bytes.unwrap_or(4), 8 * target.vector_bytes());
    let mut text =
        format!("width {} ({bits} of {register} bits) along {}", widest.width, axis(widest.lane_dimension));
    if plan.regions[0].main().shapes.premises.across_groups.is_some() {
        text += " across groups";
    }
    if widest.parts > 1 {
        _ = write!(text, ", {} in step along {}", widest.parts, axis(widest.part_dimension));
    }
    let found = all_findings(plan, forms);
    let counts = COUNTED.map(|name| (name, found.iter().filter(|at| at.counts_as == Some(name)).count()));
    for (name, count) in
        [("barriers", plan.regions.len() - 1)].into_iter().chain(counts).filter(|at| at.1 > 0)
    {
        _ = write!(text, ", {name}: {count}");
    }
    text
}

/// Why the width was chosen, then one line for each finding, as `FILE:LINE: text`.
pub fn remarks(plan: &Plan, forms: &[Version], passages: &[(Value, Passage)]) -> String {
    let crossing = |(value, passage): &(Value, Passage)| match passage {
        Passage::Recomputed => None,
        Passage::Carried(_) => Some((*value, "kept once across barrier".into())),
        Passage::Saved(_) => Some((*value, "saved across barrier, by each work-item".into())),
    };
    // What costs nothing extra is worth a remark only beside its line.
    let found = all_findings(plan, forms).into_iter().filter(|at| at.counts_as.is_some() || at.at.line() > 0);
    let crossings = passages.iter().filter(|(value, _)| value.line() > 0).filter_map(crossing);
    let placed =
        found.map(|at| (at.at, at.remark)).chain(crossings).map(|(at, text)| (at.file(), at.line(), text));
    let mut text = format!("{}\n", plan.reason.text);
    let cause = plan.reason.cause.clone().filter(|cause| cause.line > 0);
    let placed = placed
        .chain(cause.map(|Cause { file, line }| (file, line, "width 1: this is its chief cause".into())));
    for (file, line, remark) in placed.collect::<BTreeSet<_>>() {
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
