//! Long copies between the GPU and pageable memory, and all of a mirror, through pinned stages.
//!
//! One thread copies far slower than the bus, so several take chunks in turn. Each has two stages, and copies
//! one while the GPU works on the other.

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_os::sync::Mutex;
use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::{Allocation, Mark, Region};

use crate::gpu::cuda;
use crate::mark::GpuMark;
use crate::memory::PinnedMemory;
use crate::stream::GpuStream;

const CHUNK_BYTES: usize = 1 << 20;
/// Below this, CUDA's own staging is as fast.
pub const LEAST_BYTES: usize = 4 * CHUNK_BYTES;
const MOST_THREADS: usize = 8;

/// A stage, with the chunk that the GPU is moving to or from it.
struct Slot {
    stage: usize,
    busy: Option<(usize, GpuMark)>,
}

struct Job<'a> {
    stream: &'a GpuStream,
    host: usize,
    device: usize,
    is_upload: bool,
    bytes: usize,
    next: AtomicUsize,
}

/// # Safety
/// As for [`bulkhead_runtime::stream::Stream::copy`], and exactly one region is on the device.
pub unsafe fn copy(stream: &GpuStream, from: Region, to: Region, bytes: usize) -> Result<(), Failure> {
    let (host, device) = if to.is_on_device { (from, to) } else { (to, from) };
    let job = Job {
        stream,
        host: host.address,
        device: device.address,
        is_upload: to.is_on_device,
        bytes,
        next: 0.into(),
    };
    // The other threads should not spin while earlier commands run.
    stream.wait()?;
    let outcome = Mutex::new(Ok(()));
    stream.gpu.host.for_each((bytes / CHUNK_BYTES / 2).clamp(1, MOST_THREADS), &|_| {
        // SAFETY: the caller's promise.
        if let Err(failure) = unsafe { job.take_part() } {
            *outcome.lock() = Err(failure);
        }
    });
    outcome.lock().clone()
}

impl Job<'_> {
    fn length_at(&self, offset: usize) -> usize {
        CHUNK_BYTES.min(self.bytes - offset)
    }

    /// # Safety
    /// As for [`copy`].
    unsafe fn take_part(&self) -> Result<(), Failure> {
        if self.next.load(Relaxed) >= self.bytes {
            return Ok(());
        }
        let gpu = self.stream.gpu;
        let slot = || {
            let spare = gpu.spares.stages.lock().pop();
            let stage = spare.map_or_else(
                || PinnedMemory::new(gpu, CHUNK_BYTES).map(|memory| ManuallyDrop::new(memory).address()),
                Ok,
            )?;
            Ok(Slot { stage, busy: None })
        };
        let mut slots = [slot()?, slot()?];
        loop {
            let offset = self.next.fetch_add(CHUNK_BYTES, Relaxed);
            // SAFETY: the caller's promise, and each offset is given out once.
            unsafe {
                self.complete(&mut slots[0])?;
                if offset >= self.bytes {
                    self.complete(&mut slots[1])?;
                    break;
                }
                self.begin(&mut slots[0], offset)?;
            }
            slots.swap(0, 1);
        }
        gpu.spares.stages.lock().extend(slots.map(|slot| slot.stage));
        Ok(())
    }

    /// # Safety
    /// As for [`copy`], and the slot is free.
    unsafe fn begin(&self, slot: &mut Slot, offset: usize) -> Result<(), Failure> {
        let ((current, stream), stage, bytes) = (self.stream.enter()?, slot.stage, self.length_at(offset));
        // SAFETY: the chunk lies within both regions, and fits the stage.
        unsafe {
            if self.is_upload {
                ptr::copy_nonoverlapping((self.host + offset) as *const u8, stage as *mut u8, bytes);
                cuda!(current, cuMemcpyHtoDAsync_v2(self.device + offset, stage, bytes, stream))?;
            } else {
                cuda!(current, cuMemcpyDtoHAsync_v2(stage, self.device + offset, bytes, stream))?;
            }
        }
        slot.busy = Some((offset, GpuMark::new(self.stream.gpu, stream, false)?));
        Ok(())
    }

    /// # Safety
    /// As for [`copy`].
    unsafe fn complete(&self, slot: &mut Slot) -> Result<(), Failure> {
        let Some((offset, mark)) = slot.busy.take() else { return Ok(()) };
        mark.wait()?;
        if !self.is_upload {
            let (stage, host) = (slot.stage as *const u8, (self.host + offset) as *mut u8);
            // SAFETY: as in `begin`, and the GPU has filled the stage.
            unsafe { ptr::copy_nonoverlapping(stage, host, self.length_at(offset)) };
        }
        Ok(())
    }
}
