//! The shape of an instruction, from the shapes of its operands.
//!
//! Each rule that gives a stride other than a guess also lets lane 0's value be computed by the same
//! operation on the operands' lane 0, even while that lane is idle.

use bulkhead_llvm::{Opcode, Opcode::*, Value};
use bulkhead_protocol::features::SUB_GROUP_SIZE;

use super::shape::{Certainty::*, Shape, Stride};
use super::shapes::Shapes;
use super::{is_atomic, is_atomic_or_volatile};
use crate::intrinsics::{Intrinsic, NO_STRIDE, Query, calls_llvm, space};

use crate::prepare::inline::outlined_callee;

const UNKNOWN: Shape = Shape { stride: None, per_part: true, zeros: 0 };

fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

impl Shapes {
    pub(super) fn transfer(&self, instruction: Value) -> Shape {
        let opcode = instruction.opcode().expect("only instructions are analysed");
        if let Some(shape) =
            Intrinsic::of_call(instruction).and_then(|kind| self.intrinsic(kind, instruction))
        {
            return shape;
        }
        let runs_for_each_item = match opcode {
            LLVMCall => instruction.may_write() || outlined_callee(instruction).is_some(),
            LLVMAlloca => true,
            LLVMFence => false,
            LLVMLoad if self.whole_group => is_atomic_or_volatile(instruction),
            _ => is_atomic(instruction),
        };
        if runs_for_each_item {
            return UNKNOWN;
        }
        let (mut uniform, mut per_part) = (true, false);
        for shape in instruction.operands().map(|operand| self.of(operand)) {
            uniform &= shape.is_uniform();
            per_part |= shape.per_part;
        }
        let ty = instruction.ty();
        let stride = if uniform {
            Some(Stride::UNIFORM)
        } else if opcode == LLVMLoad {
            self.remembered_stride(instruction.operand(0))
        } else if ty.is_pointer() {
            self.pointer_stride(opcode, instruction)
        } else if ty.is_integer() && (8..=64).contains(&ty.bits()) {
            self.integer_stride(opcode, instruction).map(|stride| fit(stride, ty.bits()))
        } else {
            None
        };
        let zeros = if ty.is_integer() { self.zeros(opcode, instruction).min(ty.bits()) } else { 0 };
        Shape { stride, per_part, zeros }
    }

    /// `None` for those that act like arithmetic.
    fn intrinsic(&self, kind: Intrinsic, call: Value) -> Option<Shape> {
        let spread = self.spread;
        let id = |dimension: usize, multiple: u32| {
            let on_lanes = dimension == spread.lane_dimension;
            Shape {
                stride: Some(Stride::exact(on_lanes.into())),
                per_part: dimension == spread.part_dimension,
                zeros: if on_lanes { (spread.width | multiple).trailing_zeros() } else { 0 },
            }
        };
        let shape = match kind {
            Intrinsic::Query(Query::GlobalId, dimension) => {
                id(dimension, self.premises.origin_multiple[dimension])
            }
            Intrinsic::Query(Query::LocalId, dimension) => id(dimension, 0),
            Intrinsic::LocalLinearId => id(0, 0),
            Intrinsic::Private => {
                let granule = call.operand(1).as_int().map(Stride::exact);
                Shape { stride: granule.filter(|_| self.of(call.operand(0)).is_uniform()), ..UNKNOWN }
            }
            Intrinsic::Ballot | Intrinsic::Shuffle => {
                let agreed = kind == Intrinsic::Ballot || self.of(call.operand(1)).is_uniform();
                let uniform = agreed && spread.width == SUB_GROUP_SIZE;
                Shape { stride: uniform.then_some(Stride::UNIFORM), ..UNKNOWN }
            }
            Intrinsic::Barrier | Intrinsic::SubGroupBarrier => return Some(Shape::SAME),
            _ => return None,
        };
        Some(if self.whole_group { UNKNOWN } else { shape })
    }

    /// The stride that a value had when it was saved at a barrier.
    fn remembered_stride(&self, address: Value) -> Option<Stride> {
        let is_saved =
            Intrinsic::of_call(address) == Some(Intrinsic::Private) && self.spread.lane_dimension == 0;
        is_saved
            .then(|| address.operand(2).as_int())
            .flatten()
            .filter(|by| *by != NO_STRIDE)
            .map(Stride::likely)
    }

    fn zeros(&self, opcode: Opcode, instruction: Value) -> u32 {
        let of = |index| self.of(instruction.operand(index)).zeros;
        match opcode {
            LLVMAdd | LLVMSub | LLVMOr | LLVMXor | LLVMURem => of(0).min(of(1)),
            LLVMAnd => of(0).max(of(1)),
            LLVMMul => of(0) + of(1),
            LLVMShl => of(0) + instruction.operand(1).as_uint().unwrap_or(0).min(64) as u32,
            LLVMZExt | LLVMSExt | LLVMTrunc => of(0),
            LLVMSelect if self.of(instruction.operand(0)).is_uniform() => of(1).min(of(2)),
            _ => 0,
        }
    }

    /// If the lanes differ in their low bits alone, and never carry out of them: how many bits those are.
    fn lane_bits(&self, value: Value) -> Option<u32> {
        let shape = self.of(value);
        let stride = shape.stride.filter(|stride| stride.by > 0 && stride.certainty != Likely)?;
        let span = (stride.by as u64).checked_mul(u64::from(self.spread.width) - 1)?;
        let (bits, width) = (64 - span.leading_zeros(), value.ty().bits());
        let trusted = width <= 32 || stride.certainty == Exact;
        (trusted && bits <= shape.zeros && bits < width).then_some(bits)
    }

    /// The stride of an integer once it is extended, whether by an instruction or as an index.
    pub fn extended(&self, value: Value, as_signed: bool) -> Option<Stride> {
        let stride = self.of(value).stride?;
        let bits = value.ty().bits();
        Some(if stride == Stride::UNIFORM || bits == 64 || as_signed && stride.certainty == Exact {
            stride
        } else if self.lane_bits(value).is_some() {
            Stride::exact(stride.by)
        } else {
            stride.at_most(if bits >= 32 { Modular } else { Likely })
        })
    }

    fn choice(&self, select: Value) -> Option<Stride> {
        let [condition, then, otherwise] = [0, 1, 2].map(|index| self.of(select.operand(index)));
        match condition.is_uniform() {
            true => then.join(otherwise).stride,
            false => Stride::guess_either(then.stride, otherwise.stride),
        }
    }

    fn integer_stride(&self, opcode: Opcode, instruction: Value) -> Option<Stride> {
        let stride = |index| self.of(instruction.operand(index)).stride;
        let bits = instruction.ty().bits();
        let wrapping = |stride: Stride| match bits == 64 || instruction.has_no_signed_wrap() {
            true => stride,
            false => stride.at_most(Modular),
        };
        match opcode {
            LLVMAdd => Some(wrapping(stride(0)?.plus(stride(1)?))),
            LLVMOr if instruction.is_disjoint() => Some(stride(0)?.plus(stride(1)?)),
            LLVMSub => Some(wrapping(stride(0)?.plus(stride(1)?.times(-1)))),
            LLVMMul => match instruction.operand(1).as_int() {
                Some(factor) => Some(wrapping(stride(0)?.times(factor))),
                None => (stride(0)?.by == 0 && stride(1)?.by == 0).then_some(Stride::likely(0)),
            },
            LLVMShl => {
                let count = instruction.operand(1).as_uint().filter(|count| *count < bits.into())?;
                let shifted = wrapping(stride(0)?.times(1 << count));
                // The bits that could be wrong are gone.
                let cleared = bits == 64 && count >= 32 && shifted.certainty == Modular;
                Some(if cleared { Stride::exact(shifted.by) } else { shifted })
            }
            // A condition that is added in is nearly always the same for neighbours.
            LLVMSExt | LLVMZExt if instruction.operand(0).ty().bits() == 1 => Some(Stride::likely(0)),
            LLVMSExt => self.extended(instruction.operand(0), true),
            LLVMZExt => self.extended(instruction.operand(0), instruction.is_non_negative()),
            LLVMTrunc => Some(stride(0)?.at_most(Modular)),
            LLVMFreeze => stride(0),
            LLVMSelect => self.choice(instruction),
            LLVMAnd | LLVMOr | LLVMXor => self.bitwise(opcode, instruction),
            LLVMLShr | LLVMAShr | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => {
                self.quotient(opcode, instruction)
            }
            LLVMCall if calls_llvm(instruction, &["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"]) => {
                Stride::guess_either(stride(0), stride(1))
            }
            LLVMCall if calls_llvm(instruction, &["llvm.usub.sat", "llvm.abs"]) => {
                Stride::guess_either(stride(0), Some(Stride::UNIFORM))
            }
            _ => None,
        }
    }

    fn bitwise(&self, opcode: Opcode, instruction: Value) -> Option<Stride> {
        let (mut moving, mut fixed) = (instruction.operand(0), instruction.operand(1));
        if self.of(moving).is_uniform() {
            (moving, fixed) = (fixed, moving);
        }
        let stride = self.of(moving).stride.filter(|_| self.of(fixed).is_uniform())?;
        let lane_bits = self.lane_bits(moving);
        if lane_bits.is_some_and(|bits| self.of(fixed).zeros >= bits) {
            return Some(Stride::exact(if opcode == LLVMAnd { 0 } else { stride.by }));
        }
        let Some(constant) = fixed.as_uint() else { return Some(stride.at_most(Likely)) };
        if opcode == LLVMXor && fixed.as_int() == Some(-1) {
            return Some(stride.times(-1));
        }
        let span = stride.by.unsigned_abs().saturating_mul(u64::from(self.spread.width) - 1);
        let changing = low_bits(64 - span.leading_zeros()) & !low_bits(stride.by.trailing_zeros());
        let kept = if opcode == LLVMAnd { constant } else { !constant };
        if kept & changing == changing {
            Some(match lane_bits {
                Some(_) => Stride::exact(stride.by),
                None if kept as u32 == u32::MAX => stride.at_most(Modular),
                None => stride.at_most(Likely),
            })
        } else if opcode == LLVMXor && kept & changing == 0 && stride.by.count_ones() == 1 {
            // This is how LLVM writes `last - id`.
            Some(if lane_bits.is_some() {
                Stride::exact(-stride.by)
            } else {
                Stride::likely(stride.by.wrapping_neg())
            })
        } else {
            (opcode == LLVMAnd && kept & changing == 0).then_some(Stride::likely(0))
        }
    }

    fn quotient(&self, opcode: Opcode, instruction: Value) -> Option<Stride> {
        let (dividend, by) = (instruction.operand(0), instruction.operand(1));
        let stride = self.of(dividend).stride.filter(|_| self.of(by).is_uniform())?;
        let is_shift = matches!(opcode, LLVMLShr | LLVMAShr);
        let is_remainder = matches!(opcode, LLVMURem | LLVMSRem);
        let guess = Stride::likely(if is_remainder { stride.by } else { 0 });
        let Some(constant) = by.as_uint() else { return Some(guess) };
        let divisor = if is_shift { 1u64.checked_shl(constant.try_into().ok()?)? } else { constant };
        if divisor == 0 {
            return None;
        }
        let rounds_down = !matches!(opcode, LLVMSDiv | LLVMSRem);
        if rounds_down && self.lane_bits(dividend).is_some_and(|bits| divisor.trailing_zeros() >= bits) {
            return Some(Stride::exact(guess.by));
        }
        if is_shift && u64::from(stride.by.trailing_zeros()) >= constant {
            let keeps_low_word = dividend.ty().bits() == 64 && constant <= 32 && stride.certainty == Exact;
            return Some(Stride {
                by: stride.by >> constant,
                certainty: if keeps_low_word { Modular } else { Likely },
            });
        }
        (divisor >= stride.by.unsigned_abs().saturating_mul(self.spread.width.into())).then_some(guess)
    }

    /// Whether all that a pointer can reach lies within an `int`'s range of the start of its object.
    pub fn is_into_small_object(&self, pointer: Value) -> bool {
        matches!(pointer.ty().address_space(), space::PRIVATE | space::LOCAL) || self.premises.small_buffers
    }

    /// Whether any offset that this `getelementptr` adds for an active lane fits an `int`.
    pub fn has_small_offsets(&self, pointer: Value) -> bool {
        pointer.is_in_bounds() && self.is_into_small_object(pointer)
    }

    fn pointer_stride(&self, opcode: Opcode, instruction: Value) -> Option<Stride> {
        match opcode {
            LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze => self.of(instruction.operand(0)).stride,
            LLVMSelect => self.choice(instruction),
            LLVMGetElementPtr => {
                let mut sum = self.of(instruction.operand(0)).stride?;
                for (index, scale) in instruction.offset_terms(self.premises.layout).0 {
                    let mut term = self.extended(index, true)?;
                    // An index that fits an `int` is known by its low word, so emitted code sign-extends that.
                    if term.certainty == Modular && self.has_small_offsets(instruction) {
                        term.certainty = Exact;
                    }
                    sum = sum.plus(term.times(scale));
                }
                let is_trusted = sum.certainty == Exact || self.is_into_small_object(instruction);
                Some(if is_trusted { sum } else { sum.at_most(Likely) })
            }
            _ => None,
        }
    }
}

/// Brings a stride into the range of its type.
fn fit(stride: Stride, bits: u32) -> Stride {
    let by = stride.by << (64 - bits) >> (64 - bits);
    let certainty = if by == stride.by { stride.certainty } else { stride.certainty.max(Modular) };
    match certainty {
        Modular if by == 0 && bits <= 32 => Stride::UNIFORM,
        Modular if by == 0 => Stride::likely(0),
        // Between 32 and 64 bits, nothing here knows where a value wraps.
        _ if (33..64).contains(&bits) => Stride::likely(by),
        _ => Stride { by, certainty },
    }
}
