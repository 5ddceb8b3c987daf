//! Memory of the card, and pinned memory of the host.

use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::{Allocation, Backing};

use crate::api::OUT_OF_MEMORY;
use crate::card::{Card, cuda};
use crate::{backing, textures};

/// What CUDA rounds big allocations to anyway.
const PAGE_BYTES: usize = 2 << 20;
const LEAST_BYTES: usize = 512;
/// Freeing waits for all the card's work, so up to this share of its memory is kept for reuse.
const SPARE_SHARE: u64 = 64;
/// Usable by every card, at the host's address.
const PORTABLE_AND_MAPPED: u32 = 3;

pub struct DeviceMemory {
    card: &'static Card,
    address: usize,
    bytes: usize,
}

impl DeviceMemory {
    pub fn new(card: &'static Card, wanted: usize) -> Result<Self, Failure> {
        let bytes = match wanted {
            ..PAGE_BYTES => wanted.next_power_of_two().max(LEAST_BYTES),
            _ => wanted.checked_next_multiple_of(PAGE_BYTES).unwrap_or(wanted),
        };
        let current = card.enter()?;
        if let Some(address) = card.spares.memory.lock().take(bytes) {
            return Ok(Self { card, address, bytes });
        }
        let mut address = 0;
        // SAFETY: the call gets room for its answer, and nothing uses spare memory.
        unsafe {
            let mut status = (current.api.cuMemAlloc_v2)(&mut address, bytes);
            if status == OUT_OF_MEMORY {
                let spare = std::mem::take(&mut *card.spares.memory.lock());
                spare
                    .addresses
                    .into_values()
                    .flatten()
                    .try_for_each(|spare| cuda!(current, cuMemFree_v2(spare)))?;
                status = (current.api.cuMemAlloc_v2)(&mut address, bytes);
            }
            current.check(&format!("allocating {wanted} bytes on the GPU"), status)?;
        }
        Ok(Self { card, address, bytes })
    }
}

impl Allocation for DeviceMemory {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        let Ok(current) = self.card.enter() else { return };
        textures::forget(self.card, &current, self.address..self.address + self.bytes);
        let mut spare = self.card.spares.memory.lock();
        if (spare.bytes + self.bytes) as u64 <= self.card.hardware.description.memory_bytes / SPARE_SHARE {
            return spare.keep(self.address, self.bytes);
        }
        drop(spare);
        // SAFETY: the allocation is ours, and nothing uses it any more.
        _ = unsafe { cuda!(current, cuMemFree_v2(self.address)) };
    }
}

pub struct PinnedMemory {
    card: &'static Card,
    address: usize,
}

impl PinnedMemory {
    pub fn new(card: &'static Card, bytes: usize) -> Result<Self, Failure> {
        let (current, mut address) = (card.enter()?, 0);
        // SAFETY: the call gets room for its answer.
        unsafe { cuda!(current, cuMemHostAlloc(&mut address, bytes, PORTABLE_AND_MAPPED)) }?;
        backing::note(address..address + bytes, Backing::Pinned);
        Ok(Self { card, address })
    }
}

impl Allocation for PinnedMemory {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let Ok(current) = self.card.enter() else { return };
        backing::forget(self.address);
        // SAFETY: the allocation is ours, and nothing uses it any more.
        _ = unsafe { cuda!(current, cuMemFreeHost(self.address)) };
    }
}
