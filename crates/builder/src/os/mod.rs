//! The system calls that the standard library lacks. All of this crate's `unsafe` is here.

mod affinity;
mod descriptor;
pub mod loader;
mod process;
mod shared;

pub use affinity::with_all_cores;
pub use descriptor::{Descriptor, wait_for};
pub use loader::own_file;
pub use process::{Footprint, Process};
pub use shared::map_shared;

use std::io;

/// Turns the -1 of a failed call into its error.
fn checked<T: PartialOrd + Default>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Takes no lock, so it also works in a forked child.
pub fn write_standard_error(bytes: &[u8]) {
    // SAFETY: the pointer and the length are those of one slice.
    unsafe { libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) };
}

/// Whether the program has more rights than the user who started it.
pub fn is_privileged() -> bool {
    // SAFETY: this only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn thread_id() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// The time of the clock that `Instant` keeps to itself.
pub fn monotonic_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn user() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

/// Whether a file may grow to this size. A write past the host's limit would kill it with `SIGXFSZ`.
pub fn allows_file_size(bytes: u64) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes only to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) == 0 && bytes <= limit.rlim_cur }
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    // SAFETY: each pointer and length are those of one slice.
    !unsafe { libc::memmem(text.as_ptr().cast(), text.len(), part.as_ptr().cast(), part.len()) }.is_null()
}

/// Whether `ulimit -v` or `ulimit -d` is in force, which a worker inherits.
pub fn limits_address_space() -> bool {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the call writes only to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) == 0 && limit.rlim_cur != libc::RLIM_INFINITY }
    })
}
