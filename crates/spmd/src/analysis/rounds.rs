//! How often loops with constant bounds go round. The answers only guide choices.

use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::Value;

use super::cfg::{Cfg, Loop};

/// The counter of a loop that plainly runs a fixed number of times, and that number.
pub fn rounds(cfg: &Cfg, around: &Loop) -> Option<(Value, usize)> {
    let test = cfg.condition(around.latch).filter(|test| test.is(LLVMICmp) && around.exits.len() == 1)?;
    let (tested, limit) = (test.operand(0), test.operand(1).as_int()?);
    let counter = if tested.is(LLVMAdd) { tested.operand(0) } else { tested };
    let is_counter = counter.is(LLVMPHI) && counter.block() == cfg.blocks[around.header];
    let start = is_counter.then(|| counter.operands().find_map(Value::as_int))??;
    let step = counter
        .operands()
        .find(|next| next.is(LLVMAdd) && next.operand(0) == counter)?
        .operand(1)
        .as_int()?;
    let count = limit.checked_sub(start)?.checked_div(step)?.checked_add(i64::from(tested == counter))?;
    (count > 0).then_some((counter, count as usize))
}

/// The instructions that one item runs at most, if all loops are such.
pub fn instructions_run(cfg: &Cfg) -> Option<usize> {
    let counts: Vec<usize> =
        cfg.loops.iter().map(|around| Some(rounds(cfg, around)?.1)).collect::<Option<_>>()?;
    let of_block = |block: usize| {
        cfg.loops_around(block)
            .fold(cfg.blocks[block].instructions().count(), |all, at| all.saturating_mul(counts[at]))
    };
    Some((0..cfg.blocks.len()).map(of_block).fold(0, usize::saturating_add))
}
