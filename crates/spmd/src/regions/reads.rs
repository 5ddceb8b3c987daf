//! Finds the reads whose memory may change while the items of a group, one after another, run the same region.
//!
//! Such a read differs between items even at one address. LLVM makes `if (lid == 0) old = total;` a load by every
//! item, and if item 0 goes on to change `total`, all the others see the new value.

use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_kernel_ir::is_atomic_or_volatile;
use bulkhead_kernel_ir::objects::Memory;
use bulkhead_llvm::{Block, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Cfg;

/// What some code does to memory.
#[derive(Default)]
struct Effects {
    writes: FxHashSet<Memory>,
    /// It may hand memory over to another group, which then writes it.
    synchronises: bool,
}

pub fn changing(cfg: &Cfg, resumes: &[Block]) -> FxHashSet<Value> {
    let phases = phases(cfg, resumes);
    let placed = || {
        cfg.blocks.iter().zip(&phases).flat_map(|(block, phase)| block.instructions().map(|at| (at, *phase)))
    };
    let (mut effects, mut all_writes) = (FxHashMap::<usize, Effects>::default(), FxHashSet::default());
    for (instruction, phase) in placed() {
        let (own, written) = (effects.entry(phase).or_default(), Memory::written_by(instruction));
        own.synchronises |= is_atomic_or_volatile(instruction);
        own.writes.extend(written);
        all_writes.extend(written);
    }
    let may_change = |(instruction, phase): &(Value, usize)| {
        let (own, is_intrinsic) = (&effects[phase], Intrinsic::of_call(*instruction).is_some());
        Memory::read_by(*instruction).filter(|_| !is_intrinsic).is_some_and(|read| {
            let is_in = |writes: &FxHashSet<Memory>| writes.iter().any(|written| written.may_overlap(read));
            match read {
                // An item's own memory differs by its address already, and nobody writes a struct that is an argument.
                Memory::Private => false,
                Memory::Global(_) | Memory::Any if own.synchronises => {
                    read.is_open_to_others() || is_in(&all_writes)
                }
                _ => is_in(&own.writes),
            }
        })
    };
    placed().filter(may_change).map(|(instruction, _)| instruction).collect()
}

/// For each block, a number that it shares with every block to which it is joined by edges without a barrier.
fn phases(cfg: &Cfg, resumes: &[Block]) -> Vec<usize> {
    let resumes: FxHashSet<usize> = resumes.iter().map(|block| cfg.number[block]).collect();
    let mut phases = vec![None; cfg.blocks.len()];
    for first in 0..phases.len() {
        let mut waiting = vec![first];
        while let Some(block) = waiting.pop() {
            if phases[block].is_none() {
                phases[block] = Some(first);
                waiting.extend(cfg.successors[block].iter().filter(|to| !resumes.contains(to)));
                waiting.extend(cfg.predecessors[block].iter().filter(|_| !resumes.contains(&block)));
            }
        }
    }
    phases.into_iter().flatten().collect()
}
