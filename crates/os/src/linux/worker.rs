//! How the compiler's process sets itself up.

use std::fs;
use std::os::fd::{BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, fstat};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::process::address_space_limit;

pub(super) const SOCKET: RawFd = 3;

/// Takes the socket that the driver has passed, and lets go of all else that came from the application. Call it first.
pub fn take_socket() -> Option<UnixStream> {
    // SAFETY: the number is only asked about.
    let status = fstat(unsafe { BorrowedFd::borrow_raw(SOCKET) }).ok()?;
    FileType::from_raw_mode(status.st_mode).is_socket().then_some(())?;
    _ = std::env::set_current_dir("/");
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.parse().ok();
    let open: Vec<RawFd> = match fs::read_dir("/proc/self/fd") {
        Ok(entries) => entries.flatten().filter_map(number).collect(),
        Err(_) => (0..getrlimit(Resource::Nofile).current.unwrap_or(0).min(1 << 16) as RawFd).collect(),
    };
    // SAFETY: nothing in this process owns any of these descriptors yet.
    unsafe {
        open.into_iter().filter(|number| *number > SOCKET).for_each(|number| _ = libc::close(number));
        Some(UnixStream::from_raw_fd(SOCKET))
    }
}

/// Forbids core dumps, and offers the process to the OOM killer ahead of the application. No other thread exists yet.
pub fn prepare() {
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    #[cfg(target_env = "gnu")]
    tune_heap();
    _ = fs::write("/proc/self/oom_score_adj", "1000");
}

/// Whether the application's limit, which the worker inherits, is too low to spend on pages that may never be used.
pub fn is_short_of_address_space() -> bool {
    address_space_limit().is_some_and(|bytes| bytes < 2 << 30)
}

/// Page faults are much of a small first job's time, so the heap grows in few, large steps.
#[cfg(target_env = "gnu")]
fn tune_heap() {
    const STEP_BYTES: i32 = 64 << 20;
    // SAFETY: these calls take plain values.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, if is_short_of_address_space() { 1 << 20 } else { STEP_BYTES });
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * STEP_BYTES);
    }
    // More than the heap has to spare, so that it takes its first step now.
    let probe = std::hint::black_box(Vec::<u8>::with_capacity(1 << 20));
    let start = probe.as_ptr().addr().next_multiple_of(rustix::param::page_size());
    super::pages::prefer_huge(start..start + STEP_BYTES as usize);
}

pub fn closes_within(socket: &UnixStream, time: Duration) -> bool {
    let hang_up = PollFlags::from_bits_retain(libc::POLLRDHUP as _);
    poll(&mut [PollFd::new(socket, hang_up)], time.try_into().ok().as_ref()).is_ok_and(|ready| ready > 0)
}
