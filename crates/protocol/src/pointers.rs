//! What is known of each pointer that a launch passes, be it an argument or a field of a struct.

use serde::{Deserialize, Serialize};

/// A set of [slots](crate::signature::KernelSignature::slots). The last bit stands for all from it on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slots(pub u128);

impl Slots {
    pub const ALL: Self = Self(u128::MAX);

    fn bit(slot: u32) -> u128 {
        1 << slot.min(u128::BITS - 1)
    }

    pub fn contains(self, slot: u32) -> bool {
        self.0 & Self::bit(slot) != 0
    }

    pub fn insert(&mut self, slot: u32) {
        self.0 |= Self::bit(slot);
    }

    pub fn remove(&mut self, slot: u32) {
        self.0 &= !Self::bit(slot);
    }

    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// Each set holds the slots of which its fact is true. A launch counts those that are null, or no pointers, in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PointerFacts {
    /// It points into a memory object or an allocation whose bounds the driver knows.
    pub known: Slots,
    /// That is smaller than [`crate::code::SMALL_BUFFER_BYTES`].
    pub small: Slots,
    /// That overlaps the memory of no other known pointer of the launch.
    pub apart: Slots,
    /// It is aligned to [`crate::abi::ALIGNMENT`], and nothing but the launch touches its memory while that runs.
    pub exclusive: Slots,
}

impl PointerFacts {
    /// What holds of small buffers that do not overlap.
    pub const ALL: Self =
        Self { known: Slots::ALL, small: Slots::ALL, apart: Slots::ALL, exclusive: Slots::ALL };

    /// Each set, with its name in stored files.
    pub fn sets(&mut self) -> [(&'static str, &mut Slots); 4] {
        let Self { known, small, apart, exclusive } = self;
        [("known", known), ("small", small), ("apart", apart), ("exclusive", exclusive)]
    }

    /// What both say.
    pub fn meet(self, other: Self) -> Self {
        Self {
            known: self.known.and(other.known),
            small: self.small.and(other.small),
            apart: self.apart.and(other.apart),
            exclusive: self.exclusive.and(other.exclusive),
        }
    }

    pub fn implies(self, other: Self) -> bool {
        self.meet(other) == other
    }
}
