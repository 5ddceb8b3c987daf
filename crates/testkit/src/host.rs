//! The application's own memory, as kernels reach it through `CL_MEM_USE_HOST_PTR` or system SVM.

use std::ffi::c_void;
use std::ptr;

use crate::{Buffer, Device, Plain};

const PROT_READ_WRITE: i32 = 3;
const MAP_PRIVATE_ANONYMOUS_NORESERVE: i32 = 0x4022;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        bytes: usize,
        protection: i32,
        flags: i32,
        file: i32,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, bytes: usize) -> i32;
}

/// Zeroed pages that take memory only once they are touched, so a test can afford gigabytes of them.
#[derive(Debug)]
pub struct HostMemory {
    start: *mut u8,
    bytes: usize,
}

impl HostMemory {
    pub fn new(bytes: usize) -> Self {
        // SAFETY: a new anonymous mapping overlaps nothing.
        let start =
            unsafe { mmap(ptr::null_mut(), bytes, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
        assert!(start as isize != -1, "cannot map {bytes} bytes");
        Self { start: start.cast(), bytes }
    }

    /// The address of a byte, for a kernel to follow.
    pub fn address(&self, offset: usize) -> u64 {
        self.place(offset, 0) as u64
    }

    /// The offset is in bytes, and need not be aligned.
    pub fn write<T: Plain>(&self, offset: usize, values: &[T]) {
        let bytes = size_of_val(values);
        // SAFETY: `place` has checked the range, to which no reference exists.
        unsafe { ptr::copy_nonoverlapping(values.as_ptr().cast(), self.place(offset, bytes), bytes) }
    }

    pub fn read<T: Plain>(&self, offset: usize, count: usize) -> Vec<T> {
        let first = self.place(offset, count * size_of::<T>()).cast::<T>();
        // SAFETY: `place` has checked the range, and any bits are a plain value.
        (0..count).map(|index| unsafe { first.add(index).read_unaligned() }).collect()
    }

    /// A buffer that uses these bytes. Keep the memory until the last launch that uses it.
    pub fn buffer(&self, device: &Device, offset: usize, bytes: usize) -> Buffer<u8> {
        device.buffer_over(self.place(offset, bytes), bytes)
    }

    fn place(&self, offset: usize, bytes: usize) -> *mut u8 {
        assert!(offset + bytes <= self.bytes, "{bytes} bytes at {offset} lie outside {self:?}");
        self.start.wrapping_add(offset)
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { munmap(self.start.cast(), self.bytes) };
    }
}
