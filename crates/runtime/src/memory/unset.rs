//! For the checked mode's higher level: which bits of each buffer have never been set.
//!
//! A new buffer is unset. Writes and fills set it, a copy takes the state of its source along, and a checked
//! kernel keeps the record itself. Where the application gets an address to write to, as with a map, all that it
//! could reach counts as set. So does any memory that has no record here.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use bulkhead_os::sync::Mutex;

/// By the buffer's address.
static RECORDS: Mutex<BTreeMap<usize, Arc<UnsetBits>>> = Mutex::new(BTreeMap::new());
/// Spares the transfers of an unchecked application the lock.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// One byte for each of a buffer's.
pub struct UnsetBits {
    start: usize,
    bytes: Vec<AtomicU8>,
}

impl UnsetBits {
    /// The record of the buffer that holds an address.
    pub fn around(address: usize) -> Option<Arc<Self>> {
        if !IS_IN_USE.load(Relaxed) {
            return None;
        }
        let records = RECORDS.lock();
        Some(records.range(..=address).next_back()?.1).filter(|record| record.at(address).is_some()).cloned()
    }

    pub fn at(&self, address: usize) -> Option<&AtomicU8> {
        self.bytes.get(address.wrapping_sub(self.start))
    }
}

/// Keeps a buffer's record. It has to be dropped before the buffer's memory is freed.
pub(super) struct Tracked(usize);

impl Tracked {
    /// `None` if there is no memory for the record.
    pub fn new(addresses: Range<usize>) -> Option<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(addresses.len()).ok()?;
        bytes.resize_with(addresses.len(), || AtomicU8::new(u8::MAX));
        IS_IN_USE.store(true, Relaxed);
        RECORDS.lock().insert(addresses.start, Arc::new(UnsetBits { start: addresses.start, bytes }));
        Some(Self(addresses.start))
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        RECORDS.lock().remove(&self.0);
    }
}

pub fn note_set(addresses: Range<usize>) {
    if let Some(record) = UnsetBits::around(addresses.start) {
        addresses.map_while(|address| record.at(address)).for_each(|bits| bits.store(0, Relaxed));
    }
}

pub(super) fn note_copy(from: usize, to: usize, bytes: usize) {
    let Some(target) = UnsetBits::around(to) else { return };
    let source = UnsetBits::around(from);
    for (index, place) in (0..bytes).map_while(|index| Some((index, target.at(to + index)?))) {
        let bits = source.as_ref().and_then(|source| source.at(from + index));
        place.store(bits.map_or(0, |bits| bits.load(Relaxed)), Relaxed);
    }
}
