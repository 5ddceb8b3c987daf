//! Ends the process when a job passes its limits, or when nobody is waiting for it any more.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bulkhead_protocol::job::{Limit, Limits, Reply};

use super::{Channel, system};

const PERIOD: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
struct Allowance {
    /// Counted from the start of the process.
    cpu_time: Duration,
    memory_bytes: u64,
}

impl Allowance {
    fn exceeded(self) -> Option<Limit> {
        if system::cpu_time() > self.cpu_time {
            Some(Limit::CpuTime)
        } else {
            (system::resident_bytes() > self.memory_bytes).then_some(Limit::Memory)
        }
    }
}

#[derive(Default)]
pub struct Watchdog {
    allowance: Mutex<Option<Allowance>>,
    armed: Condvar,
}

impl Watchdog {
    fn lock(&self) -> MutexGuard<'_, Option<Allowance>> {
        self.allowance.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn arm(&self, limits: Limits) {
        let cpu_time = system::cpu_time().saturating_add(Duration::from_millis(limits.cpu_milliseconds));
        *self.lock() = Some(Allowance { cpu_time, memory_bytes: limits.memory_bytes });
        self.armed.notify_one();
    }

    /// Once this has returned, the watchdog will not reply for the job.
    pub fn disarm(&self) {
        *self.lock() = None;
    }

    /// Between jobs this sleeps: the thread that waits for a request then sees the socket close.
    pub fn watch(&self, channel: &Channel) -> ! {
        loop {
            drop(self.armed.wait_while(self.lock(), |allowance| allowance.is_none()));
            if system::closes_within(&channel.socket, PERIOD) {
                system::exit(0);
            }
            let allowance = self.lock();
            if let Some(limit) = allowance.and_then(Allowance::exceeded) {
                channel.send(&Reply::OverLimit(limit));
                system::exit(1);
            }
        }
    }
}
