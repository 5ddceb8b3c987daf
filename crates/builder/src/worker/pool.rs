//! Idle workers, kept for the next job.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use bulkhead_protocol::job::Request;

use super::{Answer, Cause, Failure, Worker};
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

    /// Runs a job on an idle worker, or on a new one.
    pub fn run(&self, request: &Request, wall_time: Duration) -> Result<Answer, Failure> {
        if let Some(worker) = self.take() {
            match self.run_on(worker, request, wall_time) {
                // It was dying before the job reached it.
                Err(Failure { cause: Cause::Died(_), stage: None, .. }) => {}
                outcome => return outcome,
            }
        }
        self.run_on(self.start()?, request, wall_time)
    }

    fn run_on(&self, mut worker: Worker, request: &Request, wall_time: Duration) -> Result<Answer, Failure> {
        let outcome = worker.run(request, wall_time);
        let id = worker.process.id();
        let most = MAX_IDLE_BYTES.min(request.limits.memory_bytes / 2);
        match &outcome {
            Err(failure) => self.log.print(Topic::Worker, format_args!("{id} ended: {failure}")),
            Ok(_) if worker.process.resident_bytes().is_some_and(|bytes| bytes > most) => {
                self.log.print(Topic::Worker, format_args!("{id} ended: it had grown"));
            }
            Ok(_) => self.keep(worker),
        }
        outcome
    }

    fn start(&self) -> Result<Worker, Failure> {
        let program = self.program();
        let worker = Worker::start(program)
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
