//! `register-arrays`: unrolls the short loops that index a small private array, so that LLVM can keep it in registers.
//! LLVM alone weighs a loop's size, and not what its unrolling frees. It has no condition.
//!
//! An example is `for (i = 0; i < 16; i++) sum.counts[i] += other.counts[i]`.

use bulkhead_kernel_ir::objects::object_behind;
use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::{Layout, Value};
use rustc_hash::FxHashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::is_barrier;
use crate::analysis::rounds::rounds;

const MOST_BYTES: u64 = 256;
const MOST_ROUNDS: usize = 64;
/// For a loop with those inside it, and for all loops together.
const MOST_INSTRUCTIONS: [usize; 2] = [1200, 4000];
const DEEPEST: u32 = 6;

/// Marks the innermost such loops for LLVM's unroller. Returns whether there are any.
pub fn mark_loops(cfg: &Cfg, layout: Layout) -> bool {
    let fixed = Vec::from_iter(
        cfg.loops.iter().map(|around| rounds(cfg, around).filter(|(_, count)| *count <= MOST_ROUNDS)),
    );
    let counters: FxHashSet<Value> = fixed.iter().flatten().map(|(counter, _)| *counter).collect();
    let is_small = |at: &Value| at.is(LLVMAlloca) && layout.size(at.allocated_type()) <= MOST_BYTES;
    let array_of = |at: Value| at.address().and_then(object_behind).filter(is_small);
    let is_known =
        |at: Value| at.address().is_some_and(|address| follows_counters(address, &counters, DEEPEST));
    let stay_in_memory: FxHashSet<Value> =
        cfg.instructions().filter(|at| !is_known(*at)).filter_map(array_of).collect();
    let mut budget = MOST_INSTRUCTIONS[1];
    for (around, (_, count)) in
        cfg.loops.iter().zip(fixed).filter_map(|(around, fixed)| Some((around, fixed?)))
    {
        let blocks = around.header..=around.latch;
        let body = Vec::from_iter(cfg.blocks[blocks.clone()].iter().flat_map(|block| block.instructions()));
        let frees_one = |at: &Value| {
            array_of(*at).is_some_and(|array| !stay_in_memory.contains(&array))
                && at
                    .address()
                    .is_some_and(|address| !follows_counters(address, &FxHashSet::default(), DEEPEST))
        };
        let (size, is_innermost) =
            (count * body.len(), blocks.clone().all(|block| cfg.depth(block) == around.depth));
        if is_innermost
            && size <= budget.min(MOST_INSTRUCTIONS[0])
            && body.iter().any(frees_one)
            && !body.iter().any(|at| is_barrier(*at))
        {
            cfg.blocks[around.latch].terminator().ask_to_unroll(count as u32 + 1);
            budget -= size;
        }
    }
    budget < MOST_INSTRUCTIONS[1]
}

fn follows_counters(value: Value, counters: &FxHashSet<Value>, depth: u32) -> bool {
    let is_computed = || {
        depth > 0 && value.is_instruction() && !value.is(LLVMPHI) && !value.may_read() && !value.is(LLVMCall)
    };
    value.is_constant()
        || value.is(LLVMAlloca)
        || counters.contains(&value)
        || is_computed() && value.operands().all(|from| follows_counters(from, counters, depth - 1))
}
