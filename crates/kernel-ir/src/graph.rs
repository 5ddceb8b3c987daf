//! Walks over graphs of values and of blocks.

use bulkhead_llvm::{Block, Value};
use rustc_hash::FxHashSet;

/// The roots and all that follows from them, each once.
pub fn closure(roots: &[Value], mut next: impl FnMut(Value) -> Vec<Value>) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    let mut found: Vec<Value> = roots.iter().copied().filter(|root| seen.insert(*root)).collect();
    let mut done = 0;
    while let Some(value) = found.get(done).copied() {
        found.extend(next(value).into_iter().filter(|value| seen.insert(*value)));
        done += 1;
    }
    found
}

/// The blocks that `entry` reaches along the given edges, in reverse post-order.
pub fn reverse_post_order(entry: Block, edges: impl Fn(Block) -> Vec<Block>) -> Vec<Block> {
    let mut seen = FxHashSet::from_iter([entry]);
    let (mut order, mut stack) = (Vec::new(), vec![(entry, edges(entry))]);
    while let Some((block, waiting)) = stack.last_mut() {
        match waiting.pop() {
            Some(next) if seen.insert(next) => stack.push((next, edges(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
