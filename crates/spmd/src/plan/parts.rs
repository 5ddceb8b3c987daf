//! What speaks for and against running several vectors of a region in step.

use bulkhead_kernel_ir::is_atomic;
use bulkhead_llvm::{Opcode::*, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::cost;
use crate::analysis::access::{Access, classify};
use crate::analysis::cfg::Cfg;
use crate::analysis::is_unshared;
use crate::analysis::recurrence::keeps_a_line_per_lane;
use crate::analysis::shapes::Shapes;
use crate::target::Target;

/// So many dependent operations fill the processor's scheduler.
const LONG_CHAIN: u32 = 32;

/// The processor overlaps short, straight code by itself, and gathers or tests of strides keep it busy.
/// There, parts hide no latency, and have to save work.
pub fn must_save_work(cfg: &Cfg, shapes: &Shapes) -> bool {
    let has = |wanted: fn(Access) -> bool| {
        let mut accesses = cfg.instructions().filter(|at| at.is(LLVMLoad) || at.is(LLVMStore));
        accesses.any(|at| wanted(classify(at, shapes)))
    };
    has(|access| matches!(access, Access::LikelyWindow(_)))
        || cfg.loops.is_empty()
            && (longest_own_chain(cfg, shapes) < LONG_CHAIN
                || has(|access| matches!(access, Access::Scattered)))
}

/// Only plain updates overlap with anything. Copies of other atomics just lengthen the build.
pub fn is_held_up_by_atomics(cfg: &Cfg) -> bool {
    let holds_up = |at: Value| is_atomic(at) && !(at.is(LLVMAtomicRMW) && is_unshared(at));
    let mut always_run = innermost(cfg).filter(|block| runs_in_each_iteration(cfg, *block));
    always_run.any(|block| cfg.blocks[block].instructions().any(holds_up))
}

/// Whether more lanes would mean more lines in one set of the cache.
pub fn crowds_the_cache(cfg: &Cfg, shapes: &Shapes) -> bool {
    innermost(cfg)
        .flat_map(|block| cfg.blocks[block].instructions())
        .any(|at| keeps_a_line_per_lane(cfg, at, shapes))
}

pub fn gathers_in_a_loop(cfg: &Cfg, shapes: &Shapes) -> bool {
    let is_gather = |at: Value| at.is(LLVMLoad) && matches!(classify(at, shapes), Access::Scattered);
    let mut in_loops = (0..cfg.blocks.len()).filter(|block| cfg.depth(*block) > 0);
    in_loops.any(|block| cfg.blocks[block].instructions().any(is_gather))
}

/// The most registers that one part carries round a loop.
pub fn carried_registers(cfg: &Cfg, shapes: &Shapes, target: Target) -> f64 {
    let carried = |header: usize| -> f64 {
        let data = cfg.blocks[header].phis().filter(|phi| cost::is_data(*phi, shapes));
        data.map(|phi| cost::registers(phi.ty(), shapes, target)).sum()
    };
    cfg.loops.iter().map(|around| carried(around.header)).fold(1.0, f64::max)
}

/// A loop around one long chain, as in a hash, leaves the processor idle whatever its size.
pub fn loops_around_one_chain(cfg: &Cfg, shapes: &Shapes) -> bool {
    let chain = if cfg.loops.is_empty() { 0 } else { longest_own_chain(cfg, shapes) };
    chain >= 4 * LONG_CHAIN
        && 3 * chain as usize >= cfg.instructions().filter(|at| is_arithmetic(*at)).count()
}

fn innermost(cfg: &Cfg) -> impl Iterator<Item = usize> {
    let deepest = cfg.loops.iter().map(|around| around.depth).max().unwrap_or(1);
    (0..cfg.blocks.len()).filter(move |block| cfg.depth(*block) == deepest)
}

fn runs_in_each_iteration(cfg: &Cfg, mut block: usize) -> bool {
    while cfg.headed_by(block).is_none() && cfg.follows_parent[block] {
        block = cfg.parent[block];
    }
    cfg.headed_by(block).is_some()
}

fn is_arithmetic(instruction: Value) -> bool {
    instruction.ty().is_vector() || instruction.ty().kind() == TypeKind::Float
}

fn longest_own_chain(cfg: &Cfg, shapes: &Shapes) -> u32 {
    // At width 1 everything is uniform.
    longest_chain(cfg, |at| shapes.spread.width == 1 || !shapes.of(at).is_same())
}

/// The most operations on floats or vectors that each wait for the one before.
pub fn longest_chain(cfg: &Cfg, counts: impl Fn(Value) -> bool) -> u32 {
    let mut lengths = FxHashMap::default();
    for instruction in cfg.instructions().filter(|at| counts(*at)) {
        let before =
            instruction.operands().filter_map(|operand| lengths.get(&operand).copied()).max().unwrap_or(0);
        lengths.insert(instruction, before + u32::from(is_arithmetic(instruction)));
    }
    lengths.into_values().max().unwrap_or(0)
}
