//! Anonymous pages, for code and for scratch memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::{self, NonNull};

/// A multiple of the system's page size, which on aarch64 is 4, 16 or 64 KiB.
pub const PAGE_BYTES: usize = if cfg!(target_arch = "aarch64") { 64 << 10 } else { 4 << 10 };
const CODE_ACCESS: libc::c_int = libc::PROT_READ | libc::PROT_EXEC;

#[cfg(target_arch = "aarch64")]
unsafe extern "C" {
    fn __clear_cache(start: *mut u8, end: *mut u8);
}

/// Zeroed, writable pages that are returned to the system on drop.
pub struct Mapping {
    start: NonNull<u8>,
    bytes: usize,
}

// SAFETY: a mapping owns its pages, and lends them only as raw pointers.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.max(1).checked_next_multiple_of(PAGE_BYTES).ok_or(io::ErrorKind::OutOfMemory)?;
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches no existing memory.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0) };
        match NonNull::new(start.cast()) {
            Some(first) if start != libc::MAP_FAILED => Ok(Self { start: first, bytes }),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Fills new pages, then makes the first `code_bytes` of them executable and no longer writable.
    pub fn with_code<E: From<io::Error>>(
        bytes: usize,
        code_bytes: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mapping = Self::new(bytes)?;
        // SAFETY: the pages are writable, and nothing else knows of them yet.
        fill(unsafe { std::slice::from_raw_parts_mut(mapping.start(), mapping.bytes) })?;
        let code_bytes = code_bytes.min(mapping.bytes);
        // SAFETY: the range lies within the mapping.
        if unsafe { libc::mprotect(mapping.start().cast(), code_bytes, CODE_ACCESS) } != 0 {
            mapping.replace_with_executable_file(code_bytes)?;
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as above. Instructions are fetched through a cache that does not see stores.
        unsafe {
            __clear_cache(mapping.start(), mapping.start().add(code_bytes));
        }
        Ok(mapping)
    }

    /// Under systemd's `MemoryDenyWriteExecute`, no page may become executable, but a file may be mapped so.
    fn replace_with_executable_file(&self, code_bytes: usize) -> io::Result<()> {
        if !bulkhead_builder::allows_file_size(code_bytes as u64) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // SAFETY: the name is a C string, and a successful call gives a descriptor that nothing else owns.
        let mut file = match unsafe { libc::memfd_create(c"bulkhead-code".as_ptr(), libc::MFD_CLOEXEC) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        // SAFETY: the range lies within the mapping, and nothing else knows of it yet.
        file.write_all(unsafe { std::slice::from_raw_parts(self.start(), code_bytes) })?;
        let kind = libc::MAP_PRIVATE | libc::MAP_FIXED;
        // SAFETY: as above. The new pages have the content of those that they replace.
        let start =
            unsafe { libc::mmap(self.start().cast(), code_bytes, CODE_ACCESS, kind, file.as_raw_fd(), 0) };
        if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `mmap` returned.
        unsafe { libc::munmap(self.start().cast(), self.bytes) };
    }
}
