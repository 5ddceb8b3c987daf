//! `parts` on a GPU: a thread runs four work-items of a short kernel, so that their loads overlap.
//!
//! One word in flight for each thread leaves a third of the memory's bandwidth unused. It needs a kernel that cannot
//! tell its group and has no loop or call, so that no work-item waits for another, and ids that fit 32 bits.
//!
//! The launch gives a stride. The first that many threads of a row run the items `x`, `x + stride`, `x + 2 * stride` and
//! `x + 3 * stride`, and any others only the last of those. With a stride of 0, each thread has one item.

use std::collections::HashMap;
use std::mem::offset_of;

use bulkhead_kernel_ir::graph::reverse_post_order;
use bulkhead_kernel_ir::intrinsics::{self, Intrinsic, Query};
use bulkhead_llvm::{Builder, IntPredicate, Module, Opcode, Place, Value};
use bulkhead_protocol::gpu::{Grid, ITEMS_PER_THREAD};
use bulkhead_protocol::tuning::{Optimisation, Tuning};

/// A longer kernel has enough of its own to do while it waits.
const MOST_INSTRUCTIONS: usize = 150;
const ITEM: &str = "__bh_item";

pub fn suits(kernel: Value, tuning: Tuning) -> bool {
    let order = reverse_post_order(kernel.entry_block(), |block| block.successors().collect());
    let places: HashMap<_, _> = order.iter().zip(0..).collect();
    let has_loop = order.iter().any(|block| block.successors().any(|next| places[&next] <= places[block]));
    let has_call = kernel.instructions().filter_map(Value::callee).any(|callee| !callee.is_declaration());
    let is_worthwhile = match tuning.parts {
        Some(parts) => parts > 1,
        None => {
            kernel.instructions().count() <= MOST_INSTRUCTIONS
                && kernel.instructions().any(|at| at.is(Opcode::LLVMLoad))
        }
    };
    !tuning.disabled.contains(Optimisation::Parts) && is_worthwhile && !has_loop && !has_call
}

/// Runs the thread's items through a function that also takes the id, and that [`inline`] completes.
pub fn call(module: &Module, builder: &Builder, grid: Value, kernel: Value, arguments: &[Value]) {
    let (types, int) = (module.types(), module.types().int(32));
    let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.ty()).chain([int]));
    let item = module.add_function(ITEM, types.void().function(&parameters));
    let inner = Builder::at_end(item.append_block("entry"));
    inner.call(kernel, &Vec::from_iter(item.parameters().take(arguments.len())));
    inner.ret(None);

    let field = |offset: usize| builder.load(int, builder.offset_by(grid, offset as i64));
    let (first, stride) = (field(offset_of!(Grid, first_id)), field(offset_of!(Grid, item_stride)));
    let id = builder.resize(
        intrinsics::call_pure(module, builder, "__bh_global_id_x", types.int(64), &[]),
        int,
        false,
    );
    let run = |index: u32| {
        let own = builder.add(id, builder.mul(stride, int.constant(index.into())));
        builder.call(item, &[arguments, &[own]].concat());
    };
    let [several, one] = ["several", "one"].map(|name| builder.new_block(name));
    builder.branch(builder.compare(IntPredicate::LLVMIntULT, id, builder.add(first, stride)), several, one);
    builder.go_to_end(several);
    (0..ITEMS_PER_THREAD).for_each(run);
    builder.ret(None);
    builder.go_to_end(one);
    run(ITEMS_PER_THREAD - 1);
}

/// The kernel has been inlined. Says whether there is more to inline.
pub fn inline(module: &Module) -> bool {
    let Some(item) = module.function(ITEM) else { return false };
    let id = item.parameters().last().expect("it takes the id");
    for (kind, call) in intrinsics::calls(module) {
        if kind == Intrinsic::Query(Query::GlobalId, 0) && call.block().function() == item {
            let builder = Builder::before(call);
            // The mask changes nothing, but tells the optimiser that the id is no negative `int`.
            call.replace_with(builder.resize(
                builder.and(id, id.ty().constant(i32::MAX.into())),
                call.ty(),
                false,
            ));
        }
    }
    item.internalise();
    item.add_attribute(Place::Function, "alwaysinline", 0);
    true
}
