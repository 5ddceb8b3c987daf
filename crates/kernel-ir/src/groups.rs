//! Whether a kernel can tell which group a work-item is in. If it cannot, a device may group the items as it likes.

use bulkhead_llvm::{Module, Place, Value};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use crate::intrinsics::{self, Intrinsic, Query};
use crate::is_local_variable;

/// The module holds only what the kernel reaches.
pub fn are_visible(module: &Module, kernel: Value, signature: &KernelSignature) -> bool {
    let asks = |(kind, _): (Intrinsic, Value)| match kind {
        Intrinsic::Query(query, _) => matches!(query, Query::LocalId | Query::GroupId | Query::LocalSize),
        Intrinsic::LocalLinearId | Intrinsic::Lane | Intrinsic::GroupScratch => true,
        other => !other.is_pure(),
    };
    has_local_memory(module, kernel, signature)
        || intrinsics::calls(module).into_iter().any(asks)
        || module.functions().into_iter().flat_map(Value::instructions).any(may_cooperate)
}

pub fn has_local_memory(module: &Module, kernel: Value, signature: &KernelSignature) -> bool {
    kernel
        .parameters()
        .zip(&signature.arguments)
        .any(|(given, argument)| argument.kind == ArgumentKind::Local && given.is_used())
        || module.globals().into_iter().any(|global| is_local_variable(global) && global.is_used())
}

/// Assembly may do anything. An instruction of the processor's own is harmless only if LLVM's attributes say that it is
/// a pure function of its operands, as those of a barrier, a shuffle or a fence do not.
fn may_cooperate(instruction: Value) -> bool {
    let own = instruction.callee().filter(|callee| callee.is_target_intrinsic());
    instruction.inline_assembly().is_some()
        || own.is_some_and(|own| own.has_attribute(Place::Function, "convergent") || instruction.may_write())
}
