//! A file that several processes have in their memory.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU64;
use std::{io, ptr, slice};

/// The first `words` of the file, which stay mapped for the life of the process.
pub fn map_shared(file: &File, words: usize) -> io::Result<&'static [AtomicU64]> {
    let (bytes, access) = (words * size_of::<AtomicU64>(), libc::PROT_READ | libc::PROT_WRITE);
    if file.metadata()?.len() < bytes as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    // SAFETY: a new mapping at an address of the system's choice changes no memory that is in use.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
    if start == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the mapping has this size and is never removed, and others may change atomics at any time.
    Ok(unsafe { slice::from_raw_parts(start.cast(), words) })
}
