//! The one clock of the host and its devices, which `Instant` keeps to itself.

use std::time::Duration;

use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

fn nanoseconds(time: Timespec) -> u64 {
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Nanoseconds since some moment in the past.
pub fn now() -> u64 {
    nanoseconds(clock_gettime(ClockId::Monotonic))
}

/// The length of a tick, in nanoseconds.
pub fn resolution() -> u64 {
    nanoseconds(clock_getres(ClockId::Monotonic)).max(1)
}

/// Of all the process's threads.
pub fn cpu_time() -> Duration {
    Duration::from_nanos(nanoseconds(clock_gettime(ClockId::ProcessCPUTime)))
}
