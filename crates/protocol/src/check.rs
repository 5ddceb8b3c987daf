//! The checked mode's addition to the launch ABI: what checked code is told, and how it tells of a fault.

use serde::{Deserialize, Serialize};

use crate::signature::KernelSignature;
use crate::watch::{Event, Sink};

/// How much is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Level {
    /// Bad accesses, divergent barriers and races on local memory.
    Basic,
    /// Also races on global memory and the use of unset values, at the price of a call for each access.
    All,
}

/// Undefined in checked objects: `uint (findings, uint site, uint object, long offset, ulong detail, x, y, z)`,
/// with the work-item's global id last. An answer other than 0 abandons the tile.
pub const FAULT_SYMBOL: &str = "__bh_note_fault";
/// Undefined in checked objects: `void *(void)`, this thread's `jmp_buf` for leaving a tile.
pub const ESCAPE_SYMBOL: &str = "__bh_escape";

/// A pointer into no known object is trusted, unless it lies below this address.
pub const LOWEST_ADDRESS: u64 = 4096;
/// The size of the memory from [`LOWEST_ADDRESS`] up.
pub const ALL_MEMORY_BYTES: u64 = 1 << 62;

/// Follows the arguments in their block. Then comes one [`Extent`] for each slot.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The device's own, for [`FAULT_SYMBOL`].
    pub findings: u64,
    /// The device's own, for [`crate::watch::WATCH_SYMBOL`].
    pub watcher: u64,
    /// The groups of all earlier launches, so that no stamp in local memory is taken for one of this launch.
    pub first_group: u64,
    /// A zero that the optimiser cannot see through.
    pub zero: u64,
}

impl Header {
    pub fn offset(signature: &KernelSignature) -> u32 {
        signature.argument_bytes.next_multiple_of(8)
    }
}

/// The memory that a pointer argument may reach.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The bytes ahead of the pointer. A buffer has none.
    pub before: u64,
    pub bytes: u64,
    /// The same, or 0 if kernels may only read it.
    pub writable_bytes: u64,
    /// For `local` memory, where its [`shadow_bytes`] lie, in the manner of a `local` argument.
    pub shadow: u64,
}

/// Room for one stamp of each [`Use`] for every byte of a block of local memory.
pub fn shadow_bytes(bytes: u64) -> u64 {
    3 * 8 * bytes.next_multiple_of(8)
}

/// The fields of a stamp, which says who last used a cell of local memory, from the lowest bit up.
pub mod stamp {
    /// The linear local id.
    pub const ITEM: u64 = (1 << 12) - 1;
    /// Other work-items have used the cell too.
    pub const SHARED: u64 = 1 << 12;
    pub const SITE_SHIFT: u32 = 13;
    /// Stands for all sites from this one up.
    pub const LAST_SITE: u64 = (1 << 11) - 1;
    /// The epoch tells one stretch between two barriers of a group from all others.
    pub const EPOCH_SHIFT: u32 = 24;

    const _: () = assert!(crate::features::MAX_WORK_GROUP_SIZE as u64 <= SHARED);
}

/// What the numbers in a kernel's faults stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Legend {
    pub sites: Vec<Site>,
    pub objects: Vec<Object>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub file: String,
    /// 0 if the module does not say.
    pub line: u32,
    pub check: Check,
}

/// What is tested at a site, and so what a fault's offset and detail mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Check {
    /// The detail is the number of bytes.
    Access { kind: Use, alignment: u32 },
    /// The detail is the stamp of the other use.
    Race(Use),
    /// The offset holds x in its low half and y in its high half, and the detail is z.
    Pixel { kind: Use, dimensions: u32 },
    /// The detail is the site at which other work-items ended up.
    Barrier,
    /// Likewise.
    Return,
    /// A fault is a race on global memory. The detail is the other use's work-item, above the bits of its site.
    Watch(Event),
    /// The detail is the value's [`crate::watch::Origin`].
    Unset(Sink),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Use {
    Read,
    Write,
    /// An atomic operation that writes.
    Atomic,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Object {
    /// All other memory. An offset into it is an address.
    Unknown,
    /// The name is empty if the module gives none.
    Argument {
        index: u32,
        name: String,
    },
    Variable(Variable),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// The name of its address space.
    pub space: String,
    /// Empty if the module does not say.
    pub name: String,
    pub bytes: u64,
    pub is_read_only: bool,
}
