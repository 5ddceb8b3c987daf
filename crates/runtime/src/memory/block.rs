//! The allocator behind buffers, images and shared virtual memory.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_os::pages::Mapping;
use bulkhead_protocol::abi::ALIGNMENT;

use crate::device::{Device, Failure};
use crate::stream::{Allocation, Stream};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
const CLEARED_BYTES: usize = 256;
/// From this size up, a block is big enough for a page of padding not to matter.
const STAGGERED_BYTES: usize = 64 << 10;

/// Memory that need not be initialised, aligned to [`ALIGNMENT`] at least.
pub struct Block {
    allocation: usize,
    source: Source,
    addresses: Range<usize>,
}

enum Source {
    Heap(Layout),
    /// Pages of its own, since a policy would stay on the heap's.
    OnNode {
        _pages: Mapping,
    },
    Pinned {
        _memory: Box<dyn Allocation>,
    },
    Gpu {
        _memory: Box<dyn Allocation>,
        home: Arc<dyn Device>,
    },
}

/// A different offset for each big block. Kernels walk several buffers in step, and equal offsets within
/// a page or a huge page would make those streams compete for the same cache sets.
fn stagger() -> usize {
    static BLOCKS: AtomicUsize = AtomicUsize::new(0);
    BLOCKS.fetch_add(1, Relaxed) % 32 * (PAGE + 9 * ALIGNMENT)
}

impl Block {
    /// `alignment` is a power of two. A block of many pages lies on `node`.
    pub fn new(bytes: usize, alignment: usize, node: Option<u32>) -> Option<Self> {
        let (boundary, offset) = match bytes {
            HUGE_PAGE.. => (HUGE_PAGE, stagger()),
            STAGGERED_BYTES.. => (PAGE, stagger() % PAGE),
            _ => (ALIGNMENT, 0),
        };
        let (boundary, offset) = (boundary.max(alignment), offset.next_multiple_of(alignment));
        // Aligning by hand keeps to malloc's fast paths, which reuse memory; padding is never touched.
        // The slack at the end spares the heap from kernels that overrun a buffer by a vector.
        let layout = Layout::from_size_align(bytes.checked_add(boundary + offset + ALIGNMENT)?, 1).ok()?;
        let (allocation, source) = match node.filter(|_| bytes >= STAGGERED_BYTES) {
            Some(node) => {
                let pages = Mapping::new(layout.size()).ok()?;
                pages.prefer_node(node);
                (pages.start() as usize, Source::OnNode { _pages: pages })
            }
            // SAFETY: the size is not zero.
            None => (NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr() as usize, Source::Heap(layout)),
        };
        let base = allocation.next_multiple_of(boundary);
        if bytes <= CLEARED_BYTES {
            // Programs forget to clear a flag or a counter, and on a GPU's fresh memory they get away with it.
            // SAFETY: the bytes lie within the new allocation.
            unsafe { ((base + offset) as *mut u8).write_bytes(0, bytes) };
        } else if bytes >= HUGE_PAGE {
            let whole_pages = (offset + bytes) / HUGE_PAGE * HUGE_PAGE;
            bulkhead_os::pages::prefer_huge(base..base + whole_pages);
        }
        Some(Self { allocation, source, addresses: base + offset..base + offset + bytes })
    }

    /// Memory that GPUs reach too.
    pub fn pinned(stream: &dyn Stream, bytes: usize, alignment: usize) -> Option<Self> {
        let memory = stream.allocate_pinned(bytes.checked_add(alignment.saturating_sub(ALIGNMENT))?).ok()?;
        let (allocation, start) = (memory.address(), memory.address().next_multiple_of(alignment));
        Some(Self { allocation, source: Source::Pinned { _memory: memory }, addresses: start..start + bytes })
    }

    /// Memory of a device that has its own.
    pub fn on_gpu(
        home: &Arc<dyn Device>,
        bytes: usize,
        allocate: impl FnOnce(&dyn Stream) -> Result<Box<dyn Allocation>, Failure>,
    ) -> Option<Self> {
        let memory = allocate(home.stream()?).ok()?;
        let (start, source) = (memory.address(), Source::Gpu { _memory: memory, home: home.clone() });
        Some(Self { allocation: start, source, addresses: start..start + bytes })
    }

    pub fn is_on_heap(&self) -> bool {
        matches!(self.source, Source::Heap(_) | Source::OnNode { .. })
    }

    pub fn home(&self) -> Option<&Arc<dyn Device>> {
        match &self.source {
            Source::Gpu { home, .. } => Some(home),
            _ => None,
        }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Source::Heap(layout) = self.source {
            // SAFETY: `new` allocated it with this layout.
            unsafe { alloc::dealloc(self.allocation as *mut u8, layout) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_inside_their_allocation() {
        for bytes in [1, PAGE, STAGGERED_BYTES, HUGE_PAGE + 1] {
            for alignment in [1, 256, 2 * PAGE] {
                let block = Block::new(bytes, alignment, None).unwrap();
                let Range { start, end } = block.addresses();
                assert_eq!((start % alignment.max(ALIGNMENT), end - start), (0, bytes));
                let Source::Heap(layout) = block.source else { panic!("the block is pinned") };
                assert!(block.allocation <= start && end <= block.allocation + layout.size());
            }
        }
    }

    #[test]
    fn big_blocks_do_not_all_share_an_offset() {
        let blocks = [(); 4].map(|()| Block::new(HUGE_PAGE, 1, None).unwrap());
        assert!(blocks.iter().any(|block| block.addresses.start % PAGE != blocks[0].addresses.start % PAGE));
    }

    #[test]
    fn an_impossible_size_is_refused() {
        assert!(Block::new(usize::MAX - 1, 1, None).is_none());
    }
}
