//! Control flow under masks.
//!
//! Each edge assigns its items and their phi values to its target, which may run much later.
//! What is pending in this way travels along the emitted jumps, and gets phis where those meet.
//!
//! | Optimisation | Condition | Example |
//! |---|---|---|
//! | `idle-blocks` | The block cannot trap and touches no memory, so it may run with no lane active | `if (c) x = a * b + 1` |
//! | `unmasked-loops` | None: the copy is left as soon as one lane leaves | `for (i = id; i < n; i += size)` |

use std::collections::BTreeMap;

use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_llvm::{Block, Opcode::*, Type, Value};
use bulkhead_protocol::tuning::Optimisation::{IdleBlocks, UnmaskedBlocks, UnmaskedLoops};

use super::body::{Body, Lanes};
use crate::plan::lowering::LARGEST_COPIED_BLOCK;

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

    fn first_after(block: usize) -> Self {
        Self { is_vector: false, ..Self::mask(block + 1, 0) }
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
        let options = self.body.options;
        let has_unmasked_loop = self.deserves_unmasked_loop(block) && options.applies(UnmaskedLoops);
        if has_unmasked_loop {
            self.unmasked_loop(block);
        }
        let mut own = self.merge_arrivals(block, cfg.headed_by(block));
        let pending = own.split_off(&Slot::first_after(block));
        let masks = match self.inherits_masks(block) {
            true => self.masks[cfg.parent[block]].clone(),
            false => self.masks_in(&own, block),
        };
        self.define_phis(block, &own);

        if control.mixed[block]
            && !cfg.follows_parent[block]
            && let Some(next) = control.next(block, &[])
            && !(self.is_harmless_when_idle(block) && options.applies(IdleBlocks))
        {
            let active = wide.new_block("active");
            let test = wide.branch(wide.any(wide.union(&masks)), active, self.arrive(next, pending.clone()));
            if cfg.is_rare(block) {
                test.expect_branch(false);
            }
            wide.go_to_end(active);
        }
        let terminator = cfg.blocks[block].terminator();
        let work = self.work(block);
        let is_masked = masks.iter().any(|mask| !wide.is_full(*mask));
        if !has_unmasked_loop && is_masked && self.body.lowerings.has_unmasked_copy[block] {
            options.note(UnmaskedBlocks);
            self.body.run_with_unmasked_copy(&work, &masks);
        } else {
            self.body.run(&work, &masks, has_unmasked_loop);
        }
        wide.locate_at(terminator);
        if let Some(result) = self.body.result.filter(|_| terminator.is(LLVMRet)) {
            let (new, old) =
                (self.body.vector(terminator.operand(0), 0), wide.load(result.allocated_type(), result));
            wide.store(wide.blend(masks[0], new, old), result);
        }
        self.masks.push(masks);
        self.leave(block, pending);
    }

    fn work(&self, block: usize) -> Vec<Value> {
        let block = self.body.cfg.blocks[block];
        block.instructions().filter(|at| !at.is(LLVMPHI) && *at != block.terminator()).collect()
    }

    fn masks_in(&self, pending: &Pending, block: usize) -> Masks {
        (0..self.parts()).map(|part| pending[&Slot::mask(block, part)]).collect()
    }

    fn define_phis(&mut self, block: usize, own: &Pending) {
        for (index, phi) in self.body.cfg.blocks[block].phis().enumerate() {
            let mut lanes = vec![Lanes::default(); self.body.part_count(phi)];
            for (slot, ty) in self.slots_of_phi(block, index, phi) {
                let value = Some(own.get(&slot).copied().unwrap_or(ty.poison()));
                *(if slot.is_vector { &mut lanes[slot.part].vector } else { &mut lanes[slot.part].base }) =
                    value;
            }
            self.body.values.insert(phi, lanes);
        }
    }

    /// A loop such as `for (i = id; i < n; i += size)` loses items only in its last iteration.
    fn deserves_unmasked_loop(&self, block: usize) -> bool {
        let (cfg, shapes) = (self.body.cfg, self.body.shapes);
        cfg.headed_by(block)
            .is_some_and(|headed| cfg.loops[headed].latch == block && shapes.control.divergent_loop[headed])
            && cfg.condition(block).is_some_and(|condition| shapes.compares_strides(condition))
            && self.work(block).len() <= LARGEST_COPIED_BLOCK
    }

    /// Puts a copy of a one-block loop before it, which runs for as long as all items do.
    fn unmasked_loop(&mut self, block: usize) {
        let (cfg, wide) = (self.body.cfg, self.body.wide);
        let entering = self.merge_arrivals(block, None);
        let [after, parted, header] = ["", "", "unmasked"].map(|name| wide.new_block(name));
        self.starts[block] = after;
        let (before, all_enter) =
            (wide.block(), wide.all(wide.intersection(&self.masks_in(&entering, block))));
        wide.branch(all_enter, header, self.arrive(block, entering.clone()));

        wide.go_to_end(header);
        let phi = |(slot, ty): (Slot, Type)| {
            (slot, wide.phi(ty, &[(entering.get(&slot).copied().unwrap_or(ty.poison()), before)]))
        };
        let own: Pending =
            self.slots(block).into_iter().filter(|(slot, _)| slot.phi.is_some()).map(phi).collect();
        self.define_phis(block, &own);
        let full = vec![wide.full(); self.parts()];
        self.body.run(&self.work(block), &full, false);
        self.masks.push(full.clone());

        let mut next = Pending::new();
        self.assign(block, block, &full, &mut next);
        own.iter()
            .for_each(|(slot, phi)| phi.add_incoming(next.get(slot).copied().unwrap_or(*phi), wide.block()));
        let condition = cfg.condition(block).expect("the loop has an exit");
        let stays = |part| {
            let vote = self.body.vector(condition, part);
            if cfg.successors[block][0] == block { vote } else { wide.not(vote) }
        };
        wide.branch(
            wide.all(wide.intersection(&(0..self.parts()).map(stays).collect::<Masks>())),
            header,
            parted,
        );
        wide.go_to_end(parted);
        self.leave(block, entering.clone().split_off(&Slot::first_after(block)));
        self.masks.pop();
        wide.go_to_end(after);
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
        let forms = [
            (false, self.body.base_type(phi.ty(), shape), shape.has_base()),
            (true, self.body.wide.ty(phi.ty()), !shape.is_uniform() || self.body.has_shadow(phi)),
        ];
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

    /// With `headed`, also prepares for that loop's back edge.
    fn merge_arrivals(&mut self, block: usize, headed: Option<usize>) -> Pending {
        let (cfg, wide) = (self.body.cfg, self.body.wide);
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        let phi = |slot: Slot, ty: Type| {
            let edge = |(from, pending): &(Block, Pending)| {
                (pending.get(&slot).copied().unwrap_or(slot.unassigned(ty)), *from)
            };
            wide.phi(ty, &arrivals.iter().map(edge).collect::<Vec<_>>())
        };
        let mut merged = Pending::new();
        if let Some(headed) = headed {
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
            self.body.audit_branch(condition, &masks);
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
            // An audit does not take it on trust that all lanes come along one edge.
            let blends = body.shapes.blends(cfg, to, phi) || body.has_shadow(phi);
            let senders = |part: usize| match body.part_count(phi) {
                1 => wide.union(&self.masks[from]),
                _ => self.masks[from][part],
            };
            for (slot, ty) in self.slots_of_phi(to, index, phi).into_iter().filter(|_| !value.is_undefined())
            {
                let new = if slot.is_vector {
                    body.vector(value, slot.part)
                } else {
                    body.base_as(value, slot.part, ty)
                };
                let old = pending.get(&slot).filter(|_| blends && (slot.is_vector || wide.width == 1));
                pending.insert(slot, old.map_or(new, |old| wide.blend(senders(slot.part), new, *old)));
            }
        }
    }
}
