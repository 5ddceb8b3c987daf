//! What [`crate::check::Level::All`] adds to the launch ABI: code calls the device for each access.
//!
//! The device remembers which bits of memory were never set, and who has used each cell of global memory. Code
//! carries a *mark* beside each value: its unset bits, and their [`Origin`]. As in `out[i] = sum + 1`, a load asks
//! the device for a mark, arithmetic passes it on, and a use that matters reports it.

use serde::{Deserialize, Serialize};

/// Undefined in such objects: `ulong (watcher, uint site, ulong item, uint epoch, uint space, uint object,
/// long offset, ulong address, ulong bytes, ulong data, ulong mark)`. The site's [`Event`] says what to do.
///
/// The epoch counts the item's barriers. The address is 0 for an access that is refused. A mark has the unset bits
/// in its low half, and their origin in its high half.
pub const WATCH_SYMBOL: &str = "__bh_watch";

/// A load or a store is cut into pieces of at most this size.
pub const PIECE_BYTES: u64 = 4;

/// An item is its group's linear id, shifted by this, plus its linear id in a group of the enqueued size.
pub const GROUP_SHIFT: u32 = 12;
const _: () = assert!(crate::features::MAX_WORK_GROUP_SIZE <= 1 << GROUP_SHIFT);

/// The number of a site fits in this many bits.
pub const SITE_BITS: u32 = 20;

/// Where an address points. `constant` memory counts as global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local,
    Private,
}

impl Space {
    pub fn from_number(number: u64) -> Self {
        [Self::Global, Self::Local].get(number as usize).copied().unwrap_or(Self::Private)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// One piece, whose mark is the result.
    Load(Manner),
    /// One piece, with its data and its mark.
    Store(Manner),
    /// Any number of bytes are read, and the marks are not wanted.
    Scan,
    /// Any number of bytes are written. The data is the source's address, or 0 if it counts as set, and the
    /// mark is its [`Space`].
    Copy,
    /// Any number of bytes get one byte of data, and its mark.
    Fill,
    Fence,
    /// Comes before an atomic write. Unless that is ordered, it publishes only what lies before a fence or a barrier.
    Release {
        is_ordered: bool,
    },
    /// Comes after an atomic read.
    Acquire,
}

/// Decides which accesses race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Manner {
    Read,
    /// A read that expects atomic writes: an atomic one, a poll, or the first guess for a compare-exchange.
    Peek,
    Write,
    AtomicWrite,
}

/// A use of a value that is reported if the value is unset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sink {
    Branch,
    Address,
    GlobalStore,
    Atomic,
    /// Of `printf`, an image function or a work-group function.
    Argument,
}

/// Where an unset value comes from: the object's number above [`SITE_BITS`], and below them one more than the
/// site of the first read. Either may be 0, for not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin(pub u32);

impl Origin {
    pub const READ: u32 = (1 << SITE_BITS) - 1;

    pub fn new(object: usize, read: Option<usize>) -> Self {
        let fitting = |number: usize, most: u32| u32::try_from(number).ok().filter(|number| *number <= most);
        let read = read.and_then(|site| fitting(site + 1, Self::READ));
        Self(fitting(object, u32::MAX >> SITE_BITS).unwrap_or(0) << SITE_BITS | read.unwrap_or(0))
    }

    pub fn object(self) -> usize {
        (self.0 >> SITE_BITS) as usize
    }

    pub fn read(self) -> Option<usize> {
        ((self.0 & Self::READ) as usize).checked_sub(1)
    }
}
