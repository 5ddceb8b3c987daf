//! Finds loops that may wait for another work-item or for the host.
//!
//! Under masks, the lane that holds a lock cannot go on to release it while its neighbours spin. So a loop counts as
//! a wait unless it is proved not to be one, in one of three ways:
//!
//! - Its end depends on no atomic or volatile read, whether through values, branches or memory.
//! - `retry-loops`: it goes round only after a compare-exchange has failed that expected what was last read from
//!   its address, as in `do old = *p; while (atomic_cmpxchg(p, old, old + x) != old)`. That fails only if another
//!   has succeeded, so some item always gets through.
//! - `work-counters`: it depends only on counters that hand out work, as in `while ((i = atomic_inc(next)) < n)`.
//!   [`super::counters`] has the condition.

use super::counters::hands_out_work;
use super::dependence::{Branch, branches_in};
use bulkhead_kernel_ir::inline::outlined_callee;
use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_kernel_ir::is_atomic_or_volatile;
use bulkhead_kernel_ir::objects::Memory;
use bulkhead_llvm::{IntPredicate::*, Opcode::*, Value};
use bulkhead_protocol::tuning::Optimisation::RetryLoops;
use bulkhead_protocol::tuning::Optimisation::WorkCounters;
use rustc_hash::FxHashSet;

use super::cfg::{Cfg, Loop};
use super::conditions::conjuncts;
use super::is_barrier;
use crate::options::Options;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiting {
    Never,
    /// Each iteration meets a barrier, so no item of the group can be kept from running.
    AsGroup,
    Alone,
}

#[derive(Clone, Copy)]
pub struct Waits<'a> {
    pub options: &'a Options,
    /// Some function that stays a call has atomic or volatile accesses.
    pub calls_may_poll: bool,
}

impl Waits<'_> {
    /// With the read on which the wait depends.
    pub fn in_function(self, cfg: &Cfg) -> (Waiting, Option<Value>) {
        let kind = |around: &Loop| match always_run(cfg, around)
            .any(|block| cfg.blocks[block].instructions().any(is_barrier))
        {
            true => Waiting::AsGroup,
            false => Waiting::Alone,
        };
        let waits =
            cfg.loops.iter().filter_map(|around| Some((kind(around), Some(self.in_loop(cfg, around)?))));
        waits.max_by_key(|(kind, _)| *kind).unwrap_or((Waiting::Never, None))
    }

    /// A read for which the loop may wait.
    pub fn in_loop(self, cfg: &Cfg, around: &Loop) -> Option<Value> {
        let mut polls = self.polls_that_end(cfg, around);
        polls.retain(|poll| {
            self.calls_may_poll || !self.options.attempt(WorkCounters, || hands_out_work(cfg, *poll))
        });
        polls
            .first()
            .copied()
            .filter(|_| !self.options.attempt(RetryLoops, || only_retries(cfg, around, &polls)))
    }

    /// The reads in a loop that may see another's write, and on which its end depends.
    fn polls_that_end(self, cfg: &Cfg, around: &Loop) -> Vec<Value> {
        let blocks = around.header..=around.latch;
        let body = || cfg.blocks[blocks.clone()].iter().flat_map(|block| block.instructions());
        let has_fence = body().any(|at| at.is(LLVMFence));
        let has_barrier = body().any(is_barrier);
        let is_poll = |at: Value| {
            let Some(address) = at.address() else {
                return self.calls_may_poll && outlined_callee(at).is_some();
            };
            // `while (!*flag) mem_fence(...)` is a data race, but OpenCL 1 had nothing better. Between barriers, the
            // same can watch shared virtual memory.
            let memory = Memory::at(address);
            let is_read_afresh =
                has_fence || has_barrier && memory != Memory::Any && memory.is_open_to_others();
            memory != Memory::Private
                && (is_atomic_or_volatile(at) || is_read_afresh && !cfg.defines(around, address))
        };
        if !body().any(is_poll) {
            return Vec::new();
        }

        let exiting = |block: &usize| cfg.successors[*block].iter().any(|to| !around.contains(*to));
        let mut waiting: Vec<Value> =
            blocks.clone().filter(exiting).filter_map(|at| cfg.condition(at)).collect();
        let mut branches = branches_in(cfg, around);
        let mut deciding = |at: Value| {
            let block = cfg.number[&at.block()];
            let tells_apart = |branch: &Branch| {
                let is_behind = |from| (branch.block..block).contains(&cfg.number[&from]);
                let mut values = at.incoming().filter(|(_, from)| is_behind(*from)).map(|(value, _)| value);
                values.next().is_some_and(|first| values.any(|value| value != first))
            };
            let decides = |branch: &mut Branch| {
                branch.reach.contains(&block)
                    || at.is(LLVMPHI) && branch.reach.end == block && tells_apart(branch)
            };
            Vec::from_iter(branches.extract_if(.., decides).map(|branch| branch.condition))
        };
        let written = |at: Value| Some((at, Memory::written_by(at)?));
        let mut writes: Vec<(Value, Memory)> = body().filter_map(written).collect();
        waiting.extend(
            blocks.clone().filter(exiting).flat_map(|block| deciding(cfg.blocks[block].terminator())),
        );
        let (mut seen, mut polls) = (FxHashSet::default(), Vec::new());
        while let Some(value) = waiting.pop() {
            if !cfg.defines(around, value) || !seen.insert(value) {
                continue;
            }
            waiting.extend(value.operands());
            let read = Memory::read_by(value);
            match read {
                Some(_) if is_poll(value) => polls.push(value),
                Some(read) => {
                    waiting.extend(writes.extract_if(.., |at| at.1.may_overlap(read)).map(|at| at.0))
                }
                None => {}
            }
            // Branches decide whether it was stored, which edge it came along, or which lanes vote.
            let is_vote = Intrinsic::of_call(value).is_some_and(Intrinsic::needs_sub_groups);
            if value.may_write() || is_vote || value.is(LLVMPHI) {
                waiting.extend(deciding(value));
            }
        }
        polls
    }
}

/// The blocks that every iteration runs on its way to the latch.
fn always_run(cfg: &Cfg, around: &Loop) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(around.latch), |at| (*at > around.header).then(|| cfg.parent[*at]))
}

pub fn without_casts(mut value: Value) -> Value {
    while matches!(value.opcode(), Some(LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze)) {
        value = value.operand(0);
    }
    value
}

/// Member 0 of an exchange's result is what it read, and member 1 whether it succeeded.
pub fn is_member(value: Value, exchange: Value, member: u32) -> bool {
    let value = without_casts(value);
    value.is(LLVMExtractValue) && value.operand(0) == exchange && value.indices() == [member]
}

fn only_retries(cfg: &Cfg, around: &Loop, polls: &[Value]) -> bool {
    let is_retried = |exchange: &Value| {
        let retry = Retry { cfg, around, exchange: *exchange };
        !cfg.defines(around, without_casts(exchange.operand(0)))
            && retry.leaves_on_success()
            && retry.is_fresh(exchange.operand(1), Retry::DEEPEST)
    };
    polls.iter().filter(|poll| poll.is(LLVMAtomicCmpXchg)).any(is_retried)
}

struct Retry<'a> {
    cfg: &'a Cfg,
    around: &'a Loop,
    exchange: Value,
}

impl Retry<'_> {
    const DEEPEST: u32 = 4;

    fn is_member(&self, value: Value, member: u32) -> bool {
        is_member(value, self.exchange, member)
    }

    /// Whether a condition can have this value only if the exchange has failed in this iteration.
    fn means_failure(&self, condition: Value, holds: bool, depth: u32) -> bool {
        conjuncts(condition, holds).into_iter().any(|(test, holds)| {
            if !test.is(LLVMICmp) || !matches!(test.int_predicate(), LLVMIntEQ | LLVMIntNE) {
                let is_joined =
                    test.is(LLVMPHI) && self.needs_failure(test, &|bit| (bit != 0) == holds, depth);
                return is_joined || !holds && self.is_member(test, 1);
            }
            let are_equal = holds == (test.int_predicate() == LLVMIntEQ);
            let compares = |read, expected| {
                self.is_member(test.operand(read), 0)
                    && without_casts(test.operand(expected)) == without_casts(self.exchange.operand(1))
            };
            let by_constant =
                |other: i64| self.needs_failure(test.operand(0), &|n| (n == other) == are_equal, depth);
            !are_equal && (compares(0, 1) || compares(1, 0))
                || test.operand(1).as_int().is_some_and(by_constant)
        })
    }

    /// Whether a choice among constants gives a wanted one only after a failure. Clang routes a `break` that way.
    fn needs_failure(&self, value: Value, is_wanted: &dyn Fn(i64) -> bool, depth: u32) -> bool {
        if let Some(constant) = value.as_int() {
            return !is_wanted(constant);
        }
        let block = self.cfg.place_of(value).filter(|block| self.around.contains(*block) && depth > 0);
        let Some(block) = block else { return false };
        let inner = |from: Value| self.needs_failure(from, is_wanted, depth - 1);
        let is_flag = value.ty().is_integer() && value.ty().bits() == 1;
        match value.opcode() {
            // A header's phi may bring a value from an earlier iteration.
            Some(LLVMPHI) => self.cfg.headed_by(block).is_none() && value.operands().all(inner),
            Some(LLVMSelect) => [(true, 1), (false, 2)].into_iter().all(|(holds, arm)| {
                inner(value.operand(arm)) || self.means_failure(value.operand(0), holds, depth - 1)
            }),
            _ => {
                is_flag
                    && [false, true].into_iter().all(|holds| {
                        !is_wanted(-i64::from(holds)) || self.means_failure(value, holds, depth - 1)
                    })
            }
        }
    }

    /// Whether every iteration passes a branch that keeps it in the loop only if the exchange has failed.
    fn leaves_on_success(&self) -> bool {
        always_run(self.cfg, self.around).any(|block| {
            let Some(condition) = self.cfg.condition(block) else { return false };
            let stays = [0, 1].map(|edge| self.around.contains(self.cfg.successors[block][edge]));
            stays[0] != stays[1] && self.means_failure(condition, stays[0], Self::DEEPEST)
        })
    }

    /// Whether a value, in every iteration but the first, was read from the address in this one or the last.
    fn is_fresh(&self, value: Value, depth: u32) -> bool {
        let value = without_casts(value);
        let inner = |from: Value| depth > 0 && self.is_fresh(from, depth - 1);
        match value.opcode().filter(|_| self.cfg.defines(self.around, value)) {
            Some(LLVMLoad) => without_casts(value.operand(0)) == without_casts(self.exchange.operand(0)),
            Some(LLVMExtractValue) => self.is_member(value, 0),
            // C11's form replaces the expected value only on failure, and success has left the loop.
            Some(LLVMSelect) if self.is_member(value.operand(0), 1) => inner(value.operand(2)),
            Some(LLVMSelect) => value.operands().skip(1).all(inner),
            Some(LLVMPHI) => {
                let is_inside = |from| self.cfg.number.get(&from).is_some_and(|at| self.around.contains(*at));
                value.incoming().all(|(source, from)| !is_inside(from) || inner(source))
            }
            _ => false,
        }
    }
}
