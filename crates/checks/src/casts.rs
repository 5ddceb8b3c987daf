//! Gives an access through a cast, as in `*(int *)(bytes + 1)`, the alignment of its type.
//!
//! Where Clang sees the array that the pointer comes from, it claims only the alignment that the address has.

use bulkhead_llvm::{Module, Opcode::*, Type, TypeKind, Value};

/// Only Clang's own, unoptimised output has such a function. An optimiser makes unaligned accesses on purpose.
const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

pub fn restore_alignment(module: &Module) {
    let functions: Vec<Value> =
        module.functions().into_iter().filter(|at| at.name().ends_with(".cl")).collect();
    if !functions.iter().any(|function| function.name().starts_with(KERNEL_BODY)) {
        return;
    }
    for access in functions.into_iter().flat_map(Value::instructions) {
        if (access.is(LLVMLoad) || access.is(LLVMStore)) && access.address().is_some_and(is_in_plain_array) {
            access.set_alignment(access.alignment().max(module.layout().alignment(access.accessed_type())));
        }
    }
}

/// A struct may be packed.
fn is_plain(ty: Type) -> bool {
    if ty.kind() == TypeKind::Array { is_plain(ty.member(0)) } else { !ty.is_aggregate() }
}

fn is_in_plain_array(pointer: Value) -> bool {
    let is_plain_array = |ty: Type| ty.is_aggregate() && is_plain(ty);
    match pointer.opcode() {
        Some(LLVMGetElementPtr) => is_plain(pointer.indexed_type()) && is_in_plain_array(pointer.operand(0)),
        Some(LLVMAddrSpaceCast) => is_in_plain_array(pointer.operand(0)),
        Some(LLVMAlloca) => is_plain_array(pointer.allocated_type()),
        _ => pointer.is_global_variable() && is_plain_array(pointer.value_type()),
    }
}
