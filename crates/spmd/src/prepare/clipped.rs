//! `clipped-loops`: keeps the counters of a loop in step although a border moves its start for some lanes.
//!
//! In `for (a = max(-r, -x); ...; a++) s += in[x + a]` the counter has no stride, so each access would be a gather. The
//! loop instead counts from `-r`, or as much later as all lanes allow, and each lane sits out until its own start.
//!
//! Condition: the step is 1 or -1, so the count meets every start. That few rounds are sat out follows from the start
//! being one of two lines, of slope 0 and 1, which changes over where they meet.

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic, Query, calls_llvm};
use bulkhead_llvm::IntPredicate::*;
use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::{Block, Builder, Module, Value};

use crate::analysis::cfg::{Cfg, Loop};
use crate::analysis::linear::Linear;
use crate::analysis::shapes::Shapes;

/// How far apart the two lines may be where the start changes over.
const WIDEST_GAP: i64 = 4;

struct Clipped {
    before: Block,
    latch: Block,
    counter: Value,
    step: i64,
    /// The start of the items that are far from the border is this, put through these sums from the last to the first.
    usual: Value,
    sums: Vec<(Value, u32)>,
    lines: [Value; 2],
}

/// Returns whether any loop was changed. `along` gives the shapes for lanes along a dimension.
pub fn align(module: &Module, cfg: &Cfg, along: impl Fn(usize) -> Shapes) -> bool {
    let shapes = along(0);
    let mut found = Vec::from_iter(cfg.loops.iter().filter_map(|around| find(cfg, around, &shapes)));
    // The lanes' dimension is yet to be chosen, and along none may the lines part quickly.
    for dimension in 1..if found.is_empty() { 1 } else { 3 } {
        let shapes = along(dimension);
        let is_gentle =
            |line: &Value| shapes.of(*line).exact_stride().is_some_and(|by| by.unsigned_abs() <= 1);
        found.retain(|clipped| clipped.lines.iter().all(is_gentle));
    }
    // Inner loops first, whose `usual` may be an outer loop's phi.
    found.iter().rev().for_each(|clipped| rewrite(module, clipped));
    !found.is_empty()
}

fn from(phi: Value, block: Block) -> Value {
    phi.incoming().find(|(_, at)| *at == block).expect("each edge has a value").0
}

fn find(cfg: &Cfg, around: &Loop, shapes: &Shapes) -> Option<Clipped> {
    let (before, latch) = (cfg.blocks[cfg.predecessors[around.header][0]], cfg.blocks[around.latch]);
    cfg.blocks[around.header].phis().find_map(|counter| {
        let next =
            Some(from(counter, latch)).filter(|next| next.is(LLVMAdd) && next.operand(0) == counter)?;
        let step = next.operand(1).as_int().filter(|step| step.abs() == 1 && counter.ty().bits() >= 32)?;
        // LLVM writes `max(-r, -x)` as `0 - min(r, x)`.
        let (mut start, mut sums) = (from(counter, before), Vec::new());
        while (start.is(LLVMAdd) || start.is(LLVMSub))
            && let Some(side) = (0..2).find(|side| shapes.of(start.operand(1 - side)).is_uniform())
        {
            sums.push((start, side));
            start = start.operand(side);
        }
        let usual = usual_start(start, shapes)?;
        Some(Clipped { before, latch, counter, step, usual, sums, lines: lines_of(start)? })
    })
}

/// The two values between which a start chooses.
fn lines_of(start: Value) -> Option<[Value; 2]> {
    match calls_llvm(start, &["llvm.smin", "llvm.smax"]) {
        true => Some([start.operand(0), start.operand(1)]),
        false => start.is(LLVMSelect).then(|| [start.operand(1), start.operand(2)]),
    }
}

fn usual_start(start: Value, shapes: &Shapes) -> Option<Value> {
    let arms = lines_of(start)?;
    let [fixed, moving] = if shapes.of(arms[0]).is_uniform() { arms } else { [arms[1], arms[0]] };
    let slope =
        shapes.of(moving).exact_stride().filter(|by| by.abs() == 1 && shapes.of(fixed).is_uniform())?;
    if start.is(LLVMSelect) {
        // An arm that a lane does not choose may be poison, unless it is a constant.
        return (changes_over_where_they_meet(start.operand(0), fixed, moving, shapes)
            && fixed.is_constant())
        .then_some(fixed);
    }
    // Only a guess, which costs a few rounds if it is wrong: most ids are far from 0 and from the size.
    let is_size =
        |term: Value| matches!(Intrinsic::of_call(term), Some(Intrinsic::Query(Query::GlobalSize, _)));
    let is_measured_from_the_end = Linear::of_terms(&[(moving, 1), (fixed, -1)]).terms().any(is_size);
    let is_greater = (slope > 0) != is_measured_from_the_end;
    Some(if is_greater == calls_llvm(start, &["llvm.smax"]) { moving } else { fixed })
}

fn changes_over_where_they_meet(test: Value, fixed: Value, moving: Value, shapes: &Shapes) -> bool {
    let is_signed_order = test.is(LLVMICmp)
        && matches!(test.int_predicate(), LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
    let meets = |sign: i64| {
        let gap =
            Linear::of_terms(&[(moving, 1), (fixed, -1), (test.operand(0), sign), (test.operand(1), -sign)]);
        gap.terms().next().is_none() && gap.constant.abs() <= WIDEST_GAP
    };
    is_signed_order
        && test.operands().all(|side| shapes.of(side).exact_stride().is_some())
        && (meets(1) || meets(-1))
}

fn rewrite(module: &Module, &Clipped { before, latch, counter, step, usual, ref sums, .. }: &Clipped) {
    let (header, ty) = (counter.block(), counter.ty());
    let builder = Builder::before(before.terminator());
    builder.locate_at(counter);
    let usual = sums.iter().rev().fold(usual, |inner, &(sum, side)| {
        let [a, b] = [0, 1].map(|index| if index == side { inner } else { sum.operand(index) });
        if sum.is(LLVMAdd) { builder.add(a, b) } else { builder.sub(a, b) }
    });
    // With its top bit flipped, the least as an unsigned number is the least as a signed one.
    let bias = ty.constant(-1 << (ty.bits() - 1));
    let lateness =
        builder.xor(builder.mul(builder.sub(from(counter, before), usual), ty.constant(step)), bias);
    let least = intrinsics::least(module, &builder, lateness);
    let (skipped, idle_rounds) = (builder.xor(least, bias), builder.sub(lateness, least));
    let first = builder.add(usual, builder.mul(skipped, ty.constant(step)));

    let [gate, next] = ["gate", "next"].map(|name| header.function().append_block(name));
    before.terminator().set_successor(0, gate);
    let back = latch.successors().position(|to| to == header).expect("a latch goes back");
    latch.terminator().set_successor(back as u32, next);
    builder.go_to_end(gate);
    let round = builder.phi(ty, &[(ty.zero(), before)]);
    let others = header.phis().filter(|phi| *phi != counter);
    let carried =
        Vec::from_iter(others.map(|phi| (phi, builder.phi(phi.ty(), &[(from(phi, before), before)]))));
    let count = builder.add(first, builder.mul(round, ty.constant(step)));
    builder.branch(builder.compare(LLVMIntUGE, round, idle_rounds), header, next);

    builder.go_to_end(next);
    for (old, new) in &carried {
        new.add_incoming(builder.phi(new.ty(), &[(*new, gate), (from(*old, latch), latch)]), next);
    }
    round.add_incoming(builder.add(round, ty.constant(1)), next);
    builder.jump(gate);
    carried.into_iter().chain([(counter, count)]).for_each(|(old, new)| old.replace_with(new));
}
