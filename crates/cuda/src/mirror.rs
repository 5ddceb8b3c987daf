//! Memory of the GPU whose addresses the host can use too, for memory of its own.
//!
//! CUDA reserves a range of the process's addresses, and maps the GPU's memory there for the GPU. The host's pages then
//! take the reservation's place. To CUDA such an address is always the GPU's, so copies of the host's half are staged.

use std::mem::ManuallyDrop;

use bulkhead_os::pages;
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::{Allocation, Backing};

use crate::api::{Location, Permission, PhysicalRequest};
use crate::backing;
use crate::gpu::{Gpu, cuda};

/// CUDA maps no less, so smaller allocations share slabs, which are never freed.
const SLAB_BYTES: usize = 2 << 20;
const PLAIN_MEMORY: i32 = 1;
const ON_A_GPU: i32 = 1;
const READ_AND_WRITE: i32 = 3;

struct Slab {
    gpu: &'static Gpu,
    address: usize,
    bytes: usize,
}

impl Slab {
    fn new(gpu: &'static Gpu, wanted: usize, alignment: usize) -> Result<Self, Failure> {
        let (current, location) = (gpu.enter()?, Location { kind: ON_A_GPU, device: gpu.hardware.device });
        let request = PhysicalRequest { kind: PLAIN_MEMORY, handle_types: 0, location, unused: [0; 2] };
        let (mut granule, mut address, mut physical) = (0, 0, 0);
        // SAFETY: each call gets room for its answer, and the range is the one that CUDA has reserved for us.
        unsafe {
            cuda!(current, cuMemGetAllocationGranularity(&mut granule, &request, 0))?;
            let bytes = wanted.next_multiple_of(granule);
            cuda!(current, cuMemAddressReserve(&mut address, bytes, alignment.max(granule), 0, 0))?;
            let slab = Self { gpu, address, bytes };
            cuda!(current, cuMemCreate(&mut physical, bytes, &request, 0))?;
            // The mapping keeps the memory.
            cuda!(current, cuMemMap(address, bytes, 0, physical, 0))
                .and(cuda!(current, cuMemRelease(physical)))?;
            cuda!(
                current,
                cuMemSetAccess(address, bytes, &Permission { location, flags: READ_AND_WRITE }, 1)
            )?;
            pages::replace(address..address + bytes, true)
                .map_err(|_| Failure(format!("the host has no room for a mirror of {bytes} bytes")))?;
            pages::prefer_huge(address..address + bytes);
            backing::note(address..address + bytes, Backing::Mirror);
            Ok(slab)
        }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        let Ok(current) = self.gpu.enter() else { return };
        backing::forget(self.address);
        // SAFETY: the range is ours, and it goes back as it came. Unlike a free, an unmap waits for no kernel.
        unsafe {
            _ = cuda!(current, cuCtxSynchronize());
            _ = cuda!(current, cuMemUnmap(self.address, self.bytes));
            if pages::replace(self.address..self.address + self.bytes, false).is_ok() {
                _ = cuda!(current, cuMemAddressFree(self.address, self.bytes));
            }
        }
    }
}

impl Allocation for Slab {
    fn address(&self) -> usize {
        self.address
    }
}

struct Slot {
    gpu: &'static Gpu,
    address: usize,
    bytes: usize,
}

impl Allocation for Slot {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.gpu.spares.mirrors.lock().keep(self.address, self.bytes);
    }
}

/// `alignment` is a power of two.
pub fn allocate(gpu: &'static Gpu, wanted: usize, alignment: usize) -> Result<Box<dyn Allocation>, Failure> {
    if !gpu.hardware.can_mirror {
        return Err(Failure("the GPU's memory cannot be mirrored".into()));
    } else if wanted.max(alignment) > SLAB_BYTES / 2 {
        return Ok(Box::new(Slab::new(gpu, wanted, alignment)?));
    }
    let bytes = wanted.max(alignment).max(ALIGNMENT).next_power_of_two();
    let mut spare = gpu.spares.mirrors.lock();
    if let Some(address) = spare.take(bytes) {
        return Ok(Box::new(Slot { gpu, address, bytes }));
    }
    let slab = ManuallyDrop::new(Slab::new(gpu, SLAB_BYTES, SLAB_BYTES)?);
    let others = (slab.address + bytes..slab.address + slab.bytes).step_by(bytes);
    others.rev().for_each(|address| spare.keep(address, bytes));
    Ok(Box::new(Slot { gpu, address: slab.address, bytes }))
}
