//! How one value differs between the work-items that run in step.

/// How far a stride can be trusted. Later ones promise less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Once the value is sign-extended to 64 bits.
    Exact,
    /// In the low 32 bits, or in all bits of a narrower value.
    Modular,
    /// A guess, which has to be checked when the code runs.
    Likely,
}

/// An active lane `n` holds the value's base plus `n * by`. [`super::strides`] says what the base is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    pub by: i64,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub stride: Option<Stride>,
    /// Whether the value may differ between the vectors of a box.
    pub per_part: bool,
    /// How many low bits of the base are known to be 0.
    pub zeros: u32,
}

impl Stride {
    pub const UNIFORM: Self = Self::exact(0);

    pub const fn exact(by: i64) -> Self {
        Self { by, certainty: Certainty::Exact }
    }

    pub const fn likely(by: i64) -> Self {
        Self { by, certainty: Certainty::Likely }
    }

    pub fn at_most(self, certainty: Certainty) -> Self {
        Self { certainty: self.certainty.max(certainty), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { by: self.by.wrapping_add(other.by), ..self.at_most(other.certainty) }
    }

    pub fn times(self, factor: i64) -> Self {
        Self { by: self.by.wrapping_mul(factor), ..self }
    }

    /// Neighbours that choose among whole tables or buffers mostly choose the same.
    pub fn guess_pointer(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        Self::guess_either(a, b).or((a?.by == 0 && b?.by == 0).then_some(Self::likely(0)))
    }

    /// The best guess for a value of which each lane is one of two.
    pub fn guess_either(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        match (a?.by, b?.by) {
            (0, 0) => None,
            (by, 0) | (0, by) => Some(Self::likely(by)),
            // As at a mirrored border.
            (by, other) if by == other.wrapping_neg() => Some(Self::likely(by.max(other))),
            (by, other) => (by == other).then_some(Self::likely(by)),
        }
    }
}

impl Shape {
    pub const SAME: Self = Self { stride: Some(Stride::UNIFORM), per_part: false, zeros: 0 };

    /// The same in all lanes of a vector.
    pub fn is_uniform(self) -> bool {
        self.stride == Some(Stride::UNIFORM)
    }

    /// The same in all lanes of all vectors.
    pub fn is_same(self) -> bool {
        self.is_uniform() && !self.per_part
    }

    pub fn exact_stride(self) -> Option<i64> {
        self.stride.filter(|stride| stride.certainty == Certainty::Exact).map(|stride| stride.by)
    }

    /// Whether the lanes differ by an exact stride. Such an integer's base is a `long`, whatever its own type.
    pub fn moves_exactly(self) -> bool {
        self.exact_stride().is_some_and(|by| by != 0)
    }

    /// Whether the value has a base, which is kept as a scalar.
    pub fn has_base(self) -> bool {
        self.stride.is_some_and(|stride| stride.certainty != Certainty::Likely)
    }

    /// The shape of a value that is, in all lanes at once, one of two.
    pub fn join(self, other: Self) -> Self {
        let stride = match (self.stride, other.stride) {
            (Some(a), Some(b)) if a.by == b.by => Some(a.at_most(b.certainty)),
            (a, b) => Stride::guess_either(a, b),
        };
        Self { stride, per_part: self.per_part || other.per_part, zeros: self.zeros.min(other.zeros) }
    }
}

/// The box of work-items that runs in step: `parts` vectors of `width` lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spread {
    pub width: u32,
    pub lane_dimension: usize,
    pub parts: u32,
    pub part_dimension: usize,
}

impl Spread {
    pub const fn single(width: u32, lane_dimension: usize) -> Self {
        Self { width, lane_dimension, parts: 1, part_dimension: lane_dimension }
    }

    pub fn one_part(self) -> Self {
        Self::single(self.width, self.lane_dimension)
    }

    pub fn step(self) -> [u32; 3] {
        let mut step = [1; 3];
        step[self.lane_dimension] = self.width;
        step[self.part_dimension] *= self.parts;
        step
    }

    /// How far apart two parts are in their dimension.
    pub fn part_distance(self) -> u32 {
        if self.part_dimension == self.lane_dimension { self.width } else { 1 }
    }
}
