//! Command queues. They order commands by linking events, and hold nothing back, so a flush has no work.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use bulkhead_os::clock;
use bulkhead_os::sync::Mutex;
use opencl_sys::*;

use crate::device::Failure;
use crate::event::{Aftermath, Edge};
use crate::object::object;
use crate::pipeline::Pipeline;
use crate::work::Work;
use crate::{ComputeDevice, Context, Error, Event, Header, Result, callbacks, require, schedule};

/// The modes that a queue can have.
pub const QUEUE_MODES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

#[repr(C)]
pub struct Queue {
    header: Header,
    pub context: Arc<Context>,
    pub device: Arc<ComputeDevice>,
    /// As the application gave them.
    pub properties: Vec<cl_queue_properties>,
    /// The size of an on-device queue, which takes no command from the host.
    pub device_bytes: Option<u32>,
    modes: AtomicU64,
    pending: Mutex<Pending>,
    /// Why the device failed a command, until a blocking call has said so.
    failure: Mutex<Option<String>>,
    /// Spares those calls the lock while there is no failure.
    failed: AtomicBool,
    /// Present if the device has streams.
    pub(crate) pipeline: Option<Pipeline>,
}
object!(Queue, CL_INVALID_COMMAND_QUEUE);

#[derive(Default)]
struct Pending {
    /// Exactly the commands that have not ended, by number.
    commands: BTreeMap<u64, Arc<Event>>,
    next_number: u64,
    latest_barrier: Option<u64>,
    /// The latest marker or barrier that waits for all earlier commands, and so stands in for them.
    latest_full_fence: u64,
}

/// How a command is enqueued.
pub struct Submission<'a> {
    pub command_type: cl_command_type,
    pub wait_list: &'a [Arc<Event>],
    pub blocking: bool,
    pub wants_event: bool,
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<ComputeDevice>,
        modes: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
    ) -> Result<Arc<Self>> {
        context.check_device(&device)?;
        require(modes & !QUEUE_MODES == 0, CL_INVALID_VALUE, "a property of the queue is unknown")?;
        let own = device.back_end.stream().map(|stream| stream.another()).transpose();
        let pipeline = own.map_err(|failure| context.refuse(&failure))?.map(Pipeline::new);
        Ok(Self::assemble(context, device, modes, properties, pipeline, None))
    }

    pub(crate) fn assemble(
        context: Arc<Context>,
        device: Arc<ComputeDevice>,
        modes: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
        pipeline: Option<Pipeline>,
        device_bytes: Option<u32>,
    ) -> Arc<Self> {
        Arc::new(Self {
            pipeline,
            device_bytes,
            header: crate::Object::header(&*context).child::<Self>(),
            context,
            device,
            properties,
            modes: modes.into(),
            pending: Mutex::default(),
            failure: Mutex::default(),
            failed: false.into(),
        })
    }

    #[inline]
    pub fn check_on_host(&self) -> Result<()> {
        require(self.device_bytes.is_none(), CL_INVALID_COMMAND_QUEUE, "only kernels use an on-device queue")
    }

    pub fn modes(&self) -> cl_command_queue_properties {
        self.modes.load(Relaxed)
    }

    /// Switches modes on or off, and returns the old ones.
    pub fn switch_modes(&self, modes: cl_command_queue_properties, on: bool) -> Result<u64> {
        require(modes & !QUEUE_MODES == 0, CL_INVALID_VALUE, "a property of the queue is unknown")?;
        if modes & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.finish()?;
        }
        Ok(if on { self.modes.fetch_or(modes, Relaxed) } else { self.modes.fetch_and(!modes, Relaxed) })
    }

    /// A trace gets the times of a GPU from events.
    pub(crate) fn is_profiling(&self) -> bool {
        self.modes() & CL_QUEUE_PROFILING_ENABLE != 0 || self.pipeline.is_some() && self.trace().is_on()
    }

    fn is_in_order(&self) -> bool {
        self.modes() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// Returns the command's event if the submission wants it.
    pub fn enqueue(self: &Arc<Self>, how: &Submission, mut work: impl Work) -> Result<Option<Arc<Event>>> {
        self.check_on_host()?;
        how.wait_list.iter().try_for_each(|event| self.context.check_same(&event.context))?;
        let is_brief = match &self.pipeline {
            Some(pipeline) => pipeline.with_room(self, |stream| work.admit(stream))?,
            None => work.is_brief(),
        };
        let mut pending = self.pending.lock();
        let direct =
            self.pipeline.as_ref().filter(|_| is_brief && !how.wants_event && how.wait_list.is_empty());
        if let Some(pipeline) = direct.filter(|_| self.has_issued_all(&pending)) {
            // Here too the lock stands in for an event.
            let ticket = pipeline.issue(self, None, Box::new(work));
            drop(pending);
            if ticket.map_err(|failure| self.context.refuse(&failure))?.is_milestone() {
                schedule::tidy(self, pipeline);
            }
            return if how.blocking { self.finish_stream() } else { Ok(()) }.map(|()| None);
        }
        let unblocked =
            pending.commands.is_empty() && how.wait_list.iter().all(|e| e.status() == CL_COMPLETE);
        let event = if unblocked && is_brief && self.pipeline.is_none() {
            // The lock stands in for an event: it keeps other threads' commands behind this one.
            let start = (how.wants_event && self.is_profiling()).then(clock::now);
            let outcome = work.run(&*self.device.back_end);
            drop(pending);
            outcome.map_err(|failure| self.context.refuse(&failure))?;
            how.wants_event.then(|| Event::completed(self, how.command_type, start))
        } else {
            let event = Event::command(self, how, pending.next_number, is_brief, work);
            self.link(&mut pending, &event, how);
            drop(pending);
            // A blocking call claims the command itself, so no other thread needs waking.
            if event.unblock() && !how.blocking {
                schedule::start(event.clone());
            }
            if how.blocking {
                schedule::wait(&event);
                require(
                    !event.is_doomed(),
                    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                    "an event of the wait list has failed",
                )?;
            }
            how.wants_event.then_some(event)
        };
        if how.blocking {
            self.conclude_wait()?;
        }
        Ok(event)
    }

    fn has_issued_all(&self, pending: &Pending) -> bool {
        pending
            .commands
            .last_key_value()
            .is_none_or(|(_, last)| self.is_in_order() && last.ticket().is_some())
    }

    /// Waits for the commands in the queue's stream, if it has one, and says whether any command has failed.
    fn finish_stream(&self) -> Result<()> {
        let Some(pipeline) = &self.pipeline else { return self.conclude_wait() };
        schedule::land(self, pipeline, &pipeline.wait_for_all());
        self.conclude_wait()
            .and(pipeline.stream().check().map_err(|Failure(why)| Error::new(CL_OUT_OF_RESOURCES, why)))
    }

    fn link(&self, pending: &mut Pending, event: &Arc<Event>, how: &Submission) {
        how.wait_list.iter().for_each(|earlier| event.follow(earlier, Edge::WaitList));
        let follow = |(_, earlier): (&u64, &Arc<Event>)| event.follow(earlier, Edge::QueueOrder);
        let is_fence = matches!(how.command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        if self.is_in_order() {
            pending.commands.last_key_value().map(follow);
        } else if is_fence && how.wait_list.is_empty() {
            pending.commands.range(pending.latest_full_fence..).for_each(follow);
            pending.latest_full_fence = event.number;
        } else {
            pending.latest_barrier.and_then(|number| pending.commands.get_key_value(&number)).map(follow);
        }
        if how.command_type == CL_COMMAND_BARRIER {
            pending.latest_barrier = Some(event.number);
        }
        pending.commands.insert(event.number, event.clone());
        pending.next_number += 1;
    }

    /// Waits for the commands enqueued so far.
    pub fn finish(&self) -> Result<()> {
        self.check_on_host()?;
        let mut end = u64::MAX;
        loop {
            let pending = self.pending.lock();
            end = end.min(pending.next_number);
            let mut unfinished = pending.commands.range(..end);
            let awaited = if self.is_in_order() { unfinished.next_back() } else { unfinished.next() };
            let awaited = awaited.map(|(_, event)| event.clone());
            drop(pending);
            let Some(awaited) = awaited else { return self.finish_stream() };
            schedule::wait(&awaited);
        }
    }

    /// Ends a command of this queue.
    pub(crate) fn retire(&self, event: &Event, status: cl_int) -> Aftermath {
        let mut pending = self.pending.lock();
        pending.commands.remove(&event.number);
        event.set_status(status)
    }

    /// Whether this queue is sure to run `command` no later than its command `target`.
    pub(crate) fn runs_by(&self, command: &Event, target: &Event) -> bool {
        let is_own = command.queue.as_deref().is_some_and(|queue| ptr::eq(queue, self));
        is_own && (command.number == target.number || (self.is_in_order() && command.number < target.number))
    }

    /// The first command that has to end for `target` to, which may be `target` itself.
    pub(crate) fn next_towards(&self, target: &Arc<Event>) -> Arc<Event> {
        let pending = self.pending.lock();
        pending.commands.values().next().filter(|first| self.runs_by(first, target)).unwrap_or(target).clone()
    }

    /// As [`Self::next_towards`], passing over the commands that are in the queue's stream.
    pub(crate) fn next_to_issue(&self, target: &Arc<Event>) -> Arc<Event> {
        let pending = self.pending.lock();
        let earlier = pending.commands.range(..target.number).rev().map(|(_, event)| event);
        earlier
            .take_while(|event| self.is_in_order() && event.ticket().is_none())
            .last()
            .unwrap_or(target)
            .clone()
    }

    /// Most applications never look at a launch's event, so the next blocking call fails too.
    pub(crate) fn note_failure(&self, Failure(why): &Failure) {
        // The checked mode has printed its findings, and the application is to go on to the next.
        let is_checked = self.context.builder.settings().check.is_some() && self.pipeline.is_none();
        if !is_checked {
            self.failure.lock().get_or_insert_with(|| why.clone());
            self.failed.store(true, Relaxed);
        }
        self.context.report(why);
    }

    /// The last step of a call that waits for commands.
    fn conclude_wait(&self) -> Result<()> {
        callbacks::await_at_end_of_call();
        let has_failed = self.failed.load(Relaxed) && self.failed.swap(false, Relaxed);
        match has_failed.then(|| self.failure.lock().take()).flatten() {
            Some(why) => Err(Error::new(CL_OUT_OF_RESOURCES, format_args!("a command has failed: {why}"))),
            None => Ok(()),
        }
    }
}
