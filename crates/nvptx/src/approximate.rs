//! The hardware's approximations, used so that all variants and rungs agree.

use bulkhead_kernel_ir::calls;
use bulkhead_llvm::{Builder, Module, Opcode, Place, TypeKind, Value};

use crate::shim;

/// What `div.full` and `rsqrt.approx` may be off by, in units in the last place.
const HARDWARE_ERROR: f32 = 2.0;

/// Where the program allows the error, a float division needs no branch. This comes before the kernel is inlined,
/// so the constants that it sees are the same in every variant.
pub fn divisions(module: &Module) {
    let is_loose = |at: &Value| {
        at.is(Opcode::LLVMFDiv) && at.ty().scalar() == module.types().float() && allows_error(*at)
    };
    for exact in module.functions().into_iter().flat_map(Value::instructions).filter(is_loose) {
        let (builder, radicand) = (Builder::before(exact), radicand_of(exact.operand(1)));
        let operands = [exact.operand(0), radicand.unwrap_or(exact.operand(1))];
        let divide = |[dividend, divisor]: [Value; 2]| {
            let times = |inverse: &str| {
                let inverse = builder.intrinsic(inverse, divisor.ty(), &[divisor]);
                builder.binary(Opcode::LLVMFMul, dividend, inverse).with_flags_of(exact)
            };
            match radicand {
                Some(_) => times("llvm.nvvm.rsqrt.approx.f"),
                None if divisor.is_constant() => by_constant(&builder, exact, dividend, divisor),
                None if shim::is_relaxed(exact) => times("llvm.nvvm.rcp.approx.ftz.f"),
                None => builder.intrinsic("llvm.nvvm.div.full", divisor.ty(), &[dividend, divisor]),
            }
        };
        exact.replace_with(by_component(&builder, operands, divide));
    }
}

fn allows_error(instruction: Value) -> bool {
    shim::allowed_error(instruction) >= HARDWARE_ERROR
}

/// The argument, if the value is a call of the built-in `sqrt` that need not be correctly rounded.
fn radicand_of(value: Value) -> Option<Value> {
    let name = value.is(Opcode::LLVMCall).then(|| value.callee())??.name();
    // The name of a function of the program's own has a suffix.
    let is_root =
        ["_Z4sqrt", "_Z17__bh_relaxed_sqrt"].iter().any(|root| name.starts_with(root)) && name.ends_with('f');
    (is_root && allows_error(value)).then(|| value.operand(0))
}

/// A product with a normal reciprocal is off by 1.5 units in the last place at most.
fn by_constant(builder: &Builder, exact: Value, dividend: Value, divisor: Value) -> Value {
    let inverse = builder.binary(Opcode::LLVMFDiv, divisor.ty().real(1.0), divisor);
    let bits = builder.bitcast(inverse, builder.types.int(32)).as_uint();
    match bits.is_some_and(|bits| f32::from_bits(bits as u32).is_normal()) {
        true => builder.binary(Opcode::LLVMFMul, dividend, inverse).with_flags_of(exact),
        false => builder.binary(Opcode::LLVMFDiv, dividend, divisor).with_flags_of(exact),
    }
}

/// A `sqrt` of floats that need not be correctly rounded is one instruction.
pub fn roots(module: &Module) {
    let calls = module.functions().into_iter().flat_map(Value::instructions);
    for call in Vec::from_iter(calls.filter(|call| radicand_of(*call).is_some())) {
        let builder = Builder::before(call);
        let root = |[x]: [Value; 1]| builder.intrinsic("llvm.nvvm.sqrt.approx.f", x.ty(), &[x]);
        call.replace_with(by_component(&builder, [call.operand(0)], root));
    }
}

fn by_component<const N: usize>(
    builder: &Builder,
    operands: [Value; N],
    make: impl Fn([Value; N]) -> Value,
) -> Value {
    let ty = operands[0].ty();
    if !ty.is_vector() {
        return make(operands);
    }
    (0..ty.lanes()).fold(ty.poison(), |result, lane| {
        let lane = builder.types.i32(lane.into());
        builder.insert_lane(result, make(operands.map(|operand| builder.extract(operand, lane))), lane)
    })
}

fn approximations(module: &Module) -> impl Iterator<Item = Value> {
    let is_approximation = |name: String| {
        name.starts_with("llvm.nvvm.") && (name.contains("approx") || name.contains("div.full"))
    };
    module
        .functions()
        .into_iter()
        .filter(move |function| is_approximation(function.name()))
        .flat_map(calls::to)
}

/// Clang takes every call for a possible barrier, which would keep these from being moved, and their loops from
/// being unrolled.
pub fn free_to_move(module: &Module) {
    approximations(module).for_each(|call| call.remove_attribute(Place::Function, "convergent"));
}

/// The assembler would compute the approximation of a constant itself, and differently. A variant that knows an
/// argument must give what the others give, so such a constant gets a bit that is only known to be 0 at run time.
pub fn hide_constants(module: &Module) {
    for call in approximations(module) {
        let Some((index, last)) = (0..).zip(call.arguments()).last() else { continue };
        if last.is_constant() && last.ty().kind() == TypeKind::Float {
            let (builder, int) = (Builder::before(call), module.types().int(32));
            let word = module.types().int(module.layout().bits(last.ty()) as u32);
            let multiprocessors = builder.intrinsic("llvm.nvvm.read.ptx.sreg.nsmid", int, &[]);
            let zero = builder.resize(builder.lshr(multiprocessors, int.constant(31)), word, false);
            let bits = builder.xor(builder.bitcast(last, word), zero);
            call.set_operand(index, builder.bitcast(bits, last.ty()));
        }
    }
}
