//! Which bits of memory are unset, for one launch.
//!
//! The runtime keeps the record of buffers, which outlives the launch. Local memory is unset as each group begins,
//! and code marks a private variable as its life begins.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_protocol::watch::{Origin, Space};
use bulkhead_runtime::memory::unset::UnsetBits;

use super::pages::{PAGE_BYTES, Pages};

/// Of one byte. The default is set.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub bits: u8,
    pub origin: Origin,
}

const UNSET: Mark = Mark { bits: u8::MAX, origin: Origin(0) };

#[derive(Default)]
pub struct Marks {
    global: Pages<Option<Arc<UnsetBits>>>,
    /// Each with the group that used it last.
    local: Pages<(u64, Box<[Mark; PAGE_BYTES]>)>,
    private: Pages<Box<[Mark; PAGE_BYTES]>>,
}

impl Marks {
    /// Lets `visit` read and change the mark of each byte, whose index it gets too.
    pub fn each(
        &self,
        space: Space,
        group: u64,
        addresses: Range<usize>,
        mut visit: impl FnMut(usize, &mut Mark),
    ) {
        let first = addresses.start;
        let mut visit_page = |page: &mut [Mark; PAGE_BYTES], within: Range<usize>| {
            within.for_each(|address| visit(address - first, &mut page[address % PAGE_BYTES]));
        };
        match space {
            Space::Private => {
                self.private.each(
                    addresses,
                    |_| Box::new([Mark::default(); _]),
                    |page, at| visit_page(page, at),
                );
            }
            Space::Local => self.local.each(
                addresses,
                |_| (group, Box::new([UNSET; _])),
                |(user, page), within| {
                    if std::mem::replace(user, group) != group {
                        page.fill(UNSET);
                    }
                    visit_page(page, within);
                },
            ),
            Space::Global => self.global.each(addresses, UnsetBits::around, |record, within| {
                for address in within {
                    let place = record.as_ref().and_then(|record| record.at(address));
                    let old = place.map_or(0, |bits| bits.load(Relaxed));
                    let mut mark = Mark { bits: old, ..Mark::default() };
                    visit(address - first, &mut mark);
                    place.filter(|_| mark.bits != old).inspect(|bits| bits.store(mark.bits, Relaxed));
                }
            }),
        }
    }
}
