//! CUDA works neither in a forked child, nor once it has begun to shut down.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use bulkhead_os::fork::Generation;
use bulkhead_runtime::device::Failure;

/// Enough to load code. A thread that takes longer is waiting for a kernel.
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(200);

static STARTER: OnceLock<Generation> = OnceLock::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static VISITS: AtomicUsize = AtomicUsize::new(0);

/// It is called once CUDA has started, so that its handler for the exit runs before CUDA's own.
pub fn watch() {
    extern "C" fn at_exit() {
        let (is_child, since) = (is_gone(), Instant::now());
        IS_EXITING.store(true, SeqCst);
        while !is_child && VISITS.load(SeqCst) != 0 && since.elapsed() < PATIENCE_AT_EXIT {
            thread::sleep(Duration::from_micros(100));
        }
    }
    STARTER.get_or_init(Generation::current);
    bulkhead_os::process::at_exit(at_exit);
}

fn is_gone() -> bool {
    IS_EXITING.load(SeqCst) || STARTER.get().is_some_and(|starter| !starter.is_current())
}

pub fn check() -> Result<(), Failure> {
    match is_gone() {
        true => Err(Failure("a GPU cannot be used in a forked child, or while the process exits".into())),
        false => Ok(()),
    }
}

/// Keeps CUDA from shutting down under a thread that is calling it, such as one that loads a variant.
pub struct Visit(());

impl Visit {
    pub fn begin() -> Result<Self, Failure> {
        VISITS.fetch_add(1, SeqCst);
        let visit = Self(());
        check().map(|()| visit)
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        VISITS.fetch_sub(1, SeqCst);
    }
}
