//! Rewrites work-item functions with what is known about the launch.
//!
//! `known-range` makes `get_local_size(0)` and a zero offset constants, and `narrow-ids` makes ids `int`s. The condition
//! of each is the launch's fact, which the device tests before it picks the variant.

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic, Query, call_pure, query_name};
use bulkhead_llvm::{Builder, Module, Opcode::*, Value};
use bulkhead_protocol::code::{NARROW_ID_LIMIT, Variant};
use bulkhead_protocol::features::MAX_WORK_GROUP_SIZE;

pub struct Facts<'a> {
    pub module: &'a Module,
    pub variant: &'a Variant,
    /// Lanes follow the linear local id, as sub-groups need, and the other ids derive from that.
    pub linear: bool,
    /// Groups of one item run as a range, which knows no groups.
    pub has_lone_items: bool,
}

impl Facts<'_> {
    pub fn apply(&self) {
        for (kind, call) in intrinsics::calls(self.module) {
            let builder = Builder::before(call);
            let value = match kind {
                Intrinsic::Query(query, dimension) => self.query(&builder, query, dimension),
                Intrinsic::LocalLinearId => self.linear_id(&builder),
                _ => continue,
            };
            call.replace_with(builder.resize(value, call.ty(), false));
        }
    }

    /// An `int` if the value is known to fit one.
    fn query(&self, builder: &Builder, query: Query, dimension: usize) -> Value {
        let types = builder.types;
        let size = self.variant.local_size.map(|size| u64::from(size[dimension]));
        let largest = u64::from(MAX_WORK_GROUP_SIZE);
        let range = match (query, size) {
            (Query::LocalSize | Query::EnqueuedLocalSize, Some(size)) => return types.i32(size as i64),
            (Query::LocalId, Some(1)) => return types.i32(0),
            (Query::GlobalOffset, _) if self.variant.zero_offset => return types.i32(0),
            (Query::GroupId, _) if self.has_lone_items => {
                let [id, offset] =
                    [Query::GlobalId, Query::GlobalOffset].map(|at| self.query(builder, at, dimension));
                return if offset.is_zero() { id } else { builder.sub(id, offset) };
            }
            (Query::LocalId, _) if self.linear => return self.unpacked_local_id(builder, dimension),
            (Query::GlobalId, _) if self.linear => return self.composed_global_id(builder, dimension),
            (Query::LocalId, _) => Some(0..size.unwrap_or(largest)),
            (Query::LocalSize | Query::EnqueuedLocalSize, None) => Some(1..largest + 1),
            _ => self.variant.narrow_ids.then_some(0..NARROW_ID_LIMIT),
        };
        let name = query_name(query, dimension);
        let Some(range) = range else { return call_pure(self.module, builder, &name, types.int(64), &[]) };
        let call = call_pure(self.module, builder, &format!("{name}.int"), types.int(32), &[]);
        call.add_range(32, range.start, range.end);
        call
    }

    fn linear_id(&self, builder: &Builder) -> Value {
        if self.linear {
            let id = call_pure(self.module, builder, "__bh_local_linear_id.int", builder.types.int(32), &[]);
            let count = self.variant.local_size.map_or(MAX_WORK_GROUP_SIZE, |size| size.iter().product());
            id.add_range(32, 0, count.into());
            return id;
        }
        (0..3).rev().fold(builder.types.i32(0), |outer, dimension| {
            let rows = builder.mul(outer, self.query(builder, Query::LocalSize, dimension));
            builder.add(rows, self.query(builder, Query::LocalId, dimension))
        })
    }

    fn unpacked_local_id(&self, builder: &Builder, dimension: usize) -> Value {
        let size = |dimension| self.query(builder, Query::LocalSize, dimension);
        let rows = (0..dimension).fold(self.linear_id(builder), |id, inner| builder.udiv(id, size(inner)));
        let is_last =
            self.variant.local_size.is_some_and(|size| size[dimension + 1..].iter().all(|n| *n == 1));
        if is_last { rows } else { builder.urem(rows, size(dimension)) }
    }

    fn composed_global_id(&self, builder: &Builder, dimension: usize) -> Value {
        let ty = builder.types.int(if self.variant.narrow_ids { 32 } else { 64 });
        let of = |query| builder.resize(self.query(builder, query, dimension), ty, false);
        let first = builder.binary(LLVMMul, of(Query::GroupId), of(Query::EnqueuedLocalSize));
        builder.add(builder.add(first, of(Query::GlobalOffset)), of(Query::LocalId))
    }
}
