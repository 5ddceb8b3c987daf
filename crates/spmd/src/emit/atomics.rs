//! Atomics. In general each active lane makes its own, one after another.
//!
//! | Optimisation | Condition | Example |
//! |---|---|---|
//! | `local-atomics` | The memory is local, and so reached by one thread | `atomic_inc(&bins[x])` |
//! | `combined-atomics` | The lanes have one address, and each one's old value can be worked out or is unused | `atomic_add(sum, x)` |
//! | | For floats they are applied in the lanes' order, under one compare-exchange | `atomic_fetch_add(sum, 1.5f)` |
//! | `futile-atomics` | The update is relaxed, and a load shows that it would change nothing | `atomic_max(best, x)` |

use super::tile::count;
use std::ops::Range;

use bulkhead_kernel_ir::is_atomic;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{AtomicOp, AtomicOp::*, IntPredicate::LLVMIntEQ, Opcode::*, Ordering, Value};
use bulkhead_protocol::tuning::Optimisation::{CombinedAtomics, FutileAtomics, LocalAtomics, Prefetch};

use super::body::{Body, Part};
use crate::analysis::is_unshared;

/// How long a thread stands back after its first failed exchange of a float, and after many.
const PAUSES: Range<i64> = 64..1024;

impl Body<'_> {
    /// The form of an update for a thread's own tallies needs none either.
    fn needs_no_lock(&self, atomic: Value) -> bool {
        let is_local = atomic.address().is_some_and(|address| address.ty().address_space() == space::LOCAL);
        is_unshared(atomic) && (!is_local || self.options.applies(LocalAtomics))
    }

    pub fn atomic(&self, instruction: Value, part: Part) -> Option<Value> {
        let lanes_apart = instruction.address().filter(|address| !self.shapes.of(*address).is_uniform());
        if let Some(address) =
            lanes_apart.filter(|_| !self.needs_no_lock(instruction) && self.options.applies(Prefetch))
        {
            self.claim_lines(address, part);
        }
        let may_combine =
            lanes_apart.is_none() && self.wide.width > 1 && self.options.allows(CombinedAtomics);
        let together = match instruction.opcode().filter(|_| may_combine) {
            Some(LLVMAtomicRMW) if !instruction.ty().is_integer() => self.combined_floats(instruction, part),
            Some(LLVMAtomicRMW) => self.combined(instruction, part),
            Some(LLVMAtomicCmpXchg) => {
                self.if_active(part, self.wide.ty(instruction.ty()), || Some(self.contend(instruction, part)))
            }
            _ => None,
        };
        together.inspect(|_| self.options.note(CombinedAtomics)).or_else(|| {
            self.lane_by_lane(
                instruction,
                part,
                self.needs_no_lock(instruction) && instruction.is(LLVMAtomicRMW),
            )
        })
    }

    /// A compare-exchange of all lanes on one address. Those that expect something other than what a lane has
    /// just left there fail at that moment, with no locked operation of their own.
    fn contend(&self, instruction: Value, part: Part) -> Value {
        let (wide, ty) = (self.wide, self.wide.ty(instruction.ty()));
        let (before, each) = (wide.block(), wide.new_block("contend"));
        wide.jump(each);
        wide.go_to_end(each);
        let (waiting, so_far) =
            (wide.phi(part.mask.ty(), &[(part.mask, before)]), wide.phi(ty, &[(ty.zero(), before)]));
        let lane = wide.lowest(wide.bits(waiting));
        let own = |operand: Value| match self.shapes.of(operand).is_uniform() {
            true => self.base(operand, part.index),
            false => wide.extract(self.vector(operand, part.index), lane),
        };
        let outcome = self.for_one_item(instruction, own).expect("a compare-exchange has a result");
        let left = wide.broadcast(wide.select(
            wide.member(outcome, 1),
            own(instruction.operand(2)),
            wide.member(outcome, 0),
        ));
        let failed = wide.insert_member(so_far, wide.blend(waiting, left, wide.member(so_far, 0)), 0);
        let results = wide.with_lane(failed, outcome, lane);
        let others = wide.with_lane(waiting, wide.types.int(1).zero(), lane);
        let rest =
            wide.both(others, wide.compare(LLVMIntEQ, self.vector(instruction.operand(1), part.index), left));
        waiting.add_incoming(rest, wide.block());
        so_far.add_incoming(results, wide.block());
        let after = wide.new_block("");
        wide.branch(wide.any(rest), each, after);
        wide.go_to_end(after);
        results
    }

    /// A locked operation lets nothing overtake it, so the lanes' cache lines are asked for together first.
    fn claim_lines(&self, pointer: Value, part: Part) {
        let (wide, addresses) = (self.wide, self.lane_addresses(pointer, part));
        for lane in 0..wide.width.into() {
            wide.prefetch(wide.freeze(self.address_of(addresses, wide.types.i32(lane))), true);
        }
    }

    /// One instruction for one item, with the operands given.
    pub fn for_one_item(&self, instruction: Value, operand: impl Fn(Value) -> Value) -> Option<Value> {
        let wide = self.wide;
        let operands: Vec<(Value, Value)> = instruction.operands().map(|old| (old, operand(old))).collect();
        let copy = || {
            wide.copy(instruction, |old| {
                operands.iter().find(|known| known.0 == old).map_or(old, |known| known.1)
            })
        };
        let new = |index: usize| operands[index].1;
        if instruction.is(LLVMAtomicRMW) && !self.needs_no_lock(instruction) {
            return self.unless_futile(instruction, new(0), new(1), copy);
        } else if !is_atomic(instruction) || !self.needs_no_lock(instruction) {
            return Some(copy());
        }
        Some(match instruction.opcode()? {
            LLVMAtomicRMW => {
                self.update_plainly(instruction.atomic_op(), new(0), new(1)).unwrap_or_else(copy)
            }
            LLVMAtomicCmpXchg => {
                let old = wide.load(new(1).ty(), new(0));
                let matches = wide.compare(LLVMIntEQ, old, new(1));
                wide.store(wide.select(matches, new(2), old), new(0));
                wide.insert_member(wide.insert_member(instruction.ty().poison(), old, 0), matches, 1)
            }
            _ => {
                let access = copy();
                access.set_ordering(Ordering::LLVMAtomicOrderingUnordered);
                access
            }
        })
    }

    /// What an update would leave in memory, if the operation is a known one.
    fn updated(&self, operation: AtomicOp, old: Value, value: Value) -> Option<Value> {
        let (wide, ty) = (self.wide, value.ty());
        Some(match operation {
            LLVMAtomicRMWBinOpXchg => value,
            LLVMAtomicRMWBinOpSub => wide.sub(old, value),
            LLVMAtomicRMWBinOpAdd => wide.add(old, value),
            LLVMAtomicRMWBinOpFAdd => wide.binary(LLVMFAdd, old, value),
            LLVMAtomicRMWBinOpFSub => wide.binary(LLVMFSub, old, value),
            LLVMAtomicRMWBinOpFMin => wide.intrinsic("llvm.minnum", ty, &[old, value]),
            LLVMAtomicRMWBinOpFMax => wide.intrinsic("llvm.maxnum", ty, &[old, value]),
            LLVMAtomicRMWBinOpAnd => wide.and(old, value),
            LLVMAtomicRMWBinOpOr => wide.or(old, value),
            LLVMAtomicRMWBinOpXor => wide.xor(old, value),
            _ => wide.intrinsic(
                &format!("llvm.{}", reduction(operation, ty.is_integer().then(|| ty.bits())?)?.0),
                ty,
                &[old, value],
            ),
        })
    }

    fn update_plainly(&self, operation: AtomicOp, address: Value, value: Value) -> Option<Value> {
        let old = self.wide.load(value.ty(), address);
        self.wide.store(self.updated(operation, old, value)?, address);
        Some(old)
    }

    /// Most minima, maxima and flags change nothing. Those that order nothing either are then just loads,
    /// which leave the cache line to all threads.
    fn unless_futile(
        &self,
        instruction: Value,
        address: Value,
        value: Value,
        update: impl FnOnce() -> Value,
    ) -> Option<Value> {
        let (wide, ty, operation) = (self.wide, value.ty(), instruction.atomic_op());
        let settles = ty.is_integer()
            && reduction(operation, ty.bits()).is_some_and(|(name, _)| !matches!(name, "add" | "xor"));
        if !settles
            || instruction.ordering() != Ordering::LLVMAtomicOrderingMonotonic
            || !self.options.applies(FutileAtomics)
        {
            return Some(update());
        }
        let old = wide.load_aligned(ty, address, instruction.alignment());
        old.set_ordering(instruction.ordering());
        let is_futile = wide.compare(LLVMIntEQ, self.updated(operation, old, value)?, old);
        wide.choose(is_futile, None, || Some(old), || Some(update()))
    }

    /// Sums of floats round, so the lanes' operands cannot be added up first.
    fn combined_floats(&self, instruction: Value, part: Part) -> Option<Value> {
        let (wide, ty, operation) = (self.wide, instruction.ty(), instruction.atomic_op());
        let neutral = match operation {
            LLVMAtomicRMWBinOpFAdd => -0.0,
            LLVMAtomicRMWBinOpFSub => 0.0,
            LLVMAtomicRMWBinOpFMin | LLVMAtomicRMWBinOpFMax => f64::NAN,
            _ => return None,
        };
        let values = wide.blend(
            part.mask,
            self.vector(instruction.operand(1), part.index),
            wide.broadcast(ty.real(neutral)),
        );
        let (address, bits) =
            (self.base(instruction.operand(0), part.index), wide.types.int(self.layout.bits(ty) as u32));
        // What each lane finds, and what the last leaves.
        let apply = |mut current: Value| {
            let mut found = Vec::new();
            for lane in 0..wide.width.into() {
                found.push(current);
                current = self.updated(operation, current, wide.extract(values, wide.types.i32(lane)))?;
            }
            Some((wide.gather_lanes(&found), current))
        };
        self.if_active(part, wide.ty(ty), || {
            if self.needs_no_lock(instruction) {
                let (found, left) = apply(wide.load(ty, address))?;
                wide.store(left, address);
                return Some(found);
            }
            let (before, [after, retry, attempt]) =
                (wide.block(), ["", "retry", "attempt"].map(|name| wide.new_block(name)));
            wide.jump(attempt);
            wide.go_to_end(attempt);
            let pauses = wide.phi(wide.types.int(32), &[(wide.types.i32(PAUSES.start), before)]);
            let expected = wide.load(bits, address);
            expected.set_ordering(Ordering::LLVMAtomicOrderingMonotonic);
            let (found, left) = apply(wide.bitcast(expected, ty))?;
            let seen =
                wide.compare_exchange(address, expected, wide.bitcast(left, bits), instruction.ordering());
            wide.branch(wide.compare(LLVMIntEQ, seen, expected), after, retry).expect_branch(true);

            // Threads that take the cache line in long turns get more done than those that fight for each update.
            wide.go_to_end(retry);
            let (pause, argument) = self.options.target.pause();
            let argument = Vec::from_iter(argument.map(|number| wide.types.i32(number)));
            count(&wide, pauses.ty().zero(), pauses, 1, |_| {
                _ = wide.intrinsic(pause, wide.types.void(), &argument)
            });
            let longer = [wide.add(pauses, pauses), wide.types.i32(PAUSES.end)];
            pauses.add_incoming(wide.intrinsic("llvm.umin", pauses.ty(), &longer), wide.block());
            wide.jump(attempt);
            wide.go_to_end(after);
            Some(found)
        })
    }

    /// Does the work of all lanes, which have one address, in one operation. `None` if that cannot be done.
    fn combined(&self, instruction: Value, part: Part) -> Option<Value> {
        let (wide, ty, operation) = (self.wide, instruction.ty(), instruction.atomic_op());
        let (name, neutral) =
            reduction(operation, ty.is_integer().then(|| ty.bits()).filter(|bits| *bits <= 64)?)?;
        if instruction.is_used() && name != "add" {
            return None;
        }
        let values = wide.blend(
            part.mask,
            self.vector(instruction.operand(1), part.index),
            wide.ty(ty).constant(neutral),
        );
        let total = wide.intrinsic(&format!("llvm.vector.reduce.{name}"), ty, &[values]);
        let address = self.base(instruction.operand(0), part.index);
        let old = self.if_active(part, ty, || match self.needs_no_lock(instruction) {
            true => self.update_plainly(operation, address, total),
            false => self.unless_futile(instruction, address, total, || {
                wide.atomic(operation, address, total, instruction.ordering())
            }),
        })?;

        let width = wide.width as i32;
        let shifted = |sums: Value, by: i32| {
            wide.shuffle(sums.ty().zero(), sums, (0..width).map(|lane| width + lane - by))
        };
        let inclusive =
            (0..width.ilog2()).fold(values, |sums, round| wide.add(sums, shifted(sums, 1 << round)));
        let opcode = if operation == LLVMAtomicRMWBinOpSub { LLVMSub } else { LLVMAdd };
        Some(wide.binary(opcode, wide.broadcast(old), wide.sub(inclusive, values)))
    }
}

/// LLVM's name for how operands combine, and the operand that changes nothing.
fn reduction(operation: AtomicOp, bits: u32) -> Option<(&'static str, i64)> {
    let least = -1 << (bits.min(64) - 1);
    Some(match operation {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => ("add", 0),
        LLVMAtomicRMWBinOpAnd => ("and", -1),
        LLVMAtomicRMWBinOpOr => ("or", 0),
        LLVMAtomicRMWBinOpXor => ("xor", 0),
        LLVMAtomicRMWBinOpMax => ("smax", least),
        LLVMAtomicRMWBinOpMin => ("smin", !least),
        LLVMAtomicRMWBinOpUMax => ("umax", 0),
        LLVMAtomicRMWBinOpUMin => ("umin", -1),
        _ => return None,
    })
}
