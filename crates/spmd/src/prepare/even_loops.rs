//! `even-loops`: `for (i = id * n; i < (id + 1) * n; i++)` gets a count of its rounds, which ends it for all lanes at once.
//!
//! Condition: the end is the start plus a length that all items share, by arithmetic that cannot wrap, and the counter
//! rises by a constant without wrapping. The test on the counter is then the same as one on the distance covered.

use bulkhead_llvm::IntPredicate::LLVMIntSLT;
use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::{Builder, Value};

use crate::analysis::cfg::{Cfg, Loop};
use crate::analysis::shapes::Shapes;

struct Even {
    counter: Value,
    next: Value,
    test: Value,
    length: Value,
}

/// Returns whether any loop was changed. `shapes` has to take every id for different.
pub fn count_rounds(cfg: &Cfg, shapes: &Shapes) -> bool {
    let found = Vec::from_iter(cfg.loops.iter().filter_map(|around| find(cfg, around, shapes)));
    for &Even { counter, next, test, length } in &found {
        // In 64 bits the distance cannot wrap either.
        let builder = Builder::before(counter);
        let (long, covered) = (builder.types.int(64), builder.phi(builder.types.int(64), &[]));
        builder.go_before(test);
        let further = builder.add(covered, builder.resize(next.operand(1), long, true));
        for (value, from) in counter.incoming() {
            covered.add_incoming(if value == next { further } else { long.zero() }, from);
        }
        test.replace_with(builder.compare(LLVMIntSLT, further, builder.resize(length, long, true)));
    }
    !found.is_empty()
}

fn is_exact(value: Value, opcode: bulkhead_llvm::Opcode) -> bool {
    value.is(opcode) && value.has_no_signed_wrap()
}

fn find(cfg: &Cfg, around: &Loop, shapes: &Shapes) -> Option<Even> {
    let test =
        cfg.condition(around.latch).filter(|test| test.is(LLVMICmp) && test.int_predicate() == LLVMIntSLT)?;
    let next = Some(test.operand(0)).filter(|next| is_exact(*next, LLVMAdd) && next.ty().bits() == 32)?;
    let counter =
        Some(next.operand(0)).filter(|at| at.is(LLVMPHI) && at.block() == cfg.blocks[around.header])?;
    let is_counted = next.operand(1).as_int().is_some_and(|step| step > 0)
        && test.block() == cfg.blocks[around.latch]
        && counter.incoming().any(|edge| edge == (next, test.block()));
    let start = counter.operands().find(|value| *value != next)?;
    let length = length_between(start, test.operand(1)).filter(|length| !cfg.defines(around, *length))?;
    (is_counted && !shapes.of(start).is_same() && shapes.of(length).is_same()).then_some(Even {
        counter,
        next,
        test,
        length,
    })
}

/// The other operand, if one is `known`.
fn beside(known: Value, of: Value) -> Option<Value> {
    (0..2).find(|side| of.operand(*side) == known).map(|side| of.operand(1 - side))
}

fn length_between(start: Value, end: Value) -> Option<Value> {
    if is_exact(end, LLVMAdd) {
        return beside(start, end);
    }
    let is_next_multiple = |length: &Value| {
        let factors = beside(*length, start).zip(beside(*length, end));
        factors.is_some_and(|(id, next)| {
            is_exact(next, LLVMAdd) && beside(id, next).and_then(Value::as_int) == Some(1)
        })
    };
    (is_exact(start, LLVMMul) && is_exact(end, LLVMMul)).then(|| start.operands().find(is_next_multiple))?
}
