//! The optimisations of CPU code, by name, and the switches that travel with a job.
//!
//! `docs/optimisations.md` gives each one's condition, and the module that holds it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::code::{Isa, Rung};

macro_rules! optimisations {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A change that makes code faster and leaves its results as they are. Each can be switched off alone.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Optimisation {
            $($(#[$doc])* $variant,)*
        }

        impl Optimisation {
            /// In the order in which the compiler comes to them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

optimisations! {
    /// Arguments that the variant fixes become constants.
    ConstantArguments = "constant-arguments",
    /// Big functions that stay calls take a mask, and run for a whole vector.
    VectorCalls = "vector-calls",
    /// A kernel that cannot tell its group runs along whole rows of the range.
    IgnoreGroups = "ignore-groups",
    /// Groups of one work-item share a vector.
    AcrossGroups = "across-groups",
    /// The local size and a zero offset become constants.
    KnownRange = "known-range",
    /// Ids are computed in 32 bits.
    NarrowIds = "narrow-ids",
    /// Offsets into buffers are taken to fit an `int`.
    SmallBuffers = "small-buffers",
    /// Accesses to different buffers may pass each other.
    DisjointBuffers = "disjoint-buffers",
    /// LLVM's passes run before and after the vectoriser.
    Simplify = "simplify",
    /// Short loops over a small private array are unrolled, which puts it in registers.
    RegisterArrays = "register-arrays",
    /// The kernel's own short vectors stay whole, side by side in a register.
    WholeVectors = "whole-vectors",
    /// What one iteration stores and the next loads stays in a register.
    ForwardStores = "forward-stores",
    /// An addition of floats by compare-exchange becomes one atomic update.
    FloatUpdates = "float-updates",
    /// A buffer that is only counted into has a copy for each thread.
    Tallies = "tallies",
    /// A short `memcpy` becomes a load and a store.
    ShortCopies = "short-copies",
    /// The lanes' copies of a private array are interleaved.
    InterleavePrivate = "interleave-private",
    /// A loop that only retries a compare-exchange is no wait, and stays in vector code.
    RetryLoops = "retry-loops",
    /// A loop that takes its work from a counter is no wait.
    WorkCounters = "work-counters",
    /// Regions also end where many of them meet.
    CutJoins = "cut-joins",
    /// A counter around a barrier becomes an item's own start plus the group's sum.
    SplitCounters = "split-counters",
    /// A cheap value is computed again after a barrier.
    Recompute = "recompute",
    /// A value that is the same for the group crosses a barrier in one place.
    KeepOnce = "keep-once",
    /// The lanes of a loop that is clipped at a border keep their counters in step.
    ClippedLoops = "clipped-loops",
    /// A loop that is equally long for all items counts its rounds once for all.
    EvenLoops = "even-loops",
    /// Several work-items run in the lanes of a vector.
    Vectorise = "vectorise",
    /// A loop with more sums than registers becomes several loops.
    Fission = "fission",
    /// A loop that walks along a row for each item is unrolled.
    RowWalks = "row-walks",
    /// An item's accesses to neighbouring elements become one.
    JoinNeighbours = "join-neighbours",
    /// Several vectors run in step. On a GPU, a thread runs several work-items.
    Parts = "parts",
    /// Bounds checks are made once for a box, which then runs code without them.
    Guards = "guards",
    /// The loop over items ends where the rest have nothing to do.
    Bounds = "bounds",
    /// A range that is read or written crosswise is run in blocks.
    Blocks = "blocks",
    /// Lanes that lie close together are reached by one wide access.
    Windows = "windows",
    /// A stride that is only likely is tested when the code runs.
    CheckedStrides = "checked-strides",
    /// Evenly spaced addresses are computed in scalar registers.
    SpacedAccesses = "spaced-accesses",
    /// Gathers and scatters take 32-bit indices.
    NarrowIndices = "narrow-indices",
    /// A short table is looked up by permuting registers.
    Tables = "tables",
    /// Lanes that read close together are served by permuting registers.
    NearLoads = "near-loads",
    /// Bytes and shorts are gathered within words.
    WordGathers = "word-gathers",
    /// Short vectors are taken apart and put together within blocks of 128 bits.
    Transposes = "transposes",
    /// A masked store to local or private memory is a load, a blend and a plain store.
    BlendedStores = "blended-stores",
    /// A block has a second copy for full masks.
    UnmaskedBlocks = "unmasked-blocks",
    /// A divergent loop has a second copy for as long as no lane has left.
    UnmaskedLoops = "unmasked-loops",
    /// A short, harmless block runs without a test for an empty mask.
    IdleBlocks = "idle-blocks",
    /// Memory that later iterations or groups need is asked for early.
    Prefetch = "prefetch",
    /// Atomics on local memory take no lock.
    LocalAtomics = "local-atomics",
    /// The lanes' atomics on one address become one.
    CombinedAtomics = "combined-atomics",
    /// An atomic that would change nothing is only a load.
    FutileAtomics = "futile-atomics",
    /// Integers are divided as floating-point numbers.
    FloatDivision = "float-division",
    /// The high words of products come from the even lanes and the odd ones in turn.
    HighProducts = "high-products",
    /// At width 1, LLVM vectorises the work-item's own loops.
    InnerLoops = "inner-loops",
    /// At width 1, LLVM makes vectors of like operations on neighbouring fields.
    InnerVectors = "inner-vectors",
    /// Masks go from block to block as integers.
    IntegerMasks = "integer-masks",
    /// Bitwise operations on three values become one instruction.
    TernaryLogic = "ternary-logic",
}

/// A set of optimisations. As text, it is their names with commas between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Optimisations(u64);

impl Optimisations {
    pub const ALL: Self = Self(u64::MAX >> (64 - Optimisation::ALL.len()));

    pub fn contains(self, optimisation: Optimisation) -> bool {
        self.0 & 1 << optimisation as u32 != 0
    }

    pub fn with(self, optimisation: Optimisation) -> Self {
        Self(self.0 | 1 << optimisation as u32)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Optimisation> {
        Optimisation::ALL.iter().copied().filter(move |optimisation| self.contains(*optimisation))
    }

    /// `all` stands for every one. `None` if a name is unknown.
    pub fn parse(list: &str) -> Option<Self> {
        list.split(',').try_fold(Self::default(), |set, name| match name.trim() {
            "" => Some(set),
            "all" => Some(Self::ALL),
            name => Self::ALL.iter().find(|known| known.name() == name).map(|known| set.with(known)),
        })
    }
}

impl FromIterator<Optimisation> for Optimisations {
    fn from_iter<I: IntoIterator<Item = Optimisation>>(members: I) -> Self {
        members.into_iter().fold(Self::default(), Self::with)
    }
}

impl fmt::Display for Optimisations {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.iter().map(Optimisation::name).collect::<Vec<_>>().join(","))
    }
}

/// How CPU code is to be made. The default leaves every choice to the compiler, and no other changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tuning {
    pub disabled: Optimisations,
    /// The lanes of a vector, unless the kernel allows only one width.
    pub width: Option<u32>,
    /// The vectors that run in step, as far as the range has room for them.
    pub parts: Option<u32>,
    /// Make the choices for this instruction set, but still write code that the processor can run.
    pub plan_for: Option<Isa>,
    /// The code tests what the analyses claimed, and fails its launch if that is false.
    pub audit: bool,
}

impl Tuning {
    pub const WIDTHS: [u32; 5] = [1, 2, 4, 8, 16];
    pub const PARTS: [u32; 3] = [1, 2, 4];

    /// Each rung of the ladder is a preset, which switches off more.
    pub fn on(self, rung: Rung) -> Self {
        use Optimisation::*;
        let kept: &[Optimisation] = match rung {
            Rung::Full => return self,
            Rung::Narrow => &[
                ConstantArguments,
                IgnoreGroups,
                KnownRange,
                NarrowIds,
                DisjointBuffers,
                Simplify,
                CutJoins,
                Recompute,
                KeepOnce,
            ],
            // Without it, a row of optional barriers takes a time to build that grows with their square.
            Rung::Plain => &[CutJoins],
        };
        let disabled = self.disabled.union(Optimisations::ALL.without(kept.iter().copied().collect()));
        Self { disabled, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_survives_its_text_and_an_unknown_name_is_refused() {
        let two = Optimisations::from_iter([Optimisation::Tables, Optimisation::Tallies]);
        assert_eq!(two.to_string(), "tallies,tables");
        for set in [Optimisations::default(), two, Optimisations::ALL] {
            assert_eq!(Optimisations::parse(&set.to_string()), Some(set));
        }
        assert_eq!(Optimisations::parse("tables, all"), Some(Optimisations::ALL));
        assert_eq!(Optimisations::parse("tables,chairs"), None);
    }

    #[test]
    fn the_manual_has_a_row_for_each_optimisation_and_no_other() {
        let manual = include_str!("../../../docs/optimisations.md");
        let names: Vec<&str> =
            manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
        assert_eq!(names.len(), Optimisation::ALL.len());
        assert_eq!(Optimisations::parse(&names.join(",")), Some(Optimisations::ALL));
    }
}
