//! Events: the nodes of the graph of commands.
//!
//! A command is `CL_QUEUED` while something blocks it, then `CL_SUBMITTED` until a thread claims it.
//! Edges point forward only, and are dropped when their source ends, so no chain is ever freed recursively.
//! On a device with streams it stays so until it ends, since the host cannot tell when the GPU begins it. But
//! it stops blocking other commands of that device as soon as it has been issued.
//! A queue's lock is taken before an event's, and no work runs under an event's lock. Callbacks are only
//! [posted](crate::callbacks) there, which keeps them in the order of the statuses.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, AtomicUsize};

use bulkhead_os::clock;
use bulkhead_os::fork::Generation;
use bulkhead_os::sync::{Condvar, Mutex};
use opencl_sys::*;
use smallvec::SmallVec;

use crate::device::Task;
use crate::object::object;
use crate::pipeline::Ticket;
use crate::stream::Mark;
use crate::work::Work;
use crate::{Context, Error, Header, Queue, Result, Submission, callbacks, require, schedule};

#[repr(C)]
pub struct Event {
    header: Header,
    pub context: Arc<Context>,
    /// Absent for a user event.
    pub queue: Option<Arc<Queue>>,
    pub command_type: cl_command_type,
    /// The command's place in its queue.
    pub(crate) number: u64,
    /// It only falls, and only under the lock of `links`.
    status: AtomicI32,
    /// The events that have yet to end, and one more until the enqueue has linked them all.
    blockers: AtomicUsize,
    /// An event of the wait list failed, so the work is skipped.
    doomed: AtomicBool,
    brief: bool,
    /// The application has the event.
    pub(crate) is_public: bool,
    /// When each status was reached, if the queue was profiling.
    times: Option<[AtomicU64; 4]>,
    links: Mutex<Links>,
    ended: Condvar,
}
object!(Event, CL_INVALID_EVENT);

#[derive(Default)]
struct Links {
    work: Option<Box<dyn Work>>,
    dependents: SmallVec<[Dependent; 2]>,
    callbacks: Vec<Callback>,
    /// The driver's own, which runs on the thread that ends the event.
    on_end: Option<Task>,
    has_sleepers: bool,
    /// The process whose thread is running the work.
    claimant: Option<Generation>,
    /// Points in other streams that the command comes after.
    awaited_marks: Vec<Arc<dyn Mark>>,
    /// Present from when the command is issued to a stream until it ends.
    ticket: Option<Ticket>,
}

struct Dependent {
    event: Arc<Event>,
    edge: Edge,
}

/// Why one command comes after an event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The command fails if the event does.
    WaitList,
    QueueOrder,
}

struct Callback {
    status: cl_int,
    event: Arc<Event>,
    call: Box<dyn FnOnce(cl_int) + Send>,
}

impl Callback {
    fn post(self, reached: cl_int) {
        let Self { status, event, call } = self;
        callbacks::post(move || {
            // Whoever posted this has stored the new status by the time that it lets go of the lock.
            drop(event.links.lock());
            call(if reached < 0 { reached } else { status });
        });
    }
}

/// What is left to do, outside all locks, after an event has changed its status.
#[must_use]
pub(crate) struct Aftermath {
    status: cl_int,
    on_end: Option<Task>,
    dependents: SmallVec<[Dependent; 2]>,
}

impl Aftermath {
    pub(crate) fn is_empty(&self) -> bool {
        self.on_end.is_none() && self.dependents.is_empty()
    }

    /// Passes on each command that nothing blocks any more.
    pub(crate) fn settle(self, mut ready: impl FnMut(Arc<Event>)) {
        self.on_end.into_iter().for_each(|call| call());
        for Dependent { event, edge } in self.dependents {
            event.inherit(self.status, edge);
            if event.unblock() {
                ready(event);
            }
        }
    }
}

impl Event {
    fn new(context: &Arc<Context>, command_type: cl_command_type, status: cl_int) -> Self {
        Self {
            header: crate::Object::header(&**context).child::<Self>(),
            context: context.clone(),
            queue: None,
            command_type,
            number: 0,
            status: status.into(),
            blockers: 1.into(),
            doomed: false.into(),
            brief: false,
            is_public: true,
            times: None,
            links: Mutex::default(),
            ended: Condvar::default(),
        }
    }

    pub fn user(context: &Arc<Context>) -> Arc<Self> {
        Arc::new(Self::new(context, CL_COMMAND_USER, CL_SUBMITTED))
    }

    /// A command that is blocked until [`Self::unblock`].
    pub(crate) fn command(
        queue: &Arc<Queue>,
        how: &Submission,
        number: u64,
        brief: bool,
        work: impl Work,
    ) -> Arc<Self> {
        let mut event = Self::new(&queue.context, how.command_type, CL_QUEUED);
        event.queue = Some(queue.clone());
        event.number = number;
        (event.brief, event.is_public) = (brief, how.wants_event);
        event.times = queue.is_profiling().then(|| [0, 0, 0, clock::now()].map(AtomicU64::new));
        event.links = Mutex::new(Links { work: Some(Box::new(work)), ..Links::default() });
        Arc::new(event)
    }

    /// A command that ran inside its enqueue, from `start` until now if it was timed.
    pub(crate) fn completed(queue: &Arc<Queue>, kind: cl_command_type, start: Option<u64>) -> Arc<Self> {
        let mut event = Self::new(&queue.context, kind, CL_COMPLETE);
        event.queue = Some(queue.clone());
        event.times = start.map(|start| [clock::now(), start, start, start].map(AtomicU64::new));
        Arc::new(event)
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Acquire)
    }

    /// The status for the application, who may know that a stream has passed the command before it has ended.
    pub fn current_status(&self) -> cl_int {
        let mark =
            (self.status() == CL_SUBMITTED && self.has_stream()).then(|| self.ticket()?.mark).flatten();
        if mark.is_some_and(|mark| matches!(mark.is_reached(), Ok(true))) {
            CL_COMPLETE
        } else {
            self.status()
        }
    }

    fn has_stream(&self) -> bool {
        self.queue.as_ref().is_some_and(|queue| queue.pipeline.is_some())
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub(crate) fn is_doomed(&self) -> bool {
        self.doomed.load(Relaxed)
    }

    pub(crate) fn is_brief(&self) -> bool {
        self.brief || self.is_doomed()
    }

    /// When the command reached `status`, in the nanoseconds of [`clock::now`].
    pub fn time_of(self: &Arc<Self>, status: cl_int) -> Result<u64> {
        if self.is_timed() && self.current_status() == CL_COMPLETE && !self.has_ended() {
            schedule::wait(self);
        }
        let times = self.times.as_ref().filter(|_| self.status() == CL_COMPLETE);
        Ok(times.ok_or_else(|| {
            Error::new(
                CL_PROFILING_INFO_NOT_AVAILABLE,
                "the event has not completed, or is not from a queue with CL_QUEUE_PROFILING_ENABLE",
            )
        })?[status as usize]
            .load(Relaxed))
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.times.is_some()
    }

    /// Notes when a GPU ran the command, and gives the end.
    pub(crate) fn set_times(&self, start: u64, duration: u64) -> u64 {
        let Some([end_time, start_time, submitted, _]) = &self.times else { return 0 };
        let start = start.max(submitted.load(Relaxed));
        start_time.store(start, Relaxed);
        end_time.store(start + duration, Relaxed);
        start + duration
    }

    /// `call` gets `status` once that is reached, or the error that ended the event. The event lives until then.
    pub fn on_status(
        self: &Arc<Self>,
        status: cl_int,
        call: impl FnOnce(cl_int) + Send + 'static,
    ) -> Result<()> {
        require(
            matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
            CL_INVALID_VALUE,
            format_args!("a callback cannot wait for the status {status}"),
        )?;
        callbacks::prepare()?;
        let callback = Callback { status, event: self.clone(), call: Box::new(call) };
        let mut links = self.links.lock();
        let reached = self.status();
        if reached > status {
            links.callbacks.push(callback);
        } else {
            callback.post(reached);
        }
        Ok(())
    }

    /// Runs `call` when the event has ended, which may be at once.
    pub(crate) fn on_end(&self, call: impl FnOnce() + Send + 'static) {
        let mut links = self.links.lock();
        if self.has_ended() {
            drop(links);
            call();
        } else {
            links.on_end = Some(Box::new(call));
        }
    }

    pub fn end_user_event(&self, status: cl_int) -> Result<()> {
        require(self.queue.is_none(), CL_INVALID_EVENT, "it is not a user event")?;
        require(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status is neither CL_COMPLETE nor negative")?;
        let mut links = self.links.lock();
        require(!self.has_ended(), CL_INVALID_OPERATION, "the status has been set before")?;
        let aftermath = self.advance(&mut links, status);
        drop(links);
        schedule::follow_up(aftermath);
        Ok(())
    }

    /// Makes this command, which is still being enqueued, come after `earlier`.
    pub(crate) fn follow(self: &Arc<Self>, earlier: &Event, edge: Edge) {
        let mut links = earlier.links.lock();
        if earlier.has_ended() {
            self.inherit(earlier.status(), edge);
        } else if !links.ticket.as_ref().is_some_and(|ticket| self.follow_in_stream(earlier, ticket)) {
            self.blockers.fetch_add(1, Relaxed);
            links.dependents.push(Dependent { event: self.clone(), edge });
        }
    }

    /// Leaves the order to the GPU if it can keep it, and says so.
    fn follow_in_stream(&self, earlier: &Event, ticket: &Ticket) -> bool {
        let (Some(own), Some(other)) = (&self.queue, &earlier.queue) else { return false };
        if Arc::ptr_eq(own, other) {
            return true;
        }
        let mark = ticket.mark.clone().filter(|_| Arc::ptr_eq(&own.device, &other.device));
        mark.map(|mark| self.links.lock().awaited_marks.push(mark)).is_some()
    }

    pub(crate) fn take_awaited_marks(&self) -> Vec<Arc<dyn Mark>> {
        mem::take(&mut self.links.lock().awaited_marks)
    }

    /// Notes that the command is in its stream, which releases those that the GPU can hold back.
    pub(crate) fn set_issued(&self, ticket: Ticket) -> Aftermath {
        let mut links = self.links.lock();
        let all = mem::take(&mut links.dependents).into_iter();
        let (dependents, blocked) = all.partition(|later| later.event.follow_in_stream(self, &ticket));
        links.dependents = blocked;
        links.ticket = (!self.has_ended()).then_some(ticket);
        if links.has_sleepers {
            self.ended.notify_all();
        }
        Aftermath { status: CL_SUBMITTED, on_end: None, dependents }
    }

    pub(crate) fn ticket(&self) -> Option<Ticket> {
        self.links.lock().ticket.clone()
    }

    fn inherit(&self, earlier_status: cl_int, edge: Edge) {
        if earlier_status < 0 && edge == Edge::WaitList {
            self.doomed.store(true, Relaxed);
        }
    }

    /// Removes one blocker. If it was the last, submits the command and says so.
    pub(crate) fn unblock(&self) -> bool {
        let last = self.blockers.fetch_sub(1, AcqRel) == 1;
        if last {
            self.set_status(CL_SUBMITTED).settle(drop);
        }
        last
    }

    /// Hands the work of a submitted command to the first thread that asks.
    pub(crate) fn claim(&self) -> Option<Box<dyn Work>> {
        if self.status() != CL_SUBMITTED {
            return None;
        }
        let mut links = self.links.lock();
        let work = links.work.take()?;
        if self.has_stream() {
            return Some(work);
        }
        links.claimant = Some(Generation::current());
        if !self.is_doomed() {
            let aftermath = self.advance(&mut links, CL_RUNNING);
            drop(links);
            aftermath.settle(drop);
        }
        Some(work)
    }

    /// Says, once, that this process was forked while the command was running, so that no thread will end it.
    pub(crate) fn adopt_if_orphaned(&self) -> bool {
        let (mut links, own) = (self.links.lock(), Generation::current());
        !self.has_ended()
            && links.claimant.as_mut().is_some_and(|claimant| mem::replace(claimant, own) != own)
    }

    pub(crate) fn set_status(&self, status: cl_int) -> Aftermath {
        self.advance(&mut self.links.lock(), status)
    }

    fn advance(&self, links: &mut Links, status: cl_int) -> Aftermath {
        if let (Some(times), Ok(index)) = (&self.times, usize::try_from(status)) {
            // A GPU's own time stays.
            if times[index].load(Relaxed) == 0 {
                times[index].store(clock::now(), Relaxed);
            }
        }
        // A thread that sees the new status has to find its callbacks posted.
        if !links.callbacks.is_empty() {
            let due = links.callbacks.extract_if(.., |callback| callback.status >= status);
            due.for_each(|callback| callback.post(status));
        }
        self.status.store(status, Release);
        let ended = status <= CL_COMPLETE;
        links.ticket.take_if(|_| ended);
        if ended && links.has_sleepers {
            self.ended.notify_all();
        }
        Aftermath {
            status,
            on_end: links.on_end.take_if(|_| ended),
            dependents: if ended { mem::take(&mut links.dependents) } else { SmallVec::new() },
        }
    }

    pub(crate) fn sleep_until_ended(&self) {
        self.sleep_while(|_| !self.has_ended());
    }

    pub(crate) fn sleep_until_issued(&self) {
        self.sleep_while(|links| links.ticket.is_none() && !self.has_ended());
    }

    fn sleep_while(&self, holds: impl Fn(&Links) -> bool) {
        if self.has_ended() {
            return;
        }
        let mut links = self.links.lock();
        while holds(&links) {
            links.has_sleepers = true;
            links = self.ended.wait(links);
        }
    }

    /// Waits for all the events, which share a context.
    pub fn wait_for_all(events: &[Arc<Self>]) -> Result<()> {
        events.iter().try_for_each(|event| event.context.check_same(&events[0].context))?;
        events.iter().for_each(schedule::wait);
        callbacks::await_at_end_of_call();
        let succeeded = events.iter().all(|event| event.status() == CL_COMPLETE);
        require(succeeded, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event has failed")
    }
}
