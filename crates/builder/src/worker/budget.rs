//! Keeps the workers, all together, within the memory limit of the process's cgroup.
//!
//! Nobody knows beforehand what a job will take, so jobs start freely while there is room, and are watched. When the
//! group is nearly full, idle workers go first. Then a job gives way, and runs again alone. So eight threads that
//! each need 1 GiB for a build all succeed in a container of 2 GiB, one after the other.

use std::process;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_os::PerProcess;
use bulkhead_os::control_group::ControlGroup;
use bulkhead_os::process::Footprint;
use bulkhead_os::sync::{Condvar, Mutex, MutexGuard};

/// What is left free, since workers grow between two looks at them.
const MOST_MARGIN_BYTES: u64 = 256 << 20;
/// A job is expected to take this much until it has shown otherwise.
const USUAL_JOB_BYTES: u64 = 128 << 20;
/// A lone worker of this size is not what fills the group, and is left to the kernel.
const LEAST_JOB_BYTES: u64 = 64 << 20;

pub struct Budget {
    group: ControlGroup,
    ledger: PerProcess<Ledger>,
}

#[derive(Default)]
struct Ledger {
    jobs: Mutex<Jobs>,
    job_ended: Condvar,
    /// The sum of all [`Charge`]s.
    worker_bytes: Arc<AtomicU64>,
}

#[derive(Default)]
struct Jobs {
    running: u64,
    /// Those that run alone, or wait to.
    solitary: usize,
}

/// One worker's part in the sum.
#[derive(Default)]
pub struct Charge(Option<(Arc<AtomicU64>, u64)>);

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.iter().for_each(|(sum, bytes)| _ = sum.fetch_sub(*bytes, Relaxed));
    }
}

/// A job's leave to run.
pub struct Turn<'a> {
    ledger: &'a Ledger,
    is_solitary: bool,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut jobs = self.ledger.jobs();
        jobs.running -= 1;
        jobs.solitary -= usize::from(self.is_solitary);
        self.ledger.job_ended.notify_all();
    }
}

/// Why a job was stopped.
#[derive(Clone, Copy, Debug)]
pub struct Shortage {
    pub limit_bytes: u64,
    /// It would not fit even if nothing but the application shared the group.
    pub is_final: bool,
}

impl Ledger {
    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock()
    }
}

impl Budget {
    pub fn new(group: ControlGroup) -> Self {
        Self { group, ledger: PerProcess::new() }
    }

    fn ceiling(&self) -> u64 {
        self.group.limit_bytes - MOST_MARGIN_BYTES.min(self.group.limit_bytes / 8)
    }

    /// What the application leaves of that.
    fn allowance(&self) -> u64 {
        self.ceiling().saturating_sub(Footprint::of(process::id()).private)
    }

    /// Waits until a job may start. The only one always may.
    pub fn admit(&self, is_solitary: bool) -> Turn<'_> {
        let ledger = self.ledger.get();
        let has_room = |jobs: u64| {
            let taken = ledger.worker_bytes.load(Relaxed).max(jobs * USUAL_JOB_BYTES);
            taken + USUAL_JOB_BYTES <= self.allowance()
                && !self.group.holds_more_than(self.ceiling() - USUAL_JOB_BYTES)
        };
        let must_wait = |jobs: &mut Jobs| match is_solitary {
            true => jobs.running != 0,
            false => jobs.solitary != 0 || (jobs.running != 0 && !has_room(jobs.running)),
        };
        let mut jobs = ledger.jobs();
        jobs.solitary += usize::from(is_solitary);
        let mut jobs = ledger.job_ended.wait_while(jobs, must_wait);
        jobs.running += 1;
        Turn { ledger, is_solitary }
    }

    pub fn charge(&self, charge: &mut Charge, worker: Footprint) {
        let sum = self.ledger.get().worker_bytes.clone();
        *charge = Charge::default();
        sum.fetch_add(worker.resident, Relaxed);
        charge.0 = Some((sum, worker.resident));
    }

    pub fn is_nearly_spent(&self) -> bool {
        self.ledger.get().worker_bytes.load(Relaxed) > self.allowance()
            || self.group.holds_more_than(self.ceiling())
    }

    /// Whether the job of this worker has to stop, when the budget is nearly spent and no worker is idle.
    pub fn shortage(&self, worker: Footprint) -> Option<Shortage> {
        let is_large = worker.private > LEAST_JOB_BYTES;
        let is_final = is_large && worker.private > self.allowance();
        let gives_way =
            self.ledger.get().jobs().running > 1 || (is_large && self.group.holds_more_than(self.ceiling()));
        (is_final || gives_way).then_some(Shortage { limit_bytes: self.group.limit_bytes, is_final })
    }
}
