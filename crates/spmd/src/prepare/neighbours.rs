//! `join-neighbours`: joins an item's accesses to neighbouring elements, where each alone would be a gather or a
//! scatter. The fields of a struct then move as one short vector for each lane.
//!
//! Condition: they are plain accesses of one block, a constant distance apart in a small object, and none passes
//! another that may overlap it where either writes.
//!
//! `row-walks` unrolls a short loop such as `sum += a[id * n + k]`, so that four steps can be joined. It has no condition.

use bulkhead_kernel_ir::is_atomic_or_volatile;
use bulkhead_kernel_ir::pointers::Fact;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Block, Builder, Opcode::*, Value};

use crate::analysis::access::{Access, classify};
use crate::analysis::cfg::Cfg;
use crate::analysis::linear::Linear;
use crate::analysis::recurrence;
use crate::analysis::shapes::Shapes;

/// How many iterations of a walk along a row are joined.
pub const ROW_STEPS: u32 = 4;
const MOST_JOINED: usize = 4;
/// How many accesses are searched for a neighbour.
const REACH: usize = 48;
const LARGEST_UNROLLED_LOOP: usize = 60;

fn is_sparse(access: Value, shapes: &Shapes) -> bool {
    let is_plain = (access.is(LLVMLoad) || access.is(LLVMStore)) && !is_atomic_or_volatile(access);
    is_plain
        && access.address().is_some_and(|address| shapes.is_into_small_object(address))
        && !access.accessed_type().is_vector()
        && match classify(access, shapes) {
            Access::Window(window) | Access::LikelyWindow(window) => !window.is_dense(),
            other => matches!(other, Access::Scattered),
        }
}

/// Whether a load moves on by one element in each iteration of a loop that is worth unrolling for it.
pub fn walks_a_row(load: Value, cfg: &Cfg, shapes: &Shapes) -> bool {
    let Some(index) = cfg.place_of(load).and_then(|block| cfg.loop_of[block]) else { return false };
    let (around, layout) = (&cfg.loops[index], shapes.premises.layout);
    let is_simple = around.header == around.latch && !shapes.control.divergent_loop[index];
    is_simple
        && load.is(LLVMLoad)
        && is_sparse(load, shapes)
        && recurrence::advance(cfg, load, layout).and_then(|each_trip| each_trip.bytes())
            == Some(layout.size(load.ty()) as i64)
        && cfg.blocks[around.header].instructions().count() <= LARGEST_UNROLLED_LOOP
}

/// Marks the loops that walk along rows for LLVM's unroller. Returns whether there are any.
pub fn mark_row_walks(cfg: &Cfg, shapes: &Shapes) -> bool {
    let bodies = cfg.loops.iter().map(|around| cfg.blocks[around.latch]);
    let walks: Vec<Block> =
        bodies.filter(|body| body.instructions().any(|at| walks_a_row(at, cfg, shapes))).collect();
    walks.iter().for_each(|body| body.terminator().ask_to_unroll(ROW_STEPS));
    !walks.is_empty()
}

struct Site {
    instruction: Value,
    /// `None` for what may touch any memory.
    place: Option<(Linear, i64)>,
    is_candidate: bool,
    /// Its place among the block's sites, which changes once it is joined.
    time: usize,
}

impl Site {
    /// The address space that it is confined to, if any.
    fn space(&self) -> Option<u32> {
        let address = self.instruction.address().filter(|_| !is_atomic_or_volatile(self.instruction))?;
        match address.ty().address_space() {
            space::GENERIC => None,
            space::CONSTANT => Some(space::GLOBAL),
            other => Some(other),
        }
    }

    fn may_overlap(&self, other: &Self) -> bool {
        if self.space().zip(other.space()).is_some_and(|(a, b)| a != b) {
            return false;
        }
        let Some(((a, a_bytes), (b, b_bytes))) = self.place.as_ref().zip(other.place.as_ref()) else {
            return true;
        };
        if a.is_beside(b) {
            let distance = i64::from((b.constant - a.constant) as i32);
            return -b_bytes < distance && distance < *a_bytes;
        }
        let is_apart =
            |one: Value, other: Value| one != other && Fact::Apart.holds_of(one) && other.is_argument();
        let are_local = [a.root, b.root]
            .iter()
            .all(|root| root.is_argument() && root.ty().address_space() == space::LOCAL);
        !(is_apart(a.root, b.root) || is_apart(b.root, a.root) || are_local && a.root != b.root)
    }
}

/// Returns whether anything was joined.
pub fn join(cfg: &Cfg, shapes: &Shapes) -> bool {
    let layout = shapes.premises.layout;
    let site = |(time, instruction): (usize, Value)| {
        let address = instruction.address().filter(|_| !is_atomic_or_volatile(instruction));
        let address = address.filter(|address| shapes.is_into_small_object(*address));
        let bytes = || layout.store_size(instruction.accessed_type()) as i64;
        let place = address.map(|address| (Linear::of(address, layout), bytes()));
        Site { instruction, place, is_candidate: is_sparse(instruction, shapes), time }
    };
    let mut runs = Vec::new();
    for block in
        cfg.blocks.iter().filter(|block| block.instructions().filter(|at| is_sparse(*at, shapes)).count() > 1)
    {
        let mut sites: Vec<Site> =
            block.instructions().filter(|at| at.may_read() || at.may_write()).enumerate().map(site).collect();
        for first in 0..sites.len() {
            let run = find_run(&sites, first);
            // Loads move up to the first, and stores down to the last.
            let when =
                if sites[first].instruction.is(LLVMLoad) { run.iter().min() } else { run.iter().max() };
            let Some(&when) = when.filter(|when| run.len() > 1 && can_move(&sites, &run, **when)) else {
                continue;
            };
            run.iter().for_each(|member| (sites[*member].is_candidate, sites[*member].time) = (false, when));
            runs.push((
                run.iter().map(|member| sites[*member].instruction).collect::<Vec<_>>(),
                sites[when].instruction,
            ));
        }
    }
    runs.iter().for_each(|(run, when)| rewrite(run, *when, shapes));
    !runs.is_empty()
}

/// The sites from `first` on that are its neighbours in memory, by rising address.
fn find_run(sites: &[Site], first: usize) -> Vec<usize> {
    let lead = &sites[first];
    let Some((origin, bytes)) = lead.place.as_ref().filter(|_| lead.is_candidate) else { return Vec::new() };
    let at = |steps: i64| {
        (first + 1..sites.len().min(first + REACH)).find(|other| {
            let site = &sites[*other];
            site.is_candidate
                && site.instruction.opcode() == lead.instruction.opcode()
                && site.instruction.accessed_type() == lead.instruction.accessed_type()
                && site.place.as_ref().is_some_and(|(place, _)| {
                    place.is_beside(origin) && place.constant == origin.constant + steps * bytes
                })
        })
    };
    let mut run: Vec<usize> = (1..MOST_JOINED as i64).map_while(|steps| at(-steps)).collect();
    run.reverse();
    run.push(first);
    run.extend((1..=(MOST_JOINED - run.len()) as i64).map_while(at));
    run
}

fn can_move(sites: &[Site], run: &[usize], when: usize) -> bool {
    let nearby = when.saturating_sub(2 * REACH)..sites.len().min(when + 2 * REACH);
    run.iter().all(|member| {
        let (moved, way) = (&sites[*member], when.min(*member)..=when.max(*member));
        let mut crossed = nearby
            .clone()
            .filter(|at| !run.contains(at) && way.contains(&sites[*at].time))
            .map(|at| &sites[at]);
        let either_writes = |other: &Site| moved.instruction.may_write() || other.instruction.may_write();
        !crossed.any(|other| either_writes(other) && moved.may_overlap(other))
    })
}

fn rewrite(run: &[Value], when: Value, shapes: &Shapes) {
    let (builder, element) = (Builder::before(when), when.accessed_type());
    let bytes = shapes.premises.layout.size(element) as i64;
    let before =
        run.iter().position(|member| *member == when).expect("a run is placed at one of its members");
    let start = builder.offset_by(when.address().expect("an access has an address"), -bytes * before as i64);
    if before > 0 {
        start.set_in_bounds();
    }
    let (ty, lanes) = (element.vector(run.len() as u32), (0..).map(|lane| builder.types.i32(lane)));
    if when.is(LLVMLoad) {
        let all = builder.load_aligned(ty, start, 1);
        run.iter().zip(lanes).for_each(|(load, lane)| load.replace_uses_with(builder.extract(all, lane)));
    } else {
        let insert = |all, (store, lane): (&Value, Value)| builder.insert_lane(all, store.operand(0), lane);
        builder.store_aligned(run.iter().zip(lanes).fold(ty.poison(), insert), start, 1);
    }
    run.iter().for_each(|member| member.erase());
}
