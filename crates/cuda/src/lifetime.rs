//! CUDA works neither in a forked child, nor once it has begun to shut down.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use bulkhead_runtime::device::Failure;

/// Enough to load code. A thread that takes longer is waiting for a kernel.
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(200);

static IS_GONE: AtomicBool = AtomicBool::new(false);
static VISITS: AtomicUsize = AtomicUsize::new(0);

/// It is called once CUDA has started, so that its handler for the exit runs before CUDA's own.
pub fn watch() {
    extern "C" fn in_child() {
        IS_GONE.store(true, SeqCst);
    }
    extern "C" fn at_exit() {
        let (is_child, since) = (IS_GONE.swap(true, SeqCst), Instant::now());
        while !is_child && VISITS.load(SeqCst) != 0 && since.elapsed() < PATIENCE_AT_EXIT {
            thread::sleep(Duration::from_micros(100));
        }
    }
    // SAFETY: the handlers may run at any time, and the child's only stores a flag.
    unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        libc::atexit(at_exit);
    }
}

pub fn check() -> Result<(), Failure> {
    match IS_GONE.load(SeqCst) {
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
