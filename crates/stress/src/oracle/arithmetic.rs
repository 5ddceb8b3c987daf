//! Operations on scalars. A value is 64 bits: an integer extended by its sign, or the bits of a float.

use super::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Min,
    Max,
    Rotate,
    MultiplyHigh,
    AddSaturating,
    SubtractSaturating,
    /// This and the next ignore their second operand.
    CountOnes,
    LeadingZeros,
}

use Operation::*;

impl Operation {
    pub fn compares(self) -> bool {
        matches!(self, Equal | Unequal | Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    fn compare<T: PartialOrd>(self, a: T, b: T) -> Option<u64> {
        Some(u64::from(match self {
            Equal => a == b,
            Unequal => a != b,
            Less => a < b,
            LessOrEqual => a <= b,
            Greater => a > b,
            GreaterOrEqual => a >= b,
            _ => return None,
        }))
    }

    /// `None` if the result is undefined.
    #[inline]
    pub fn apply(self, ty: Scalar, a: u64, b: u64) -> Option<u64> {
        let Scalar::Integer { bits, signed } = ty else { return self.on_floats(ty, ty.real(a), ty.real(b)) };
        let (x, y, bits) = (ty.whole(a), ty.whole(b), u32::from(bits));
        let (count, raw) = (b as u32 & (bits - 1), ty.integer(false).wrap(a));
        let unless_overflowed = |exact: i128| {
            let wrapped = ty.wrap(exact as u64);
            (!signed || ty.whole(wrapped) == exact).then_some(wrapped)
        };
        Some(ty.wrap(match self {
            Add => return unless_overflowed(x + y),
            Subtract => return unless_overflowed(x - y),
            Multiply => return unless_overflowed(x.wrapping_mul(y)),
            Divide => return unless_overflowed(x.checked_div(y)?),
            Remainder => unless_overflowed(x.checked_div(y)?).map(|_| (x % y) as u64)?,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a << count,
            ShiftRight => (x >> count) as u64,
            Min => x.min(y) as u64,
            Max => x.max(y) as u64,
            Rotate => raw << count | raw >> ((bits - count) % bits),
            MultiplyHigh => (x.wrapping_mul(y) >> bits) as u64,
            AddSaturating => (x + y).clamp(ty.least(), ty.greatest()) as u64,
            SubtractSaturating => (x - y).clamp(ty.least(), ty.greatest()) as u64,
            CountOnes => raw.count_ones().into(),
            LeadingZeros => (raw.leading_zeros() + bits - 64).into(),
            _ => self.compare(x, y)?,
        }))
    }

    /// A `double` is so much wider than a `float` that rounding twice gives the same as rounding once.
    fn on_floats(self, ty: Scalar, a: f64, b: f64) -> Option<u64> {
        let result = match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            Min => a.min(b),
            Max => a.max(b),
            _ => return self.compare(a, b),
        };
        // The bits of a NaN are not fixed.
        (!result.is_nan()).then(|| ty.rounded(result))
    }

    /// What an exclusive scan of integers gives its first work-item.
    pub fn identity(self, ty: Scalar) -> u64 {
        match self {
            Min => ty.greatest() as u64,
            Max => ty.least() as u64,
            And => ty.wrap(u64::MAX),
            Multiply => 1,
            _ => 0,
        }
    }
}

impl Scalar {
    /// The value whose low bits these are.
    #[inline]
    pub fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - 8 * self.bytes();
        match self {
            Self::Integer { signed: true, .. } => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    fn whole(self, value: u64) -> i128 {
        if matches!(self, Self::Integer { signed: true, .. }) { (value as i64).into() } else { value.into() }
    }

    fn least(self) -> i128 {
        if matches!(self, Self::Integer { signed: true, .. }) { -1 << (8 * self.bytes() - 1) } else { 0 }
    }

    fn greatest(self) -> i128 {
        self.least() + (1 << (8 * self.bytes())) - 1
    }

    fn real(self, value: u64) -> f64 {
        if self == Self::Float { f32::from_bits(value as u32).into() } else { f64::from_bits(value) }
    }

    pub fn rounded(self, real: f64) -> u64 {
        if self == Self::Float { (real as f32).to_bits().into() } else { real.to_bits() }
    }

    /// `None` if a float does not fit the integer.
    #[inline]
    pub fn convert(self, value: u64, to: Self) -> Option<u64> {
        Some(match (self, to) {
            (Self::Integer { .. }, Self::Integer { .. }) => to.wrap(value),
            (Self::Integer { .. }, Self::Float) => (self.whole(value) as f32).to_bits().into(),
            (Self::Integer { .. }, Self::Double) => (self.whole(value) as f64).to_bits(),
            (_, Self::Integer { .. }) => Some(self.real(value) as i128)
                .filter(|whole| (to.least()..=to.greatest()).contains(whole))?
                as u64,
            _ => to.rounded(self.real(value)),
        })
    }
}
