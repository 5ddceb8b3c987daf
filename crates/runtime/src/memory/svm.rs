//! Shared virtual memory. The CPU sees all of the host's memory, so every grain is an ordinary allocation.
//! Cards reach it in place too, once it is pinned.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use opencl_sys::*;

use super::block::Block;
use super::flags::KERNEL_ACCESS;
use crate::Context;
use crate::object::lock;

/// A context's allocations, by address.
#[derive(Default)]
pub(crate) struct SvmHeap(Mutex<BTreeMap<usize, (Block, cl_svm_mem_flags)>>);

impl Context {
    /// An `alignment` of 0 asks for the default.
    pub fn allocate_svm(&self, flags: cl_svm_mem_flags, bytes: usize, alignment: u32) -> Option<usize> {
        let valid = flags & !(KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS) == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & CL_MEM_SVM_ATOMICS == 0 || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0)
            && alignment.count_ones() <= 1
            && (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0 || self.streams().next().is_none())
            && self.can_allocate(bytes);
        let alignment = alignment.max(1) as usize;
        let block = valid.then(|| match self.streams().next() {
            Some(stream) => Block::pinned(stream, bytes, alignment),
            None => Block::new(bytes, alignment),
        })??;
        let address = block.addresses().start;
        lock(&self.svm.0).insert(address, (block, flags));
        Some(address)
    }

    /// Ignores an address that is not an allocation's.
    pub fn free_svm(&self, address: usize) {
        // Freeing pinned memory waits for the card, so the lock goes first.
        let block = lock(&self.svm.0).remove(&address);
        drop(block);
    }

    /// Of the allocation that starts at an address.
    pub(crate) fn svm_flags(&self, start: usize) -> cl_svm_mem_flags {
        lock(&self.svm.0).get(&start).map_or(0, |(_, flags)| *flags)
    }

    /// The allocation that holds an address.
    pub fn svm_around(&self, address: usize) -> Option<Range<usize>> {
        let blocks = lock(&self.svm.0);
        Some(blocks.range(..=address).next_back()?.1.0.addresses()).filter(|block| block.contains(&address))
    }
}
