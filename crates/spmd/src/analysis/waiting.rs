//! Finds loops that wait for another work-item or for the host.
//!
//! Under masks, the lane that holds a lock cannot go on to release it while its neighbours spin.

use bulkhead_llvm::{Opcode::*, Value};
use rustc_hash::FxHashSet;

use super::cfg::{Cfg, Loop};
use super::is_atomic_or_volatile;
use crate::intrinsics::{Intrinsic, space};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiting {
    Never,
    /// The loop holds a barrier, so no item of the group can be kept from running.
    AsGroup,
    Alone,
}

pub fn waiting(cfg: &Cfg) -> Waiting {
    let kind = |around: &Loop| {
        let mut body = cfg.blocks[around.header..=around.latch].iter().flat_map(|block| block.instructions());
        match body.any(|instruction| Intrinsic::of_call(instruction) == Some(Intrinsic::Barrier)) {
            true => Waiting::AsGroup,
            false => Waiting::Alone,
        }
    };
    cfg.loops.iter().filter(|around| waits(cfg, around)).map(kind).max().unwrap_or(Waiting::Never)
}

fn waits(cfg: &Cfg, around: &Loop) -> bool {
    let reads = shared_reads_that_end(cfg, around);
    let retried: Vec<Value> =
        reads.iter().filter(|read| is_retry(**read)).map(|read| read.operand(0)).collect();
    reads.iter().any(|read| !(is_retry(*read) || read.is(LLVMLoad) && retried.contains(&read.operand(0))))
}

/// The atomic and volatile reads in a loop on which its end depends.
fn shared_reads_that_end(cfg: &Cfg, around: &Loop) -> Vec<Value> {
    let blocks = around.header..=around.latch;
    let condition = |block: usize| cfg.condition(block);
    let exiting = |block: &usize| cfg.successors[*block].iter().any(|to| !around.contains(*to));
    let mut waiting: Vec<Value> = blocks.clone().filter(exiting).filter_map(condition).collect();
    let (mut seen, mut reads, mut every_branch_counts) = (FxHashSet::default(), Vec::new(), false);
    let mut is_conditional = blocks.clone().filter(exiting).any(|block| !runs_every_time(cfg, around, block));
    loop {
        if is_conditional && !std::mem::replace(&mut every_branch_counts, true) {
            waiting.extend(blocks.clone().filter_map(condition));
        }
        let Some(value) = waiting.pop() else { return reads };
        if !cfg.defines(around, value) || !seen.insert(value) {
            continue;
        }
        let shared = value.address().is_some_and(|address| address.ty().address_space() != space::PRIVATE);
        if shared && is_atomic_or_volatile(value) {
            reads.push(value);
        }
        // What was stored in private memory, or came along one of several edges, may hang on any branch.
        is_conditional |=
            value.is(LLVMLoad) && !shared || value.is(LLVMPHI) && cfg.place_of(value) != Some(around.header);
        waiting.extend(value.operands());
    }
}

/// Whether no iteration gets to the latch without running the block.
fn runs_every_time(cfg: &Cfg, around: &Loop, block: usize) -> bool {
    std::iter::successors(Some(around.latch), |at| (*at > block).then(|| cfg.parent[*at]))
        .any(|at| at == block)
}

/// A compare-exchange that expects what was last read from its address fails only if another has succeeded.
fn is_retry(instruction: Value) -> bool {
    fn was_read(value: Value, address: Value, depth: u32) -> bool {
        match value.opcode() {
            Some(LLVMLoad | LLVMAtomicCmpXchg) => value.operand(0) == address,
            Some(LLVMBitCast | LLVMExtractValue | LLVMFreeze) => was_read(value.operand(0), address, depth),
            Some(LLVMPHI | LLVMSelect) if depth > 0 => {
                value.operands().any(|from| was_read(from, address, depth - 1))
            }
            _ => false,
        }
    }
    instruction.is(LLVMAtomicCmpXchg) && was_read(instruction.operand(1), instruction.operand(0), 2)
}
