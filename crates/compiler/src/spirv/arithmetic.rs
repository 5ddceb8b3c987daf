//! Arithmetic, comparisons and conversions.

use bulkhead_llvm::{IntPredicate, Opcode, RealPredicate, Type, Value};
use spirv::{Decoration, Op};

use super::builtins::{Argument, Sign, lanes_suffix, rounding_suffix, shaped};
use super::reader::Instruction;
use super::{Made, Translator};
use crate::progress::Result;

fn binary_opcode(op: Op) -> Option<Opcode> {
    use Opcode::*;
    Some(match op {
        Op::IAdd => LLVMAdd,
        Op::ISub => LLVMSub,
        Op::IMul => LLVMMul,
        Op::UDiv => LLVMUDiv,
        Op::SDiv => LLVMSDiv,
        Op::UMod => LLVMURem,
        Op::SRem => LLVMSRem,
        Op::FAdd => LLVMFAdd,
        Op::FSub => LLVMFSub,
        Op::FMul => LLVMFMul,
        Op::FDiv => LLVMFDiv,
        Op::BitwiseAnd | Op::LogicalAnd => LLVMAnd,
        Op::BitwiseOr | Op::LogicalOr => LLVMOr,
        Op::BitwiseXor => LLVMXor,
        Op::ShiftLeftLogical => LLVMShl,
        Op::ShiftRightLogical => LLVMLShr,
        Op::ShiftRightArithmetic => LLVMAShr,
        _ => return None,
    })
}

fn int_predicate(op: Op) -> Option<IntPredicate> {
    use IntPredicate::*;
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => LLVMIntEQ,
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => LLVMIntNE,
        Op::UGreaterThan => LLVMIntUGT,
        Op::SGreaterThan => LLVMIntSGT,
        Op::UGreaterThanEqual => LLVMIntUGE,
        Op::SGreaterThanEqual => LLVMIntSGE,
        Op::ULessThan => LLVMIntULT,
        Op::SLessThan => LLVMIntSLT,
        Op::ULessThanEqual => LLVMIntULE,
        Op::SLessThanEqual => LLVMIntSLE,
        _ => return None,
    })
}

fn real_predicate(op: Op) -> Option<RealPredicate> {
    use RealPredicate::*;
    Some(match op {
        Op::FOrdEqual => LLVMRealOEQ,
        Op::FUnordEqual => LLVMRealUEQ,
        Op::FOrdNotEqual | Op::LessOrGreater => LLVMRealONE,
        Op::FUnordNotEqual => LLVMRealUNE,
        Op::FOrdLessThan => LLVMRealOLT,
        Op::FUnordLessThan => LLVMRealULT,
        Op::FOrdGreaterThan => LLVMRealOGT,
        Op::FUnordGreaterThan => LLVMRealUGT,
        Op::FOrdLessThanEqual => LLVMRealOLE,
        Op::FUnordLessThanEqual => LLVMRealULE,
        Op::FOrdGreaterThanEqual => LLVMRealOGE,
        Op::FUnordGreaterThanEqual => LLVMRealUGE,
        Op::Ordered => LLVMRealORD,
        Op::Unordered => LLVMRealUNO,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn arithmetic(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let (builder, op) = (&self.builder, instruction.op);
        let (left, right) = (|| self.operand(instruction, 0), || self.operand(instruction, 1));
        let ty = || self.ty(instruction.ty);
        let value = if let Some(opcode) = binary_opcode(op) {
            self.binary(opcode, left()?, right()?, instruction)
        } else if let Some(predicate) = int_predicate(op) {
            builder.compare(predicate, left()?, right()?)
        } else if let Some(predicate) = real_predicate(op) {
            builder.compare_floats(predicate, left()?, right()?)
        } else {
            match op {
                Op::SNegate => builder.sub(ty()?.zero(), left()?),
                Op::FNegate => builder.negate_float(left()?),
                Op::Not | Op::LogicalNot => builder.not(left()?),
                Op::Select => builder.select(left()?, right()?, self.operand(instruction, 2)?),
                Op::SMod => self.signed_modulus(left()?, right()?),
                Op::FRem => self.float_remainder(left()?, right()?)?,
                Op::FMod => self.float_modulus(left()?, right()?)?,
                Op::VectorTimesScalar => {
                    builder.binary(Opcode::LLVMFMul, left()?, builder.splat(right()?, ty()?.lanes()))
                }
                Op::Dot if left()?.ty().lanes() <= 4 => {
                    self.numeric("dot", ty()?, &[left()?, right()?], Sign::Either)?
                }
                Op::Dot => self.fold(Opcode::LLVMFAdd, builder.binary(Opcode::LLVMFMul, left()?, right()?)),
                Op::Any => self.fold(Opcode::LLVMOr, left()?),
                Op::All => self.fold(Opcode::LLVMAnd, left()?),
                Op::IsNan => self.classify("isnan", left()?)?,
                Op::IsInf => self.classify("isinf", left()?)?,
                Op::IsFinite => self.classify("isfinite", left()?)?,
                Op::IsNormal => self.classify("isnormal", left()?)?,
                Op::SignBitSet => self.classify("signbit", left()?)?,
                Op::BitCount => builder.resize(
                    self.numeric("popcount", left()?.ty(), &[left()?], Sign::Either)?,
                    ty()?,
                    false,
                ),
                Op::BitReverse => self.numeric("bit_reverse", ty()?, &[left()?], Sign::Either)?,
                Op::BitFieldInsert => self.bit_field("bitfield_insert", instruction)?,
                Op::BitFieldSExtract => self.bit_field("bitfield_extract_signed", instruction)?,
                Op::BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", instruction)?,
                Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                    self.assemble(ty()?, &self.with_high_part(op, left()?, right()?)?)
                }
                Op::SDot | Op::SDotAccSat => {
                    self.integer_dot(instruction, [true, true], op == Op::SDotAccSat)?
                }
                Op::SUDot | Op::SUDotAccSat => {
                    self.integer_dot(instruction, [true, false], op == Op::SUDotAccSat)?
                }
                Op::UDot | Op::UDotAccSat => {
                    self.integer_dot(instruction, [false, false], op == Op::UDotAccSat)?
                }
                Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF => {
                    self.convert(instruction)?
                }
                Op::UConvert | Op::SConvert | Op::FConvert | Op::SatConvertSToU | Op::SatConvertUToS => {
                    self.convert(instruction)?
                }
                _ => return Ok(None),
            }
        };
        Ok(Some(Made::Value(value)))
    }

    fn binary(&self, opcode: Opcode, left: Value, mut right: Value, instruction: &Instruction) -> Value {
        use Opcode::*;
        if matches!(opcode, LLVMShl | LLVMLShr | LLVMAShr) {
            // A count that is too large gives an undefined value in SPIR-V, but poison in LLVM.
            let most = left.ty().constant((left.ty().scalar().bits() - 1).into());
            right = self.builder.and(self.builder.resize(right, left.ty(), false), most);
        }
        let result = self.builder.binary(opcode, left, right);
        let cannot_wrap = self.spirv.decoration(instruction.id, Decoration::NoSignedWrap).is_some();
        if cannot_wrap && matches!(result.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl)) {
            result.set_no_signed_wrap();
        }
        result
    }

    /// The result has the sign of the divisor.
    fn signed_modulus(&self, dividend: Value, divisor: Value) -> Value {
        let builder = &self.builder;
        let remainder = builder.binary(Opcode::LLVMSRem, dividend, divisor);
        let signs_differ =
            builder.compare(IntPredicate::LLVMIntSLT, builder.xor(remainder, divisor), divisor.ty().zero());
        builder.select(
            builder.and(signs_differ, self.is_not_zero(remainder)),
            builder.add(remainder, divisor),
            remainder,
        )
    }

    /// `OpSpecConstantOp` needs a constant, which no call gives. LLVM folds `frem` exactly.
    fn float_remainder(&self, dividend: Value, divisor: Value) -> Result<Value> {
        if dividend.is_constant() && divisor.is_constant() {
            return Ok(self.builder.binary(Opcode::LLVMFRem, dividend, divisor));
        }
        self.numeric("fmod", divisor.ty(), &[dividend, divisor], Sign::Either)
    }

    /// As OpenCL C's `copysign`, but constants give a constant.
    fn copy_sign(&self, magnitude: Value, sign: Value) -> Value {
        let (builder, ty) = (&self.builder, sign.ty());
        let width = self.module.layout().bits(ty.scalar()) as u32;
        let bits = shaped(builder.types.int(width), ty);
        let [magnitude, sign] = [magnitude, sign].map(|value| builder.bitcast(value, bits));
        let difference = builder.and(builder.xor(magnitude, sign), bits.constant(-1 << (width - 1)));
        builder.bitcast(builder.xor(magnitude, difference), ty)
    }

    fn float_modulus(&self, dividend: Value, divisor: Value) -> Result<Value> {
        let (builder, remainder) = (&self.builder, self.float_remainder(dividend, divisor)?);
        let with_sign = self.copy_sign(remainder, divisor);
        let signs_differ = builder.compare_floats(RealPredicate::LLVMRealONE, remainder, with_sign);
        Ok(builder.select(signs_differ, builder.binary(Opcode::LLVMFAdd, remainder, divisor), with_sign))
    }

    fn fold(&self, opcode: Opcode, vector: Value) -> Value {
        let lanes = self.lanes(vector);
        lanes[1..].iter().fold(lanes[0], |all, lane| self.builder.binary(opcode, all, *lane))
    }

    /// For a vector, the library's answer has lanes as wide as the argument's.
    fn classify(&self, name: &str, value: Value) -> Result<Value> {
        let bits =
            if value.ty().is_vector() { self.module.layout().bits(value.ty().scalar()) as u32 } else { 32 };
        let answer =
            self.numeric(name, shaped(self.builder.types.int(bits), value.ty()), &[value], Sign::Either)?;
        Ok(self.is_not_zero(answer))
    }

    /// The last two operands are an offset and a count.
    fn bit_field(&self, name: &str, instruction: &Instruction) -> Result<Value> {
        let operands = self.operands(&instruction.words)?;
        let (values, place) = operands.split_at(operands.len() - 2);
        let place =
            place.iter().map(|number| self.builder.resize(*number, self.builder.types.int(32), false));
        let arguments: Vec<Argument> = values.iter().copied().chain(place).map(Argument::unsigned).collect();
        self.built_in(name, self.ty(instruction.ty)?, &arguments, Sign::Unsigned)
    }

    fn with_high_part(&self, op: Op, left: Value, right: Value) -> Result<[Value; 2]> {
        let (builder, ty) = (&self.builder, left.ty());
        let is_below =
            |small, large| builder.resize(builder.compare(IntPredicate::LLVMIntULT, small, large), ty, false);
        let product =
            |sign| Ok([builder.mul(left, right), self.numeric("mul_hi", ty, &[left, right], sign)?]);
        match op {
            Op::IAddCarry => Ok([builder.add(left, right), is_below(builder.add(left, right), left)]),
            Op::ISubBorrow => Ok([builder.sub(left, right), is_below(left, right)]),
            Op::UMulExtended => product(Sign::Unsigned),
            _ => product(Sign::Signed),
        }
    }

    fn integer_dot(&self, instruction: &Instruction, signs: [bool; 2], accumulates: bool) -> Result<Value> {
        let (builder, ty) = (&self.builder, self.ty(instruction.ty)?);
        let widened = |index: usize| {
            let given = self.operand(instruction, index)?;
            let lanes = if given.ty().is_vector() {
                given
            } else {
                builder.bitcast(given, builder.types.int(8).vector(4))
            };
            Ok(builder.resize(lanes, shaped(ty, lanes.ty()), signs[index]))
        };
        let sum = self.fold(Opcode::LLVMAdd, builder.mul(widened(0)?, widened(1)?));
        let sign = if signs[0] { Sign::Signed } else { Sign::Unsigned };
        if accumulates {
            self.numeric("add_sat", ty, &[sum, self.operand(instruction, 2)?], sign)
        } else {
            Ok(sum)
        }
    }

    fn convert(&self, instruction: &Instruction) -> Result<Value> {
        let (op, value, to) = (instruction.op, self.operand(instruction, 0)?, self.ty(instruction.ty)?);
        let decoration = |wanted| self.spirv.decoration(instruction.id, wanted);
        let from_signed = matches!(op, Op::SConvert | Op::ConvertSToF | Op::SatConvertSToU);
        let to_signed = matches!(op, Op::SConvert | Op::ConvertFToS | Op::SatConvertUToS);
        let saturates = matches!(op, Op::SatConvertSToU | Op::SatConvertUToS)
            || decoration(Decoration::SaturatedConversion).is_some();
        let rounding = rounding_suffix(decoration(Decoration::FPRoundingMode).map(|mode| mode[0]));
        if saturates || !rounding.is_empty() {
            let saturation = if saturates { "_sat" } else { "" };
            let name = format!(
                "convert_{}{}{saturation}{rounding}",
                scalar_name(to.scalar(), to_signed),
                lanes_suffix(to)
            );
            return self.numeric(
                &name,
                to,
                &[value],
                if from_signed { Sign::Signed } else { Sign::Unsigned },
            );
        }
        let layout = self.module.layout();
        let opcode = match op {
            Op::ConvertFToU => Opcode::LLVMFPToUI,
            Op::ConvertFToS => Opcode::LLVMFPToSI,
            Op::ConvertSToF => Opcode::LLVMSIToFP,
            Op::ConvertUToF => Opcode::LLVMUIToFP,
            Op::FConvert if layout.bits(to) > layout.bits(value.ty()) => Opcode::LLVMFPExt,
            Op::FConvert => Opcode::LLVMFPTrunc,
            _ => return Ok(self.builder.resize(value, to, from_signed)),
        };
        Ok(self.builder.cast(opcode, value, to))
    }
}

fn scalar_name(ty: Type, signed: bool) -> String {
    if !ty.is_integer() {
        return format!("{ty:?}");
    }
    let name = match ty.bits() {
        8 => "char",
        16 => "short",
        32 => "int",
        _ => "long",
    };
    format!("{}{name}", if signed { "" } else { "u" })
}
