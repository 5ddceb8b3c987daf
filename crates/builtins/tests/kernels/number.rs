//! The scalar types of OpenCL C, and exact arithmetic on their bits.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}
use Type::{Float, Signed, Unsigned};

pub const INTEGERS: [Type; 8] =
    [Signed(8), Unsigned(8), Signed(16), Unsigned(16), Signed(32), Unsigned(32), Signed(64), Unsigned(64)];
pub const FLOATS: [Type; 3] = [Float(16), Float(32), Float(64)];

pub fn all_types() -> impl Iterator<Item = Type> {
    INTEGERS.into_iter().chain(FLOATS)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub of: Type,
    pub bits: u64,
}

impl Type {
    pub fn width(self) -> u32 {
        let (Signed(width) | Unsigned(width) | Float(width)) = self;
        width
    }

    pub fn name(self) -> &'static str {
        let names = match self {
            Signed(_) => ["char", "short", "int", "long"],
            Unsigned(_) => ["uchar", "ushort", "uint", "ulong"],
            Float(_) => ["", "half", "float", "double"],
        };
        names[self.width().ilog2() as usize - 3]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Float(_))
    }

    /// The number with the low bits of `value`.
    pub fn wrap(self, value: i128) -> Number {
        Number { of: self, bits: value as u64 & u64::MAX >> (64 - self.width()) }
    }

    pub fn saturate(self, value: i128) -> Number {
        let least = if matches!(self, Signed(_)) { -1 << (self.width() - 1) } else { 0 };
        self.wrap(value.clamp(least, least + (1 << self.width()) - 1))
    }

    /// The stored digits of a floating type's significand, and the exponent of its least value.
    fn precision(self) -> (u32, i32) {
        [(10, -24), (23, -149), (52, -1074)][self.width().ilog2() as usize - 4]
    }

    fn infinity(self) -> u64 {
        (1 << (self.width() - 1)) - (1 << self.precision().0)
    }

    /// `magnitude * 2^exponent` in a floating type.
    fn compose(self, negative: bool, magnitude: u128, exponent: i32, mode: Rounding) -> Number {
        let (digits, least) = self.precision();
        let leading = magnitude.checked_ilog2().map_or(least, |place| place as i32 + exponent);
        let last_place = (leading - digits as i32).max(least);
        let dropped = (last_place - exponent).clamp(0, 127);
        let kept = magnitude >> dropped << (exponent - last_place).clamp(0, 127);
        let rest = magnitude & ((1 << dropped) - 1);
        let outwards = mode == if negative { Rounding::Down } else { Rounding::Up };
        let grows = match (2 * rest).cmp(&(1 << dropped)) {
            _ if mode != Rounding::Nearest => outwards && rest != 0,
            Ordering::Equal => kept % 2 == 1,
            side => side.is_gt(),
        };
        let bits = (((last_place - least) as u128) << digits) + kept + u128::from(grows);
        let limit = self.infinity() - u64::from(!outwards && mode != Rounding::Nearest);
        self.with_sign(negative, bits.min(limit.into()) as u64)
    }

    fn with_sign(self, negative: bool, bits: u64) -> Number {
        Number { of: self, bits: bits | u64::from(negative) << (self.width() - 1) }
    }

    pub fn round_integer(self, value: i128, mode: Rounding) -> Number {
        self.compose(value < 0, value.unsigned_abs(), 0, mode)
    }

    pub fn round(self, value: f64, mode: Rounding) -> Number {
        if !value.is_finite() {
            return self.with_sign(value < 0.0, self.infinity() + u64::from(value.is_nan()));
        }
        let (magnitude, exponent) = Number { of: Float(64), bits: value.to_bits() }.decompose();
        self.compose(value.is_sign_negative(), magnitude.into(), exponent, mode)
    }

    pub fn nearest(self, value: f64) -> Number {
        self.round(value, Rounding::Nearest)
    }

    /// Values at which arithmetic and conversions change their behaviour.
    pub fn edges(self) -> Vec<Number> {
        let powers = [0, 1, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64].map(|place| 1i128 << place);
        let near = |around: i128| [around - 1, around, around + 1, around + 3];
        if !self.is_float() {
            return powers
                .iter()
                .flat_map(|&power| [power, -power])
                .flat_map(near)
                .map(|n| self.wrap(n))
                .collect();
        }
        let ties =
            [0.5, 1.5, 2.5, 127.5, 65520.0, 1.0 + 0.5f64.powi(11), 1.0 + 0.5f64.powi(24), 0.5f64.powi(25)];
        let extremes = [0.0, 0.5f64.powi(150), f32::MAX.into(), f64::INFINITY];
        let values = powers.iter().map(|&power| power as f64).chain(ties).chain(extremes);
        let signed = values.flat_map(|value| [value, -value]);
        signed.flat_map(|value| near(self.nearest(value).bits.into())).map(|bits| self.wrap(bits)).collect()
    }
}

impl Number {
    pub fn is_negative(self) -> bool {
        self.bits >> (self.of.width() - 1) == 1
    }

    pub fn integer(self) -> i128 {
        let wraps = matches!(self.of, Signed(_)) && self.is_negative();
        i128::from(self.bits) - (i128::from(wraps) << self.of.width())
    }

    fn magnitude_bits(self) -> u64 {
        self.bits & u64::MAX >> (65 - self.of.width())
    }

    fn decompose(self) -> (u64, i32) {
        let (digits, least) = self.of.precision();
        let steps = (self.magnitude_bits() >> digits).saturating_sub(1);
        (self.magnitude_bits() - (steps << digits), least + steps as i32)
    }

    pub fn float(self) -> f64 {
        let (magnitude, exponent) = self.decompose();
        let value = match self.magnitude_bits().cmp(&self.of.infinity()) {
            Ordering::Less => magnitude as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2),
            Ordering::Equal => f64::INFINITY,
            Ordering::Greater => f64::NAN,
        };
        if self.is_negative() { -value } else { value }
    }

    /// Equal bits, or two NaNs.
    pub fn matches(self, other: Self) -> bool {
        self.bits == other.bits || (self.of.is_float() && self.float().is_nan() && other.float().is_nan())
    }
}

pub fn to_bytes(numbers: &[Number]) -> Vec<u8> {
    numbers.iter().flat_map(|n| n.bits.to_le_bytes().into_iter().take(n.of.width() as usize / 8)).collect()
}

pub fn from_bytes(of: Type, bytes: &[u8]) -> Vec<Number> {
    let join = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(of.width() as usize / 8).map(|bytes| Number { of, bits: join(bytes) }).collect()
}

/// Bits that look random and depend only on the seed.
pub fn scramble(seed: usize) -> u64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ mixed >> 32
}

#[test]
fn the_reference_rounds_as_rust_does() {
    for number in Float(64).edges() {
        let value = number.float();
        assert!(number.matches(Number { of: Float(64), bits: f64::from_bits(number.bits).to_bits() }));
        assert!(number.matches(Float(64).nearest(value)));
        assert!(Float(32).nearest(value).matches(Float(32).wrap((value as f32).to_bits().into())), "{value}");
    }
}
