//! Work-item functions, from the GPU's registers and the launch's [`Grid`].

use std::collections::HashMap;
use std::mem::offset_of;

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic, Query};
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, IntPredicate, Module, Opcode, Type, Value};
use bulkhead_protocol::code::{NARROW_ID_LIMIT, Schedule, Variant};
use bulkhead_protocol::gpu::Grid;

/// The values of one function.
struct Ids<'a> {
    /// At the function's start, where each is computed once.
    builder: Builder,
    known: Vec<(Intrinsic, Value)>,
    grid: Value,
    assumes: &'a Variant,
    /// Wide enough for a global id.
    wide: Type,
}

pub fn lower(module: &Module, entry: Value, assumes: &Variant, schedule: Schedule) {
    let types = module.types();
    let start_of = |function: Value, grid| {
        let first = function.entry_block().instructions().find(|at| !at.is(Opcode::LLVMAlloca));
        first.expect("a block has a terminator").split_before();
        let builder = Builder::before(function.entry_block().terminator());
        Ids {
            builder,
            known: Vec::new(),
            grid,
            assumes,
            wide: types.int(if assumes.narrow_ids { 32 } else { 64 }),
        }
    };
    let mut functions = HashMap::from([(entry, start_of(entry, entry.parameter(0)))]);
    // Only the entry point sees its parameters, so each thread copies the grid for the functions that stay calls.
    let copy = module.add_global("grid", types.int(64).array(size_of::<Grid>() as u64 / 8), space::LOCAL);
    copy.set_initialiser(Some(copy.value_type().poison()));
    copy.internalise();
    for (kind, call) in intrinsics::calls(module) {
        let function = call.block().function();
        let ids = functions.entry(function).or_insert_with(|| start_of(function, copy));
        let found = ids.known.iter().find(|(other, _)| *other == kind).map(|(_, value)| *value);
        let Some(value) = found.or_else(|| ids.value_of(kind)) else { continue };
        ids.known.extend(found.is_none().then_some((kind, value)));
        call.replace_with(ids.builder.resize(value, call.ty(), false));
    }
    let (ids, jump) = (&functions[&entry], entry.entry_block().terminator());
    if copy.is_used() {
        ids.builder.copy_memory(copy, ids.grid, types.i64(size_of::<Grid>() as i64), 8);
    } else {
        copy.delete_global();
    }
    if schedule == Schedule::Items {
        let length = ids.field(offset_of!(Grid, row_length), 0);
        let has_item = ids.builder.compare(IntPredicate::LLVMIntULT, ids.thread(0), length);
        let (body, idle) = (entry.entry_block().successors().next(), entry.append_block("idle"));
        Builder::at_end(idle).ret(None);
        ids.builder.branch(has_item, body.expect("the block was split"), idle);
        jump.erase();
    }
}

impl Ids<'_> {
    fn value_of(&self, kind: Intrinsic) -> Option<Value> {
        let builder = &self.builder;
        Some(match kind {
            Intrinsic::Query(query, axis) => self.query(query, axis),
            Intrinsic::WorkDim => self.field(offset_of!(Grid, work_dim), 0),
            Intrinsic::LocalLinearId => (0..3).rev().fold(self.wide.zero(), |outer, axis| {
                let rows = builder.mul(outer, self.query(Query::LocalSize, axis));
                builder.add(rows, self.query(Query::LocalId, axis))
            }),
            _ => return None,
        })
    }

    fn query(&self, query: Query, axis: usize) -> Value {
        match (query, self.assumes.local_size.map(|size| size[axis])) {
            (Query::LocalSize | Query::EnqueuedLocalSize, Some(size)) => self.wide.constant(size.into()),
            (Query::LocalId, Some(1)) => self.wide.zero(),
            (Query::LocalId, _) => self.register("tid", axis),
            (Query::LocalSize, None) => self.register("ntid", axis),
            (Query::EnqueuedLocalSize, None) => self.field(offset_of!(Grid, local_size), axis),
            (Query::GlobalId, _) => self.sum(self.field(offset_of!(Grid, first_id), axis), self.thread(axis)),
            (Query::GroupId, _) => {
                self.sum(self.field(offset_of!(Grid, first_group), axis), self.register("ctaid", axis))
            }
            (Query::GlobalSize, _) => self.field(offset_of!(Grid, global_size), axis),
            (Query::GlobalOffset, _) => self.field(offset_of!(Grid, global_offset), axis),
            (Query::NumGroups, _) => self.field(offset_of!(Grid, num_groups), axis),
        }
    }

    /// The thread's place among those of all blocks.
    fn thread(&self, axis: usize) -> Value {
        let before = self.builder.mul(self.register("ctaid", axis), self.query(Query::LocalSize, axis));
        self.sum(self.without_wrapping(before), self.query(Query::LocalId, axis))
    }

    fn sum(&self, left: Value, right: Value) -> Value {
        self.without_wrapping(self.builder.add(left, right))
    }

    fn without_wrapping(&self, result: Value) -> Value {
        if self.assumes.narrow_ids {
            result.set_no_signed_wrap();
        }
        result
    }

    fn register(&self, name: &str, axis: usize) -> Value {
        let name = format!("llvm.nvvm.read.ptx.sreg.{name}.{}", ["x", "y", "z"][axis]);
        self.builder.resize(self.builder.intrinsic(&name, self.builder.types.int(32), &[]), self.wide, false)
    }

    fn field(&self, offset: usize, axis: usize) -> Value {
        let value =
            self.builder.load(self.wide, self.builder.offset_by(self.grid, (offset + 8 * axis) as i64));
        if self.assumes.narrow_ids {
            value
                .set_metadata("range", Some(&[self.wide.zero(), self.wide.constant(NARROW_ID_LIMIT as i64)]));
        }
        value
    }
}
