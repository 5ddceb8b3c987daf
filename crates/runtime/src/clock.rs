//! The one clock of the host and its devices.

/// Nanoseconds since some moment in the past.
pub fn now() -> u64 {
    ask(libc::clock_gettime)
}

/// The length of a tick, in nanoseconds.
pub fn resolution() -> u64 {
    ask(libc::clock_getres).max(1)
}

fn ask(question: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both questions only write to `time`.
    unsafe { question(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
