//! Integer division that cannot trap.
//!
//! OpenCL gives an unspecified value for a division by zero and for the lowest number divided by -1, while
//! LLVM may assume that neither happens. The safe divisor depends on nothing but the divisor, so one that is
//! the same for all work-items stays so.

use bulkhead_llvm::{Builder, IntPredicate, Module, Opcode, Value};

pub fn guard(module: &Module) {
    module.functions().into_iter().for_each(guard_function);
}

pub fn guard_function(function: Value) {
    for instruction in function.instructions() {
        match instruction.opcode() {
            Some(Opcode::LLVMUDiv | Opcode::LLVMURem) => guard_one(instruction, false),
            Some(Opcode::LLVMSDiv | Opcode::LLVMSRem) => guard_one(instruction, true),
            _ => {}
        }
    }
}

fn is_safe(divisor: Value, signed: bool) -> bool {
    let is_safe_lane =
        |lane: Option<Value>| lane.and_then(Value::as_int).is_some_and(|n| n != 0 && !(signed && n == -1));
    if divisor.ty().is_vector() {
        divisor.is_constant()
            && (0..divisor.ty().lanes()).all(|lane| is_safe_lane(divisor.constant_member(lane)))
    } else {
        is_safe_lane(Some(divisor))
    }
}

fn guard_one(division: Value, signed: bool) {
    if is_safe(division.operand(1), signed) {
        return;
    }
    let (builder, ty) = (Builder::before(division), division.ty());
    let divisor = builder.freeze(division.operand(1));
    let equals = |number| builder.compare(IntPredicate::LLVMIntEQ, divisor, ty.constant(number));
    division.drop_poison_flags();
    if !signed {
        return division.set_operand(1, builder.select(equals(0), ty.constant(1), divisor));
    }
    let negates = equals(-1);
    division.set_operand(1, builder.select(builder.or(equals(0), negates), ty.constant(1), divisor));
    if division.is(Opcode::LLVMSDiv) {
        let quotient = builder.insert(division.duplicate());
        division.replace_with(builder.select(negates, builder.sub(ty.zero(), quotient), quotient));
    }
}
