//! Runs the application's callbacks on a thread of their own.
//!
//! Inside one of the application's calls, a callback could meet a lock that its caller holds, and one that enqueues
//! the next command would recurse without end. So callbacks are posted here, and run one at a time in that order.
//! One that blocks is overtaken by another thread, since it may be waiting for a later one.
//!
//! Many programs expect a callback to have run when, say, `clFinish` or `clReleaseMemObject` returns. The
//! specification does not promise that, but a call that makes callbacks due waits for them all the same. If such a
//! wait ever runs out, the caller presumably holds their lock, and no call waits again.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use bulkhead_os::PerProcess;
use bulkhead_os::sync::{Condvar, Mutex};
use bulkhead_os::threads::spawn_with;
use opencl_sys::CL_OUT_OF_HOST_MEMORY;

use crate::device::Task;
use crate::{Result, require};

/// A callback that takes longer counts as blocked.
const PATIENCE: Duration = Duration::from_millis(200);
/// One to run callbacks, and one to overtake it.
const MOST_IDLE_THREADS: usize = 2;

static DISPATCHER: PerProcess<Dispatcher> = PerProcess::new();
/// All that a call looks at while no callback is due.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CALL_AWAITS_CALLBACKS: Cell<bool> = const { Cell::new(false) };
    static RUNS_CALLBACKS: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
struct Dispatcher {
    state: Mutex<State>,
    posted: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    due: VecDeque<Task>,
    started: u64,
    /// When the latest callback started, until it returns.
    running_since: Option<Instant>,
    /// Threads that are not in a callback.
    idle_threads: usize,
    /// Those of them that will look at the running callback again without being woken.
    timing_threads: usize,
    has_met_a_blocked_callback: bool,
}

impl State {
    /// The callbacks that have returned or been overtaken.
    fn passed(&self) -> u64 {
        self.started - u64::from(self.running_since.is_some())
    }
}

impl Dispatcher {
    fn start_thread_unless_idle(&'static self, state: &mut State) {
        if state.idle_threads == 0
            && spawn_with("bulkhead-notify", |thread| thread.spawn(|| self.serve())).is_ok()
        {
            state.idle_threads += 1;
        }
    }

    /// Has a thread run the next callback, now or when the running one has had its time.
    fn wake_thread(&'static self, state: &mut State) {
        if state.running_since.is_none() || state.timing_threads == 0 {
            self.start_thread_unless_idle(state);
            self.posted.notify_one();
        }
    }

    fn serve(&'static self) {
        RUNS_CALLBACKS.set(true);
        let mut state = self.state.lock();
        loop {
            let time_left = state.running_since.and_then(|since| PATIENCE.checked_sub(since.elapsed()));
            if let Some(time_left) = time_left {
                state.timing_threads += 1;
                state = self.posted.wait_timeout(state, time_left);
                state.timing_threads -= 1;
            } else if let Some(callback) = state.due.pop_front() {
                state.has_met_a_blocked_callback |= state.running_since.replace(Instant::now()).is_some();
                state.started += 1;
                state.idle_threads -= 1;
                if !state.due.is_empty() {
                    self.wake_thread(&mut state);
                }
                let number = state.started;
                drop(state);
                _ = catch_unwind(AssertUnwindSafe(callback));
                UNFINISHED.fetch_sub(1, Release);
                state = self.state.lock();
                if state.started == number {
                    state.running_since = None;
                }
                self.finished.notify_all();
                if state.idle_threads >= MOST_IDLE_THREADS && state.due.is_empty() {
                    return;
                }
                state.idle_threads += 1;
            } else {
                state = self.posted.wait(state);
            }
        }
    }

    fn wait_for_those_due(&self) {
        let state = self.state.lock();
        let all = state.started + state.due.len() as u64;
        let is_behind = |state: &mut State| state.passed() < all && !state.has_met_a_blocked_callback;
        let (mut state, has_timed_out) = self.finished.wait_timeout_while(state, PATIENCE, is_behind);
        state.has_met_a_blocked_callback |= has_timed_out;
    }
}

/// Goes before a callback is registered, while the application can still be told that no thread can run it.
pub fn prepare() -> Result<()> {
    let dispatcher = DISPATCHER.get();
    let mut state = dispatcher.state.lock();
    if state.running_since.is_none() {
        dispatcher.start_thread_unless_idle(&mut state);
    }
    let has_thread = state.idle_threads != 0 || state.running_since.is_some();
    require(has_thread, CL_OUT_OF_HOST_MEMORY, "no thread can be started for callbacks")
}

/// It calls nothing of the application, so any lock may be held.
pub fn post(callback: impl FnOnce() + Send + 'static) {
    let dispatcher = DISPATCHER.get();
    let mut state = dispatcher.state.lock();
    UNFINISHED.fetch_add(1, Relaxed);
    state.due.push_back(Box::new(callback));
    dispatcher.wake_thread(&mut state);
    CALL_AWAITS_CALLBACKS.set(true);
}

/// Has the current call wait for the callbacks that other threads have posted, too.
#[inline]
pub(crate) fn await_at_end_of_call() {
    if UNFINISHED.load(Acquire) != 0 {
        CALL_AWAITS_CALLBACKS.set(true);
    }
}

/// The last step of every entry point, when the driver holds no lock.
#[inline]
pub fn end_call() {
    if UNFINISHED.load(Acquire) != 0 && CALL_AWAITS_CALLBACKS.replace(false) && !RUNS_CALLBACKS.get() {
        DISPATCHER.get().wait_for_those_due();
    }
}
