//! Where work-items that run in step part and meet again: partial linearisation (Moll and Hack, PLDI 2018).
//!
//! A branch on which the items agree stays a branch. Where they may disagree, the earlier successor runs and
//! the later one is deferred; control then always moves to the earliest block at which items may be waiting.

use std::collections::BTreeSet;

use super::cfg::Cfg;

pub struct Control {
    pub divergent_branch: Vec<bool>,
    /// Items may leave the loop at different times.
    pub divergent_loop: Vec<bool>,
    /// Items may arrive along different edges or at different times, or none may arrive at all.
    pub mixed: Vec<bool>,
    /// The later blocks at which items may be waiting while a block runs. One past the last is the return.
    deferred: Vec<BTreeSet<usize>>,
}

impl Control {
    pub fn new(cfg: &Cfg) -> Self {
        let count = cfg.blocks.len() + 1;
        Self {
            divergent_branch: vec![false; count],
            divergent_loop: vec![false; cfg.loops.len()],
            mixed: vec![false; count],
            deferred: vec![BTreeSet::new(); count],
        }
    }

    /// Passes a block's state on to later ones. Returns whether one more loop was found to diverge.
    pub fn visit(&mut self, cfg: &Cfg, block: usize, divergent: bool) -> bool {
        if let Some(headed) = cfg.headed_by(block).filter(|headed| self.divergent_loop[*headed]) {
            self.deferred[block].extend(&cfg.loops[headed].exits);
        }
        self.divergent_branch[block] |= divergent;
        let mut forward: Vec<usize> =
            cfg.successors[block].iter().copied().filter(|to| *to > block).collect();
        if cfg.successors[block].is_empty() {
            forward.push(cfg.blocks.len());
        }

        // The block may be skipped.
        self.route(block, &[]);
        if self.divergent_branch[block] {
            forward.iter().for_each(|to| self.mixed[*to] = true);
            self.route(block, &forward);
        } else {
            forward.iter().for_each(|to| self.route(block, &[*to]));
        }

        let mut changed = false;
        for left in forward.iter().flat_map(|to| cfg.loops_left(block, *to)) {
            let others_stay = self.deferred[block].first().is_some_and(|at| cfg.loops[left].contains(*at));
            if self.divergent_branch[block] || others_stay {
                changed |= !std::mem::replace(&mut self.divergent_loop[left], true);
            }
        }
        changed
    }

    fn route(&mut self, from: usize, targets: &[usize]) {
        let mut waiting = self.deferred[from].clone();
        waiting.iter().for_each(|at| self.mixed[*at] = true);
        waiting.extend(targets);
        if let Some(next) = waiting.pop_first() {
            waiting.iter().for_each(|at| self.mixed[*at] = true);
            self.deferred[next].append(&mut waiting);
        }
    }

    /// The block that runs after `from` has sent its items to `targets`.
    pub fn next(&self, from: usize, targets: &[usize]) -> Option<usize> {
        self.deferred[from].first().into_iter().chain(targets).copied().min()
    }

    /// Whether items may reach this block from different iterations of a loop.
    pub fn ends_divergent_loop(&self, cfg: &Cfg, block: usize) -> bool {
        let mut left = cfg.predecessors[block].iter().flat_map(|from| cfg.loops_left(*from, block));
        left.any(|left| self.divergent_loop[left])
    }

    /// For each block, whether all items that entered the function run it together.
    pub fn unmasked_blocks(&self, cfg: &Cfg) -> Vec<bool> {
        let mut unmasked = vec![true; cfg.blocks.len()];
        for block in 1..cfg.blocks.len() {
            let parent = unmasked[cfg.parent[block]];
            unmasked[block] = match cfg.headed_by(block) {
                Some(headed) => parent && !self.divergent_loop[headed],
                None if cfg.follows_parent[block] => parent,
                None => !self.mixed[block] && cfg.predecessors[block].iter().all(|from| unmasked[*from]),
            };
        }
        unmasked
    }
}
