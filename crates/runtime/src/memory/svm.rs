//! Shared virtual memory. The CPU sees all of the host's memory, so every grain is an ordinary allocation.
//! Cards reach it in place too, once it is pinned.

use opencl_sys::*;

use super::allocation::Kind;
use super::block::Block;
use super::flags::KERNEL_ACCESS;
use crate::Context;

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
        Some(self.allocations.insert(block, Kind::Svm, flags, None))
    }

    /// Ignores an address that is not an allocation's.
    pub fn free_svm(&self, address: usize) {
        self.allocations.remove(address, |kind| kind == Kind::Svm);
    }
}
