//! Which values live across each barrier, and how each gets to the other side. Each item can save any value.
//!
//! - `recompute`: an index such as `2 * lid + n` is computed again. Condition: no step of it reads memory or traps.
//! - `keep-once`: a value such as a loop's counter has one place for the group. Condition: every item computes the
//!   same, so it depends on no id, no divergent branch, and no read that [`super::reads`] finds changing.

use bulkhead_kernel_ir::intrinsics::{Intrinsic, calls_llvm};
use bulkhead_llvm::{Block, Opcode::*, Type, Value};
use bulkhead_protocol::tuning::Optimisation::{KeepOnce, Recompute};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Cfg;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::Shapes;
use crate::options::Options;
use crate::prepare::private::Frame;

/// How many instructions may be run again to spare one value its place in memory.
const RECOMPUTE_LIMIT: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    Recomputed,
    /// The same for the group, and kept once, in this slot.
    Carried(usize),
    /// Kept by each work-item, at this offset of its private memory.
    Saved(u64),
}

pub struct Crossings {
    /// For each barrier, with the operands of recomputed values ahead of those.
    pub live: Vec<Vec<Value>>,
    pub passage: FxHashMap<Value, Passage>,
    pub carried: Vec<Type>,
    /// How saved values probably differ between neighbours in dimension 0.
    pub strides: FxHashMap<Value, i64>,
    /// Where each work-item notes that it has not returned, if some may return while others meet a barrier.
    /// The specification forbids that, but GPUs allow it and programs rely on it.
    pub running_flag: Option<u64>,
    /// In an audit, where each item also saves the values that are kept once.
    pub witnesses: FxHashMap<Value, u64>,
}

/// The type in which a value is saved.
pub fn saved_type(ty: Type) -> Type {
    let is_flag = ty.scalar().is_integer() && ty.scalar().bits() == 1;
    let word = ty.types().int(32);
    if is_flag && ty.is_vector() {
        word.vector(ty.lanes())
    } else if is_flag {
        word
    } else {
        ty
    }
}

/// A variable is poison on a path that never reads it, and an audit cannot compare poison with an item's own copy.
pub fn define_common_phis(cfg: &Cfg, shapes: &Shapes) {
    for phi in cfg.blocks.iter().flat_map(|block| block.phis()).filter(|phi| shapes.of(*phi).is_same()) {
        for (index, _) in (0..).zip(phi.operands()).filter(|(_, from)| from.is_undefined()) {
            phi.set_operand(index, phi.ty().zero());
        }
    }
}

impl Crossings {
    pub fn new(cfg: &Cfg, shapes: &Shapes, resumes: &[Block], options: &Options, frame: &mut Frame) -> Self {
        let mut recipes =
            Recipes { shapes, is_allowed: options.allows(Recompute), cost: FxHashMap::default() };
        let live: Vec<Vec<Value>> =
            live_values(cfg, resumes).into_iter().map(|values| recipes.complete(values)).collect();
        let mut barriers_of: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
        for (barrier, values) in live.iter().enumerate() {
            values.iter().for_each(|value| barriers_of.entry(*value).or_default().push(barrier));
        }

        let layout = shapes.premises.layout;
        let mut carried = vec![cfg.blocks[0].function().ty().types().int(32)];
        let (mut passage, mut witnesses) = (FxHashMap::default(), FxHashMap::default());
        let mut occupied: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for &value in live.iter().flatten() {
            if passage.contains_key(&value) {
                continue;
            }
            let chosen = if recipes.is_recomputed(value) {
                options.note(Recompute);
                Passage::Recomputed
            } else if shapes.of(value).is_same() && options.applies(KeepOnce) {
                if options.tuning.audit && !value.ty().is_aggregate() && !value.ty().is_vector() {
                    witnesses.insert(value, frame.reserve(8, 8));
                }
                carried.push(value.ty());
                Passage::Carried(carried.len() - 1)
            } else {
                // A variable that keeps one place through its phis need not be moved from place to place.
                let barriers = &barriers_of[&value];
                let shared = relatives(value).into_iter().find_map(|relative| match passage.get(&relative) {
                    Some(Passage::Saved(row)) if occupied[row].iter().all(|at| !barriers.contains(at)) => {
                        Some(*row)
                    }
                    _ => None,
                });
                let ty = saved_type(value.ty());
                let row = shared
                    .unwrap_or_else(|| frame.reserve(layout.size(ty).max(1), layout.alignment(ty).into()));
                occupied.entry(row).or_default().extend(barriers);
                Passage::Saved(row)
            };
            passage.insert(value, chosen);
        }

        let in_rows = Shapes::of_box(cfg, Spread::single(8, 0), shapes.premises);
        let is_index =
            |value: &&Value| value.ty().is_pointer() || value.ty().is_integer() && value.ty().bits() >= 32;
        let stride = |value: &Value| Some((*value, in_rows.of(*value).stride?.by));
        let strides = passage.keys().filter(is_index).filter_map(stride).collect();
        let unmasked = shapes.control.unmasked_blocks(cfg);
        let all_arrive = resumes.iter().all(|block| unmasked[cfg.number[block]]);
        Self {
            live,
            passage,
            carried,
            strides,
            witnesses,
            running_flag: (!all_arrive).then(|| frame.reserve(4, 4)),
        }
    }
}

/// The values that are tied to this one by a few phis.
fn relatives(value: Value) -> Vec<Value> {
    let (mut found, mut done) = (vec![value], 0);
    while done < found.len().min(16) {
        let at = found[done];
        let sources =
            at.is(LLVMPHI).then(|| at.operands()).into_iter().flatten().filter(|from| from.is_instruction());
        for next in sources.chain(at.users().into_iter().filter(|user| user.is(LLVMPHI))) {
            if !found.contains(&next) {
                found.push(next);
            }
        }
        done += 1;
    }
    found
}

fn live_values(cfg: &Cfg, resumes: &[Block]) -> Vec<Vec<Value>> {
    let barrier_at: FxHashMap<usize, usize> =
        resumes.iter().map(|block| cfg.number[block]).zip(0..).collect();
    let mut live = vec![Vec::new(); resumes.len()];
    let mut visitor = vec![None; cfg.blocks.len()];
    for (home, block) in cfg.blocks.iter().enumerate() {
        for value in block.instructions() {
            let mut waiting = Vec::new();
            for user in value
                .users()
                .into_iter()
                .filter(|user| user.is_used() || user.may_write() || user.ty().is_void())
            {
                if user.is(LLVMPHI) {
                    let edges = user.incoming().filter(|(incoming, _)| *incoming == value);
                    waiting.extend(edges.filter_map(|(_, from)| cfg.number.get(&from)));
                } else {
                    waiting.extend(cfg.place_of(user));
                }
            }
            while let Some(at) = waiting.pop() {
                if at != home && visitor[at].replace(value) != Some(value) {
                    barrier_at.get(&at).into_iter().for_each(|barrier| live[*barrier].push(value));
                    waiting.extend(&cfg.predecessors[at]);
                }
            }
        }
    }
    live
}

/// Finds what can be computed again from ids, arguments and values that are the same for the group.
struct Recipes<'a> {
    shapes: &'a Shapes,
    is_allowed: bool,
    cost: FxHashMap<Value, Option<u32>>,
}

impl Recipes<'_> {
    fn is_recomputed(&mut self, value: Value) -> bool {
        self.is_allowed && self.cost_of(value, 0).is_some()
    }

    fn cost_of(&mut self, value: Value, depth: u32) -> Option<u32> {
        if let Some(cost) = self.cost.get(&value) {
            return *cost;
        }
        let mut cost = own_cost(value, self.shapes).filter(|_| depth < 4 * RECOMPUTE_LIMIT);
        for operand in value.operands().filter(|operand| operand.is_instruction()) {
            let Some(sum) = cost else { break };
            let more =
                if self.shapes.of(operand).is_same() { Some(0) } else { self.cost_of(operand, depth + 1) };
            cost = more.map(|more| sum + more).filter(|sum| *sum <= RECOMPUTE_LIMIT);
        }
        self.cost.insert(value, cost);
        cost
    }

    /// Adds the operands of recomputed values.
    fn complete(&mut self, values: Vec<Value>) -> Vec<Value> {
        let (mut ordered, mut seen) = (Vec::new(), FxHashSet::default());
        values.into_iter().for_each(|value| self.add(value, &mut ordered, &mut seen));
        ordered
    }

    fn add(&mut self, value: Value, ordered: &mut Vec<Value>, seen: &mut FxHashSet<Value>) {
        if value.is_instruction() && seen.insert(value) {
            if self.is_recomputed(value) {
                value.operands().for_each(|operand| self.add(operand, ordered, seen));
            }
            ordered.push(value);
        }
    }
}

/// `None` for what must not be run again: above all loads, whose memory may have changed.
fn own_cost(value: Value, shapes: &Shapes) -> Option<u32> {
    match value.opcode()? {
        LLVMCall if Intrinsic::of_call(value).is_some_and(Intrinsic::is_pure) => Some(0),
        // Carrying these costs nothing, but sums and products keep what is known about their low bits.
        LLVMMul | LLVMShl if shapes.of(value).is_same() => Some(1),
        _ if shapes.of(value).is_same() => None,
        LLVMGetElementPtr | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMAddrSpaceCast => Some(0),
        LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor => Some(1),
        LLVMICmp | LLVMSelect | LLVMFreeze => Some(1),
        LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem if value.is_speculatable() => Some(4),
        LLVMCall if calls_llvm(value, &["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"]) => Some(1),
        _ => None,
    }
}
