//! Lets the lanes of a sub-group take turns in a region that waits.
//!
//! Any other kernel that waits runs one item at a time, but a sub-group has to be one vector. There, the lane that has
//! left `while (atomic_xchg(lock, 1))` would sit at the loop's exit for ever, holding the lock. So the region
//! becomes one loop around a dispatcher, and each lane has a state, which names where it goes on:
//!
//! - A lane that would go round a wait returns to the dispatcher instead, and runs again in every round.
//! - A lane that comes to a sub-group function, to the end of a loop that holds one, or to a return, stays there
//!   until no lane is at an earlier place. Lanes that would have met there under masks still do.

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_llvm::{Block, Builder, IntPredicate::*, Module, Opcode::*, Value};

use crate::analysis::cfg::Cfg;

/// The bit of a state that lets a lane run whatever the others do.
const POLLS: i64 = 1;

/// An edge that goes by way of the dispatcher.
struct Cut {
    from: Block,
    to: Block,
    state: i64,
}

fn is_meeting(instruction: Value) -> bool {
    instruction.is(LLVMRet) || Intrinsic::of_call(instruction).is_some_and(Intrinsic::needs_sub_groups)
}

/// Starts a block at each place where lanes meet.
pub fn split_at_meetings(region: Value) {
    for block in Vec::from_iter(region.blocks()) {
        let first = block.instructions().find(|at| is_meeting(*at));
        let last = Some(block.terminator()).filter(|last| is_meeting(*last) && first != Some(*last));
        first.into_iter().chain(last).for_each(|meeting| _ = meeting.split_before());
    }
}

fn cuts(cfg: &Cfg, waiting_headers: &[Block]) -> Vec<Cut> {
    // States rise with the order of the blocks, in which a loop's latch comes before its exits.
    let place = |block: usize, is_end: bool| 4 * block as i64 + 2 * i64::from(is_end);
    let meets: Vec<bool> = cfg.blocks.iter().map(|block| block.instructions().any(is_meeting)).collect();
    let mut cuts = Vec::new();
    for block in (0..cfg.blocks.len()).filter(|block| meets[*block]) {
        let cut =
            |from: &usize| Cut { from: cfg.blocks[*from], to: cfg.blocks[block], state: place(block, false) };
        cuts.extend(cfg.predecessors[block].iter().map(cut));
    }
    for around in &cfg.loops {
        let state = match meets[around.header..=around.latch].contains(&true) {
            true => place(around.latch, true),
            false if waiting_headers.contains(&cfg.blocks[around.header]) => {
                place(around.latch, true) | POLLS
            }
            false => continue,
        };
        cuts.push(Cut { from: cfg.blocks[around.latch], to: cfg.blocks[around.header], state });
    }
    cuts
}

/// The region must have been split at its meetings, and have no phis and no values that live beyond their blocks.
pub fn dispatch(module: &Module, region: Value, waiting_headers: &[Block]) {
    let cuts = cuts(&Cfg::new(region), waiting_headers);
    let (entry, start) = (region.entry_block(), region.entry_block().terminator().split_before());
    // With more than one latch, LLVM would make the lanes that stay an inner loop, which all others wait for.
    let [dispatcher, go, latch] = ["turn", "go", "next"].map(|name| region.append_block(name));
    let builder = Builder::before(entry.terminator());
    let (types, int) = (builder.types, builder.types.int(32));
    let variable = builder.variable(int);
    builder.store(types.i32(POLLS), variable);
    entry.terminator().set_successor(0, dispatcher);

    builder.go_to_end(dispatcher);
    let state = builder.load(int, variable);
    let is_earliest = builder.compare(LLVMIntEQ, state, intrinsics::least(module, &builder, state));
    let polls = builder.compare(LLVMIntNE, builder.and(state, types.i32(POLLS)), int.zero());
    builder.branch(builder.or(polls, is_earliest), go, latch);
    let mut cases: Vec<(i64, Block)> = cuts.iter().map(|cut| (cut.state, cut.to)).collect();
    cases.dedup();
    builder.go_to_end(go);
    builder.switch(state, start, &cases);
    builder.go_to_end(latch);
    builder.jump(dispatcher);

    for cut in cuts {
        let (from, edge) = (if cut.from == entry { start } else { cut.from }, region.append_block(""));
        builder.go_to_end(edge);
        builder.store(types.i32(cut.state), variable);
        builder.jump(latch);
        let index = from.successors().position(|to| to == cut.to).expect("a cut is an edge");
        from.terminator().set_successor(index as u32, edge);
    }
}
