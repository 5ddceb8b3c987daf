//! Memory of the card whose addresses the host can use too, for memory of its own.
//!
//! CUDA reserves a range of the process's addresses, and maps the card's memory there for the card. The host's pages then
//! take the reservation's place. To CUDA such an address is always the card's, so copies of the host's half are staged.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::{Allocation, Backing};

use crate::api::{Location, Permission, PhysicalRequest};
use crate::card::{Card, cuda};
use crate::{lock, memory};

/// CUDA maps no less, so smaller allocations share slabs, which are never freed.
const SLAB_BYTES: usize = 2 << 20;
const PLAIN_MEMORY: i32 = 1;
const ON_A_CARD: i32 = 1;
const READ_AND_WRITE: i32 = 3;

/// The addresses of the free parts of slabs, by their size.
pub type Spare = BTreeMap<usize, Vec<usize>>;

struct Slab {
    card: &'static Card,
    address: usize,
    bytes: usize,
}

impl Slab {
    fn new(card: &'static Card, wanted: usize, alignment: usize) -> Result<Self, Failure> {
        let (current, location) = (card.enter()?, Location { kind: ON_A_CARD, device: card.hardware.device });
        let request = PhysicalRequest { kind: PLAIN_MEMORY, handle_types: 0, location, unused: [0; 2] };
        let (mut granule, mut address, mut physical) = (0, 0, 0);
        // SAFETY: each call gets room for its answer, and the range is the one that CUDA has reserved for us.
        unsafe {
            cuda!(current, cuMemGetAllocationGranularity(&mut granule, &request, 0))?;
            let bytes = wanted.next_multiple_of(granule);
            cuda!(current, cuMemAddressReserve(&mut address, bytes, alignment.max(granule), 0, 0))?;
            let slab = Self { card, address, bytes };
            cuda!(current, cuMemCreate(&mut physical, bytes, &request, 0))?;
            // The mapping keeps the memory.
            cuda!(current, cuMemMap(address, bytes, 0, physical, 0))
                .and(cuda!(current, cuMemRelease(physical)))?;
            cuda!(
                current,
                cuMemSetAccess(address, bytes, &Permission { location, flags: READ_AND_WRITE }, 1)
            )?;
            if !slab.replace_host_pages(libc::PROT_READ | libc::PROT_WRITE) {
                return Err(Failure(format!("the host has no room for a mirror of {bytes} bytes")));
            }
            libc::madvise(address as *mut c_void, bytes, libc::MADV_HUGEPAGE);
            memory::note_backing(address..address + bytes, Backing::Mirror);
            Ok(slab)
        }
    }

    /// # Safety
    /// Nothing uses the host's half.
    unsafe fn replace_host_pages(&self, protection: i32) -> bool {
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the range is reserved for this slab.
        unsafe {
            libc::mmap(self.address as *mut c_void, self.bytes, protection, flags, -1, 0) != libc::MAP_FAILED
        }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        let Ok(current) = self.card.enter() else { return };
        memory::forget_backing(self.address);
        // SAFETY: the range is ours, and it goes back as it came. Unlike a free, an unmap waits for no kernel.
        unsafe {
            _ = cuda!(current, cuCtxSynchronize());
            _ = cuda!(current, cuMemUnmap(self.address, self.bytes));
            if self.replace_host_pages(libc::PROT_NONE) {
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

struct Part {
    card: &'static Card,
    address: usize,
    bytes: usize,
}

impl Allocation for Part {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        lock(&self.card.spare_mirrors).entry(self.bytes).or_default().push(self.address);
    }
}

/// `alignment` is a power of two.
pub fn allocate(
    card: &'static Card,
    wanted: usize,
    alignment: usize,
) -> Result<Box<dyn Allocation>, Failure> {
    if !card.hardware.can_mirror {
        return Err(Failure("the card's memory cannot be mirrored".into()));
    } else if wanted.max(alignment) > SLAB_BYTES / 2 {
        return Ok(Box::new(Slab::new(card, wanted, alignment)?));
    }
    let bytes = wanted.max(alignment).max(ALIGNMENT).next_power_of_two();
    let mut spare = lock(&card.spare_mirrors);
    let free = spare.entry(bytes).or_default();
    if free.is_empty() {
        let slab = ManuallyDrop::new(Slab::new(card, SLAB_BYTES, SLAB_BYTES)?);
        free.extend((slab.address..slab.address + slab.bytes).step_by(bytes).rev());
    }
    Ok(Box::new(Part { card, address: free.pop().expect("a slab has parts"), bytes }))
}
