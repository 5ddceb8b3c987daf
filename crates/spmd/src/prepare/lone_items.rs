//! `across-groups`: runs groups of one work-item as the items of one range, so that a vector can hold several.
//!
//! Libraries choose such groups on every CPU device, as in `for (i = get_group_id(0) * per; ...)`. The group's id is
//! then the item's, a barrier is only a fence, and `local` variables are private ones.
//!
//! Condition: the fact that the local size is 1. The kernel has no `local` argument, calls no function of a work-group
//! or sub-group, and never asks which memory a pointer reaches.

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_kernel_ir::is_local_variable;
use bulkhead_llvm::{Builder, Module, Ordering, Value};

use crate::prepare::private::Frame;

/// A box of items would push more than this out of the second-level cache.
const MOST_LOCAL_BYTES: u64 = 16 << 10;

fn variables(module: &Module) -> Vec<Value> {
    module.globals().into_iter().filter(|at| is_local_variable(*at) && at.is_used()).collect()
}

pub fn may_share_a_vector(module: &Module, used: &[Intrinsic]) -> bool {
    use Intrinsic::{GroupScratch, IsLocal, IsPrivate, Lane};
    let needs_a_group = |kind: &Intrinsic| {
        kind.needs_sub_groups() || matches!(kind, GroupScratch | IsLocal | IsPrivate | Lane)
    };
    let bytes = variables(module).into_iter().map(|at| module.layout().size(at.value_type()));
    !used.iter().any(needs_a_group) && bytes.fold(0, u64::saturating_add) <= MOST_LOCAL_BYTES
}

/// A fence keeps a loop such as `while (!*flag) barrier(...)` reading its flag.
pub fn replace_barriers(module: &Module) {
    for (_, call) in intrinsics::calls(module).into_iter().filter(|(kind, _)| *kind == Intrinsic::Barrier) {
        Builder::before(call).fence(Ordering::LLVMAtomicOrderingAcquireRelease);
        call.erase();
    }
}

/// This comes after LLVM's passes, which would take the content of a new variable for undefined.
/// All become one, so that a pointer which may reach either of two does not keep them from being interleaved.
pub fn make_variables_private(module: &Module, kernel: Value) {
    let (variables, mut frame) = (variables(module), Frame::default());
    let place =
        |at: &Value| frame.reserve(module.layout().size(at.value_type()), at.alignment().max(8).into());
    let offsets: Vec<u64> = variables.iter().map(place).collect();
    if variables.is_empty() {
        return;
    }
    let builder = Builder::before(kernel.entry_block().first_non_phi());
    let all = builder.variable(builder.types.int(8).array(frame.padded_bytes()));
    all.set_alignment(frame.alignment as u32);
    for (variable, offset) in variables.into_iter().zip(offsets) {
        variable.expand_constant_users();
        builder.go_before(all.next_instruction().expect("a terminator follows"));
        variable.replace_uses_with(builder.in_space(builder.offset_by(all, offset as i64), variable.ty()));
    }
}
