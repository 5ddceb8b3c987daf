//! `guards`: finds bounds checks, as in `if (x >= width) return;`, which nearly all items pass.
//!
//! Condition: the branch depends on ids and arguments alone, by instructions that cannot trap. It can then be tested
//! for a whole box before that starts, and a box that passes runs code without it.

use bulkhead_kernel_ir::intrinsics::{Intrinsic, Query};
use bulkhead_llvm::{Block, IntPredicate, Opcode::*, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use super::shapes::Shapes;

const MOST_INSTRUCTIONS: usize = 64;

#[derive(Default)]
pub struct Guards {
    /// Each block that ends in a guard, and where the items that pass it go.
    pub taken: FxHashMap<Block, Block>,
    /// Each condition, and its value for those items.
    pub conditions: Vec<(Value, bool)>,
    /// The instructions that compute the conditions, in order.
    pub recipe: Vec<Value>,
}

pub fn find(cfg: &Cfg, shapes: &Shapes) -> Guards {
    let mut dominated_work: Vec<usize> =
        cfg.blocks.iter().map(|block| block.instructions().count()).collect();
    for block in (1..cfg.blocks.len()).rev() {
        dominated_work[cfg.parent[block]] += dominated_work[block];
    }
    let work = |to: usize| if cfg.predecessors[to].len() == 1 { dominated_work[to] } else { 0 };

    let mut guards = Guards::default();
    let mut runs_for_most = vec![true; cfg.blocks.len()];
    for block in 0..cfg.blocks.len() {
        let parent = cfg.parent[block];
        let is_passed = guards.taken.get(&cfg.blocks[parent]).is_some_and(|to| *to == cfg.blocks[block]);
        let is_agreed = !shapes.control.mixed[block];
        runs_for_most[block] = runs_for_most[parent] && (cfg.follows_parent[block] || is_passed || is_agreed);
        let Some(condition) = cfg.condition(block).filter(|_| shapes.control.divergent_branch[block]) else {
            continue;
        };
        let [then, otherwise] = cfg.successors[block][..] else { continue };
        let passes_on = (!cfg.is_rare(then), work(then)) > (!cfg.is_rare(otherwise), work(otherwise));
        let (kept, dropped) = if passes_on { (then, otherwise) } else { (otherwise, then) };
        // Inside a loop, only a branch around something leaves the loop's form as it is.
        let stays = cfg.loops_left(block, kept).chain(cfg.loops_left(block, dropped)).next().is_none();
        let keeps_loops = cfg.loop_of[block].is_none()
            || stays && cfg.follows_parent[dropped] && cfg.parent[dropped] == block;
        if !runs_for_most[block] || !keeps_loops || work(kept) == 0 || singles_out(condition, passes_on) {
            continue;
        }
        let (mut recipe, mut seen) = (guards.recipe.clone(), guards.recipe.iter().copied().collect());
        // A test of the local id fails in every group, so only a loop could repay the second version.
        let is_local =
            |at: &Value| matches!(Intrinsic::of_call(*at), Some(Intrinsic::Query(Query::LocalId, _)));
        if collect(condition, &mut recipe, &mut seen)
            && !(cfg.loops.is_empty() && recipe.iter().any(is_local))
        {
            guards.recipe = recipe;
            guards.conditions.push((condition, passes_on));
            guards.taken.insert(cfg.blocks[block], cfg.blocks[kept]);
        }
    }
    guards
}

/// `id == n` holds for too few items.
fn singles_out(condition: Value, passes_on: bool) -> bool {
    let equal = if passes_on { IntPredicate::LLVMIntEQ } else { IntPredicate::LLVMIntNE };
    condition.is(LLVMICmp) && condition.int_predicate() == equal
}

/// Adds the instructions behind a value, and says whether they can all be run ahead of the region.
pub fn collect(value: Value, recipe: &mut Vec<Value>, seen: &mut FxHashSet<Value>) -> bool {
    if !value.is_instruction() || !seen.insert(value) {
        return true;
    }
    let is_pure = match value.is(LLVMLoad) {
        true => Intrinsic::of_call(value.operand(0)) == Some(Intrinsic::Carried),
        false => !value.is(LLVMPHI) && value.is_speculatable(),
    };
    let found = is_pure
        && seen.len() <= MOST_INSTRUCTIONS
        && value.operands().all(|operand| collect(operand, recipe, seen));
    recipe.push(value);
    found
}
