//! `fission`: cuts a loop with more sums than the processor has registers into several, each with some of the sums.
//!
//! Condition: the loop is one block that writes nothing and has no atomic or volatile read, so it can be repeated.
//! A product of matrices that was blocked for a GPU keeps 16 to 64 sums in each work-item.

use bulkhead_kernel_ir::is_atomic_or_volatile;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Block, Builder, Opcode::LLVMPHI, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::plan::cost;
use crate::target::Target;

/// Returns whether any loop was cut. The unused parts of each copy are left for LLVM to remove.
pub fn split_crowded_loops(cfg: &Cfg, shapes: &Shapes, target: Target) -> bool {
    let bodies = cfg.loops.iter().filter(|around| around.header == around.latch);
    let cuts: Vec<(Block, Vec<Vec<Value>>)> = bodies
        .map(|around| cfg.blocks[around.header])
        .filter_map(|body| Some((body, share_out(body, shapes, target)?)))
        .collect();
    for (body, shares) in &cuts {
        shares[1..].iter().for_each(|sums| run_before(*body, sums));
    }
    !cuts.is_empty()
}

fn share_out(body: Block, shapes: &Shapes, target: Target) -> Option<Vec<Vec<Value>>> {
    // A quarter of the registers is left for what the sums are made of.
    let room = 0.75 * f64::from(target.registers());
    let sums: Vec<Value> = body.phis().filter(|phi| cost::is_data(*phi, shapes)).collect();
    let needed: f64 = sums.iter().map(|sum| cost::registers(sum.ty(), shapes, target)).sum();
    if needed <= room + 2.0 || body.instructions().any(|at| at.may_write() || is_atomic_or_volatile(at)) {
        return None;
    }
    let each = sums.len().div_ceil((needed / room).ceil() as usize);
    let shares: Vec<Vec<Value>> = sums.chunks(each).map(Vec::from).collect();
    let work = |at: Value| match at.address() {
        Some(address) if address.ty().address_space() == space::GLOBAL && !shapes.of(at).is_uniform() => 3,
        Some(_) => 1,
        None if at.is(LLVMPHI) => 0,
        None if at.ty().is_integer() || at.ty().is_pointer() => cost::is_data(at, shapes).into(),
        None => 1,
    };
    let total: usize = shares.iter().flat_map(|share| needed_for(body, share)).map(work).sum();
    // The loops repeat some of the work, but spare each surplus sum a load and a store.
    let whole = body.instructions().map(work).sum::<usize>() + 2 * (sums.len() - each);
    (shares.len() > 1 && total < whole).then_some(shares)
}

/// The instructions of a loop that made only these sums.
fn needed_for(body: Block, sums: &[Value]) -> FxHashSet<Value> {
    let (mut waiting, mut needed) = ([sums, &[body.terminator()]].concat(), FxHashSet::default());
    while let Some(value) = waiting.pop() {
        if value.is_instruction() && value.block() == body && needed.insert(value) {
            waiting.extend(value.operands());
        }
    }
    needed
}

/// Puts a copy of the loop before it, and has later code take these sums from the copy.
fn run_before(body: Block, sums: &[Value]) {
    let on_edge = |phi: Value, is_back: bool| {
        phi.incoming().find(|(_, from)| (*from == body) == is_back).expect("a loop is entered and repeated")
    };
    // The old preheader's branch moves on to a block of its own, which the loop's phis then name.
    let before = on_edge(sums[0], false).1;
    let after = before.terminator().split_before();
    let builder = Builder::at_end(before);
    let copy = builder.new_block("");
    before.terminator().set_successor(0, copy);
    builder.go_to_end(copy);

    let mut copies: FxHashMap<Value, Value> =
        body.phis().map(|phi| (phi, builder.phi(phi.ty(), &[(on_edge(phi, false).0, before)]))).collect();
    for original in body.instructions().skip(copies.len()) {
        copies.insert(original, builder.copy(original, |at| copies.get(&at).copied().unwrap_or(at)));
    }
    let copied = |at: Value| copies.get(&at).copied().unwrap_or(at);
    body.phis().for_each(|phi| copied(phi).add_incoming(copied(on_edge(phi, true).0), copy));
    for (index, successor) in (0..).zip(body.successors()) {
        copy.terminator().set_successor(index, if successor == body { copy } else { after });
    }

    for sum in sums.iter().flat_map(|phi| [*phi, on_edge(*phi, true).0]).filter(|at| copies.contains_key(at))
    {
        for user in sum.users().into_iter().filter(|user| user.block() != body) {
            let places = (0..).zip(user.operands()).filter(|(_, operand)| *operand == sum);
            places.for_each(|(place, _)| user.set_operand(place, copied(sum)));
        }
    }
}
