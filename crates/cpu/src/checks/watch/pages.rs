//! A table from addresses to what is known of them, which threads share and fill as they go.

use std::ops::Range;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::ALIGNMENT;
use rustc_hash::FxHashMap;

/// Buffers start at a multiple of this, so no page lies in two.
pub const PAGE_BYTES: usize = ALIGNMENT;
const SHARDS: usize = 61;
/// A thread that walks through memory keeps to one lock for this many pages.
const RUN: usize = 16;

#[repr(align(128))]
struct Shard<T>(Mutex<FxHashMap<usize, T>>);

pub struct Pages<T>(Vec<Shard<T>>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Shard(Mutex::default())).collect())
    }
}

impl<T> Pages<T> {
    /// Calls `visit` for each page with the addresses that lie in it. `create` gets a new page's first address.
    pub fn each(
        &self,
        addresses: Range<usize>,
        create: impl Fn(usize) -> T,
        mut visit: impl FnMut(&mut T, Range<usize>),
    ) {
        let mut start = addresses.start;
        while start < addresses.end {
            let number = start / PAGE_BYTES;
            let end = addresses.end.min((start | (PAGE_BYTES - 1)).saturating_add(1));
            let mut shard = self.0[number / RUN % SHARDS].0.lock();
            visit(shard.entry(number).or_insert_with(|| create(number * PAGE_BYTES)), start..end);
            start = end;
        }
    }
}
