//! The one decision on how each load and store is made. The cost model, the emitter and `explain` all read it.
//!
//! | Optimisation | Condition | Example |
//! |---|---|---|
//! | `windows` | The stride is proved, and at most four elements | `a[id]`, `a[n - 2 * id]` |
//! | `checked-strides` | None: the code tests the stride, and otherwise gathers | `a[min(id + 1, n)]` |
//! | The same | None: the code tests whether a spacing is 1 or 0 | `a[id * strides[0]]` |
//! | `spaced-accesses` | All lanes are active, and a proved distance apart | `a[id * n]` |
//! | `tables` | None: the code tests that all lanes read within a few registers | `sbox[x & 15]` |
//! | `near-loads` | The same, around lane 0's address | `a[id / 2]`, `a[(int)(id * scale)]` |
//! | `word-gathers` | None: the words lie in the pages of their elements | `bytes[i]`, `vload3(i, bytes)` |
//! | `blended-stores` | No other thread reaches the memory, which has slack at both ends | `if (c) tile[lid] = x` |
//! | `unmasked-blocks` | None: the code tests that the mask is full | `if (id < n) a[id] = x` |

use crate::analysis::resampling::is_resampled;
use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Layout, Opcode::*, Type, Value};
use bulkhead_protocol::tuning::Optimisation::*;
use bulkhead_protocol::tuning::Optimisation::{NearLoads, WordGathers};
use rustc_hash::FxHashMap;

use crate::analysis::access::{Access, Window, carrier, classify, consecutive, object_of};
use crate::analysis::cfg::Cfg;
use crate::analysis::indexing::Indexing;
use crate::analysis::linear::{has_loaded_stride, is_progression};
use crate::analysis::shapes::Shapes;
use crate::options::Options;
use crate::target::Support;

/// A second copy of more instructions than this costs too much build time.
pub const LARGEST_COPIED_BLOCK: usize = 96;
pub const NEAR_WORDS: u32 = 16;

#[derive(Clone, Copy)]
pub enum Lowering {
    /// One scalar access serves all lanes.
    Scalar,
    /// One wide access, and a shuffle if needed.
    Window(Window, Masking),
    /// The same behind a test of the addresses.
    CheckedWindow(Window, Masking, Scattering),
    /// A scalar load behind a test that the lanes have one address.
    CheckedScalar(Scattering),
    /// A scalar access for each lane, at evenly spaced addresses, whenever all lanes are active.
    Spaced(Scattering),
    /// The same, unless a test finds that they are consecutive or, for a load, equal.
    CheckedSpacing(Window, Scattering),
    /// Permutations of this many words, behind a test that all lanes lie there.
    Table(u32, Scattering),
    /// The same for the words around lane 0's.
    Near(Scattering),
    Scattered(Scattering),
    /// A loop over the active lanes.
    Serial,
}

/// How a window is accessed while some lanes are idle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    /// By the processor's masked load or store.
    Masked,
    /// The same, but only once a test has found that the mask is not full.
    MaskedIfPartial,
    /// In a loop over the active lanes, after the same test.
    SerialIfPartial,
    /// Idle lanes read too, and a store writes back what they read.
    Blended,
}

/// How lanes are accessed that may lie anywhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scattering {
    /// By the processor's gather or scatter.
    Instruction,
    /// By a gather of the words that hold them.
    InWords,
    /// By a scalar access for each lane. Idle ones go to a spare variable.
    LaneByLane,
}

/// The decisions for one version of a region, or for a vector form.
pub struct Lowerings {
    accesses: FxHashMap<Value, Lowering>,
    /// For each block, whether it gets a second copy for full masks.
    pub has_unmasked_copy: Vec<bool>,
}

impl Lowerings {
    /// `starts_full` says that all lanes are active on entry.
    pub fn choose(cfg: &Cfg, shapes: &Shapes, options: &Options, starts_full: bool) -> Self {
        let chooser = Chooser { shapes, options, layout: shapes.premises.layout };
        let mut chosen = Self { accesses: FxHashMap::default(), has_unmasked_copy: Vec::new() };
        for (number, is_unmasked) in shapes.control.unmasked_blocks(cfg).into_iter().enumerate() {
            let (block, is_full) = (cfg.blocks[number], starts_full && is_unmasked);
            let accesses: Vec<(Value, Access)> = block
                .instructions()
                .filter(|at| at.is(LLVMLoad) || at.is(LLVMStore))
                .map(|at| (at, classify(at, shapes)))
                .collect();
            let has_copy = !is_full
                && options.allows(UnmaskedBlocks)
                && !options.target.has_predication()
                && accesses.iter().any(|(_, access)| matches!(access, Access::Window(_)))
                && block.instructions().filter(|at| !at.is(LLVMPHI)).count() <= LARGEST_COPIED_BLOCK + 1;
            // Outside a loop, a test of the mask for one access would not repay its code.
            let knows_full_masks = is_full || has_copy || cfg.depth(number) > 0;
            let lowered = |(at, access)| (at, chooser.lowering(at, access, knows_full_masks));
            chosen.accesses.extend(accesses.into_iter().map(lowered));
            chosen.has_unmasked_copy.push(has_copy);
        }
        chosen
    }

    pub fn of(&self, access: Value) -> Lowering {
        *self.accesses.get(&access).unwrap_or_else(|| panic!("`{access:?}` was given no lowering"))
    }
}

/// Whether idle lanes may write back what they read from local memory, even from a neighbouring variable.
pub fn blends_local_memory(options: &Options) -> bool {
    options.allows(BlendedStores) && !options.target.has_predication()
}

/// A vector's private rows are its own, and valid as a whole if one lane's is.
pub fn is_own_row(access: Value) -> bool {
    access.address().and_then(Intrinsic::of_call) == Some(Intrinsic::Private)
}

struct Chooser<'a> {
    shapes: &'a Shapes,
    options: &'a Options,
    layout: Layout,
}

impl Chooser<'_> {
    fn lowering(&self, instruction: Value, access: Access, knows_full_masks: bool) -> Lowering {
        let (options, pointer) = (self.options, instruction.address().expect("an access has an address"));
        let scattering = self.scattering(instruction);
        // Without predication, a store with gaps costs more than a store for each lane.
        let is_better_apart = |window: Window| {
            instruction.is(LLVMStore) && !window.is_dense() && !options.target.has_predication()
        };
        let is_spaced = || self.shapes.of(pointer).has_base() || is_progression(pointer, self.shapes);
        let likely = consecutive(instruction, self.layout)
            .filter(|_| options.allows(CheckedStrides) && has_loaded_stride(pointer, self.shapes));
        match access {
            Access::Scalar => Lowering::Scalar,
            Access::Serial => Lowering::Serial,
            Access::Window(window) if options.allows(Windows) && !is_better_apart(window) => {
                Lowering::Window(window, self.masking(instruction, window))
            }
            Access::LikelyWindow(window) if options.allows(CheckedStrides) => {
                Lowering::CheckedWindow(window, self.masking(instruction, window), scattering)
            }
            Access::LikelyScalar if options.allows(CheckedStrides) => Lowering::CheckedScalar(scattering),
            _ if (knows_full_masks || likely.is_some()) && options.allows(SpacedAccesses) && is_spaced() => {
                likely.map_or(Lowering::Spaced(scattering), |window| {
                    Lowering::CheckedSpacing(window, scattering)
                })
            }
            // The other dimensions' terms seldom differ within a vector.
            _ if let Some(window) = likely.filter(|_| scattering == Scattering::Instruction) => {
                Lowering::CheckedWindow(window, self.masking(instruction, window), scattering)
            }
            _ => match self.table_words(instruction, pointer) {
                Some(words) => Lowering::Table(words, scattering),
                None if self.is_near(instruction, pointer) => Lowering::Near(scattering),
                None => Lowering::Scattered(scattering),
            },
        }
    }

    fn moved_type(&self, access: Value) -> Type {
        carrier(access.accessed_type(), self.layout)
    }

    fn scattering(&self, access: Value) -> Scattering {
        let (ty, target) = (self.moved_type(access), self.options.target);
        let bytes = self.layout.size(ty);
        let is_offered = if access.is(LLVMLoad) { target.gather(bytes) } else { target.scatter(bytes) };
        let is_within_a_word =
            matches!(self.layout.bits(ty), 8 | 16 | 24) && self.layout.bits(ty.scalar()) >= 8;
        let is_plain_load = access.is(LLVMLoad) && !access.is_volatile();
        if is_within_a_word
            && is_plain_load
            && target.gather(4)
            && self.shapes.spread.width >= 8
            && self.options.allows(WordGathers)
        {
            Scattering::InWords
        } else if is_offered && !ty.is_vector() {
            Scattering::Instruction
        } else {
            Scattering::LaneByLane
        }
    }

    fn is_near(&self, load: Value, address: Value) -> bool {
        let (options, bytes) = (self.options, self.layout.size(load.accessed_type()));
        load.is(LLVMLoad)
            && !load.is_volatile()
            && !load.ty().is_vector()
            && options.allows(NearLoads)
            && options.allows(NarrowIndices)
            && bytes == 4
            && options.target.table_words(self.shapes.spread.width, bytes).is_some()
            && Indexing::of(address, self.shapes).is_some_and(|indexing| indexing.scale == 4)
            && is_resampled(address, self.shapes)
    }

    fn masking(&self, access: Value, window: Window) -> Masking {
        let (target, bytes) = (self.options.target, self.layout.size(self.moved_type(access).scalar()));
        let is_local = access.address().is_some_and(|address| address.ty().address_space() == space::LOCAL);
        let may_blend = window.pitch == window.components
            && blends_local_memory(self.options)
            && (is_own_row(access) || is_local && !access.is_volatile());
        match target.masked_store(bytes) {
            _ if may_blend => Masking::Blended,
            _ if access.is(LLVMLoad) && target.masked_load(bytes) => Masking::Masked,
            Support::Fast => Masking::Masked,
            Support::Slow => Masking::MaskedIfPartial,
            Support::Missing => Masking::SerialIfPartial,
        }
    }

    /// For a load that may well be from a table that fits a few registers: how many words those hold.
    fn table_words(&self, load: Value, address: Value) -> Option<u32> {
        let (options, layout) = (self.options, self.layout);
        let is_plain = load.is(LLVMLoad) && !load.is_volatile() && !load.ty().is_vector();
        let bytes = (is_plain && options.allows(Tables) && options.allows(NarrowIndices))
            .then(|| layout.size(load.ty()))?;
        let most = options.target.table_words(self.shapes.spread.width, bytes)?;
        let words = match object_of(address).filter(|object| object.is_global_variable()) {
            Some(variable) => layout.size(variable.value_type()).div_ceil(4),
            None if address.ty().address_space() == space::CONSTANT
                || is_indexed_by_a_byte(address, layout) =>
            {
                most
            }
            None => return None,
        };
        // An element must not straddle two words, and a word's index is its place in the registers.
        let scale = Indexing::of(address, self.shapes)?.scale as u64;
        let is_regular = if bytes == 4 { scale == 4 } else { scale >= bytes };
        (is_regular && (1..=most).contains(&words)).then_some(words as u32)
    }
}

fn is_indexed_by_a_byte(address: Value, layout: Layout) -> bool {
    let is_byte = |index: Value| index.is(LLVMZExt) && layout.bits(index.operand(0).ty()) == 8;
    address.is(LLVMGetElementPtr)
        && address.operand(0).is_argument()
        && matches!(address.offset_terms(layout).0[..], [(index, 1)] if is_byte(index))
}
