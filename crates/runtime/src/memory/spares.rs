//! Big blocks of USM that have been freed, for the next allocation of the same size.
//!
//! Array libraries allocate and free a result for each operation, and the system would clear its pages each time.

use std::collections::VecDeque;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::ALIGNMENT;

use super::block::Block;

/// The allocator reuses smaller blocks by itself.
const LEAST_BYTES: usize = 1 << 20;
const MOST_TOTAL_BYTES: usize = 256 << 20;
const MOST_BLOCKS: usize = 8;

/// The oldest first.
#[derive(Default)]
pub(crate) struct Spares(Mutex<VecDeque<Block>>);

impl Spares {
    pub(super) fn take_or_allocate(&self, bytes: usize, node: Option<u32>) -> Option<Block> {
        let mut blocks = self.0.lock();
        let found = blocks.iter().rposition(|block| block.addresses().len() == bytes);
        found.and_then(|index| blocks.remove(index)).or_else(|| Block::new(bytes, ALIGNMENT, node)).or_else(
            || {
                blocks.clear();
                Block::new(bytes, ALIGNMENT, node)
            },
        )
    }

    pub(super) fn keep(&self, block: Block) {
        if !block.is_on_heap() || !(LEAST_BYTES..=MOST_TOTAL_BYTES).contains(&block.addresses().len()) {
            return;
        }
        let mut blocks = self.0.lock();
        blocks.push_back(block);
        while blocks.len() > MOST_BLOCKS
            || blocks.iter().map(|at| at.addresses().len()).sum::<usize>() > MOST_TOTAL_BYTES
        {
            blocks.pop_front();
        }
    }
}
