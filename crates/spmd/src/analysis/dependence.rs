//! Which blocks of a loop each of its branches has a say in.

use std::ops::Range;

use bulkhead_llvm::Value;

use super::cfg::{Cfg, Loop};

pub struct Branch {
    pub block: usize,
    pub condition: Value,
    /// The blocks of which it may decide whether or how often they run. They end where its ways meet again.
    pub reach: Range<usize>,
}

pub fn branches_in(cfg: &Cfg, around: &Loop) -> Vec<Branch> {
    let end = around.latch + 1;
    let (mut joins, mut found) = (vec![end; end + 1], Vec::new());
    for block in (around.header..end).rev() {
        // A way back leads on to any of that loop's exits.
        let onward =
            cfg.successors[block].iter().flat_map(|to| match cfg.headed_by(*to).filter(|_| *to <= block) {
                Some(again) => [&cfg.loops[again].exits[..], &[block + 1]].concat(),
                None => vec![*to],
            });
        let meet = |mut a: usize, mut b: usize| {
            while a != b {
                (a, b) = if a < b { (joins[a], b) } else { (a, joins[b]) };
            }
            a
        };
        joins[block] =
            onward.map(|to| if to > block { to.min(end) } else { end }).reduce(meet).unwrap_or(end);
        let inner =
            cfg.loops_around(block).map(|at| &cfg.loops[at]).take_while(|at| at.header > around.header);
        let first =
            inner.filter(|at| !at.contains(joins[block])).last().map_or(block + 1, |left| left.header);
        found.extend(cfg.condition(block).map(|condition| Branch {
            block,
            condition,
            reach: first..joins[block],
        }));
    }
    found
}
