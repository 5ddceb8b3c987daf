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
pub mod objects;
pub mod pointers;
pub mod recurrence;
pub mod resampling;
pub mod rounds;
pub mod shape;
pub mod shapes;
pub mod strides;
pub mod transfer;
pub mod waiting;

use bulkhead_llvm::{Opcode::*, Ordering, Value};

use crate::intrinsics::{Intrinsic, space};

pub fn is_atomic(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) => true,
        Some(LLVMLoad | LLVMStore) => instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic,
        _ => false,
    }
}

pub fn is_barrier(instruction: Value) -> bool {
    Intrinsic::of_call(instruction) == Some(Intrinsic::Barrier)
}

/// Whether no other thread can reach the memory of an atomic.
pub fn is_unshared(atomic: Value) -> bool {
    atomic.address().is_some_and(|address| address.ty().address_space() == space::LOCAL)
        || atomic.is(LLVMAtomicRMW) && atomic.is_single_threaded()
}

/// Whether the instruction may be talking to another work-item.
pub fn is_atomic_or_volatile(instruction: Value) -> bool {
    is_atomic(instruction) || instruction.address().is_some() && instruction.is_volatile()
}
