//! Control flow under masks.
//!
//! Phis and the masks of joins are emitted as variables that each edge assigns; `mem2reg` rebuilds SSA.

use bulkhead_llvm::{Block, Opcode::*, Value};
use rustc_hash::FxHashMap;

use super::body::{Body, Lanes};
use crate::intrinsics::Intrinsic;

/// A test and a jump cost about as much as this many vector instructions.
const CHEAPER_THAN_A_TEST: usize = 12;

type Masks = Vec<Value>;

struct Flow<'a, 'b> {
    body: &'b mut Body<'a>,
    /// One more than the function has: the last follows the body.
    starts: Vec<Block>,
    masks: Vec<Masks>,
    /// What the edges emitted so far bring to each block.
    arriving: Vec<Vec<Masks>>,
    mask_variables: FxHashMap<usize, Masks>,
    phi_variables: FxHashMap<Value, Vec<Lanes>>,
}

/// Emits the whole function. Some lane of `entry_masks` must be active.
pub fn emit(body: &mut Body, entry_masks: Masks) {
    let (cfg, wide) = (body.cfg, body.wide);
    let mut starts: Vec<Block> = (0..=cfg.blocks.len()).map(|_| wide.new_block("")).collect();
    starts.reverse();
    wide.jump(starts[0]);
    let mut flow = Flow {
        body,
        starts,
        masks: Vec::new(),
        arriving: vec![Vec::new(); cfg.blocks.len()],
        mask_variables: FxHashMap::default(),
        phi_variables: FxHashMap::default(),
    };
    flow.arriving[0].push(entry_masks);
    let mut children = vec![Vec::new(); cfg.blocks.len()];
    (1..cfg.blocks.len()).for_each(|block| children[cfg.parent[block]].push(block));
    for (block, children) in children.iter().enumerate() {
        wide.go_to_end(flow.starts[block]);
        flow.block(block, children);
    }
    wide.go_to_end(flow.starts[cfg.blocks.len()]);
}

impl Flow<'_, '_> {
    fn block(&mut self, block: usize, children: &[usize]) {
        let (cfg, wide, control) = (self.body.cfg, self.body.wide, &self.body.shapes.control);
        let masks = self.masks_of(block);
        if control.mixed[block]
            && !cfg.follows_parent[block]
            && !self.is_harmless_when_idle(block)
            && let Some(next) = control.next(block, &[])
        {
            let active = wide.new_block("active");
            let test = wide.branch(wide.any(wide.union(&masks)), active, self.starts[next]);
            if self.is_rare(block) {
                test.expect_branch(false);
            }
            wide.go_to_end(active);
        }
        for phi in cfg.blocks[block].phis() {
            let load = |variable: Value| wide.load(variable.allocated_type(), variable);
            let read = |at: &Lanes| Lanes { base: at.base.map(load), vector: at.vector.map(load) };
            let lanes = self.phi_variables[&phi].iter().map(read).collect();
            self.body.values.insert(phi, lanes);
        }
        let terminator = cfg.blocks[block].terminator();
        self.body
            .run(cfg.blocks[block].instructions().filter(|at| !at.is(LLVMPHI) && *at != terminator), &masks);
        wide.locate_at(terminator);
        children.iter().for_each(|child| self.declare_variables(*child));
        self.masks.push(masks);
        self.leave(block);
    }

    fn needs_mask_variable(&self, block: usize) -> bool {
        let (cfg, control) = (self.body.cfg, &self.body.shapes.control);
        match cfg.headed_by(block) {
            Some(headed) => control.divergent_loop[headed],
            None if cfg.follows_parent[block] => false,
            None => cfg.predecessors[block].len() > 1 || control.ends_divergent_loop(cfg, block),
        }
    }

    fn masks_of(&self, block: usize) -> Masks {
        let (cfg, wide, arriving) = (self.body.cfg, self.body.wide, &self.arriving[block]);
        let edges_agree = cfg.headed_by(block).is_none()
            && !self.body.shapes.control.mixed[block]
            && arriving.iter().all(|masks| *masks == arriving[0]);
        match self.mask_variables.get(&block) {
            Some(variables) if !edges_agree => {
                variables.iter().map(|at| wide.load(at.allocated_type(), *at)).collect()
            }
            None if cfg.follows_parent[block] => self.masks[cfg.parent[block]].clone(),
            _ => arriving[0].clone(),
        }
    }

    /// The variables start anew each time the block's parent runs, so that no loop carries them.
    fn declare_variables(&mut self, block: usize) {
        let (body, wide) = (&*self.body, self.body.wide);
        let variable = |first: Value| {
            let variable = wide.variable(first.ty());
            wide.store(first, variable);
            variable
        };
        if self.needs_mask_variable(block) {
            let none = wide.full().ty().zero();
            self.mask_variables
                .insert(block, (0..body.shapes.spread.parts).map(|_| variable(none)).collect());
        }
        for phi in body.cfg.blocks[block].phis() {
            let shape = body.shapes.of(phi);
            let lanes = |_| Lanes {
                base: shape.has_base().then(|| variable(phi.ty().poison())),
                vector: (!shape.is_uniform()).then(|| variable(wide.ty(phi.ty()).poison())),
            };
            self.phi_variables.insert(phi, (0..body.part_count(phi)).map(lanes).collect());
        }
    }

    /// Whether the block is cheap, and may as well run with no lane active.
    fn is_harmless_when_idle(&self, block: usize) -> bool {
        let (cfg, shapes) = (self.body.cfg, self.body.shapes);
        let goes_to_a_join =
            matches!(cfg.successors[block][..], [to] if to > block && shapes.control.mixed[to]);
        let work = || cfg.blocks[block].instructions().filter(|at| !at.is(LLVMPHI) && !at.is(LLVMBr));
        let is_cheap = |at: Value| {
            let is_slow = at.is(LLVMFDiv) || at.callee().is_some_and(|callee| !callee.is_elementwise());
            at.is_speculatable() && !at.may_read() && (!is_slow || Intrinsic::of_call(at).is_some())
        };
        goes_to_a_join
            && !cfg.has_children(block)
            && !self.is_rare(block)
            && work().count() <= CHEAPER_THAN_A_TEST
            && work().all(is_cheap)
    }

    fn is_rare(&self, block: usize) -> bool {
        let cfg = self.body.cfg;
        let [from] = cfg.predecessors[block][..] else { return false };
        let Some([then, otherwise]) = cfg.blocks[from].terminator().branch_weights() else { return false };
        if cfg.successors[from][0] == block { 50 * then < otherwise } else { 50 * otherwise < then }
    }

    fn leave(&mut self, block: usize) {
        let (cfg, wide, control) = (self.body.cfg, self.body.wide, &self.body.shapes.control);
        let (masks, successors) = (self.masks[block].clone(), &cfg.successors[block]);
        let Some(condition) = cfg.condition(block) else {
            return self.follow(block, successors.first().copied().unwrap_or(cfg.blocks.len()), masks);
        };
        if !control.divergent_branch[block] {
            let [otherwise, then] = ["", ""].map(|name| wide.new_block(name));
            let branch = wide.branch(self.body.base(condition, 0), then, otherwise);
            if let Some(rare) = successors.iter().position(|to| self.is_rare(*to)) {
                branch.expect_branch(rare == 1);
            }
            for (edge, to) in [then, otherwise].into_iter().zip(successors) {
                wide.go_to_end(edge);
                self.follow(block, *to, masks.clone());
            }
            return;
        }

        // An idle lane's condition may be poison, which must not reach a mask.
        let votes: Masks =
            (0..masks.len()).map(|part| wide.freeze(self.body.vector(condition, part))).collect();
        let then: Masks = masks.iter().zip(&votes).map(|(mask, vote)| wide.both(*mask, *vote)).collect();
        let otherwise: Masks =
            masks.iter().zip(&votes).map(|(mask, vote)| wide.both(*mask, wide.not(*vote))).collect();
        let mut repeat = None;
        for (&to, masks) in successors.iter().zip([then, otherwise]) {
            if to <= block {
                repeat = Some((wide.any(wide.union(&masks)), self.starts[to]));
            }
            self.assign(block, to, masks);
        }
        let forward: Vec<usize> = successors.iter().copied().filter(|to| *to > block).collect();
        let next = self.starts[control.next(block, &forward).expect("one successor is not a header")];
        match repeat {
            Some((any_left, header)) => wide.branch(any_left, header, next),
            None => wide.jump(next),
        };
    }

    /// All active items take this edge.
    fn follow(&mut self, from: usize, to: usize, masks: Masks) {
        if to < self.body.cfg.blocks.len() {
            self.assign(from, to, masks);
        }
        let next = if to <= from { Some(to) } else { self.body.shapes.control.next(from, &[to]) };
        self.body.wide.jump(self.starts[next.expect("there is a target")]);
    }

    /// Hands an edge's items, and their values for the phis, to its target.
    fn assign(&mut self, from: usize, to: usize, masks: Masks) {
        let (body, cfg, wide) = (&*self.body, self.body.cfg, self.body.wide);
        let load = |variable: Value| wide.load(variable.allocated_type(), variable);
        for (variable, mask) in self.mask_variables.get(&to).into_iter().flatten().zip(&masks) {
            wide.store(
                if body.shapes.control.mixed[to] { wide.or(load(*variable), *mask) } else { *mask },
                *variable,
            );
        }
        for phi in cfg.blocks[to].phis() {
            let (value, _) =
                phi.incoming().find(|(_, at)| *at == cfg.blocks[from]).expect("each edge has a value");
            if value.is_undefined() {
                continue;
            }
            let blends = body.shapes.blends(cfg, to, phi);
            for (part, variables) in self.phi_variables[&phi].iter().enumerate() {
                let write = |variable: Value, new: Value| {
                    wide.store(
                        if blends { wide.blend(masks[part], new, load(variable)) } else { new },
                        variable,
                    );
                };
                variables.base.into_iter().for_each(|variable| write(variable, body.base(value, part)));
                variables.vector.into_iter().for_each(|variable| write(variable, body.vector(value, part)));
            }
        }
        self.arriving[to].push(masks);
    }
}
