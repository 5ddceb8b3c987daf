//! Idle workers, kept for the next job.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{process, thread};

use bulkhead_os::control_group::ControlGroup;
use bulkhead_os::process::Footprint;
use bulkhead_os::sync::Mutex;
use bulkhead_protocol::memory::OutOfMemory;
use bulkhead_settings::Settings;
use bulkhead_settings::log::{Log, Topic};

use super::budget::{Budget, Charge, Shortage};
use super::{Cause, Failure, Notes, Order, Product, Stop, Watch, Worker};
use crate::{Error, ErrorKind};

/// Android installs an executable only if it is named like a library.
const WORKER_NAMES: [&str; 2] = ["bulkhead-compiler", "libbulkhead-compiler.so"];
const MAX_IDLE_WORKERS: usize = 8;
/// A worker that has grown past this is not kept.
const MAX_IDLE_BYTES: u64 = 384 << 20;
const MAX_RETRIES: u32 = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub struct Pool {
    program: OnceLock<PathBuf>,
    log: Log,
    system_root: PathBuf,
    /// Absent if no cgroup limits memory.
    budget: OnceLock<Option<Budget>>,
    /// Only ever tried, never waited for: a fork may leave one locked by a thread that the child lacks.
    idle: [Mutex<Option<Worker>>; MAX_IDLE_WORKERS],
}

impl Pool {
    pub fn new(settings: &Settings) -> Self {
        Self {
            program: settings.compiler.clone().map_or_else(OnceLock::new, OnceLock::from),
            log: settings.log,
            system_root: settings.system_root.clone(),
            budget: OnceLock::new(),
            idle: Default::default(),
        }
    }

    /// The worker's executable.
    pub fn program(&self) -> &Path {
        self.program.get_or_init(|| {
            let own = bulkhead_os::library::own_file().unwrap_or_default();
            let directory = own.parent().unwrap_or(Path::new("/"));
            // Cargo keeps libraries and tests one level below its programs.
            let above = directory.parent().filter(|_| directory.ends_with("deps"));
            let [usual, other] = WORKER_NAMES.map(|name| above.unwrap_or(directory).join(name));
            if !usual.exists() && other.exists() { other } else { usual }
        })
    }

    /// Starts a worker unless one is idle, and does not wait for it.
    pub fn warm_up(&self) {
        if let Some(worker) = self.take().or_else(|| self.start().ok()) {
            self.keep(worker);
        }
    }

    /// Runs a job, and runs it again if its worker is killed or has to make room.
    pub fn run<T: Product>(&self, order: &Order<'_, T>, notes: &mut Notes) -> Result<T, Stop> {
        let mut retries = 0;
        loop {
            let turn = self.budget().map(|budget| budget.admit(retries > 0));
            match self.attempt(order, notes) {
                Err(Stop::Failed(failure)) if failure.is_transient() && retries < MAX_RETRIES => drop(turn),
                // That is no fault of the job, so it leaves no report and no strike.
                Err(Stop::Failed(failure)) if failure.is_out_of_address_space() => {
                    let message =
                        format_args!("the compiler inherits a limit on address space, so {OutOfMemory}");
                    return Err(Error::new(ErrorKind::OutOfMemory, message).into());
                }
                outcome => return outcome,
            }
            // Processes that crowd each other out must not all come back at the same moment.
            thread::sleep((RETRY_PAUSE + RETRY_PAUSE * (process::id() % 16) / 8) * retries);
            retries += 1;
        }
    }

    fn budget(&self) -> Option<&Budget> {
        self.budget.get_or_init(|| ControlGroup::find(&self.system_root).map(Budget::new)).as_ref()
    }

    /// Runs a job on an idle worker, or on a new one.
    fn attempt<T: Product>(&self, order: &Order<'_, T>, notes: &mut Notes) -> Result<T, Stop> {
        if let Some(worker) = self.take() {
            match self.run_on(worker, order, notes) {
                // It was dying before the job reached it.
                Err(Stop::Failed(Failure { cause: Cause::Died(_), stage: None, .. })) => {}
                outcome => return outcome,
            }
        }
        self.run_on(self.start().map_err(Stop::Failed)?, order, notes)
    }

    /// Ends idle workers while memory is short. If that is not enough, the job of this one may have to stop.
    fn watch(&self, worker: u32, charge: &mut Charge) -> Option<Shortage> {
        let (budget, footprint) = (self.budget()?, Footprint::of(worker));
        budget.charge(charge, footprint);
        while budget.is_nearly_spent() {
            if self.take().is_none() {
                return budget.shortage(footprint);
            }
        }
        None
    }

    fn run_on<T: Product>(
        &self,
        mut worker: Worker,
        order: &Order<'_, T>,
        notes: &mut Notes,
    ) -> Result<T, Stop> {
        let started = Instant::now();
        let watch = |id, charge: &mut Charge| self.watch(id, charge);
        let outcome = worker.run(order, self.budget().map(|_| &watch as Watch<'_>), notes);
        let id = worker.process.id();
        let footprint = Footprint::of(id);
        self.budget().inspect(|budget| budget.charge(&mut worker.charge, footprint));
        if self.log.wants(Topic::Worker) {
            self.log.print(Topic::Worker, format_args!("{id}: {}", notes.times(started)));
        }
        let most = MAX_IDLE_BYTES.min(order.request.limits.memory_bytes / 2);
        match &outcome {
            Err(Stop::Failed(failure)) => {
                self.log.print(Topic::Worker, format_args!("{id} ended: {failure}"))
            }
            _ if footprint.resident > most || self.budget().is_some_and(Budget::is_nearly_spent) => {
                self.log.print(Topic::Worker, format_args!("{id} ended: it had grown"));
            }
            _ => self.keep(worker),
        }
        outcome
    }

    fn start(&self) -> Result<Worker, Failure> {
        let program = self.program();
        // Under an emulator, `posix_spawn` cannot tell that a program is missing.
        let worker = program
            .metadata()
            .and_then(|_| Worker::start(program))
            .map_err(|error| Failure::new(Cause::NotStarted(format!("{}: {error}", program.display()))))?;
        self.log.print(Topic::Worker, format_args!("{} started", worker.process.id()));
        Ok(worker)
    }

    fn take(&self) -> Option<Worker> {
        self.idle.iter().filter_map(|slot| slot.try_lock()?.take()).find(Worker::is_usable)
    }

    fn keep(&self, worker: Worker) {
        if let Some(mut slot) =
            self.idle.iter().filter_map(|slot| slot.try_lock()).find(|slot| slot.is_none())
        {
            *slot = Some(worker);
        }
    }
}
