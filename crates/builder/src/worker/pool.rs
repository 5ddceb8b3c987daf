//! Idle workers, kept for the next job.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use super::{Cause, Failure, Notes, Order, Product, Stop, Worker};
use crate::log::{Log, Topic};

const WORKER_NAME: &str = "bulkhead-compiler";
const MAX_IDLE_WORKERS: usize = 8;
/// A worker that has grown past this is not kept.
const MAX_IDLE_BYTES: u64 = 384 << 20;

pub struct Pool {
    program: OnceLock<PathBuf>,
    log: Log,
    /// Only ever tried, never waited for: a fork may leave one locked by a thread that the child lacks.
    idle: [Mutex<Option<Worker>>; MAX_IDLE_WORKERS],
}

impl Pool {
    pub fn new(program: Option<PathBuf>, log: Log) -> Self {
        Self { program: program.map_or_else(OnceLock::new, OnceLock::from), log, idle: Default::default() }
    }

    /// The worker's executable.
    pub fn program(&self) -> &Path {
        self.program.get_or_init(|| {
            let own = crate::os::own_file().unwrap_or_default();
            let directory = own.parent().unwrap_or(Path::new("/"));
            // Cargo keeps libraries and tests one level below its programs.
            let above = directory.parent().filter(|_| directory.ends_with("deps"));
            above.unwrap_or(directory).join(WORKER_NAME)
        })
    }

    /// Starts a worker unless one is idle, and does not wait for it.
    pub fn warm_up(&self) {
        if let Some(worker) = self.take().or_else(|| self.start().ok()) {
            self.keep(worker);
        }
    }

    /// Runs a job on an idle worker, or on a new one.
    pub fn run<T: Product>(&self, order: &Order<'_, T>, notes: &mut Notes) -> Result<T, Stop> {
        if let Some(worker) = self.take() {
            match self.run_on(worker, order, notes) {
                // It was dying before the job reached it.
                Err(Stop::Failed(Failure { cause: Cause::Died(_), stage: None, .. })) => {}
                outcome => return outcome,
            }
        }
        self.run_on(self.start().map_err(Stop::Failed)?, order, notes)
    }

    fn run_on<T: Product>(
        &self,
        mut worker: Worker,
        order: &Order<'_, T>,
        notes: &mut Notes,
    ) -> Result<T, Stop> {
        let started = Instant::now();
        let outcome = worker.run(order, notes);
        let id = worker.process.id();
        if self.log.wants(Topic::Worker) {
            self.log.print(Topic::Worker, format_args!("{id}: {}", notes.times(started)));
        }
        let most = MAX_IDLE_BYTES.min(order.request.limits.memory_bytes / 2);
        match &outcome {
            Err(Stop::Failed(failure)) => {
                self.log.print(Topic::Worker, format_args!("{id} ended: {failure}"))
            }
            _ if worker.process.resident_bytes().is_some_and(|bytes| bytes > most) => {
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
        self.idle.iter().filter_map(|slot| slot.try_lock().ok()?.take()).find(Worker::is_usable)
    }

    fn keep(&self, worker: Worker) {
        if let Some(mut slot) =
            self.idle.iter().filter_map(|slot| slot.try_lock().ok()).find(|slot| slot.is_none())
        {
            *slot = Some(worker);
        }
    }
}
