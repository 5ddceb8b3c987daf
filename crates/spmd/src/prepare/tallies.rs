//! `tallies`: finds the buffers that a kernel only counts into, as with `atomic_inc(&bins[x])`.
//!
//! Condition: the buffer overlaps no other, and its only uses are relaxed additions to 32-bit words whose old value
//! is ignored. Nobody sees the counts before the launch ends, so each thread may have its own, and needs no lock.

use bulkhead_llvm::{AtomicOp::*, Builder, Module, Opcode::*, Ordering, Value};

use crate::intrinsics::{call_pure, space};

/// Gives each update of such a buffer a second form, for launches that have the copies.
/// Returns the indices of the arguments. No two buffers may overlap.
pub fn split(module: &Module, kernel: Value) -> Vec<u32> {
    let is_buffer = |at: Value| at.ty().is_pointer() && at.ty().address_space() == space::GLOBAL;
    let mut tallies = Vec::new();
    for (index, buffer) in (0..).zip(kernel.parameters()).filter(|(_, at)| is_buffer(*at)) {
        if let Some(updates) = updates_through(buffer).filter(|updates| !updates.is_empty()) {
            updates.into_iter().for_each(|update| add_unshared_form(module, update));
            tallies.push(index);
        }
    }
    tallies
}

/// `None` if the buffer is used in any other way.
fn updates_through(buffer: Value) -> Option<Vec<Value>> {
    let (mut pointers, mut updates) = (vec![buffer], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            match user.opcode()? {
                LLVMGetElementPtr | LLVMAddrSpaceCast => pointers.push(user),
                LLVMAtomicRMW if only_counts(user) => updates.push(user),
                _ => return None,
            }
        }
    }
    Some(updates)
}

fn only_counts(update: Value) -> bool {
    matches!(update.atomic_op(), LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub)
        && update.ty() == update.ty().types().int(32)
        && update.ordering() == Ordering::LLVMAtomicOrderingMonotonic
        && !update.is_used()
}

fn add_unshared_form(module: &Module, update: Value) {
    let before = update.block();
    let shared = update.split_before();
    let after = update.next_instruction().expect("a block has a terminator").split_before();
    before.terminator().erase();
    let builder = Builder::at_end(before);
    builder.locate_at(update);
    let unshared = builder.new_block("");
    let owns_them = call_pure(module, &builder, "__bh_owns_tallies", builder.types.int(1), &[]);
    builder.branch(owns_them, unshared, shared).expect_branch(true);
    builder.go_to_end(unshared);
    builder.insert(update.duplicate()).set_single_threaded();
    builder.jump(after);
}
