//! `float-division`: no machine divides vectors of integers, but doubles hold every quotient of 32-bit ones exactly.
//!
//! Condition: the operands have at most 32 bits, or a test finds that those of all active lanes fit.

use bulkhead_llvm::{IntPredicate::LLVMIntULE, Opcode, Opcode::*, Value};
use bulkhead_protocol::tuning::Optimisation::FloatDivision;

use super::body::{Body, Part};

impl Body<'_> {
    pub fn division(&self, instruction: Value, opcode: Opcode, part: Part) -> Value {
        let (wide, divisor) = (self.wide, instruction.operand(1));
        let dividend = self.vector(instruction.operand(0), part.index);
        let is_shared = self.shapes.of(divisor).is_uniform() && !divisor.ty().is_vector();
        let as_floats = self.options.applies(FloatDivision);
        if as_floats && dividend.ty().scalar().bits() <= 32 {
            let divisor =
                if is_shared { self.base(divisor, part.index) } else { self.vector(divisor, part.index) };
            return self.divide_narrow(opcode, dividend, divisor);
        }
        let ty = dividend.ty();
        let dividend = wide.freeze(wide.blend(part.mask, dividend, ty.zero()));
        let safe_divisor = wide.blend(part.mask, self.vector(divisor, part.index), ty.constant(1));
        if !as_floats {
            return wide.binary(opcode, dividend, safe_divisor);
        }
        // Ids are `size_t`, but nearly always small.
        let small = wide.compare(LLVMIntULE, wide.or(dividend, safe_divisor), ty.constant(i32::MAX.into()));
        let all_small = wide.intrinsic("llvm.vector.reduce.and", small.ty().scalar(), &[small]);
        let as_ints = || {
            let (int, signed) = (wide.types.int(32), if is_quotient(opcode) { LLVMSDiv } else { LLVMSRem });
            let narrow = |value| wide.resize(value, int.vector(ty.lanes()), false);
            let divisor = if is_shared {
                wide.resize(self.base(divisor, part.index), int, false)
            } else {
                narrow(safe_divisor)
            };
            Some(wide.resize(self.divide_narrow(signed, narrow(dividend), divisor), ty, false))
        };
        let result =
            wide.choose(all_small, None, as_ints, || Some(wide.binary(opcode, dividend, safe_divisor)));
        result.expect("both ways give a result")
    }

    /// The divisor is a scalar if all lanes share it. Nothing here traps, whatever idle lanes hold.
    fn divide_narrow(&self, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
        let (wide, ty) = (self.wide, dividend.ty());
        let signed = matches!(opcode, LLVMSDiv | LLVMSRem);
        // The excess lifts a whole quotient above the rounding errors, and no other up to the next whole one.
        let (real, excess) = match ty.scalar().bits() {
            ..=16 => (wide.types.float(), 0.5f64.powi(20)),
            _ => (wide.types.double(), 0.5f64.powi(40)),
        };
        let to_real = |value: Value| {
            let to = if value.ty().is_vector() { real.vector(ty.lanes()) } else { real };
            wide.cast(if signed { LLVMSIToFP } else { LLVMUIToFP }, value, to)
        };
        let (ratio, divisor) = if divisor.ty() == ty {
            (wide.binary(LLVMFDiv, to_real(dividend), to_real(divisor)), divisor)
        } else {
            let inverse = wide.binary(LLVMFDiv, real.real(1.0 + excess), to_real(divisor));
            (wide.binary(LLVMFMul, to_real(dividend), wide.broadcast(inverse)), wide.broadcast(divisor))
        };
        let quotient = wide.freeze(wide.cast(if signed { LLVMFPToSI } else { LLVMFPToUI }, ratio, ty));
        if is_quotient(opcode) { quotient } else { wide.sub(dividend, wide.mul(quotient, divisor)) }
    }
}

fn is_quotient(opcode: Opcode) -> bool {
    matches!(opcode, LLVMUDiv | LLVMSDiv)
}
