//! Ends the process when a job passes its limits, or when nobody is waiting for it any more.

use std::time::Duration;

use bulkhead_os::sync::{Condvar, Mutex};
use bulkhead_os::{clock, process, worker};
use bulkhead_protocol::job::{Limit, Limits, Reply};

use super::Channel;

const PERIOD: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
struct Allowance {
    /// Counted from the start of the process.
    cpu_time: Duration,
    memory_bytes: u64,
}

impl Allowance {
    fn exceeded(self) -> Option<Limit> {
        if clock::cpu_time() > self.cpu_time {
            Some(Limit::CpuTime)
        } else {
            (process::resident_bytes() > self.memory_bytes).then_some(Limit::Memory)
        }
    }
}

#[derive(Default)]
pub struct Watchdog {
    allowance: Mutex<Option<Allowance>>,
    armed: Condvar,
}

impl Watchdog {
    pub fn arm(&self, limits: Limits) {
        let cpu_time = clock::cpu_time().saturating_add(Duration::from_millis(limits.cpu_milliseconds));
        *self.allowance.lock() = Some(Allowance { cpu_time, memory_bytes: limits.memory_bytes });
        self.armed.notify_one();
    }

    /// Once this has returned, the watchdog will not reply for the job.
    pub fn disarm(&self) {
        *self.allowance.lock() = None;
    }

    /// Between jobs this sleeps: the thread that waits for a request then sees the socket close.
    pub fn watch(&self, channel: &Channel) -> ! {
        loop {
            drop(self.armed.wait_while(self.allowance.lock(), |allowance| allowance.is_none()));
            if worker::closes_within(&channel.socket, PERIOD) {
                process::exit_at_once(0);
            }
            let allowance = self.allowance.lock();
            if let Some(limit) = allowance.and_then(Allowance::exceeded) {
                channel.send(&Reply::OverLimit(limit));
                process::exit_at_once(1);
            }
        }
    }
}
