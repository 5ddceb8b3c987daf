//! LLVM's optimiser, as tuned for a GPU, and the instructions that its back end would choose badly.

use std::ffi::CStr;

use bulkhead_kernel_ir::calls;
use bulkhead_llvm::{Builder, Module, Opcode, TargetMachine, Value};
use bulkhead_protocol::code::Rung;

use crate::shim::{self, Setting};

/// All that one thread can have.
const REGISTER_BYTES: u64 = 255 * 4;

pub fn run(module: &Module, machine: &TargetMachine, rung: Rung) -> Result<(), String> {
    match rung {
        Rung::Full => {
            let _unrolling = [
                Setting::new(c"unroll-threshold", unrolling_threshold(module)),
                Setting::new(c"unroll-partial-threshold", c"200"),
                // A short loop is all remainder, and its loads should overlap too.
                Setting::new(c"unroll-remainder", c"true"),
            ];
            machine.run_passes(module, "default<O3>")
        }
        Rung::Narrow => machine.run_passes(module, "default<O1>"),
        Rung::Plain => Ok(()),
    }
}

/// Code is cheap on a GPU, and an array stays in registers only if all the loops over it are unrolled.
fn unrolling_threshold(module: &Module) -> &'static CStr {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    let arrays = instructions.filter(|at| at.is(Opcode::LLVMAlloca));
    let bytes =
        arrays.fold(0u64, |sum, array| sum.saturating_add(module.layout().size(array.allocated_type())));
    match bytes {
        0 => c"2000",
        1..=REGISTER_BYTES => c"5000",
        // They would be spilled anyway, which takes the assembler seconds.
        _ => c"300",
    }
}

/// No pass may follow.
pub fn choose_instructions(module: &Module) {
    keep_differences_wide(module);
    convert_whole_words(module);
    shim::weaken_block_fences(module);
}

/// The back end would take the absolute difference of two bytes in 16 bits, where that is three instructions.
fn keep_differences_wide(module: &Module) {
    for call in module.function("llvm.abs.i32").into_iter().flat_map(calls::to) {
        let difference = call.operand(0);
        if difference.is(Opcode::LLVMSub) && difference.has_no_signed_wrap() {
            let operands = [difference.operand(0), difference.operand(1), call.ty().zero()];
            call.replace_with(Builder::before(call).intrinsic("llvm.nvvm.sad.i", call.ty(), &operands));
        }
    }
}

/// Only from 32 bits does a conversion to `float` spare the slow unit, and the back end would narrow it again.
fn convert_whole_words(module: &Module) {
    let (float, word) = (module.types().float(), module.types().int(32));
    for cast in module.functions().into_iter().flat_map(Value::instructions).filter(|at| at.ty() == float) {
        let is_signed = cast.is(Opcode::LLVMSIToFP);
        if (is_signed || cast.is(Opcode::LLVMUIToFP)) && matches!(cast.operand(0).ty().bits(), 8 | 16) {
            let builder = Builder::before(cast);
            let wide = builder.resize(cast.operand(0), word, is_signed);
            cast.replace_with(builder.intrinsic("llvm.nvvm.i2f.rz", float, &[wide]));
        }
    }
}
