//! Shared virtual memory. The CPU sees all of the host's memory, so every grain is an ordinary allocation.
//!
//! In a context of one GPU, it is the GPU's memory, with a mirror on the host at the same address. A map copies to the
//! mirror, and an unmap back. Several devices share pinned memory of the host, which GPUs reach over the bus.

use std::ops::Range;

use bulkhead_os::sync::Mutex;
use opencl_sys::*;

use super::allocation::Kind;
use super::block::Block;
use super::flags::KERNEL_ACCESS;
use super::{HostMemory, Migration, Rectangle, Use, View};
use crate::{Context, Result};

/// The open maps of mirrored memory, each with whether it is for writing.
#[derive(Default)]
pub(crate) struct MirrorMaps(Mutex<Vec<(Range<usize>, bool)>>);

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
        let mirrored = || {
            let [only] = &self.devices[..] else { return None };
            Block::on_gpu(&only.back_end, bytes, |stream| stream.allocate_mirrored(bytes, alignment))
        };
        let block = valid.then(|| match self.streams().next() {
            Some(stream) => mirrored().or_else(|| Block::pinned(stream, bytes, alignment)),
            None => Block::new(bytes, alignment, self.node()),
        })??;
        Some(self.allocations.insert(block, Kind::Svm, flags, None))
    }

    /// Ignores an address that is not an allocation's.
    pub fn free_svm(&self, address: usize) {
        if let Some(block) = self.allocations.remove(address, |kind| kind == Kind::Svm) {
            self.mirror_maps.0.lock().retain(|(range, _)| !block.addresses().contains(&range.start));
        }
    }

    /// A box at a pointer of the application's, which may lead to a GPU's memory.
    pub fn view(&self, memory: HostMemory, rectangle: &Rectangle) -> Result<View> {
        let view = memory.view(rectangle)?;
        let allocation = self.streams().next().and_then(|_| self.allocation_around(view.address()));
        let is_mapped = || self.mirror_maps.0.lock().iter().any(|(range, _)| range.contains(&view.address()));
        let home = allocation.and_then(|allocation| allocation.home).filter(|_| !is_mapped());
        Ok(view.at_home(home))
    }

    /// The GPU's side of a range, if that is mirrored.
    fn mirrored(&self, range: &Range<usize>) -> Option<View> {
        let allocation = self.streams().next().and_then(|_| self.allocation_around(range.start))?;
        let home = allocation.home.filter(|_| allocation.kind == Kind::Svm)?;
        Some(View::of_gpu(range.clone(), home))
    }

    /// Has `submit` enqueue a map of a range of SVM.
    pub fn map_svm(
        &self,
        range: Range<usize>,
        how: Use,
        submit: impl FnOnce(Migration) -> Result<()>,
    ) -> Result<()> {
        let Some(on_gpu) = self.mirrored(&range) else { return submit(Migration::default()) };
        let covers = |(open, writes): &(Range<usize>, bool)| {
            *writes && open.start <= range.start && range.end <= open.end
        };
        let is_current = how == Use::Overwrite || self.mirror_maps.0.lock().iter().any(covers);
        submit(if is_current { Migration::default() } else { Migration::to_mirror(on_gpu) })?;
        self.mirror_maps.0.lock().push((range, how != Use::Read));
        Ok(())
    }

    /// Has `submit` enqueue the end of the latest map at an address.
    pub fn unmap_svm(&self, address: usize, submit: impl FnOnce(Migration) -> Result<()>) -> Result<()> {
        let mut maps = self.mirror_maps.0.lock();
        let closed =
            maps.iter().rposition(|(range, _)| range.start == address).map(|index| maps.remove(index));
        drop(maps);
        let written =
            closed.as_ref().filter(|(_, writes)| *writes).and_then(|(range, _)| self.mirrored(range));
        let outcome = submit(written.map_or_else(Migration::default, Migration::from_mirror));
        outcome.inspect_err(|_| self.mirror_maps.0.lock().extend(closed))
    }
}
