//! `work-counters`: tells a counter that hands out work from a lock or a semaphore.
//!
//! Condition: the read moves its word by a constant, and every write that may reach the word while the loop runs moves
//! it the same way. All that a lane could wait for is then more such steps, and it takes those itself.

use bulkhead_kernel_ir::objects::Memory;
use bulkhead_llvm::AtomicOp::{LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpSub};
use bulkhead_llvm::Opcode::LLVMAtomicRMW;
use bulkhead_llvm::Value;

use super::cfg::Cfg;
use super::is_barrier;

/// 1 or -1, for an atomic that moves its word by a constant.
fn direction(update: Value) -> Option<i64> {
    let step = update.is(LLVMAtomicRMW).then(|| update.operand(1).as_int())?.filter(|step| *step != 0)?;
    match update.atomic_op() {
        LLVMAtomicRMWBinOpAdd => Some(step.signum()),
        LLVMAtomicRMWBinOpSub => Some(-step.signum()),
        _ => None,
    }
}

pub fn hands_out_work(cfg: &Cfg, read: Value) -> bool {
    let (Some(way), Some(home)) = (direction(read), cfg.place_of(read)) else { return false };
    // What comes before a barrier on the way here, such as the counter's first value, is over.
    let dominators = std::iter::successors(Some(home), |at| (*at > 0).then(|| cfg.parent[*at]));
    let last_barrier = dominators
        .filter(|block| cfg.depth(*block) == 0)
        .find_map(|block| cfg.blocks[block].instructions().filter(|at| is_barrier(*at)).last());
    let counter = Memory::at(read.operand(0));
    let is_harmless = |at: Value| {
        Memory::written_by(at).is_none_or(|memory| !memory.may_overlap(counter)) || direction(at) == Some(way)
    };
    cfg.instructions().skip_while(|at| last_barrier.is_some_and(|last| last != *at)).all(is_harmless)
}
