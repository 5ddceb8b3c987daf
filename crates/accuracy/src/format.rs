/// A floating-point type. On the host, its values are held in an `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub name: &'static str,
    /// The unsigned integer type of the same size.
    pub word: &'static str,
    pub digits: i32,
    pub max_exponent: i32,
}

impl Format {
    pub const HALF: Self = Self { name: "half", word: "ushort", digits: 11, max_exponent: 15 };
    pub const FLOAT: Self = Self { name: "float", word: "uint", digits: 24, max_exponent: 127 };
    pub const DOUBLE: Self = Self { name: "double", word: "ulong", digits: 53, max_exponent: 1023 };

    pub fn least_normal(self) -> f64 {
        f64::from(1 - self.max_exponent).exp2()
    }

    pub fn epsilon(self) -> f64 {
        f64::from(1 - self.digits).exp2()
    }

    pub fn largest(self) -> f64 {
        (2.0 - self.epsilon()) * f64::from(self.max_exponent).exp2()
    }

    /// The distance between this format's numbers around `x`.
    pub fn spacing(self, x: f64) -> f64 {
        f64::from_bits(x.to_bits() & f64::INFINITY.to_bits()).max(self.least_normal()) * self.epsilon()
    }

    pub fn round(self, x: f64) -> f64 {
        let rounded =
            if x.is_finite() { (x / self.spacing(x)).round_ties_even() * self.spacing(x) } else { x };
        if rounded.abs() > self.largest() { f64::INFINITY.copysign(x) } else { rounded }
    }
}
