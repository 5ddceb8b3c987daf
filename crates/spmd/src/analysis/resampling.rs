//! Guesses which gathers read close together, as those do that enlarge a row: `a[x >> 1]`, `a[(int)(x * scale)]`.

use bulkhead_kernel_ir::intrinsics::calls_llvm;
use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::Value;

use super::shapes::Shapes;

const DEEPEST: u32 = 10;
const KEEP_NEIGHBOURS_NEAR: [&str; 11] = [
    "llvm.fptosi.sat",
    "llvm.fptoui.sat",
    "llvm.smin",
    "llvm.smax",
    "llvm.umin",
    "llvm.umax",
    "llvm.floor",
    "llvm.fma",
    "llvm.minnum",
    "llvm.maxnum",
    "llvm.round",
];

/// Whether an address follows the ids, by steps that probably leave neighbours within a few elements of each other.
pub fn is_resampled(address: Value, shapes: &Shapes) -> bool {
    address.is(LLVMGetElementPtr) && is_near(address, shapes, DEEPEST)
}

fn is_near(value: Value, shapes: &Shapes, depth: u32) -> bool {
    if let Some(stride) = shapes.of(value).stride.filter(|_| shapes.of(value).has_base() || depth == 0) {
        return stride.by.unsigned_abs() <= if value.ty().is_pointer() { 4 } else { 1 };
    }
    let inner = |from: Value| depth > 0 && is_near(from, shapes, depth - 1);
    let by_at_most = |most: u64| value.operand(1).as_uint().is_some_and(|number| number <= most);
    match value.opcode() {
        Some(
            LLVMGetElementPtr | LLVMAdd | LLVMSub | LLVMOr | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze,
        )
        | Some(
            LLVMSIToFP | LLVMUIToFP | LLVMFPToSI | LLVMFPToUI | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv,
        )
        | Some(LLVMAShr | LLVMLShr | LLVMSDiv | LLVMUDiv) => value.operands().all(inner),
        Some(LLVMSelect) => value.operands().skip(1).all(inner),
        Some(LLVMAnd) => by_at_most(7),
        Some(LLVMShl) => by_at_most(1) && inner(value.operand(0)),
        Some(LLVMCall) => calls_llvm(value, &KEEP_NEIGHBOURS_NEAR) && value.arguments().all(inner),
        _ => false,
    }
}
