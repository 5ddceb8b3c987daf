//! `tallies`: finds the buffers that a kernel only counts into, as with `atomic_inc(&bins[x])`.
//!
//! Condition: the buffer overlaps no other, and its only uses are additions to words of one size, whose old value is
//! ignored. Nobody sees the counts before the launch ends, so each thread may have its own, and needs no lock. Two
//! things could tell the difference, and are ruled out:
//!
//! - An addition that is not relaxed orders other atomics. So then the kernel has none but those of its tallies.
//! - The host may watch SVM or USM. So then the kernel has no fence or release that would promise it the counts.

use crate::analysis::is_unshared;
use bulkhead_kernel_ir::intrinsics::call_pure;
use bulkhead_kernel_ir::pointers::Fact;
use bulkhead_kernel_ir::space;
use bulkhead_kernel_ir::{is_atomic, is_atomic_or_volatile};
use bulkhead_llvm::{AtomicOp::*, Builder, Module, Opcode::*, Ordering, Value};
use bulkhead_protocol::code::Tally;

/// Gives each update of such a buffer a second form, for launches that have the copies.
pub fn split(module: &Module, kernel: Value, has_hidden_atomics: bool) -> Vec<Tally> {
    let is_buffer = |at: Value| Fact::Apart.holds_of(at) && at.ty().address_space() == space::GLOBAL;
    let buffers = (0..).zip(kernel.parameters()).filter(|(_, at)| is_buffer(*at));
    let mut counted: Vec<(u32, Vec<Value>)> =
        buffers.filter_map(|(slot, at)| Some((slot, updates_through(at)?))).collect();
    counted.retain(|(_, updates)| !updates.is_empty() && updates.iter().all(|at| at.ty() == updates[0].ty()));

    let shared: Vec<Value> =
        kernel.instructions().filter(|at| is_atomic_or_volatile(*at) && !is_unshared(*at)).collect();
    let is_relaxed = |at: &Value| {
        !at.is(LLVMFence)
            && !at.is(LLVMAtomicCmpXchg)
            && at.ordering() == Ordering::LLVMAtomicOrderingMonotonic
    };
    let orders_nothing = !has_hidden_atomics && shared.iter().filter(|at| is_atomic(**at)).all(is_relaxed);
    counted.retain(|(slot, _)| orders_nothing || Fact::Exclusive.holds_of(kernel.parameter(*slot)));
    let only_counts =
        !has_hidden_atomics && shared.len() == counted.iter().map(|(_, updates)| updates.len()).sum();
    counted.retain(|(_, updates)| only_counts || updates.iter().all(is_relaxed));

    let tally = |(slot, updates): (u32, Vec<Value>)| {
        let is_long = updates[0].ty().bits() == 64;
        updates.into_iter().for_each(|update| add_unshared_form(module, update));
        Tally { slot, is_long }
    };
    counted.into_iter().map(tally).collect()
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
        && matches!(update.ty().bits(), 32 | 64)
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
