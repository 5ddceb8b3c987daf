//! The rules for the strides of integers. They know no IR, so that a test can try every case at a few bits.
//!
//! A value with a stride has a *base*, a `long` that emitted code keeps in a scalar register. A claim is made of
//! each active lane `n` by itself:
//!
//! - *exact*: the lane, sign-extended to a `long`, is `base + n * by`;
//! - *modular*: the same holds in the low word, or in all bits of a narrower value.
//!
//! Lane 0 may be idle, and a flag such as `nsw` says nothing of it. In `if (id >= 5) a[id - 5 + INT_MIN]`, lane 0's
//! `int` has wrapped, so an exact base is computed as a `long`, where it cannot.

use bulkhead_protocol::code::SMALL_BUFFER_BYTES;

use super::shape::{Certainty::*, Shape, Stride};

/// By how much a small object falls short of an `int`'s range. Idle lanes may lie that far outside it.
pub const SLACK_BYTES: u64 = (1 << 31) - SMALL_BUFFER_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add { nsw: bool },
    Sub { nsw: bool },
    Mul { nsw: bool },
    Shl { nsw: bool },
    And,
    Or { disjoint: bool },
    Xor,
    LShr,
    AShr,
    UDiv,
    SDiv,
    URem,
    SRem,
    SExt,
    ZExt { nneg: bool },
    Trunc,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub shape: Shape,
    pub bits: u32,
    /// Sign-extended.
    pub constant: Option<i64>,
}

impl Operand {
    fn unsigned(self) -> Option<u64> {
        self.constant.map(|constant| constant as u64 & low_bits(self.bits))
    }
}

/// How a result's base is made from the operands'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// By the operation itself, without its flags, in the operands' own type. The result is sign-extended.
    Wrapping,
    /// By the operation on `long`s. A disjoint `or` adds, and an extension leaves the base as it is.
    Widened,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub lanes: u32,
    /// The bits of an `int` and of a `long`.
    pub word: u32,
    pub long: u32,
    pub slack: u64,
}

fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

fn sign_extended(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

impl Rules {
    pub const fn new(lanes: u32) -> Self {
        Self { lanes, word: 32, long: 64, slack: SLACK_BYTES }
    }

    /// The stride of a result of `bits`, whose operands are not all uniform. A cast ignores `b`.
    pub fn stride(self, operation: Operation, bits: u32, a: Operand, b: Operand) -> Option<Stride> {
        use Operation::*;
        let (left, right) = (a.shape.stride, b.shape.stride);
        let wrapping =
            |stride: Stride, nsw| if nsw || bits == self.long { stride } else { stride.at_most(Modular) };
        let stride = match operation {
            Add { nsw } => wrapping(left?.plus(right?), nsw),
            Or { disjoint: true } => left?.plus(right?),
            Sub { nsw } => wrapping(left?.plus(right?.times(-1)), nsw),
            Mul { nsw } => match b.constant {
                Some(factor) => wrapping(left?.times(factor), nsw),
                None => (left?.by == 0 && right?.by == 0).then_some(Stride::likely(0))?,
            },
            Shl { nsw } => {
                let count = b.unsigned().filter(|count| *count < bits.into())?;
                let shifted = wrapping(left?.times(1 << count), nsw);
                // The bits that could be wrong are gone.
                let cleared = bits == self.long && count >= self.word.into() && shifted.certainty == Modular;
                if cleared { Stride::exact(shifted.by) } else { shifted }
            }
            // A condition that is added in is nearly always the same for neighbours.
            SExt | ZExt { .. } if a.bits == 1 => Stride::likely(0),
            SExt => self.extended(a, true)?,
            ZExt { nneg } => self.extended(a, nneg)?,
            Trunc => left?.at_most(Modular),
            And | Or { .. } | Xor => self.bitwise(operation, a, b)?,
            LShr | AShr | UDiv | SDiv | URem | SRem => self.quotient(operation, a, b)?,
        };
        Some(self.fit(stride, bits))
    }

    /// How many low bits of the result's base are 0.
    pub fn zeros(self, operation: Operation, bits: u32, a: Operand, b: Operand) -> u32 {
        use Operation::*;
        let (left, right) = (a.shape.zeros, b.shape.zeros);
        let zeros = match operation {
            Add { .. } | Sub { .. } | Or { .. } | Xor | URem => left.min(right),
            And => left.max(right),
            Mul { .. } => left + right,
            Shl { .. } => left + b.unsigned().unwrap_or(0).min(64) as u32,
            ZExt { .. } | SExt | Trunc => left.min(a.bits),
            _ => 0,
        };
        zeros.min(bits)
    }

    pub fn base(self, operation: Operation, a: Operand, b: Operand) -> Base {
        use Operation::*;
        let is_exact = |operand: Operand| operand.shape.exact_stride().is_some();
        let cannot_wrap = match operation {
            Add { nsw } | Sub { nsw } | Mul { nsw } | Shl { nsw } => nsw && is_exact(a) && is_exact(b),
            Or { disjoint } => disjoint,
            Xor => {
                [(a, b), (b, a)].iter().any(|(moving, ones)| is_exact(*moving) && ones.constant == Some(-1))
            }
            SExt | ZExt { nneg: true } => is_exact(a),
            _ => false,
        };
        if cannot_wrap { Base::Widened } else { Base::Wrapping }
    }

    /// The stride of an index of a `getelementptr` once it is a `long`, and whether its base is the sign-extended
    /// low word of the index's. `is_small` says that an active lane's index lies within a small object.
    pub fn index(self, index: Operand, is_small: bool) -> Option<(Stride, bool)> {
        let stride = self.fit(self.extended(index, true)?, self.long);
        let is_known_by_low_word = is_small && stride.certainty == Modular && self.span(stride) < self.slack;
        Some(if is_known_by_low_word { (Stride::exact(stride.by), true) } else { (stride, false) })
    }

    /// The distance from the first lane to the last.
    fn span(self, stride: Stride) -> u64 {
        stride.by.unsigned_abs().saturating_mul(u64::from(self.lanes) - 1)
    }

    /// If the lanes differ in their low bits alone, and never carry out of them: how many bits those are.
    fn lane_bits(self, value: Operand) -> Option<u32> {
        let stride = value.shape.stride.filter(|stride| stride.by > 0 && stride.certainty != Likely)?;
        let bits = 64 - self.span(stride).leading_zeros();
        let trusted = value.bits <= self.word || stride.certainty == Exact;
        (trusted && bits <= value.shape.zeros && bits < value.bits).then_some(bits)
    }

    fn extended(self, value: Operand, as_signed: bool) -> Option<Stride> {
        let stride = value.shape.stride?;
        Some(
            if stride == Stride::UNIFORM || value.bits == self.long || as_signed && stride.certainty == Exact
            {
                stride
            } else if self.lane_bits(value).is_some() {
                Stride::exact(stride.by)
            } else {
                stride.at_most(if value.bits >= self.word { Modular } else { Likely })
            },
        )
    }

    fn bitwise(self, operation: Operation, a: Operand, b: Operand) -> Option<Stride> {
        let (is_and, is_xor) = (operation == Operation::And, operation == Operation::Xor);
        let (moving, fixed) = if a.shape.is_uniform() { (b, a) } else { (a, b) };
        let stride = moving.shape.stride.filter(|_| fixed.shape.is_uniform())?;
        let lane_bits = self.lane_bits(moving);
        if lane_bits.is_some_and(|bits| fixed.shape.zeros >= bits) {
            return Some(Stride::exact(if is_and { 0 } else { stride.by }));
        }
        let Some(constant) = fixed.unsigned() else { return Some(stride.at_most(Likely)) };
        if is_xor && fixed.constant == Some(-1) {
            return Some(stride.times(-1));
        }
        let changing =
            low_bits(64 - self.span(stride).leading_zeros()) & !low_bits(stride.by.trailing_zeros());
        let kept = if is_and { constant } else { !constant };
        if kept & changing == changing {
            Some(match lane_bits {
                Some(_) => Stride::exact(stride.by),
                None if !kept & low_bits(self.word) == 0 => stride.at_most(Modular),
                None => stride.at_most(Likely),
            })
        } else if is_xor && kept & changing == 0 && stride.by.count_ones() == 1 {
            // This is how LLVM writes `last - id`.
            Some(Stride { by: stride.by.wrapping_neg(), certainty: lane_bits.map_or(Likely, |_| Exact) })
        } else {
            (is_and && kept & changing == 0).then_some(Stride::likely(0))
        }
    }

    fn quotient(self, operation: Operation, dividend: Operand, by: Operand) -> Option<Stride> {
        use Operation::*;
        let stride = dividend.shape.stride.filter(|_| by.shape.is_uniform())?;
        let is_shift = matches!(operation, LShr | AShr);
        let guess = Stride::likely(if matches!(operation, URem | SRem) { stride.by } else { 0 });
        let Some(constant) = by.unsigned() else { return Some(guess) };
        let divisor = if is_shift { (constant < by.bits.into()).then(|| 1 << constant)? } else { constant };
        if divisor == 0 {
            return None;
        }
        let rounds_down = !matches!(operation, SDiv | SRem);
        if rounds_down && self.lane_bits(dividend).is_some_and(|bits| divisor.trailing_zeros() >= bits) {
            return Some(Stride::exact(guess.by));
        }
        if is_shift && u64::from(stride.by.trailing_zeros()) >= constant {
            let keeps_low_word =
                dividend.bits == self.long && constant <= self.word.into() && stride.certainty == Exact;
            return Some(Stride {
                by: stride.by >> constant,
                certainty: if keeps_low_word { Modular } else { Likely },
            });
        }
        (divisor >= stride.by.unsigned_abs().saturating_mul(self.lanes.into())).then_some(guess)
    }

    /// Brings a stride into the range of the bits in which it holds.
    fn fit(self, stride: Stride, bits: u32) -> Stride {
        let has_wrapped = bits < self.long && sign_extended(stride.by, bits) != stride.by;
        let certainty = if has_wrapped { stride.certainty.max(Modular) } else { stride.certainty };
        let by = sign_extended(stride.by, if certainty == Modular { bits.min(self.word) } else { bits });
        match certainty {
            Modular if by == 0 && bits <= self.word => Stride::UNIFORM,
            Modular if by == 0 => Stride::likely(0),
            // Between a word and a `long`, nothing here knows where a value wraps.
            _ if bits > self.word && bits < self.long => Stride::likely(by),
            _ => Stride { by, certainty },
        }
    }
}

#[cfg(test)]
mod tests;
