//! Fixes the results that OpenCL leaves open, so that they are the same in every variant and at every width.
//!
//! Take `(int)(n * 1e10f)`. The processor has one answer for a scalar and perhaps another for a vector, while for
//! a constant `n` LLVM gives poison. Each such operation is spelt out here as one that has a single meaning, which
//! is the processor's where that is cheap. Once the optimiser is done, it becomes the bare instruction again.

use bulkhead_llvm::{Builder, Module, Opcode::*, Place, RealPredicate::*, Type, Value};
use bulkhead_protocol::code::{Isa, Processor, Variant};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use crate::is_own;

/// For the whole module, before anything that depends on the variant or the rung.
pub fn settle(module: &Module, processor: Processor, signature: &KernelSignature) {
    if signature.flushes_denormals {
        declare_flushing(module, processor);
    }
    let is_x86 = is_x86(processor);
    for function in module.functions() {
        let name = function.name();
        // Elsewhere, the library uses a cast only if it is in range.
        let is_open = is_own(function) || name.contains("convert_") && !name.contains("_sat");
        for instruction in function.instructions() {
            match instruction.opcode() {
                Some(LLVMFPToSI | LLVMFPToUI) if is_open => settle_conversion(instruction, is_x86),
                Some(LLVMExtractElement) if is_open => bound_index(instruction, 1),
                Some(LLVMInsertElement) if is_open => bound_index(instruction, 2),
                Some(LLVMCall) if is_x86 => {
                    put_constant_last(instruction);
                    settle_extreme(instruction);
                }
                _ => {}
            }
        }
    }
}

fn is_x86(processor: Processor) -> bool {
    matches!(processor, Processor::Cpu(isa) if isa != Isa::Neon)
}

fn shaped_like(model: Type, element: Type) -> Type {
    if model.is_vector() { element.vector(model.lanes()) } else { element }
}

/// Narrow types take the low bits of an `int`. An `int` or `long` saturates, but on x86 becomes the lowest one.
fn settle_conversion(cast: Value, is_x86: bool) {
    let (builder, mut number) = (Builder::before(cast), cast.operand(0));
    let (types, bits) = (builder.types, cast.ty().scalar().bits());
    if bits > 64 {
        return;
    }
    if number.ty().scalar() == types.half() {
        number = builder.cast(LLVMFPExt, number, shaped_like(cast.ty(), types.float()));
    }
    let wide = shaped_like(cast.ty(), types.int(bits.next_power_of_two().max(32)));
    let is_signed = cast.is(LLVMFPToSI) || wide != cast.ty();
    let result = match (is_x86, is_signed) {
        (false, true) => builder.intrinsic("llvm.fptosi.sat", wide, &[number]),
        (false, false) => builder.intrinsic("llvm.fptoui.sat", wide, &[number]),
        (true, true) => convert_as_x86(&builder, number, wide),
        (true, false) => {
            let (half_range, zero) = (bound(number.ty(), wide), number.ty().zero());
            let is_high = builder.compare_floats(LLVMRealOGE, number, half_range);
            let low = builder.binary(LLVMFSub, number, builder.select(is_high, half_range, zero));
            builder
                .xor(convert_as_x86(&builder, low, wide), builder.select(is_high, lowest(wide), wide.zero()))
        }
    };
    cast.replace_with(builder.resize(result, cast.ty(), true));
}

/// The least positive number that is too large for a signed integer.
fn bound(real: Type, integer: Type) -> Value {
    real.real(2f64.powi(integer.scalar().bits() as i32 - 1))
}

fn lowest(integer: Type) -> Value {
    integer.constant(-1 << (integer.scalar().bits() - 1))
}

fn convert_as_x86(builder: &Builder, number: Value, to: Type) -> Value {
    let size = builder.intrinsic("llvm.fabs", number.ty(), &[number]);
    let fits = builder.compare_floats(LLVMRealOLT, size, bound(number.ty(), to));
    builder.select(fits, builder.cast(LLVMFPToSI, number, to), lowest(to))
}

/// An index past the last lane means the last lane.
fn bound_index(access: Value, operand: u32) {
    let (index, lanes) = (access.operand(operand), access.operand(0).ty().lanes());
    if index.as_uint().is_none_or(|index| index >= lanes.into()) {
        let last = index.ty().constant((lanes - 1).into());
        access
            .set_operand(operand, Builder::before(access).intrinsic("llvm.umin", index.ty(), &[index, last]));
    }
}

/// What [`settle_extreme`] makes is one instruction if its second operand is constant.
fn put_constant_last(call: Value) {
    let is_extreme = |callee: Value| {
        !is_own(callee) && ["_Z4fmin", "_Z4fmax"].iter().any(|name| callee.name().starts_with(name))
    };
    if call.arguments().count() == 2 && call.operand(0).is_constant() && call.callee().is_some_and(is_extreme)
    {
        let [x, y] = [0, 1].map(|index| call.operand(index));
        if x.ty() == y.ty() {
            call.set_operand(0, y);
            call.set_operand(1, x);
        }
    }
}

/// Of 0 and -0, x86 picks by the order of the operands, which LLVM swaps when one turns out to be constant.
fn settle_extreme(call: Value) {
    let Some(name) = call.callee().filter(|callee| callee.intrinsic_id().is_some()).map(Value::name) else {
        return;
    };
    let beats = match name.split('.').nth(1) {
        Some("minnum" | "minimumnum") => LLVMRealOLT,
        Some("maxnum" | "maximumnum") => LLVMRealOGT,
        _ => return,
    };
    let (builder, x, y) = (Builder::before(call), call.operand(0), call.operand(1));
    let better = builder.select(builder.compare_floats(beats, x, y), x, y);
    call.replace_with(builder.select(builder.compare_floats(LLVMRealUNO, y, y), x, better));
}

/// Drops the parts of a conversion that the processor's instruction does by itself. No pass may follow.
pub fn leave_to_processor(module: &Module, processor: Processor) {
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        let bare = match processor {
            Processor::Gpu(_) => bare_gpu_conversion(instruction),
            _ if is_x86(processor) => bare_x86_conversion(instruction),
            Processor::Cpu(_) => None,
        };
        if let Some(bare) = bare {
            // Code generation must not take the result to be in range either.
            let frozen = Builder::before(instruction).freeze(bare);
            instruction.replace_with(Builder::before(instruction).resize(frozen, instruction.ty(), true));
        }
    }
}

/// The cast within what [`convert_as_x86`] made, which may have been cut to a narrower type.
fn bare_x86_conversion(select: Value) -> Option<Value> {
    let fits = select.is(LLVMSelect).then(|| select.operand(0)).filter(|test| test.is(LLVMFCmp))?;
    let (inside, outside) = match fits.real_predicate() {
        LLVMRealOLT => (select.operand(1), select.operand(2)),
        LLVMRealUGE => (select.operand(2), select.operand(1)),
        _ => return None,
    };
    let cast = if inside.is(LLVMTrunc) { inside.operand(0) } else { inside };
    let cast =
        Some(cast).filter(|cast| cast.is(LLVMFPToSI) && [32, 64].contains(&cast.ty().scalar().bits()))?;
    let (number, size) = (cast.operand(0), fits.operand(0));
    let is_guard = size.callee().is_some_and(|callee| callee.name().starts_with("llvm.fabs."))
        && size.operand(0) == number
        && !number.is_constant()
        && number.ty().scalar() != select.ty().types().half()
        && fits.operand(1) == bound(number.ty(), cast.ty())
        && outside == if cast == inside { lowest(cast.ty()) } else { inside.ty().zero() };
    is_guard.then_some(cast)
}

/// A GPU saturates, but gives 0 for NaN only from `float` to 32 bits.
fn bare_gpu_conversion(call: Value) -> Option<Value> {
    let opcode = match &*call.callee()?.name() {
        "llvm.fptosi.sat.i32.f32" => LLVMFPToSI,
        "llvm.fptoui.sat.i32.f32" => LLVMFPToUI,
        _ => return None,
    };
    let number = Some(call.operand(0)).filter(|number| !number.is_constant())?;
    Some(Builder::before(call).cast(opcode, number, call.ty()))
}

/// With `-cl-denorms-are-zero` the processor flushes subnormal numbers, which LLVM does only in part when it folds
/// constants: to it, `x * 1` is `x`. So such a kernel's arguments never become constants.
pub fn usable_facts(variant: &Variant, signature: &KernelSignature) -> Variant {
    let is_sampler = |index: u32| {
        signature.arguments.get(index as usize).is_some_and(|at| at.kind == ArgumentKind::Sampler)
    };
    let mut usable = variant.clone();
    usable.constants.retain(|(index, _)| !signature.flushes_denormals || is_sampler(*index));
    usable
}

/// Has LLVM fold constants as the processor computes. A CPU has one switch for all types.
fn declare_flushing(module: &Module, processor: Processor) {
    let key =
        if matches!(processor, Processor::Gpu(_)) { "denormal-fp-math-f32" } else { "denormal-fp-math" };
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.add_text_attribute(Place::Function, key, "preserve-sign,preserve-sign");
    }
}
