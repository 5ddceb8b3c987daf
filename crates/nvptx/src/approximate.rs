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
        exact.replace_with(match exact.ty().is_vector() {
            false => divide(operands),
            true => (0..exact.ty().lanes()).fold(exact.ty().poison(), |result, lane| {
                let lane = builder.types.i32(lane.into());
                builder.insert_lane(
                    result,
                    divide(operands.map(|operand| builder.extract(operand, lane))),
                    lane,
                )
            }),
        });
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

/// Multiplies by a reciprocal of twice the precision, so that a quotient which is a float comes out exact.
fn by_constant(builder: &Builder, exact: Value, dividend: Value, divisor: Value) -> Value {
    let (float, int) = (divisor.ty(), builder.types.int(32));
    let number = builder.bitcast(divisor, int).as_uint().map(|bits| f32::from_bits(bits as u32));
    let Some(parts) = number.filter(|_| !shim::is_relaxed(exact)).and_then(split_reciprocal) else {
        return builder.binary(Opcode::LLVMFDiv, dividend, divisor).with_flags_of(exact);
    };
    let [high, low] = parts.map(|part| builder.bitcast(int.constant(part.to_bits().into()), float));
    builder.intrinsic("llvm.fma", float, &[dividend, high, builder.binary(Opcode::LLVMFMul, dividend, low)])
}

/// Both parts are normal and have the divisor's sign, so that zeros and infinities keep theirs.
fn split_reciprocal(divisor: f32) -> Option<[f32; 2]> {
    let inverse = 1.0 / f64::from(divisor);
    let high = f64::from_bits(inverse.to_bits() & (!0 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)));
    Some([high as f32, (inverse - high) as f32]).filter(|parts| parts.iter().all(|part| part.is_normal()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_reciprocal_gives_the_quotients_that_programs_rely_on() {
        for divisor in [3.0, -7.0, 10.0, 255.0, 1000.0] {
            let [high, low] = split_reciprocal(divisor).unwrap();
            let multiples = (-4000..4000).map(|n| n as f32 * divisor);
            for dividend in multiples.chain([0.0, -0.0, f32::INFINITY]) {
                assert_eq!(dividend.mul_add(high, dividend * low).to_bits(), (dividend / divisor).to_bits());
            }
        }
        assert_eq!([0.0, 4.0, 3e35, 1e-40, f32::INFINITY, f32::NAN].map(split_reciprocal), [None; 6]);
    }
}
