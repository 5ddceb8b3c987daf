//! What depends on the processor.

use bulkhead_kernel_ir::{calls, multiply_adds};
use bulkhead_llvm::{Builder, Module, Opcode, Place, TargetMachine, Value};
use bulkhead_protocol::code::{Isa, Rung};

use crate::progress::{Result, Stop};

pub fn machine(isa: Isa, rung: Rung) -> Result<TargetMachine> {
    let triple = if isa == Isa::Neon { "aarch64-unknown-linux-gnu" } else { "x86_64-unknown-linux-gnu" };
    let (cpu, features) = match isa {
        // Android keeps its shadow call stack in x18.
        Isa::Neon => ("generic", "+neon,+reserve-x18"),
        Isa::Sse42 => ("x86-64-v2", ""),
        Isa::Avx2 => ("x86-64-v3", "+fast-gather,+prfchw"),
        Isa::Avx512 => ("x86-64-v4", "-prefer-256-bit,+prfchw"),
    };
    TargetMachine::new(triple, cpu, features, rung != Rung::Plain).map_err(Stop::Failed)
}

/// x86-64 and aarch64 lay out every type of OpenCL as spir64 does, and treat all its address spaces alike.
/// Whatever could change a result is settled here, so that all variants and rungs agree.
pub fn adapt(module: &Module, machine: &TargetMachine, isa: Isa) {
    machine.claim(module);
    let is_avx512 = isa == Isa::Avx512;
    let answers =
        [("__bh_has_fma", isa.has_fma()), ("__bh_has_fine_rsqrt", is_avx512), ("__bh_has_ldexp", is_avx512)];
    answers.into_iter().for_each(|(question, holds)| calls::answer(module, question, holds.into()));
    multiply_adds::settle(module, isa.has_fma());
}

/// For aarch64, LLVM would make `x > 0 ? x : 0` one `fmaxnm`, which gives NaN if `x` is a signalling NaN.
pub fn keep_selections(module: &Module) {
    let chooses_by_floats = |at: &Value| at.is(Opcode::LLVMSelect) && at.operand(0).is(Opcode::LLVMFCmp);
    let instructions = module.functions().into_iter().flat_map(|function| function.instructions());
    for select in Vec::from_iter(instructions.filter(chooses_by_floats)) {
        select.set_operand(0, Builder::before(select).freeze(select.operand(0)));
    }
}

/// A large frame must hit the guard page, not jump over it into other memory.
pub fn protect_stack(module: &Module, keep_frame_pointers: bool) {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.add_text_attribute(Place::Function, "probe-stack", "inline-asm");
        function.add_attribute(Place::Function, "nounwind", 0);
        if keep_frame_pointers {
            function.add_text_attribute(Place::Function, "frame-pointer", "all");
        }
    }
}
