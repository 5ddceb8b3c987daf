//! `bounds`: finds tests such as `if (id < n)` outside which a region does nothing, so that the loop over items may
//! end at `n`.
//!
//! Condition: an item that fails the test writes nothing but what is carried for the whole group. The test itself
//! stays. The first box always runs and leaves those values, unless its items have returned: see `emit::tile`.

use bulkhead_kernel_ir::graph::reverse_post_order;
use bulkhead_kernel_ir::intrinsics::{Intrinsic, Query};
use bulkhead_llvm::{Block, IntPredicate, IntPredicate::*, Opcode::*, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use super::conditions::conjuncts;
use super::guards::collect;

/// Such tests come early, and each costs a walk through the region.
const BLOCKS_SEARCHED: usize = 8;

/// Only items with `id < limit`, or `id <= limit`, have anything to do.
pub struct Bound {
    pub dimension: usize,
    /// The id is the global one, not the local.
    pub is_global: bool,
    pub limit: Value,
    pub is_signed: bool,
    pub is_inclusive: bool,
    /// The instructions that compute the limit, in order.
    pub recipe: Vec<Value>,
}

/// Each list is about one dimension, and an item has to be within one of its bounds.
pub fn find(cfg: &Cfg) -> Vec<Vec<Bound>> {
    let mut tests: Vec<(Bound, (Block, Block))> = Vec::new();
    for number in 0..cfg.blocks.len().min(BLOCKS_SEARCHED) {
        let Some(condition) = cfg.condition(number) else { continue };
        for (holds, failed) in [(true, 1), (false, 0)] {
            let edge = (cfg.blocks[number], cfg.blocks[cfg.successors[number][failed]]);
            tests.extend(conjuncts(condition, holds).into_iter().filter_map(bound).map(|at| (at, edge)));
        }
    }
    let (decisive, mut others): (Vec<_>, Vec<_>) =
        tests.into_iter().partition(|(_, edge)| is_idle_along(cfg.blocks[0], &FxHashMap::from_iter([*edge])));
    let mut lists: Vec<Vec<Bound>> = decisive.into_iter().map(|(bound, _)| vec![bound]).collect();
    // The last step of a tree reduction shares its region with what follows, under a test of its own.
    for dimension in 0..3 {
        let (bounds, edges): (Vec<_>, FxHashMap<_, _>) =
            others.extract_if(.., |(bound, _)| bound.dimension == dimension).unzip();
        if bounds.len() > 1 && is_idle_along(cfg.blocks[0], &edges) {
            lists.push(bounds);
        }
    }
    lists
}

/// Whether an item has no effect if it leaves each of some blocks by a given edge.
fn is_idle_along(entry: Block, taken: &FxHashMap<Block, Block>) -> bool {
    let edges = |at: Block| taken.get(&at).map_or_else(|| at.successors().collect(), |to| vec![*to]);
    let is_carried = |at: Value| at.address().and_then(Intrinsic::of_call) == Some(Intrinsic::Carried);
    let blocks = reverse_post_order(entry, edges);
    blocks.iter().flat_map(|block| block.instructions()).all(|at| !at.may_write() || is_carried(at))
}

/// An id that is known to fit an `int`: whether it is global, and its dimension.
fn narrow_id(value: Value) -> Option<(bool, usize)> {
    let id = if value.is(LLVMZExt) || value.is(LLVMSExt) { value.operand(0) } else { value };
    match Intrinsic::of_call(id).filter(|_| id.ty().is_integer() && id.ty().bits() == 32)? {
        Intrinsic::Query(Query::GlobalId, dimension) => Some((true, dimension)),
        Intrinsic::Query(Query::LocalId, dimension) => Some((false, dimension)),
        _ => None,
    }
}

/// If a comparison with this outcome limits an id from above: whether the limit is signed, and whether inclusive.
fn upper_limit(predicate: IntPredicate, id_is_left: bool, holds: bool) -> Option<(bool, bool)> {
    let is_inclusive = match predicate {
        LLVMIntEQ | LLVMIntNE => (holds == (predicate == LLVMIntEQ)).then_some(true)?,
        _ => {
            let is_less = matches!(predicate, LLVMIntULT | LLVMIntULE | LLVMIntSLT | LLVMIntSLE);
            let is_strict = matches!(predicate, LLVMIntULT | LLVMIntUGT | LLVMIntSLT | LLVMIntSGT);
            ((is_less == id_is_left) == holds).then_some(is_strict != holds)?
        }
    };
    Some((matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE), is_inclusive))
}

fn bound((test, holds): (Value, bool)) -> Option<Bound> {
    let side = (0..2).filter(|_| test.is(LLVMICmp)).find(|side| narrow_id(test.operand(*side)).is_some())?;
    let ((is_global, dimension), limit) = (narrow_id(test.operand(side))?, test.operand(1 - side));
    let (is_signed, is_inclusive) = upper_limit(test.int_predicate(), side == 0, holds)?;
    let is_own = |at: &Value| {
        use Intrinsic::{Lane, LocalLinearId, Private};
        let kind = Intrinsic::of_call(*at);
        matches!(
            kind,
            Some(Intrinsic::Query(Query::GlobalId | Query::LocalId, _) | LocalLinearId | Lane | Private)
        )
    };
    let mut recipe = Vec::new();
    let is_common = collect(limit, &mut recipe, &mut FxHashSet::default()) && !recipe.iter().any(is_own);
    (is_common && limit.ty().bits() <= 64).then_some(Bound {
        dimension,
        is_global,
        limit,
        is_signed,
        is_inclusive,
        recipe,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    type Comparison = fn(i8, i8) -> bool;

    #[test]
    fn no_id_that_passes_a_test_lies_beyond_its_limit() {
        let comparisons: [(IntPredicate, Comparison); 10] = [
            (LLVMIntEQ, |a, b| a == b),
            (LLVMIntNE, |a, b| a != b),
            (LLVMIntSLT, |a, b| a < b),
            (LLVMIntSLE, |a, b| a <= b),
            (LLVMIntSGT, |a, b| a > b),
            (LLVMIntSGE, |a, b| a >= b),
            (LLVMIntULT, |a, b| (a as u8) < b as u8),
            (LLVMIntULE, |a, b| a as u8 <= b as u8),
            (LLVMIntUGT, |a, b| a as u8 > b as u8),
            (LLVMIntUGE, |a, b| a as u8 >= b as u8),
        ];
        let mut limits = 0;
        for (predicate, compare) in comparisons {
            for (id_is_left, holds) in [(false, false), (false, true), (true, false), (true, true)] {
                let Some((is_signed, is_inclusive)) = upper_limit(predicate, id_is_left, holds) else {
                    continue;
                };
                limits += 1;
                for (id, limit) in
                    (0..=i8::MAX).flat_map(|id| (i8::MIN..=i8::MAX).map(move |limit| (id, limit)))
                {
                    let passes = holds == if id_is_left { compare(id, limit) } else { compare(limit, id) };
                    let extended = if is_signed { i32::from(limit).max(0) } else { (limit as u8).into() };
                    let is_within = i32::from(id) < extended + i32::from(is_inclusive);
                    assert!(is_within || !passes, "{predicate:?} of {id} and {limit}, {id_is_left}, {holds}");
                }
            }
        }
        assert_eq!(limits, 20);
    }
}
