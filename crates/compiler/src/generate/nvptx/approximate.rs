//! The hardware's approximations, used so that all variants and rungs agree.

use bulkhead_llvm::{Builder, Module, Opcode, Value};

use super::shim;
use crate::portable::calls;

/// What `div.full` may be off by, in units in the last place.
const DIVISION_ERROR: f32 = 2.0;

/// Where the program allows the error, a float division needs no branch. This comes before any optimisation.
pub fn divisions(module: &Module) {
    let float = module.types().float();
    let is_loose = |at: &Value| {
        at.is(Opcode::LLVMFDiv)
            && at.ty().scalar() == float
            && !at.operand(1).is_constant()
            && shim::allowed_error(*at) >= DIVISION_ERROR
    };
    for exact in module.functions().into_iter().flat_map(Value::instructions).filter(is_loose) {
        let (builder, operands) = (Builder::before(exact), [exact.operand(0), exact.operand(1)]);
        let divide = |operands: [Value; 2]| builder.intrinsic("llvm.nvvm.div.full", float, &operands);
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

/// The assembler would compute the approximation of a constant itself, and differently. A variant that knows an
/// argument must give what the others give, so such a constant gets a bit that is only known to be 0 at run time.
pub fn hide_constants(module: &Module) {
    let is_approximation = |name: String| {
        name.starts_with("llvm.nvvm.") && (name.contains("approx") || name.contains("div.full"))
    };
    for call in module
        .functions()
        .into_iter()
        .filter(|function| is_approximation(function.name()))
        .flat_map(calls::to)
    {
        let Some((index, last)) = (0..).zip(call.arguments()).last() else { continue };
        if last.is_constant() && last.ty() == module.types().float() {
            let (builder, int) = (Builder::before(call), module.types().int(32));
            let multiprocessors = builder.intrinsic("llvm.nvvm.read.ptx.sreg.nsmid", int, &[]);
            let bits =
                builder.xor(builder.bitcast(last, int), builder.lshr(multiprocessors, int.constant(31)));
            call.set_operand(index, builder.bitcast(bits, last.ty()));
        }
    }
}
