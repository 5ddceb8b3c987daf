//! What follows from the way that a branch went.

use bulkhead_llvm::{Opcode::*, Value};

const MOST_CONJUNCTS: usize = 16;

/// The conditions whose values follow from that of this one, with those values.
pub fn conjuncts(condition: Value, holds: bool) -> Vec<(Value, bool)> {
    let (mut all, mut done) = (vec![(condition, holds)], 0);
    while done < all.len().min(MOST_CONJUNCTS) {
        let (at, holds) = all[done];
        let is_true = |index| at.operand(index).as_uint() == Some(1);
        let (operands, value): (&[u32], bool) = match (at.opcode(), holds) {
            (Some(LLVMAnd), true) | (Some(LLVMOr), false) => (&[0, 1], holds),
            (Some(LLVMSelect), true) if at.operand(2).is_zero() => (&[0, 1], true),
            (Some(LLVMSelect), false) if is_true(1) => (&[0, 2], false),
            (Some(LLVMXor), _) if is_true(1) => (&[0], !holds),
            _ => (&[], holds),
        };
        all.extend(operands.iter().map(|index| (at.operand(*index), value)));
        done += 1;
    }
    all
}
