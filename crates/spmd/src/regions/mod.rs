//! The one lowering of barriers: the kernel is cut into regions, each a function without any.
//!
//! A region runs from the start, or from one barrier, to whichever barriers it can reach. It is run for
//! every work-item of the group, and leaves the number of the region that comes next.

mod crossing;
mod extract;
mod induction;
mod reads;

use std::collections::BTreeSet;

use bulkhead_llvm::{Block, Module, Type, Value};
use bulkhead_protocol::tuning::Optimisation::{CutJoins, SplitCounters};
use rustc_hash::FxHashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::is_barrier;
use crate::analysis::shapes::{Premises, Shapes};
use crate::options::Options;
use crate::prepare::private::Frame;
pub use crossing::Passage;

/// The carried slot that holds the number of the next region. It stays 0 when the kernel is done.
pub const NEXT_REGION_SLOT: usize = 0;

/// How many regions may hold a copy of the same code.
const MOST_COPIES: usize = 3;

pub struct Regions {
    /// They have the kernel's parameters. The first is where the kernel starts.
    pub functions: Vec<Value>,
    /// The types of the values that are kept once for the group.
    pub carried: Vec<Type>,
    /// Some items may return while others go on to a barrier.
    pub may_lose_items: bool,
    /// How each value gets past the barriers.
    pub passages: Vec<(Value, Passage)>,
}

pub fn split(
    module: &Module,
    kernel: Value,
    premises: Premises,
    options: &Options,
    frame: &mut Frame,
) -> Regions {
    let barriers: Vec<Value> = kernel.instructions().filter(|at| is_barrier(*at)).collect();
    if barriers.is_empty() {
        return Regions {
            functions: vec![kernel],
            carried: Vec::new(),
            may_lose_items: false,
            passages: Vec::new(),
        };
    }
    // From the end, since a split moves all that follows it.
    let mut resumes: Vec<Block> = barriers.iter().rev().map(|barrier| barrier.split_before()).collect();
    barriers.into_iter().for_each(Value::erase);

    let mut cfg = Cfg::new(kernel);
    resumes.retain(|block| cfg.number.contains_key(block));
    let analyse =
        |cfg: &Cfg, resumes: &[Block]| Shapes::of_group(cfg, premises, reads::changing(cfg, resumes));
    let mut shapes = analyse(&cfg, &resumes);
    let joins = crowded_joins(&cfg, &shapes, &resumes);
    if !joins.is_empty() && options.applies(CutJoins) {
        resumes.extend(joins.into_iter().map(|block| block.first_non_phi().split_before()));
        cfg = Cfg::new(kernel);
        shapes = analyse(&cfg, &resumes);
    }
    resumes.sort_by_key(|block| cfg.number[block]);
    if options.attempt(SplitCounters, || induction::separate(&cfg, &shapes, &resumes)) {
        shapes = analyse(&cfg, &resumes);
    }
    if options.tuning.audit {
        crossing::define_common_phis(&cfg, &shapes);
    }
    let crossings = crossing::Crossings::new(&cfg, &shapes, &resumes, options, frame);
    let barrier_at = resumes.iter().copied().zip(0..).collect();
    let starts = std::iter::once(kernel.entry_block()).chain(resumes.iter().copied());
    let functions =
        starts.map(|start| extract::region(module, kernel, start, &barrier_at, &crossings)).collect();
    Regions {
        functions,
        carried: crossings.carried,
        may_lose_items: crossings.running_flag.is_some(),
        passages: crossings.passage.into_iter().collect(),
    }
}

/// `cut-joins`: where to cut although there is no barrier. After a row of optional barriers, each region would
/// otherwise hold a copy of all that follows it. Condition: the whole group arrives there.
fn crowded_joins(cfg: &Cfg, shapes: &Shapes, resumes: &[Block]) -> Vec<Block> {
    let unmasked = shapes.control.unmasked_blocks(cfg);
    let resumes: FxHashSet<Block> = resumes.iter().copied().collect();
    let (mut starts_before, mut joins): (Vec<BTreeSet<usize>>, _) = (Vec::new(), Vec::new());
    for (number, block) in cfg.blocks.iter().enumerate() {
        let earlier = cfg.predecessors[number].iter().filter(|from| **from < number);
        let starts: BTreeSet<usize> = earlier.flat_map(|from| &starts_before[*from]).copied().collect();
        let is_resumed = number == 0 || resumes.contains(block);
        let is_cut = !is_resumed
            && starts.len() > MOST_COPIES
            && unmasked[number]
            && !cfg.successors[number].is_empty();
        joins.extend(is_cut.then_some(*block));
        starts_before.push(if is_resumed || is_cut { BTreeSet::from([number]) } else { starts });
    }
    joins
}
