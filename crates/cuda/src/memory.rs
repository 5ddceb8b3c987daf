//! Memory of the GPU, and pinned memory of the host.

use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::{Allocation, Backing};

use crate::api::OUT_OF_MEMORY;
use crate::gpu::{Gpu, cuda};
use crate::{backing, textures};

/// What CUDA rounds big allocations to anyway.
const PAGE_BYTES: usize = 2 << 20;
const LEAST_BYTES: usize = 512;
/// Freeing waits for all the GPU's work, so up to this share of its memory is kept for reuse.
const SPARE_SHARE: u64 = 64;
/// Usable by every GPU, at the host's address.
const PORTABLE_AND_MAPPED: u32 = 3;

pub struct DeviceMemory {
    gpu: &'static Gpu,
    address: usize,
    bytes: usize,
}

impl DeviceMemory {
    pub fn new(gpu: &'static Gpu, wanted: usize) -> Result<Self, Failure> {
        let bytes = match wanted {
            ..PAGE_BYTES => wanted.next_power_of_two().max(LEAST_BYTES),
            _ => wanted.checked_next_multiple_of(PAGE_BYTES).unwrap_or(wanted),
        };
        let current = gpu.enter()?;
        if let Some(address) = gpu.spares.memory.lock().take(bytes) {
            return Ok(Self { gpu, address, bytes });
        }
        let mut address = 0;
        // SAFETY: the call gets room for its answer, and nothing uses spare memory.
        unsafe {
            let mut status = (current.api.cuMemAlloc_v2)(&mut address, bytes);
            if status == OUT_OF_MEMORY {
                let spare = std::mem::take(&mut *gpu.spares.memory.lock());
                spare
                    .addresses
                    .into_values()
                    .flatten()
                    .try_for_each(|spare| cuda!(current, cuMemFree_v2(spare)))?;
                status = (current.api.cuMemAlloc_v2)(&mut address, bytes);
            }
            current.check(&format!("allocating {wanted} bytes on the GPU"), status)?;
        }
        Ok(Self { gpu, address, bytes })
    }
}

impl Allocation for DeviceMemory {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        let Ok(current) = self.gpu.enter() else { return };
        textures::forget(self.gpu, &current, self.address..self.address + self.bytes);
        let mut spare = self.gpu.spares.memory.lock();
        if (spare.bytes + self.bytes) as u64 <= self.gpu.hardware.description.memory_bytes / SPARE_SHARE {
            return spare.keep(self.address, self.bytes);
        }
        drop(spare);
        // SAFETY: the allocation is ours, and nothing uses it any more.
        _ = unsafe { cuda!(current, cuMemFree_v2(self.address)) };
    }
}

pub struct PinnedMemory {
    gpu: &'static Gpu,
    address: usize,
}

impl PinnedMemory {
    pub fn new(gpu: &'static Gpu, bytes: usize) -> Result<Self, Failure> {
        let (current, mut address) = (gpu.enter()?, 0);
        // SAFETY: the call gets room for its answer.
        unsafe { cuda!(current, cuMemHostAlloc(&mut address, bytes, PORTABLE_AND_MAPPED)) }?;
        backing::note(address..address + bytes, Backing::Pinned);
        Ok(Self { gpu, address })
    }
}

impl Allocation for PinnedMemory {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let Ok(current) = self.gpu.enter() else { return };
        backing::forget(self.address);
        // SAFETY: the allocation is ours, and nothing uses it any more.
        _ = unsafe { cuda!(current, cuMemFreeHost(self.address)) };
    }
}
