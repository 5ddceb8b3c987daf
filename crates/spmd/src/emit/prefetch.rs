//! `prefetch`, for what the processor does not follow by itself: loops that skip cache lines, and tiles.
//! It has no condition, since a prefetch of any address is harmless.

use crate::analysis::access::Window;
use crate::analysis::linear::Linear;
use bulkhead_kernel_ir::intrinsics::calls_llvm;
use bulkhead_kernel_ir::intrinsics::{Intrinsic, Query};
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Opcode::*, Value};
use bulkhead_protocol::tuning::Optimisation::Prefetch;

use super::body::{Body, Part};
use crate::analysis::linear::weighted_terms;
use crate::analysis::recurrence;

const ITERATIONS_AHEAD: i64 = 8;
const ITEMS_AHEAD: i64 = 64;
const GROUPS_AHEAD: i64 = 2;
const LINE_BYTES: i64 = 64;
const LONGEST_PREFETCHED_COPY: i64 = 256;
const DEEPEST: u32 = 8;
const NEIGHBOURS_SEARCHED: usize = 64;

impl Body<'_> {
    /// For an access whose lanes lie close together.
    pub fn prefetch(&self, access: Value, pointer: Value, part: Part) {
        if pointer.ty().address_space() != space::GLOBAL || !self.options.allows(Prefetch) {
            return;
        }
        let distance = match self.cfg.place_of(access).map(|block| self.cfg.depth(block)) {
            Some(0) => self.to_a_later_group(pointer, part.index),
            _ => self.to_a_later_iteration(access, pointer, part.index),
        };
        if let Some(distance) = distance.filter(|_| !self.follows_a_neighbour(access)) {
            self.options.note(Prefetch);
            self.wide
                .prefetch(self.wide.offset(self.base(pointer, part.index), distance), access.is(LLVMStore));
        }
    }

    /// Whether an earlier access of the block lies so close that one prefetch does for both.
    fn follows_a_neighbour(&self, access: Value) -> bool {
        let place = |at: Value| at.address().map(|address| Linear::of(address, self.layout));
        let (own, earlier) = (
            place(access),
            std::iter::successors(access.previous_instruction(), |at| at.previous_instruction()),
        );
        let mut places = earlier.take(NEIGHBOURS_SEARCHED).filter_map(place);
        own.is_some_and(|own| {
            places.any(|at| at.is_beside(&own) && (at.constant - own.constant).abs() < LINE_BYTES / 2)
        })
    }

    /// Lanes that each copy a struct from anywhere would wait for memory one after another.
    pub fn prefetch_copies(&self, call: Value, part: Part) {
        let bytes = calls_llvm(call, &["llvm.memcpy"]).then(|| call.operand(2).as_int()).flatten();
        let Some(bytes) = bytes.filter(|bytes| *bytes <= LONGEST_PREFETCHED_COPY) else { return };
        let is_far =
            |at: &Value| at.ty().address_space() == space::GLOBAL && self.shapes.of(*at).stride.is_none();
        for (pointer, is_written) in [(call.operand(1), false), (call.operand(0), true)] {
            if is_far(&pointer) && self.options.applies(Prefetch) {
                let addresses = self.lane_addresses(pointer, part);
                for lane in 0..self.wide.width.into() {
                    let first = self.wide.freeze(self.address_of(addresses, self.wide.types.i32(lane)));
                    for offset in (0..bytes).step_by(LINE_BYTES as usize).chain([bytes - 1]) {
                        self.wide.prefetch(self.wide.offset_by(first, offset), is_written);
                    }
                }
            }
        }
    }

    /// For a window whose address was tested. It probably follows the global id.
    pub fn prefetch_checked(&self, access: Value, first: Value, window: Window) {
        let [Some(columns), Some(rows), _] = self.tile.local_size.map(Value::as_int) else { return };
        let is_once = self.cfg.place_of(access).is_some_and(|block| self.cfg.depth(block) == 0);
        let is_in_a_tile = self.tile.prefetches_groups && rows > 1 && self.shapes.spread.lane_dimension == 0;
        if is_once
            && is_in_a_tile
            && first.ty().address_space() == space::GLOBAL
            && self.options.applies(Prefetch)
        {
            let ahead = self.wide.offset_by(first, window.stride_bytes * columns * GROUPS_AHEAD);
            self.wide.prefetch(ahead, access.is(LLVMStore));
        }
    }

    fn to_a_later_iteration(&self, access: Value, pointer: Value, part: usize) -> Option<Value> {
        let each_trip = access.is(LLVMLoad).then(|| recurrence::advance(self.cfg, access, self.layout))??;
        let (wide, long, shape) = (self.wide, self.wide.types.int(64), self.shapes.of(pointer));
        let (spread, bytes) = (self.shapes.spread, self.layout.size(access.ty()) as i64);
        let covered = (bytes * i64::from(spread.step()[spread.lane_dimension])).max(LINE_BYTES);
        let skips_lines = each_trip.bytes().is_none_or(|bytes| bytes.saturating_abs() > covered);
        let factors = || [each_trip.step].into_iter().chain(each_trip.pitch);
        // A column that an outer loop or other parts read as well is in the cache already.
        let is_read_again = each_trip.pitch.is_some()
            && (self.cfg.depth(self.cfg.place_of(access)?) > 1 || spread.parts > 1 && !shape.per_part);
        if !skips_lines || is_read_again || !factors().all(|factor| self.shapes.of(factor).is_uniform()) {
            None
        } else if recurrence::ends_within(self.cfg, access, ITERATIONS_AHEAD) {
            // There is no such iteration, but later work-items will run this one.
            Some(long.constant(shape.stride?.by.saturating_mul(ITEMS_AHEAD)))
        } else {
            let times = |bytes, factor| wide.mul(bytes, wide.resize(self.base(factor, part), long, true));
            Some(factors().fold(long.constant(each_trip.scale.wrapping_mul(ITERATIONS_AHEAD)), times))
        }
    }

    /// A group of several rows touches a short piece of each, and its successors the pieces next to those.
    fn to_a_later_group(&self, pointer: Value, part: usize) -> Option<Value> {
        let has_rows =
            self.tile.prefetches_groups && self.tile.local_size[1].as_int().is_some_and(|rows| rows > 1);
        let growth = has_rows.then(|| self.growth_by_group(pointer, part, DEEPEST))??;
        Some(self.wide.mul(growth, growth.ty().constant(GROUPS_AHEAD)))
    }

    /// How much a value grows from one group to the next, as far as that is plain to see.
    fn growth_by_group(&self, value: Value, part: usize, depth: u32) -> Option<Value> {
        let (wide, long) = (self.wide, self.wide.types.int(64));
        match Intrinsic::of_call(value) {
            Some(Intrinsic::Query(Query::GroupId, 0)) => return Some(long.constant(1)),
            Some(Intrinsic::Query(Query::GlobalId, 0)) => return Some(self.tile.local_size[0]),
            _ => {}
        }
        let weighted: Vec<(Value, Value)> = match value.opcode().filter(|_| depth > 0)? {
            LLVMMul => {
                let pairs = [(0, 1), (1, 0)].map(|(a, b)| (value.operand(a), value.operand(b))).into_iter();
                let known = pairs.filter(|(_, factor)| self.shapes.of(*factor).is_uniform());
                known.map(|(term, factor)| (term, wide.resize(self.base(factor, part), long, true))).collect()
            }
            _ => weighted_terms(value, self.layout)?
                .into_iter()
                .map(|(term, factor)| (term, long.constant(factor)))
                .collect(),
        };
        let growth = |(term, weight)| Some(wide.mul(self.growth_by_group(term, part, depth - 1)?, weight));
        weighted.into_iter().filter_map(growth).reduce(|a, b| wide.add(a, b))
    }
}
