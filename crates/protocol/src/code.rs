//! Machine code for one kernel: what it is made for, and what comes back.

use crate::pointers::PointerFacts;
use serde::{Deserialize, Serialize};

use crate::check::Legend;
use crate::tuning::Optimisations;

/// Buffers below this size let 32-bit indices be followed without a check for wrapping.
pub const SMALL_BUFFER_BYTES: u64 = (1 << 31) - (1 << 24);
/// Ids and sizes below this fit an `int`, even in the idle lanes past the end of a range.
pub const NARROW_ID_LIMIT: u64 = (1 << 31) - (1 << 16);
/// Extents from this one up all get the same layout of lanes.
pub const LONG_EXTENT: u32 = 64;
pub const MANY_GROUPS: u32 = 16;
pub const LARGE_RANGE: u64 = 1 << 17;

/// A CPU's instruction set, in the order of the width of its vectors and of its ways to reach memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Isa {
    /// Armv8.0-A, which every aarch64 processor runs.
    Neon,
    /// x86-64-v2.
    Sse42,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

impl Isa {
    pub fn vector_bytes(self) -> u32 {
        match self {
            Self::Neon | Self::Sse42 => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }

    pub fn has_fma(self) -> bool {
        self != Self::Sse42
    }

    /// Whether a processor with this instruction set runs code that was made for `other`.
    pub fn includes(self, other: Self) -> bool {
        self >= other && (self == Self::Neon) == (other == Self::Neon)
    }
}

/// What machine code is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Processor {
    Cpu(Isa),
    /// An NVIDIA GPU of this compute capability, in which 90 stands for 9.0.
    Gpu(u32),
}

/// A step of the fallback ladder. All give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Rung {
    /// The width that the cost model picks, optimised.
    Full,
    /// The least width, optimised.
    Narrow,
    /// The least width, not optimised.
    Plain,
}

/// Facts about launches that code may rely on. The default promises nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// Every group has exactly this size.
    pub local_size: Option<[u32; 3]>,
    pub zero_offset: bool,
    /// In each dimension, offset plus global size is below [`NARROW_ID_LIMIT`].
    pub narrow_ids: bool,
    pub pointers: PointerFacts,
    /// The global size, each rounded up to a power of two and capped at [`LONG_EXTENT`].
    /// It guides the layout of lanes; the code is right for any range.
    pub extents: Option<[u32; 3]>,
    /// About how many groups there are for one thread, as powers of two up to [`MANY_GROUPS`].
    pub groups: Option<[u32; 3]>,
    /// The range has [`LARGE_RANGE`] items or more, which repay bigger code. This too is only a guide.
    pub is_large: bool,
    /// Asks for the plan that the cost model doubts, and not the one that it chooses. See [`KernelCode::has_rival`].
    pub is_rival: bool,
    /// A short launch is waiting, for which code that is quickly made would do. See [`KernelCode::is_stopgap`].
    pub is_urgent: bool,
    /// Values and samplers, by [slot](crate::signature::KernelSignature::slots), that hold these bytes.
    pub constants: Vec<(u32, Vec<u8>)>,
    /// Image arguments, by index, that have this channel order and channel type.
    pub image_formats: Vec<(u32, [u32; 2])>,
}

impl Variant {
    /// Whether code that relies on `other` is right wherever this holds. The guides do not count.
    pub fn implies(&self, other: &Self) -> bool {
        self.implies_of_range_and_pointers(other)
            && other.constants.iter().all(|constant| self.constants.contains(constant))
            && other.image_formats.iter().all(|format| self.image_formats.contains(format))
    }

    /// The same, without regard to the two lists.
    pub fn implies_of_range_and_pointers(&self, other: &Self) -> bool {
        other.local_size.is_none_or(|size| self.local_size == Some(size))
            && self.zero_offset >= other.zero_offset
            && self.narrow_ids >= other.narrow_ids
            && self.pointers.implies(other.pointers)
    }

    /// What both promise, with lanes laid out for the longer range.
    pub fn meet(mut self, other: &Self) -> Self {
        let longer = |(one, other): ([u32; 3], [u32; 3])| [0, 1, 2].map(|axis| one[axis].max(other[axis]));
        self.local_size = self.local_size.filter(|size| other.local_size == Some(*size));
        self.is_large |= other.is_large;
        self.is_rival &= other.is_rival;
        self.is_urgent &= other.is_urgent;
        self.zero_offset &= other.zero_offset;
        self.narrow_ids &= other.narrow_ids;
        self.pointers = self.pointers.meet(other.pointers);
        self.extents = self.extents.zip(other.extents).map(longer);
        self.groups = self.groups.zip(other.groups).map(longer);
        self.constants.retain(|constant| other.constants.contains(constant));
        self.image_formats.retain(|format| other.image_formats.contains(format));
        self
    }
}

/// A pointer through which a kernel only adds to words. See [`crate::abi::Launch::owns_tallies`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub slot: u32,
    /// The words have 64 bits, not 32.
    pub is_long: bool,
}

/// The unit of a [`crate::abi::Tile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schedule {
    Groups,
    /// The kernel cannot tell which group a work-item is in, so tiles count work-items and ignore groups.
    /// A tile begins at a multiple of [`KernelCode::step`]; long runs of dimension 0 are fastest.
    Items,
    /// Tiles count groups, and begin at a multiple of [`KernelCode::step`]. Each lane runs a whole group.
    AcrossGroups,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelCode {
    /// A relocatable, position-independent ELF object, or a cubin.
    #[serde(with = "crate::memory::bytes")]
    pub object: Vec<u8>,
    /// The part of the requested variant that the code relies on. It serves every launch that satisfies this.
    pub assumes: Variant,
    pub schedule: Schedule,
    /// The box of work-items that runs in step.
    pub step: [u32; 3],
    /// The local memory before that of the arguments, a multiple of [`crate::abi::ALIGNMENT`].
    pub local_bytes: u64,
    pub private_bytes_per_thread: u64,
    pub private_bytes_per_item: u64,
    /// A bound on the instructions that one work-item runs, if its loops allow one.
    pub item_cost: Option<u64>,
    /// The kernel waits for other work-items or for the host, so groups have to be started in order.
    pub waits: bool,
    pub tallies: Vec<Tally>,
    /// It reads [`crate::abi::Image::textures`].
    pub uses_textures: bool,
    /// Another plan may be faster, depending on the data. It has the same tallies, and its tiles count the same things.
    pub has_rival: bool,
    /// It was made quickly and runs slowly, so it should serve one launch only.
    pub is_stopgap: bool,
    /// A line for `BULKHEAD_LOG=compile`, which starts with the width.
    pub summary: String,
    /// The optimisations that changed this code.
    pub applied: Optimisations,
    /// Empty unless the code is checked.
    pub legend: Legend,
}

impl KernelCode {
    /// The private memory that one thread needs for groups of this size, unless the sum overflows.
    pub fn private_bytes(&self, local_size: [u64; 3]) -> Option<u64> {
        let mut bytes = self.private_bytes_per_item;
        for (size, step) in local_size.into_iter().zip(self.step) {
            bytes = bytes.checked_mul(size.checked_next_multiple_of(step.into())?)?;
        }
        bytes.checked_add(self.private_bytes_per_thread)
    }
}
