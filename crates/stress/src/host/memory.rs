//! Gives a case the kinds of memory that it asks for.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use bulkhead_testkit::cl::{self, Raw};
use bulkhead_testkit::{Device, Kernel, is_on_gpu};

use crate::case::{Argument, Case, Kind, Memory};
use crate::runner::Verdict;

const DEVICE_MAX_MEM_ALLOC_SIZE: u32 = 0x1010;
const MEM_USE_HOST_PTR: u64 = 1 << 3;
const MEM_FINE_GRAIN_WITH_ATOMICS: u64 = 1 | 1 << 10 | 1 << 11;
/// A multiple of any page size.
const FENCE_BYTES: usize = 1 << 16;

#[link(name = "libOpenCL.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn clSVMAlloc(context: Raw, flags: u64, size: usize, alignment: u32) -> *mut u8;
    fn clEnqueueSVMMemcpy(
        queue: Raw,
        blocks: u32,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
        waits: u32,
        list: *const Raw,
        event: *mut Raw,
    ) -> i32;
    fn clSVMFree(context: Raw, pointer: *mut u8);
    fn clSetKernelArgSVMPointer(kernel: Raw, index: u32, pointer: *const u8) -> i32;
}

pub fn check(call: &str, status: i32) -> Result<(), Verdict> {
    if status == 0 { Ok(()) } else { Err(Verdict::Failed(format!("{call} returned {status}"))) }
}

/// Pages that cost nothing until they are touched, and after them a fence that cannot be.
struct Mapping {
    start: *mut c_void,
    length: usize,
}

impl Mapping {
    fn new(bytes: usize) -> Option<Self> {
        let length = bytes.next_multiple_of(FENCE_BYTES);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the system chooses the place.
        let start = unsafe { libc::mmap(null_mut(), length + FENCE_BYTES, libc::PROT_NONE, flags, -1, 0) };
        let mapping = (start != libc::MAP_FAILED).then(|| Self { start, length })?;
        // SAFETY: these pages are the mapping's.
        (unsafe { libc::mprotect(start, length, libc::PROT_READ | libc::PROT_WRITE) } == 0).then_some(mapping)
    }

    fn last(&self, bytes: usize) -> *mut u8 {
        self.start.cast::<u8>().wrapping_add(self.length - bytes)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the buffer that used it has been released.
        unsafe { libc::munmap(self.start, self.length + FENCE_BYTES) };
    }
}

struct Allocation<'a> {
    device: &'a Device,
    memory: &'a Memory,
    /// Null for a plain buffer.
    address: *mut u8,
    /// Null for SVM.
    buffer: Raw,
    _mapping: Option<Mapping>,
}

impl<'a> Allocation<'a> {
    fn new(device: &'a Device, memory: &'a Memory) -> Result<Self, Verdict> {
        let mut this = Self { device, memory, address: null_mut(), buffer: null_mut(), _mapping: None };
        let too_big = || Verdict::Skipped(format!("no room for {} bytes", memory.size));
        let kind = this.kind();
        if let Kind::Host | Kind::System = kind {
            let mapping = Mapping::new(memory.size + memory.gap).ok_or_else(too_big)?;
            (this.address, this._mapping) = (mapping.last(memory.size + memory.gap), Some(mapping));
        }
        if let Kind::Buffer | Kind::Host = memory.kind {
            let most = device.info(DEVICE_MAX_MEM_ALLOC_SIZE)?.try_into().map_or(0, usize::from_ne_bytes);
            if memory.size > most {
                return Err(too_big());
            }
            let (flags, mut status) = (if memory.kind == Kind::Host { MEM_USE_HOST_PTR } else { 0 }, 0);
            // SAFETY: the address is null, or has that many bytes for as long as the buffer lives.
            this.buffer = unsafe {
                cl::clCreateBuffer(device.context(), flags, memory.size, this.address, &mut status)
            };
            check("clCreateBuffer", status)?;
        } else if kind == Kind::Svm {
            let flags = if is_on_gpu() { 0 } else { MEM_FINE_GRAIN_WITH_ATOMICS };
            // SAFETY: the context is live.
            this.address = unsafe { clSVMAlloc(device.context(), flags, memory.size, 0) };
            check("clSVMAlloc", this.address.is_null().into())?;
        }
        Ok(this)
    }

    /// A GPU has only coarse-grain SVM.
    fn kind(&self) -> Kind {
        if self.memory.kind == Kind::System && is_on_gpu() { Kind::Svm } else { self.memory.kind }
    }

    /// Copies the islands to or from `content`, while no kernel runs.
    fn transfer(&self, content: &mut [u8], writes: bool) -> Result<(), Verdict> {
        let (queue, buffer, bytes) = (self.device.queue(), self.buffer, self.memory.bytes);
        for (&start, own) in self.memory.islands.iter().zip(content.chunks_exact_mut(bytes)) {
            let (own, shared) = (own.as_mut_ptr(), self.address.wrapping_add(start));
            // SAFETY: an island lies within its memory, `own` is as long, and the commands block.
            unsafe {
                match (buffer.is_null(), writes) {
                    (true, _) => {
                        let (to, from) = if writes { (shared, own) } else { (own, shared) };
                        check(
                            "clEnqueueSVMMemcpy",
                            clEnqueueSVMMemcpy(queue, 1, to, from, bytes, 0, null(), null_mut()),
                        )?
                    }
                    (false, true) => check(
                        "clEnqueueWriteBuffer",
                        cl::clEnqueueWriteBuffer(queue, buffer, 1, start, bytes, own, 0, null(), null_mut()),
                    )?,
                    (false, false) => check(
                        "clEnqueueReadBuffer",
                        cl::clEnqueueReadBuffer(queue, buffer, 1, start, bytes, own, 0, null(), null_mut()),
                    )?,
                }
            }
        }
        Ok(())
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        // SAFETY: no kernel runs, and this is the only reference.
        unsafe {
            if !self.buffer.is_null() {
                cl::clReleaseMemObject(self.buffer);
            } else if self.kind() == Kind::Svm {
                clSVMFree(self.device.context(), self.address);
            }
        }
    }
}

pub struct Memories<'a> {
    case: &'a Case,
    allocations: Vec<Allocation<'a>>,
}

impl<'a> Memories<'a> {
    pub fn new(device: &'a Device, case: &'a Case) -> Result<Self, Verdict> {
        let allocations = case.memories.iter().map(|memory| Allocation::new(device, memory));
        Ok(Self { case, allocations: allocations.collect::<Result<_, _>>()? })
    }

    pub fn address(&self, memory: usize) -> *mut u8 {
        self.allocations[memory].address
    }

    /// Gives each memory its first content.
    pub fn reset(&self) -> Result<(), Verdict> {
        let address_of = |memory| self.address(memory) as u64;
        self.allocations.iter().try_for_each(|one| one.transfer(&mut one.memory.content(address_of), true))
    }

    pub fn read(&self) -> Result<Vec<Vec<u8>>, Verdict> {
        let read = |one: &Allocation| {
            let mut content = vec![0; one.memory.bytes * one.memory.islands.len()];
            one.transfer(&mut content, false).map(|()| content)
        };
        self.allocations.iter().map(read).collect()
    }

    /// Sets all the case's arguments.
    pub fn pass_to(&self, kernel: &Kernel) -> Result<(), Verdict> {
        for (index, argument) in (0..).zip(&self.case.arguments) {
            // SAFETY: the value is that long.
            let set = |value: &[u8]| unsafe {
                cl::clSetKernelArg(kernel.raw(), index, value.len(), value.as_ptr())
            };
            let status = match *argument {
                Argument::Pointer(memory, offset) if self.allocations[memory].buffer.is_null() => {
                    // SAFETY: the kernel is live.
                    unsafe {
                        clSetKernelArgSVMPointer(
                            kernel.raw(),
                            index,
                            self.address(memory).wrapping_add(offset),
                        )
                    }
                }
                Argument::Pointer(memory, _) => {
                    set(&(self.allocations[memory].buffer as usize).to_ne_bytes())
                }
                Argument::Address(memory) => set(&(self.address(memory) as usize).to_ne_bytes()),
                Argument::Int(value) => set(&value.to_ne_bytes()),
                Argument::Long(value) => set(&value.to_ne_bytes()),
            };
            check("setting an argument", status)?;
        }
        Ok(())
    }
}
