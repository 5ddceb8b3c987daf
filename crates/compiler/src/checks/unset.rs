//! Starts a program's private variables at zero.
//!
//! The optimiser may take a value that was never set for one thing in a test and for another in the access that
//! the test guards. A pointer that starts as null is also reported when it is used.

use bulkhead_llvm::{Builder, Layout, Opcode::*, Place, Value};

use super::flatten::holds_pointer;

/// A larger array of numbers stays in memory, where it has one value, and clearing it would take time.
const MOST_BYTES: u64 = 256;

pub fn clear_variables(function: Value, layout: Layout) {
    let is_single = |at: &Value| at.is(LLVMAlloca) && at.operand(0).as_uint() == Some(1);
    for variable in Vec::from_iter(function.instructions().filter(is_single)) {
        let (ty, bytes) = (variable.allocated_type(), layout.size(variable.allocated_type()));
        if bytes == 0 || bytes > MOST_BYTES && !holds_pointer(ty) {
            continue;
        }
        let starts_life =
            |user: &Value| user.callee().is_some_and(|to| to.name().starts_with("llvm.lifetime.start"));
        let marks = Vec::from_iter(variable.users().into_iter().filter(starts_life));
        for start in if marks.is_empty() { vec![variable] } else { marks } {
            let builder = Builder::before(start.next_instruction().expect("a terminator follows"));
            let types = builder.types;
            if ty.is_aggregate() {
                let arguments = [variable, types.int(8).zero(), types.i64(bytes as i64), types.int(1).zero()];
                let fill = builder.intrinsic("llvm.memset", types.void(), &arguments);
                fill.add_attribute(Place::Parameter(0), "align", variable.alignment().into());
            } else {
                builder.store_aligned(ty.zero(), variable, variable.alignment());
            }
        }
    }
}
