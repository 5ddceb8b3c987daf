//! The system calls that the standard library lacks.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;
use std::time::Duration;

use bulkhead_protocol::job::WORKER_DESCRIPTOR;

const HEAP_STEP_BYTES: i32 = 64 << 20;

pub fn inherited_socket() -> Option<UnixStream> {
    // SAFETY: all zeros is a valid `stat`, and `fstat` accepts any number.
    let is_socket = unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        libc::fstat(WORKER_DESCRIPTOR, &mut status) == 0 && status.st_mode & libc::S_IFMT == libc::S_IFSOCK
    };
    // SAFETY: the descriptor is open, and nothing else in this process owns it.
    is_socket.then(|| unsafe { UnixStream::from_raw_fd(WORKER_DESCRIPTOR) })
}

/// Forbids core dumps, offers the process to the OOM killer ahead of the application, and lets the heap grow in few, large steps.
pub fn prepare_process() {
    // SAFETY: these calls take plain values, and no other thread exists yet.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, if is_short_of_address_space() { 1 << 20 } else { HEAP_STEP_BYTES });
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * HEAP_STEP_BYTES);
    }
    prefer_huge_pages();
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}

/// Whether the application's limit, which the worker inherits, is too low to spend on pages that may never be used.
pub fn is_short_of_address_space() -> bool {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the call writes only to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) == 0 && limit.rlim_cur < 2 << 30 }
    })
}

/// Page faults are much of a small first job's time.
fn prefer_huge_pages() {
    // More than the heap has to spare, so that it takes its first step now.
    let probe = std::hint::black_box(Vec::<u8>::with_capacity(1 << 20));
    let start = probe.as_ptr().addr().next_multiple_of(page_bytes() as usize);
    // SAFETY: this advice changes no memory's content, whatever the range.
    unsafe {
        libc::madvise(
            probe.as_ptr().with_addr(start).cast_mut().cast(),
            HEAP_STEP_BYTES as usize,
            libc::MADV_HUGEPAGE,
        )
    };
}

/// Skips LLVM's destructors, which would race with a job that is still running.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

pub fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Without `/proc`, the peak has to stand in for the present size.
pub fn resident_bytes() -> u64 {
    resident_pages().map_or_else(peak_resident_bytes, |pages| pages * page_bytes())
}

fn resident_pages() -> Option<u64> {
    static SIZES: LazyLock<Option<File>> = LazyLock::new(|| File::open("/proc/self/statm").ok());
    let mut text = [0; 128];
    let length = SIZES.as_ref()?.read_at(&mut text, 0).ok()?;
    str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok()
}

fn page_bytes() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

fn peak_resident_bytes() -> u64 {
    // SAFETY: all zeros is a valid `rusage`, and it is writable.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss as u64 * 1024
    }
}

pub fn closes_within(socket: &UnixStream, time: Duration) -> bool {
    let mut wanted = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLRDHUP, revents: 0 };
    // SAFETY: `wanted` is one writable entry.
    unsafe { libc::poll(&mut wanted, 1, time.as_millis() as i32) > 0 }
}
