//! Decides whether the multiply-adds that the front end leaves open are fused, so that all variants and rungs agree.

use bulkhead_llvm::{Builder, Module, Opcode, Value};

use crate::calls;

pub fn settle(module: &Module, has_fma: bool) {
    for function in
        module.functions().into_iter().filter(|function| function.name().starts_with("llvm.fmuladd."))
    {
        // No instruction of a CPU fuses halves: LLVM would call a library function for each lane.
        let fuse = has_fma && !function.name().ends_with("f16");
        calls::to(function).into_iter().for_each(|call| settle_one(call, fuse));
        function.delete_function();
    }
}

fn settle_one(call: Value, fuse: bool) {
    let builder = Builder::before(call);
    let [a, b, c] = [0, 1, 2].map(|index| call.operand(index));
    let result = if fuse {
        builder.intrinsic("llvm.fma", call.ty(), &[a, b, c])
    } else {
        builder.binary(Opcode::LLVMFAdd, builder.binary(Opcode::LLVMFMul, a, b).with_flags_of(call), c)
    };
    call.replace_with(result.with_flags_of(call));
}
