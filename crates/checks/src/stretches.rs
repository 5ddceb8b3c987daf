//! The stretches of a kernel between barriers. Only accesses within one stretch can race.

use std::collections::HashSet;
use std::iter::successors;

use bulkhead_llvm::{AtomicOp, Opcode::*, Ordering, Value};

/// For the kernel's start and for each barrier, the instructions that may run before the next barrier.
pub fn all(kernel: Value, barriers: &[Value]) -> Vec<Vec<Value>> {
    let ends: HashSet<Value> = barriers.iter().copied().collect();
    let resumptions = barriers.iter().filter_map(|barrier| barrier.next_instruction());
    [kernel.entry_block().first_non_phi()]
        .into_iter()
        .chain(resumptions)
        .map(|start| from(start, &ends))
        .collect()
}

/// The instructions that may run from this one on, before any of the `ends`.
pub fn from(start: Value, ends: &HashSet<Value>) -> Vec<Value> {
    let (mut found, mut waiting, mut entered) = (Vec::new(), vec![start], HashSet::new());
    while let Some(first) = waiting.pop() {
        found.extend(successors(Some(first), |at| at.next_instruction()).take_while(|at| !ends.contains(at)));
        if !ends.contains(&first) && found.last() == Some(&first.block().terminator()) {
            let next = first.block().successors().filter(|block| entered.insert(*block));
            waiting.extend(next.map(|block| block.first_non_phi()));
        }
    }
    found
}

/// Whether work-items may order their accesses here by other means than a barrier of the whole group: by a
/// lock, a flag, a ticket, or a barrier of their sub-group.
pub fn has_own_order(stretch: &[Value]) -> bool {
    let has_fence = stretch.iter().any(|at| at.is(LLVMFence));
    stretch.iter().any(|at| match at.opcode() {
        Some(LLVMAtomicCmpXchg) => true,
        Some(LLVMLoad | LLVMStore) => at.ordering() != Ordering::LLVMAtomicOrderingNotAtomic,
        Some(LLVMAtomicRMW) if at.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg => true,
        Some(LLVMAtomicRMW) => {
            at.is_used() && (has_fence || at.ordering() != Ordering::LLVMAtomicOrderingMonotonic)
        }
        _ => at.callee().is_some_and(is_sub_group_barrier),
    })
}

pub fn is_sub_group_barrier(function: Value) -> bool {
    function.name() == "__bh_sub_group_barrier"
}
