//! Gives each cycle one entry: a block that dispatches on which of the old entries was meant.
//!
//! LLVM 22's `fix-irreducible` miscompiles a branch whose successors are both entries of one cycle.

use bulkhead_kernel_ir::graph::reverse_post_order;
use bulkhead_llvm::{Block, Builder, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A cycle with several entries.
pub struct IrreducibleLoop {
    entries: Vec<Block>,
    /// The blocks that jump to an entry, from inside or outside.
    sources: Vec<Block>,
}

/// Outer ones come first.
pub fn irreducible_loops(function: Value) -> Vec<IrreducibleLoop> {
    let all = reverse_post_order(function.entry_block(), |from| from.successors().collect());
    let mut predecessors: FxHashMap<Block, Vec<Block>> =
        all.iter().map(|block| (*block, Vec::new())).collect();
    for from in &all {
        from.successors().for_each(|to| predecessors.entry(to).or_default().push(*from));
    }
    let (mut found, mut waiting) = (Vec::new(), vec![all]);
    while let Some(blocks) = waiting.pop() {
        for cycle in cycles(&blocks, &predecessors) {
            let members: FxHashSet<Block> = cycle.iter().copied().collect();
            let is_entry = |block: &Block| predecessors[block].iter().any(|from| !members.contains(from));
            let (entries, inside): (Vec<Block>, Vec<Block>) = cycle.into_iter().partition(is_entry);
            if entries.len() > 1 {
                let mut seen = FxHashSet::default();
                let sources = entries.iter().flat_map(|entry| &predecessors[entry]).copied();
                found.push(IrreducibleLoop {
                    sources: sources.filter(|from| seen.insert(*from)).collect(),
                    entries,
                });
            }
            waiting.push(inside);
        }
    }
    found
}

/// The strongly connected parts of these blocks that have more than one, by Kosaraju's method.
fn cycles(blocks: &[Block], predecessors: &FxHashMap<Block, Vec<Block>>) -> Vec<Vec<Block>> {
    let mut unvisited: FxHashSet<Block> = blocks.iter().copied().collect();
    let mut unassigned = unvisited.clone();
    let mut finished = Vec::new();
    for &root in blocks {
        if unvisited.remove(&root) {
            let reached = reverse_post_order(root, |from| {
                from.successors().filter(|to| unvisited.contains(to)).collect()
            });
            reached.iter().for_each(|block| _ = unvisited.remove(block));
            finished.extend(reached.into_iter().rev());
        }
    }
    let mut found = Vec::new();
    for root in finished.into_iter().rev() {
        let mut part = Vec::from_iter(unassigned.take(&root));
        let mut done = 0;
        while let Some(&block) = part.get(done) {
            part.extend(predecessors[&block].iter().filter_map(|from| unassigned.take(from)));
            done += 1;
        }
        found.extend(Some(part).filter(|part| part.len() > 1));
    }
    found
}

/// The function must have no phis, and no values that live beyond their blocks.
pub fn dispatch(function: Value, cycle: &IrreducibleLoop) {
    let dispatcher = function.append_block("dispatch");
    let builder = Builder::at_end(dispatcher);
    let (types, wanted) = (builder.types, builder.variable(builder.types.int(32)));
    let cases: Vec<(i64, Block)> = (0..).zip(cycle.entries.iter().copied()).collect();
    builder.switch(builder.load(types.int(32), wanted), cycle.entries[0], &cases[1..]);
    for from in &cycle.sources {
        for (index, to) in (0..).zip(from.successors().collect::<Vec<_>>()) {
            let Some((number, _)) = cases.iter().find(|case| case.1 == to) else { continue };
            let edge = function.append_block("");
            builder.go_to_end(edge);
            builder.store(types.i32(*number), wanted);
            builder.jump(dispatcher);
            from.terminator().set_successor(index, edge);
        }
    }
}
