//! The one map of a context's allocations: those of buffers and images, SVM and USM.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bulkhead_os::sync::Mutex;
use opencl_sys::cl_bitfield;

use super::block::Block;
use crate::ComputeDevice;
use crate::device::Device;

/// Which call made an allocation. On a CPU they are all the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A buffer or an image owns it.
    Object,
    Svm,
    Host,
    Device,
    Shared,
}

impl Kind {
    pub fn is_usm(self) -> bool {
        matches!(self, Self::Host | Self::Device | Self::Shared)
    }
}

#[derive(Clone)]
pub struct Allocation {
    pub addresses: Range<usize>,
    pub kind: Kind,
    /// As the application gave them for SVM or USM.
    pub flags: cl_bitfield,
    /// The one that it was made for, if any.
    pub device: Option<Arc<ComputeDevice>>,
    /// The GPU whose memory it is. SVM there has a mirror on the host, which is current where it is mapped.
    pub(crate) home: Option<Arc<dyn Device>>,
}

impl Allocation {
    pub(crate) fn gpu(&self) -> Option<u32> {
        Some(self.home.as_ref()?.stream()?.gpu())
    }
}

#[derive(Default)]
pub(crate) struct AddressMap(Mutex<BTreeMap<usize, (Allocation, Block)>>);

impl AddressMap {
    /// Returns the block's address.
    pub(super) fn insert(
        &self,
        block: Block,
        kind: Kind,
        flags: cl_bitfield,
        device: Option<Arc<ComputeDevice>>,
    ) -> usize {
        let addresses = block.addresses();
        let start = addresses.start;
        let home = block.home().cloned();
        self.0.lock().insert(start, (Allocation { addresses, kind, flags, device, home }, block));
        start
    }

    /// Takes out the allocation that starts at an address, if it is of the right kind.
    pub(super) fn remove(&self, start: usize, is_right: impl Fn(Kind) -> bool) -> Option<Block> {
        let mut all = self.0.lock();
        let entry = all.extract_if(start..=start, |_, (allocation, _)| is_right(allocation.kind)).next();
        drop(all);
        entry.map(|(_, (_, block))| block)
    }

    /// The allocation that holds an address, or ends at it, as an `end` pointer's does.
    pub(crate) fn reached_by(&self, address: usize) -> Option<Allocation> {
        let all = self.0.lock();
        let (_, (allocation, _)) = all.range(..=address).next_back()?;
        (address <= allocation.addresses.end).then(|| allocation.clone())
    }
}

/// A memory object's hold on its allocation.
pub(super) struct Lease {
    map: Arc<AddressMap>,
    start: usize,
}

impl Lease {
    pub fn new(map: &Arc<AddressMap>, block: Block) -> Self {
        Self { start: map.insert(block, Kind::Object, 0, None), map: map.clone() }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.map.remove(self.start, |kind| kind == Kind::Object);
    }
}

impl crate::Context {
    /// The allocation that holds an address.
    pub fn allocation_around(&self, address: usize) -> Option<Allocation> {
        let holds = |allocation: &Allocation| allocation.addresses.contains(&address);
        self.allocations.reached_by(address).filter(holds).or_else(|| self.shown_variables.around(address))
    }
}
