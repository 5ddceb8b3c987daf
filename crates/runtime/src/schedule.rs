//! Which thread runs a command that is ready, and how a thread waits.
//!
//! Brief commands run wherever they become ready. Any other goes to the device's threads, unless the thread
//! that readied it is free to carry on with it. A waiting thread may claim it first, but only if it would
//! have to wait for that command anyway: an unrelated one might be waiting for this very thread.

use std::collections::VecDeque;
use std::hint;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bulkhead_os::clock;
use opencl_sys::*;

use crate::device::Failure;
use crate::event::Aftermath;
use crate::pipeline::{Pipeline, Progress};
use crate::{Event, Queue};

/// How long a waiting thread looks for work before it sleeps: about what a sleep and a wake-up cost.
const SPIN_NANOSECONDS: u64 = 50_000;

/// The ready commands that one thread has taken upon itself. Being a list, it never recurses.
struct Runner<F> {
    /// Whether this thread may run a command that is not brief.
    accepts: F,
    brief: VecDeque<Arc<Event>>,
    long: Option<Arc<Event>>,
}

impl<F: Fn(&Event) -> bool> Runner<F> {
    fn new(accepts: F) -> Self {
        Self { accepts, brief: VecDeque::new(), long: None }
    }

    fn take(&mut self, event: Arc<Event>) {
        if event.is_brief() {
            self.brief.push_back(event);
        } else if self.long.is_none() && (self.accepts)(&event) {
            self.long = Some(event);
        } else {
            hand_to_device(event);
        }
    }

    fn run(&mut self, event: &Arc<Event>) {
        let (Some(queue), Some(mut work)) = (&event.queue, event.claim()) else { return };
        if event.is_doomed() {
            drop(work);
            return self.end(queue, event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        let outcome = match &queue.pipeline {
            None => guarded(move || work.run(&*queue.device.back_end)),
            Some(pipeline) => match guarded(|| pipeline.issue(queue, Some(event), work)) {
                Ok(ticket) => {
                    let is_milestone = ticket.is_milestone();
                    event.set_issued(ticket).settle(|ready| self.take(ready));
                    return if is_milestone {
                        tidy(queue, pipeline)
                    };
                }
                Err(failure) => Err(failure),
            },
        };
        self.end(queue, event, status_after(queue, outcome));
    }

    fn land(&mut self, queue: &Queue, pipeline: &Pipeline, progress: &Progress) {
        while let Some((event, status)) = pipeline.land(queue, progress) {
            self.end(queue, &event, status);
        }
        self.drain();
    }

    fn end(&mut self, queue: &Queue, event: &Event, status: cl_int) {
        queue.retire(event, status).settle(|ready| self.take(ready));
    }

    fn drain(&mut self) {
        while let Some(event) = self.brief.pop_front().or_else(|| self.long.take()) {
            self.run(&event);
        }
    }
}

fn guarded<T>(run: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    let outcome = catch_unwind(AssertUnwindSafe(run));
    outcome.unwrap_or_else(|_| Err(Failure("internal error while running a command".into())))
}

pub(crate) fn status_after(queue: &Queue, outcome: Result<(), Failure>) -> cl_int {
    match outcome {
        Ok(()) => CL_COMPLETE,
        Err(failure) => {
            queue.note_failure(&failure);
            CL_OUT_OF_RESOURCES
        }
    }
}

fn hand_to_device(event: Arc<Event>) {
    let Some(device) = event.queue.as_ref().map(|queue| queue.device.clone()) else { return };
    device.clone().back_end.spawn(Box::new(move || {
        let same_device =
            |next: &Event| next.queue.as_ref().is_some_and(|queue| Arc::ptr_eq(&queue.device, &device));
        let mut runner = Runner::new(same_device);
        runner.run(&event);
        drop(event);
        runner.drain();
    }));
}

/// Starts a command that its own enqueue found ready.
pub(crate) fn start(event: Arc<Event>) {
    let mut runner = Runner::new(|_: &Event| false);
    if event.is_brief() {
        runner.run(&event)
    } else {
        runner.take(event)
    }
    runner.drain();
}

/// Starts the commands that a user event has released. Not even brief ones run here: there may be any number.
pub(crate) fn follow_up(aftermath: Aftermath) {
    aftermath.settle(hand_to_device);
}

/// Ends older commands from within an enqueue.
pub(crate) fn tidy(queue: &Queue, pipeline: &Pipeline) {
    while let Some(progress) = pipeline.poll_milestone() {
        land_within_enqueue(queue, pipeline, &progress);
    }
}

/// As [`land`], but the commands that are released start on another thread, so that the enqueue stays short.
pub(crate) fn land_within_enqueue(queue: &Queue, pipeline: &Pipeline, progress: &Progress) {
    while let Some((event, status)) = pipeline.land(queue, progress) {
        let aftermath = queue.retire(&event, status);
        if !aftermath.is_empty() {
            queue.device.back_end.spawn(Box::new(move || {
                aftermath.settle(start);
                drop(event);
            }));
        }
    }
}

/// Ends the commands that a stream has passed, and starts those that they release.
pub(crate) fn land(queue: &Queue, pipeline: &Pipeline, progress: &Progress) {
    Runner::new(|_: &Event| false).land(queue, pipeline, progress);
}

/// Returns once `target` has ended, having helped with the commands that its queue runs up to it.
pub(crate) fn wait(target: &Arc<Event>) {
    let Some(queue) = &target.queue else { return target.sleep_until_ended() };
    let mut runner = Runner::new(|next: &Event| queue.runs_by(next, target));
    if let Some(pipeline) = &queue.pipeline {
        while !target.has_ended() {
            if let Some(ticket) = target.ticket() {
                runner.land(queue, pipeline, &pipeline.wait_for(&ticket));
                // Another thread may be ending it.
                return target.sleep_until_ended();
            }
            let next = queue.next_to_issue(target);
            runner.run(&next);
            runner.drain();
            next.sleep_until_issued();
        }
    }
    while !target.has_ended() {
        let next = queue.next_towards(target);
        let mut idle_since = None;
        while !next.has_ended() {
            if next.status() == CL_SUBMITTED {
                runner.run(&next);
                runner.drain();
            }
            if next.has_ended() || queue.device.back_end.assist() {
                idle_since = None;
                continue;
            }
            let now = clock::now();
            if now - *idle_since.get_or_insert(now) > SPIN_NANOSECONDS {
                if next.adopt_if_orphaned() {
                    queue.note_failure(&Failure("a command was running when the process forked".into()));
                    runner.end(queue, &next, CL_OUT_OF_RESOURCES);
                    runner.drain();
                }
                next.sleep_until_ended();
            }
            hint::spin_loop();
        }
    }
}
