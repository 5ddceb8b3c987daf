//! `split-counters`: rewrites `for (i = own_start; ...; i += common_step)` around a barrier as `own_start + common_sum`.
//! The counter then needs no place in memory, and keeps its stride.
//!
//! Condition: the step is the same for the whole group. Integers wrap, so the order of the additions does not matter.

use std::collections::BTreeSet;

use bulkhead_llvm::{Block, Builder, Opcode::*, Value};

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::prepare::added_bytes;

/// Returns whether anything was changed.
pub fn separate(cfg: &Cfg, shapes: &Shapes, resumes: &[Block]) -> bool {
    let mut changed = false;
    let with_barriers: BTreeSet<usize> =
        resumes.iter().flat_map(|at| cfg.loops_around(cfg.number[at])).collect();
    for around in with_barriers.into_iter().map(|around| &cfg.loops[around]) {
        let (header, latch) = (cfg.blocks[around.header], cfg.blocks[around.latch]);
        for phi in header.phis().filter(|phi| !shapes.of(*phi).is_same()).collect::<Vec<_>>() {
            let edge = |back: bool| phi.incoming().find(|(_, from)| (*from == latch) == back);
            let (Some((start, preheader)), Some((next, _))) = (edge(false), edge(true)) else { continue };
            if !advances(next, phi, shapes) {
                continue;
            }
            let builder = Builder::before(phi);
            let ty = if phi.ty().is_pointer() { builder.types.int(64) } else { phi.ty() };
            let sum = builder.phi(ty, &[(ty.zero(), preheader)]);
            let combine =
                |sum| if ty == phi.ty() { builder.add(start, sum) } else { builder.offset(start, sum) };

            builder.go_before(next);
            let next_sum = builder.add(sum, step(&builder, next, phi, shapes));
            sum.add_incoming(next_sum, latch);
            next.replace_uses_with(combine(next_sum));
            builder.go_before(header.first_non_phi());
            phi.replace_uses_with(combine(sum));
            // They are left in place, unused, since the analysis still holds their addresses.
            changed = true;
        }
    }
    changed
}

fn advances(next: Value, phi: Value, shapes: &Shapes) -> bool {
    let is_step = |operand: Value| operand != phi && shapes.knows(operand) && shapes.of(operand).is_same();
    let (own, steps) = (
        next.is_instruction() && next.operands().any(|at| at == phi),
        next.is(LLVMAdd) || next.is(LLVMGetElementPtr),
    );
    own && steps
        && !phi.ty().is_vector()
        && next.operands().filter(|operand| is_step(*operand)).count() as u32 == next.operand_count() - 1
}

fn step(builder: &Builder, next: Value, phi: Value, shapes: &Shapes) -> Value {
    if next.is(LLVMAdd) {
        return next.operand((next.operand(0) == phi).into());
    }
    added_bytes(builder, next, shapes.premises.layout)
}
