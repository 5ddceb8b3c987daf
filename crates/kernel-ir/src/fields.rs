//! Makes the pointers and integers in a struct argument parameters of their own, so that facts can reach them.
//!
//! The kernel comes with a parameter for each field, at first unused, which lies within its struct in the argument
//! block. Nothing writes that block, so `load (args + 8)` is the parameter at that offset.

use bulkhead_llvm::{Builder, Layout, Opcode::*, Type, Value};
use bulkhead_protocol::signature::KernelSignature;

use crate::parameters::STRUCT;

/// Reads a struct that is never changed where it lies, and not from its private copy.
pub const OPEN_STRUCTS: &str = "instcombine<no-verify-fixpoint>,sroa";

pub fn has_structs(kernel: Value) -> bool {
    kernel.parameters().any(|parameter| parameter.is_parameter_with(STRUCT) && parameter.is_used())
}

pub fn forward(kernel: Value, signature: &KernelSignature, layout: Layout) {
    let slots = || kernel.parameters().zip(&signature.arguments);
    for (whole, holder) in slots().filter(|(parameter, _)| parameter.is_parameter_with(STRUCT)) {
        for (load, offset) in loads_from(whole, layout) {
            let (offset, bytes) = (i64::from(holder.offset) + offset, layout.store_size(load.ty()));
            let field = slots().find(|(parameter, field)| {
                *parameter != whole
                    && holder.contains(field)
                    && (i64::from(field.offset), u64::from(field.bytes)) == (offset, bytes)
            });
            if let Some((parameter, _)) = field.filter(|_| layout.bits(load.ty()) == 8 * bytes) {
                load.replace_with(convert(&Builder::before(load), parameter, load.ty()));
            }
        }
    }
    // A struct that is copied word by word turns its pointers into integers and back.
    for cast in kernel.instructions().filter(|at| at.is(LLVMIntToPtr) && at.ty().is_pointer()) {
        let number = cast.operand(0);
        if number.is(LLVMPtrToInt) && number.ty().bits() == 64 && number.operand(0).is_argument() {
            cast.replace_with(Builder::before(cast).in_space(number.operand(0), cast.ty()));
        }
    }
}

/// Each load of a pointer or an integer at a constant offset.
fn loads_from(whole: Value, layout: Layout) -> Vec<(Value, i64)> {
    let (mut pointers, mut loads) = (vec![(whole, 0)], Vec::new());
    while let Some((pointer, offset)) = pointers.pop() {
        for user in pointer.users() {
            if user.is(LLVMAddrSpaceCast) {
                pointers.push((user, offset));
            } else if user.is(LLVMGetElementPtr) && user.ty().is_pointer() {
                let (terms, constant) = user.offset_terms(layout);
                pointers.extend(terms.is_empty().then_some((user, constant.wrapping_add(offset))));
            } else if user.is(LLVMLoad) && (user.ty().is_pointer() || user.ty().is_integer()) {
                loads.push((user, offset));
            }
        }
    }
    loads
}

fn convert(builder: &Builder, value: Value, to: Type) -> Value {
    match (value.ty().is_pointer(), to.is_pointer()) {
        (true, true) => builder.in_space(value, to),
        (true, false) => builder.cast(LLVMPtrToInt, value, to),
        (false, true) => builder.cast(LLVMIntToPtr, value, to),
        (false, false) => value,
    }
}
