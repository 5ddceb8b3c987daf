//! From a linked module to one clean scalar function.

pub mod arrays;
pub mod clipped;
pub mod even_loops;
pub mod facts;
pub mod fission;
pub mod float_updates;
pub mod lone_items;
pub mod neighbours;
pub mod objects;
pub mod private;
pub mod reducible;
pub mod tallies;
pub mod turns;
pub mod vectors;

use bulkhead_kernel_ir::intrinsics::calls_llvm;
use bulkhead_kernel_ir::space;
use bulkhead_kernel_ir::{is_atomic, is_local_variable};
use bulkhead_llvm::{Builder, Linkage, Module, Opcode::*, Place, Value};

/// The intrinsics that [`drop_hints`] removes.
pub const HINTS: [&str; 6] = [
    "llvm.lifetime",
    "llvm.assume",
    "llvm.experimental.noalias",
    "llvm.prefetch",
    "llvm.trap",
    "llvm.stackrestore",
];

/// Hides everything but the kernel, so that unused definitions can be dropped.
pub fn internalise(module: &Module, kernel: Value) {
    for value in module.functions().into_iter().chain(module.globals()) {
        if is_local_variable(value) {
            // As a declaration it may be changed by any barrier, and its content is unknown.
            value.expand_constant_users();
            value.set_initialiser(None);
            value.set_linkage(Linkage::LLVMExternalLinkage);
        } else if value.name().starts_with("llvm.") && value.is_global_variable() {
            value.delete_global();
        } else if !value.is_declaration() {
            let linkage =
                if value == kernel { Linkage::LLVMExternalLinkage } else { Linkage::LLVMInternalLinkage };
            value.set_linkage(linkage);
        }
    }
}

/// The bytes that a `getelementptr` adds, as a `long`.
pub fn added_bytes(builder: &Builder, pointer: Value, layout: bulkhead_llvm::Layout) -> Value {
    let (long, (terms, constant)) = (builder.types.int(64), pointer.offset_terms(layout));
    terms.into_iter().fold(long.constant(constant), |sum, (index, scale)| {
        builder.add(sum, builder.mul(builder.resize(index, long, true), long.constant(scale)))
    })
}

/// Applications hand over host memory of any alignment, so an access trusts only that of its elements.
pub fn distrust_alignment(function: Value, layout: bulkhead_llvm::Layout) {
    let is_foreign = |pointer: Value| {
        pointer.ty().is_pointer() && !matches!(pointer.ty().address_space(), space::PRIVATE | space::LOCAL)
    };
    for (index, _) in (0..).zip(function.parameters()).filter(|(_, parameter)| is_foreign(*parameter)) {
        function.remove_attribute(Place::Parameter(index), "align");
    }
    for instruction in function.instructions() {
        if instruction.is(LLVMCall) {
            for (index, _) in (0..).zip(instruction.arguments()).filter(|(_, argument)| is_foreign(*argument))
            {
                instruction.remove_attribute(Place::Parameter(index), "align");
            }
        } else if instruction.address().is_some_and(is_foreign) && !is_atomic(instruction) {
            let element = layout.alignment(instruction.accessed_type().scalar()).min(8);
            instruction.set_alignment(instruction.alignment().min(element));
        }
    }
}

/// Nobody else can see a private variable. Kernels make an integer volatile only to steer some GPU's register
/// allocator, which hides its stride. A volatile float may be there to stop reassociation, and stays.
pub fn ignore_private_volatile(function: Value) {
    for access in function.instructions().filter(|at| at.is(LLVMLoad) || at.is(LLVMStore)) {
        if access.address().is_some_and(|address| address.is(LLVMAlloca))
            && access.accessed_type().is_integer()
        {
            access.set_volatile(false);
        }
    }
}

/// `short-copies`: a copy of a few whole words between buffers or local memory, as of a struct, becomes a load and a
/// store, which have wide forms. Condition: it is not volatile. Returns whether there was any.
pub fn expand_short_copies(function: Value) -> bool {
    const MOST_WORDS: u64 = 16;
    let is_shared = |pointer: Value| {
        matches!(pointer.ty().address_space(), space::GLOBAL | space::CONSTANT | space::LOCAL)
    };
    let mut has_expanded = false;
    for copy in function.instructions().filter(|at| calls_llvm(*at, &["llvm.memcpy", "llvm.memmove"])) {
        let [to, from, bytes, is_volatile] = [0, 1, 2, 3].map(|index| copy.operand(index));
        let words = bytes.as_uint().filter(|bytes| bytes % 4 == 0).map_or(0, |bytes| bytes / 4);
        if (2..=MOST_WORDS).contains(&words) && is_shared(to) && is_shared(from) && is_volatile.is_zero() {
            let builder = Builder::before(copy);
            let value = builder.load_aligned(builder.types.int(32).vector(words as u32), from, 1);
            builder.store_aligned(value, to, 1);
            copy.erase();
            has_expanded = true;
        }
    }
    has_expanded
}

/// Removes what speaks of one work-item only, and would mislead once several share the code.
pub fn drop_hints(function: Value) {
    for instruction in function.instructions() {
        if calls_llvm(instruction, &HINTS) {
            instruction.erase();
        } else if instruction.may_read() || instruction.may_write() {
            for kind in ["alias.scope", "noalias", "noundef", "invariant.load"] {
                instruction.set_metadata(kind, None);
            }
        }
    }
}

/// Each item that ends has to do so at a return. This comes after switches have been lowered, which drops the
/// defaults that Clang leaves unreachable: as returns, they would be one more way out of every loop around them.
pub fn return_instead_of_unreachable(function: Value) {
    let result = function.value_type().return_type();
    for end in function.blocks().map(|block| block.terminator()).filter(|end| end.is(LLVMUnreachable)) {
        Builder::before(end).ret((!result.is_void()).then(|| result.poison()));
        end.erase();
    }
}

/// A phi that takes `select(c, a, b)` along an edge that only `c` leads to takes `a`. SYCL's loop over a rounded
/// range is written that way, and the choice would hide the stride of its counter.
pub fn settle_choices_on_edges(function: Value) {
    for phi in function.blocks().flat_map(|block| block.phis()) {
        for (index, (value, from)) in (0..).zip(Vec::from_iter(phi.incoming())) {
            let is_branch = value.is(LLVMSelect)
                && from.terminator().is(LLVMBr)
                && from.terminator().condition() == Some(value.operand(0));
            match Vec::from_iter(from.successors().filter(|_| is_branch))[..] {
                [then, otherwise] if then != otherwise => {
                    phi.set_operand(index, value.operand(if then == phi.block() { 1 } else { 2 }))
                }
                _ => {}
            }
        }
    }
}
