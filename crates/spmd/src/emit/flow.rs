//! Control flow under masks.
//!
//! Each edge assigns its items and their phi values to its target, which may run much later.
//! What is pending in this way travels along the emitted jumps, and gets phis where those meet.

use std::collections::BTreeMap;

use bulkhead_llvm::{Block, Opcode::*, Type, Value};

use super::body::{Body, Lanes};
use crate::intrinsics::Intrinsic;

/// A test and a jump cost about as much as this many vector instructions.
const CHEAPER_THAN_A_TEST: usize = 12;

type Masks = Vec<Value>;

/// Something that a block is waiting to be given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    block: usize,
    /// The phi's place in the block; `None` for the mask.
    phi: Option<usize>,
    part: usize,
    is_vector: bool,
}

impl Slot {
    fn mask(block: usize, part: usize) -> Self {
        Self { block, phi: None, part, is_vector: true }
    }

    fn unassigned(self, ty: Type) -> Value {
        if self.phi.is_none() { ty.zero() } else { ty.poison() }
    }
}

type Pending = BTreeMap<Slot, Value>;

struct Flow<'a, 'b> {
    body: &'b mut Body<'a>,
    /// One more than the function has: the last follows the body.
    starts: Vec<Block>,
    masks: Vec<Masks>,
    /// The forward jumps emitted so far to each block.
    arrivals: Vec<Vec<(Block, Pending)>>,
    /// The phis at the start of each loop header, which wait for the back edge.
    carried: BTreeMap<usize, Pending>,
}

/// Emits the whole function. Some lane of `entry_masks` must be active.
pub fn emit(body: &mut Body, entry_masks: Masks) {
    let (count, wide) = (body.cfg.blocks.len(), body.wide);
    let mut starts: Vec<Block> = (0..=count).map(|_| wide.new_block("")).collect();
    starts.reverse();
    let entry = entry_masks.into_iter().enumerate().map(|(part, mask)| (Slot::mask(0, part), mask)).collect();
    let mut flow = Flow {
        body,
        starts,
        masks: Vec::new(),
        arrivals: vec![Vec::new(); count + 1],
        carried: BTreeMap::new(),
    };
    wide.jump(flow.arrive(0, entry));
    for block in 0..count {
        wide.go_to_end(flow.starts[block]);
        flow.block(block);
    }
    wide.go_to_end(flow.starts[count]);
}

impl Flow<'_, '_> {
    fn block(&mut self, block: usize) {
        let (cfg, wide, control) = (self.body.cfg, self.body.wide, &self.body.shapes.control);
        let mut own = self.merge_arrivals(block);
        let pending = own.split_off(&Slot { is_vector: false, ..Slot::mask(block + 1, 0) });
        let masks = match self.inherits_masks(block) {
            true => self.masks[cfg.parent[block]].clone(),
            false => (0..self.parts()).map(|part| own[&Slot::mask(block, part)]).collect(),
        };
        for (index, phi) in cfg.blocks[block].phis().enumerate() {
            let mut lanes = vec![Lanes::default(); self.body.part_count(phi)];
            for (slot, ty) in self.slots_of_phi(block, index, phi) {
                let value = Some(own.get(&slot).copied().unwrap_or(ty.poison()));
                *(if slot.is_vector { &mut lanes[slot.part].vector } else { &mut lanes[slot.part].base }) =
                    value;
            }
            self.body.values.insert(phi, lanes);
        }

        if control.mixed[block]
            && !cfg.follows_parent[block]
            && !self.is_harmless_when_idle(block)
            && let Some(next) = control.next(block, &[])
        {
            let active = wide.new_block("active");
            let test = wide.branch(wide.any(wide.union(&masks)), active, self.arrive(next, pending.clone()));
            if cfg.is_rare(block) {
                test.expect_branch(false);
            }
            wide.go_to_end(active);
        }
        let terminator = cfg.blocks[block].terminator();
        self.body
            .run(cfg.blocks[block].instructions().filter(|at| !at.is(LLVMPHI) && *at != terminator), &masks);
        wide.locate_at(terminator);
        if let Some(result) = self.body.result.filter(|_| terminator.is(LLVMRet)) {
            let (new, old) =
                (self.body.vector(terminator.operand(0), 0), wide.load(result.allocated_type(), result));
            wide.store(wide.blend(masks[0], new, old), result);
        }
        self.masks.push(masks);
        self.leave(block, pending);
    }

    fn parts(&self) -> usize {
        self.body.shapes.spread.parts as usize
    }

    fn inherits_masks(&self, block: usize) -> bool {
        let (cfg, control) = (self.body.cfg, &self.body.shapes.control);
        cfg.headed_by(block).map_or(cfg.follows_parent[block], |headed| !control.divergent_loop[headed])
    }

    fn slots_of_phi(&self, block: usize, index: usize, phi: Value) -> Vec<(Slot, Type)> {
        let shape = self.body.shapes.of(phi);
        let forms =
            [(false, phi.ty(), shape.has_base()), (true, self.body.wide.ty(phi.ty()), !shape.is_uniform())];
        let in_part = |part| {
            let present = forms.into_iter().filter(|(_, _, is_present)| *is_present);
            present.map(move |(is_vector, ty, _)| (Slot { block, phi: Some(index), part, is_vector }, ty))
        };
        (0..self.body.part_count(phi)).flat_map(in_part).collect()
    }

    fn slots(&self, block: usize) -> Vec<(Slot, Type)> {
        let mask_parts = if self.inherits_masks(block) { 0 } else { self.parts() };
        let masks = (0..mask_parts).map(|part| (Slot::mask(block, part), self.body.wide.full().ty()));
        let phis = self.body.cfg.blocks[block].phis().enumerate();
        masks.chain(phis.flat_map(|(index, phi)| self.slots_of_phi(block, index, phi))).collect()
    }

    /// Notes a jump from the current block, and returns its target.
    fn arrive(&mut self, to: usize, pending: Pending) -> Block {
        let from = self.body.wide.block();
        match self.carried.remove(&to) {
            Some(phis) => phis.into_iter().for_each(|(slot, phi)| {
                phi.add_incoming(pending.get(&slot).copied().unwrap_or(slot.unassigned(phi.ty())), from);
            }),
            None => self.arrivals[to].push((from, pending)),
        }
        self.starts[to]
    }

    fn merge_arrivals(&mut self, block: usize) -> Pending {
        let (cfg, wide) = (self.body.cfg, self.body.wide);
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        let phi = |slot: Slot, ty: Type| {
            let edge = |(from, pending): &(Block, Pending)| {
                (pending.get(&slot).copied().unwrap_or(slot.unassigned(ty)), *from)
            };
            wide.phi(ty, &arrivals.iter().map(edge).collect::<Vec<_>>())
        };
        let mut merged = Pending::new();
        if let Some(headed) = cfg.headed_by(block) {
            // Items that have left wait at the exits while the others go round.
            let exits =
                cfg.loops[headed].exits.iter().filter(|_| self.body.shapes.control.divergent_loop[headed]);
            let changing = exits.chain([&block]).flat_map(|at| self.slots(*at));
            merged.extend(changing.map(|(slot, ty)| (slot, phi(slot, ty))));
            self.carried.insert(block, merged.clone());
        }
        for (slot, value) in arrivals.iter().flat_map(|(_, pending)| pending) {
            let is_everywhere = || arrivals.iter().all(|(_, pending)| pending.get(slot) == Some(value));
            merged
                .entry(*slot)
                .or_insert_with(|| if is_everywhere() { *value } else { phi(*slot, value.ty()) });
        }
        merged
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
            && !cfg.is_rare(block)
            && work().count() <= CHEAPER_THAN_A_TEST
            && work().all(is_cheap)
    }

    fn leave(&mut self, block: usize, mut pending: Pending) {
        let (cfg, wide, control) = (self.body.cfg, self.body.wide, &self.body.shapes.control);
        let (masks, successors) = (self.masks[block].clone(), &cfg.successors[block]);
        let Some(condition) = cfg.condition(block) else {
            return self.follow(
                block,
                successors.first().copied().unwrap_or(cfg.blocks.len()),
                &masks,
                pending,
            );
        };
        if !control.divergent_branch[block] {
            let [otherwise, then] = ["", ""].map(|name| wide.new_block(name));
            let branch = wide.branch(self.body.base(condition, 0), then, otherwise);
            if let Some(rare) = successors.iter().position(|to| cfg.is_rare(*to)) {
                branch.expect_branch(rare == 1);
            }
            for (edge, to) in [then, otherwise].into_iter().zip(successors) {
                wide.go_to_end(edge);
                self.follow(block, *to, &masks, pending.clone());
            }
            return;
        }

        let votes: Masks = (0..masks.len()).map(|part| self.body.vector(condition, part)).collect();
        let then: Masks = masks.iter().zip(&votes).map(|(mask, vote)| wide.both(*mask, *vote)).collect();
        let otherwise: Masks =
            masks.iter().zip(&votes).map(|(mask, vote)| wide.both(*mask, wide.not(*vote))).collect();
        let (mut forward, mut repeat) = (Vec::new(), None);
        for (&to, masks) in successors.iter().zip([then, otherwise]) {
            if to > block {
                self.assign(block, to, &masks, &mut pending);
                forward.push(to);
            } else {
                repeat = Some((to, masks));
            }
        }
        let next = self
            .arrive(control.next(block, &forward).expect("one successor is not a header"), pending.clone());
        let Some((header, masks)) = repeat else {
            wide.jump(next);
            return;
        };
        self.assign(block, header, &masks, &mut pending);
        wide.branch(wide.any(wide.union(&masks)), self.arrive(header, pending), next);
    }

    /// All active items take this edge.
    fn follow(&mut self, from: usize, to: usize, masks: &[Value], mut pending: Pending) {
        if to < self.body.cfg.blocks.len() {
            self.assign(from, to, masks, &mut pending);
        }
        let next = if to <= from { Some(to) } else { self.body.shapes.control.next(from, &[to]) };
        let target = self.arrive(next.expect("there is a target"), pending);
        self.body.wide.jump(target);
    }

    /// Hands an edge's items, and their values for the phis, to its target.
    ///
    /// Values are taken from all items of `from`, whose mask is known sooner: those that go the other way
    /// either never get to the target, or bring their own values when they do.
    fn assign(&self, from: usize, to: usize, masks: &[Value], pending: &mut Pending) {
        let (body, cfg, wide) = (&*self.body, self.body.cfg, self.body.wide);
        for (part, mask) in masks.iter().enumerate().filter(|_| !self.inherits_masks(to)) {
            pending
                .entry(Slot::mask(to, part))
                .and_modify(|old| *old = wide.or(*old, *mask))
                .or_insert(*mask);
        }
        for (index, phi) in cfg.blocks[to].phis().enumerate() {
            let (value, _) =
                phi.incoming().find(|(_, at)| *at == cfg.blocks[from]).expect("each edge has a value");
            let blends = body.shapes.blends(cfg, to, phi);
            for (slot, _) in self.slots_of_phi(to, index, phi).into_iter().filter(|_| !value.is_undefined()) {
                let new =
                    if slot.is_vector { body.vector(value, slot.part) } else { body.base(value, slot.part) };
                let old = pending.get(&slot).filter(|_| blends);
                pending
                    .insert(slot, old.map_or(new, |old| wide.blend(self.masks[from][slot.part], new, *old)));
            }
        }
    }
}
