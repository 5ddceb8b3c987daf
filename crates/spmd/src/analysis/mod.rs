//! Questions about a scalar function. Nothing here changes IR.

pub mod access;
pub mod bounds;
pub mod cfg;
pub mod conditions;
pub mod control;
pub mod counters;
pub mod dependence;
pub mod guards;
pub mod indexing;
pub mod linear;
pub mod recurrence;
pub mod resampling;
pub mod rounds;
pub mod shape;
pub mod shapes;
pub mod strides;
pub mod transfer;
pub mod waiting;

use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Opcode::*, Value};

pub fn is_barrier(instruction: Value) -> bool {
    Intrinsic::of_call(instruction) == Some(Intrinsic::Barrier)
}

/// Whether no other thread can reach the memory of an atomic.
pub fn is_unshared(atomic: Value) -> bool {
    atomic.address().is_some_and(|address| address.ty().address_space() == space::LOCAL)
        || atomic.is(LLVMAtomicRMW) && atomic.is_single_threaded()
}
