//! `float-updates`: makes one atomic addition of the ways in which OpenCL 1 has to spell it.
//!
//! | Spelling | Condition |
//! |---|---|
//! | `old = *p; atomic_cmpxchg(p, old, old + x)` | Nothing is written between the two |
//! | `do seen = atomic_cmpxchg(p, old = seen, old + x); while (seen != old)` | The loop does nothing else |
//! | `atomic_xchg(p, atomic_xchg(p, 0) + x)` | Nothing is read or written between the two |
//!
//! The result is that of a run in which no other item came between the read and the write, which is always a possible
//! one. The exchange then never fails, and LLVM removes the retries. In a vector they would cost a round for each lane.

use bulkhead_llvm::AtomicOp::{LLVMAtomicRMWBinOpFAdd, LLVMAtomicRMWBinOpFSub, LLVMAtomicRMWBinOpXchg};
use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::{Builder, Ordering, Value};

use crate::analysis::conditions::conjuncts;
use crate::analysis::waiting::{is_member, without_casts};

/// Returns whether there were any.
pub fn fuse(function: Value) -> bool {
    let writes =
        Vec::from_iter(function.instructions().filter(|at| at.is(LLVMAtomicCmpXchg) || is_swap(*at)));
    // A swap that is the read of a later one comes first, and is passed over before it goes.
    writes.into_iter().filter_map(Update::ending_in).map(Update::rewrite).count() > 0
}

fn is_swap(instruction: Value) -> bool {
    instruction.is(LLVMAtomicRMW) && instruction.atomic_op() == LLVMAtomicRMWBinOpXchg
}

struct Update {
    read: Value,
    write: Value,
    sum: Value,
    addend: Value,
    /// What is computed from the old value before the write, in order.
    derived: Vec<Value>,
}

impl Update {
    fn ending_in(write: Value) -> Option<Self> {
        let sum = without_casts(write.operand(write.operand_count() - 1));
        let sides = match sum.opcode().filter(|_| !sum.ty().is_vector())? {
            LLVMFAdd => 0..2,
            LLVMFSub => 0..1,
            _ => return None,
        };
        sides.into_iter().find_map(|side| {
            let (read, addend) = (without_casts(sum.operand(side)), sum.operand(1 - side));
            let (between, mut derived) = (between(read, write)?, Vec::new());
            for at in &between {
                if at.operands().any(|from| from == read || derived.contains(&from)) {
                    derived.push(*at);
                }
            }
            let is_alone = [addend, write.operand(0)].iter().all(|at| *at != read && !derived.contains(at))
                && derived.iter().all(|at| at.is_speculatable() && !at.may_read());
            (is_alone && is_one_update(read, write, &between)).then_some(Self {
                read,
                write,
                sum,
                addend,
                derived,
            })
        })
    }

    fn rewrite(self) {
        let Self { read, write, sum, addend, derived } = self;
        let builder = Builder::before(write);
        let operation = if sum.is(LLVMFAdd) { LLVMAtomicRMWBinOpFAdd } else { LLVMAtomicRMWBinOpFSub };
        let old = builder.atomic(
            operation,
            write.operand(0),
            addend,
            Ordering::LLVMAtomicOrderingSequentiallyConsistent,
        );
        let as_read = builder.bitcast(old, read.ty());
        derived.into_iter().for_each(|at| _ = builder.insert(at.detach()));
        let outcome = if is_swap(write) {
            builder.bitcast(read.operand(1), write.ty())
        } else {
            let found =
                builder.insert_member(write.ty().poison(), builder.bitcast(old, write.ty().member(0)), 0);
            builder.insert_member(found, builder.types.int(1).constant(1), 1)
        };
        write.replace_with(outcome);
        read.replace_with(as_read);
    }
}

/// The instructions between two of one block.
fn between(first: Value, last: Value) -> Option<Vec<Value>> {
    (first.is_instruction() && first.block() == last.block()).then(|| {
        let later = std::iter::successors(first.next_instruction(), |at| at.next_instruction());
        later.take_while(|at| *at != last).collect()
    })
}

fn is_one_update(read: Value, write: Value, between: &[Value]) -> bool {
    let has_one_address = || read.address().map(without_casts) == Some(without_casts(write.operand(0)));
    let is_undisturbed = between.iter().all(|at| !at.may_write());
    if is_swap(write) {
        is_swap(read)
            && read.operand(1).is_zero()
            && has_one_address()
            && between.iter().all(|at| !at.may_read() && !at.may_write())
    } else {
        without_casts(write.operand(1)) == read
            && is_undisturbed
            && (read.is(LLVMLoad) && has_one_address() || read.is(LLVMPHI) && only_retries(read, write))
    }
}

/// Whether the exchange's block is a loop that ends with its success, and carries nothing but what it last read.
fn only_retries(expected: Value, exchange: Value) -> bool {
    let block = exchange.block();
    let ([then, otherwise], Some(condition)) =
        (&Vec::from_iter(block.successors())[..], block.terminator().condition())
    else {
        return false;
    };
    let means = |outcome: bool, has_succeeded: bool| {
        conjuncts(condition, outcome)
            .into_iter()
            .any(|(test, holds)| holds == has_succeeded && is_member(test, exchange, 1))
    };
    let stays_on = *then == block;
    stays_on != (*otherwise == block)
        && means(stays_on, false)
        && means(!stays_on, true)
        && block.phis().count() == 1
        && expected.incoming().all(|(value, from)| from != block || is_member(value, exchange, 0))
        && block.instructions().all(|at| at == exchange || !at.may_write())
}
