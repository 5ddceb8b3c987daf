//! Which of the process's addresses are pinned, or a mirror of a GPU's memory.

use std::collections::BTreeMap;
use std::ops::Range;

use bulkhead_os::sync::Mutex;
use bulkhead_runtime::stream::Backing;

/// The end of each of the process's ranges that is not pageable, by its start.
static BACKINGS: Mutex<BTreeMap<usize, (usize, Backing)>> = Mutex::new(BTreeMap::new());

pub fn of(address: usize) -> Backing {
    let around = BACKINGS.lock().range(..=address).next_back().map(|(_, found)| *found);
    around.filter(|(end, _)| address < *end).map_or(Backing::Pageable, |(_, backing)| backing)
}

pub fn note(range: Range<usize>, backing: Backing) {
    BACKINGS.lock().insert(range.start, (range.end, backing));
}

pub fn forget(start: usize) {
    BACKINGS.lock().remove(&start);
}
