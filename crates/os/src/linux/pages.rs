//! Pages of memory: for code, for scratch space, and shared with other processes.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::{ptr, slice};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};

/// A multiple of the system's page size, which on aarch64 is 4, 16 or 64 KiB.
pub const PAGE_BYTES: usize = if cfg!(target_arch = "aarch64") { 64 << 10 } else { 4 << 10 };
const DATA: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

#[cfg(target_arch = "aarch64")]
unsafe extern "C" {
    fn __clear_cache(start: *mut u8, end: *mut u8);
}

/// Zeroed, writable pages that are returned to the system on drop.
pub struct Mapping {
    start: *mut u8,
    bytes: usize,
}

// SAFETY: a mapping owns its pages, and lends them only as raw pointers.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(bytes: usize) -> io::Result<Self> {
        let bytes = bytes.max(1).checked_next_multiple_of(PAGE_BYTES).ok_or(io::ErrorKind::OutOfMemory)?;
        // SAFETY: a new anonymous mapping touches no existing memory.
        let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, DATA, MapFlags::PRIVATE) }?;
        Ok(Self { start: start.cast(), bytes })
    }

    /// Fills new pages, then makes the first `code_bytes` of them executable and no longer writable.
    pub fn with_code<E: From<io::Error>>(
        bytes: usize,
        code_bytes: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mapping = Self::new(bytes)?;
        // SAFETY: the pages are writable, and nothing else knows of them yet.
        fill(unsafe { slice::from_raw_parts_mut(mapping.start, mapping.bytes) })?;
        let code_bytes = code_bytes.min(mapping.bytes);
        // SAFETY: the range lies within the mapping.
        if unsafe {
            mm::mprotect(mapping.start.cast(), code_bytes, MprotectFlags::READ | MprotectFlags::EXEC)
        }
        .is_err()
        {
            mapping.replace_with_executable_file(code_bytes)?;
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as above. Instructions are fetched through a cache that does not see stores.
        unsafe {
            __clear_cache(mapping.start, mapping.start.add(code_bytes));
        }
        Ok(mapping)
    }

    /// Under systemd's `MemoryDenyWriteExecute`, no page may become executable, but a file may be mapped so.
    fn replace_with_executable_file(&self, code_bytes: usize) -> io::Result<()> {
        if !super::files::allows_size(code_bytes as u64) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut file = File::from(memfd_create(c"bulkhead-code", MemfdFlags::CLOEXEC)?);
        // SAFETY: the range lies within the mapping, and nothing else knows of it yet.
        file.write_all(unsafe { slice::from_raw_parts(self.start, code_bytes) })?;
        let (access, kind) = (ProtFlags::READ | ProtFlags::EXEC, MapFlags::PRIVATE | MapFlags::FIXED);
        // SAFETY: as above. The new pages have the content of those that they replace.
        unsafe { mm::mmap(self.start.cast(), code_bytes, access, kind, file, 0) }?;
        Ok(())
    }

    /// Has the pages come from this node for as long as it has any.
    pub fn prefer_node(&self, node: u32) {
        const PREFERRED: libc::c_long = 1;
        let mut nodes = [0u64; 16];
        nodes.get_mut(node as usize / 64).into_iter().for_each(|word| *word = 1 << (node % 64));
        // SAFETY: a policy changes no memory's content, and the mask has the bits that the call is told of.
        unsafe {
            libc::syscall(
                libc::SYS_mbind,
                self.start,
                self.bytes,
                PREFERRED,
                nodes.as_ptr(),
                64 * nodes.len(),
                0usize,
            )
        };
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `mmap` returned.
        _ = unsafe { mm::munmap(self.start.cast(), self.bytes) };
    }
}

/// The range starts at a page.
pub fn prefer_huge(range: Range<usize>) {
    // SAFETY: this advice changes no memory's content, whatever the range.
    _ = unsafe { mm::madvise(range.start as *mut _, range.len(), Advice::LinuxHugepage) };
}

/// Puts zeroed pages in place of whatever is there. Those that are not usable only keep the addresses reserved.
///
/// # Safety
/// The range is the caller's, and nothing uses it.
pub unsafe fn replace(range: Range<usize>, is_usable: bool) -> io::Result<()> {
    let access = if is_usable { DATA } else { ProtFlags::empty() };
    let kind = MapFlags::FIXED | MapFlags::PRIVATE | MapFlags::NORESERVE;
    // SAFETY: the caller's promise.
    unsafe { mm::mmap_anonymous(range.start as *mut _, range.len(), access, kind) }?;
    Ok(())
}

/// The first `words` of the file, which stay mapped for the life of the process.
pub fn map_shared(file: &File, words: usize) -> io::Result<&'static [AtomicU64]> {
    let bytes = words * size_of::<AtomicU64>();
    if file.metadata()?.len() < bytes as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    // SAFETY: a new mapping changes no memory that is in use. It is never removed, and others may change atomics at any time.
    unsafe {
        Ok(slice::from_raw_parts(
            mm::mmap(ptr::null_mut(), bytes, DATA, MapFlags::SHARED, file, 0)?.cast(),
            words,
        ))
    }
}
