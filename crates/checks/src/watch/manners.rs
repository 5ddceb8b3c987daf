//! Says how each access may race, and which accesses order others.
//!
//! OpenCL 1 has no atomic load or store, so right kernels use plain and volatile ones in their place:
//!
//! ```c
//! do seen = *sum; while (atomic_cmpxchg(sum, seen, seen + x) != seen);   // a peek before an atomic
//! while (*flag == 0);                                                    // a volatile poll
//! mem_fence(CLK_GLOBAL_MEM_FENCE); *lock = 0;                            // a volatile store that releases
//! ```

use std::collections::HashSet;

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{AtomicOp, Opcode::*, Ordering, Value};
use bulkhead_protocol::check::Use;
use bulkhead_protocol::watch::Manner;

use crate::accesses::Access;
use crate::stretches;

#[derive(Clone, Copy)]
pub struct Role {
    pub manner: Manner,
    /// What others have published through this address is known afterwards.
    pub acquires: bool,
    /// An atomic write that needs no fence to publish what came before it.
    pub is_ordered: bool,
}

/// One for each access.
pub fn of(kernel: Value, accesses: &[Access], barriers: &[Value]) -> Vec<Role> {
    let has_fence = kernel.instructions().any(|at| at.is(LLVMFence));
    let (ends, no_ends) = (HashSet::from_iter(barriers.iter().copied()), HashSet::new());
    let updates: Vec<&Access> = accesses.iter().filter(|access| access.kind == Use::Atomic).collect();
    let precedes_update = |load: &Access| {
        let objects = &load.origin.sources.objects;
        let shares_object =
            |update: &&&Access| update.origin.sources.objects.iter().any(|at| objects.contains(at));
        let updates: HashSet<Value> = updates.iter().filter(shares_object).map(|at| at.instruction).collect();
        !updates.is_empty() && stretches::from(load.instruction, &ends).iter().any(|at| updates.contains(at))
    };
    let is_in_loop = |load: Value| {
        load.next_instruction().is_some_and(|next| stretches::from(next, &no_ends).contains(&load))
    };
    let role = |access: &Access| {
        let instruction = access.instruction;
        let plain = if access.kind == Use::Read { Manner::Read } else { Manner::Write };
        let is_atomic = || instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic;
        let (manner, acquires) = match instruction.opcode() {
            _ if access.kind == Use::Atomic => (Manner::AtomicWrite, instruction.is_used()),
            _ if access.pointer().ty().address_space() == space::PRIVATE => (plain, false),
            Some(LLVMLoad)
                if is_atomic() || instruction.is_volatile() && (has_fence || is_in_loop(instruction)) =>
            {
                (Manner::Peek, true)
            }
            Some(LLVMLoad) if precedes_update(access) => (Manner::Peek, false),
            Some(LLVMStore) if is_atomic() || instruction.is_volatile() && has_fence => {
                (Manner::AtomicWrite, false)
            }
            _ => (plain, false),
        };
        // OpenCL 1's exchanges promise no order, and SPIR-V says so, but kernels build locks from them.
        let is_exchange = instruction.is(LLVMAtomicCmpXchg)
            || instruction.is(LLVMAtomicRMW) && instruction.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg;
        let is_ordered = manner == Manner::AtomicWrite
            && (is_exchange
                || is_atomic() && instruction.ordering() != Ordering::LLVMAtomicOrderingMonotonic);
        Role { manner, acquires, is_ordered }
    };
    accesses.iter().map(role).collect()
}
