//! The arguments that all enqueues share, and those of their twins that record into a command buffer.

use std::sync::Arc;

use bulkhead_runtime::memory::Usage;
use bulkhead_runtime::work::Work;
use bulkhead_runtime::{CommandBuffer, Error, Event, Kernel, Memory, Queue, Result, Submission, require};
use opencl_sys::*;
use smallvec::SmallVec;

use super::parameter::Parameter;
use super::{Array, ArrayMut, handle};

pub struct Enqueue {
    pub queue: Arc<Queue>,
    pub wait_list: SmallVec<[Arc<Event>; 4]>,
    pub event: Option<ArrayMut<cl_event>>,
    pub recording: Option<Recording>,
}

/// What takes a command in place of the queue.
pub struct Recording {
    pub buffer: Arc<CommandBuffer>,
    pub point: ArrayMut<cl_sync_point_khr>,
    /// Only a launch takes these two.
    pub properties: Array<cl_command_properties_khr>,
    pub handle: ArrayMut<cl_mutable_command_khr>,
}

impl Recording {
    pub fn is_plain(&self) -> bool {
        self.properties.first().unwrap_or(0) == 0 && self.handle.is_null()
    }
}

impl Enqueue {
    /// A command that waits for no event and gives none.
    pub fn on(queue: Arc<Queue>) -> Self {
        Self { queue, wait_list: SmallVec::new(), event: None, recording: None }
    }

    /// # Safety
    /// As for [`Parameter::accept`].
    #[inline]
    pub(super) unsafe fn accept(
        queue: cl_command_queue,
        count: cl_uint,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same, and `count` is that of the wait list.
        unsafe {
            Self::after(Parameter::accept(queue)?, count, Array::accept(wait_list)?, ArrayMut::accept(event)?)
        }
    }

    /// # Safety
    /// `count` is the number that the application gave for the wait list.
    #[inline]
    pub unsafe fn after(
        queue: Arc<Queue>,
        count: cl_uint,
        wait_list: Array<cl_event>,
        event: ArrayMut<cl_event>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let wait_list = unsafe { wait_list.objects(count) }.map_err(|_| {
            Error::new(
                CL_INVALID_EVENT_WAIT_LIST,
                "the wait list holds an invalid event, or its count disagrees with its pointer",
            )
        })?;
        Ok(Self { queue, wait_list, event: Some(event).filter(|event| !event.is_null()), recording: None })
    }

    /// The queue belongs to another extension, and has to be absent.
    ///
    /// # Safety
    /// As for [`Parameter::accept`].
    pub(super) unsafe fn accept_recording(
        buffer: cl_command_buffer_khr,
        queue: cl_command_queue,
        properties: *const cl_command_properties_khr,
        (count, wait_list): (cl_uint, *const cl_sync_point_khr),
        point: *mut cl_sync_point_khr,
        handle: *mut cl_mutable_command_khr,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let (buffer, properties, wait_list, point, handle): (Arc<CommandBuffer>, _, _, _, _) = unsafe {
            (
                Parameter::accept(buffer)?,
                Array::accept(properties)?,
                Array::accept(wait_list)?,
                ArrayMut::accept(point)?,
                ArrayMut::accept(handle)?,
            )
        };
        require(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "a recorded command takes no queue")?;
        require(
            wait_list.is_null() == (count == 0),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "the count of synchronisation points disagrees with their pointer",
        )?;
        // SAFETY: `count` is that of the wait list.
        buffer.check_recording(unsafe { wait_list.slice(count as usize) }.unwrap_or_default())?;
        let queue = buffer.queue.clone();
        Ok(Self { recording: Some(Recording { buffer, point, properties, handle }), ..Self::on(queue) })
    }

    /// Checks that the object belongs to the queue's context.
    pub fn admit(&self, memory: &Memory) -> Result<()> {
        self.queue.context.check_same(&memory.context)
    }

    pub fn submit(&self, command_type: cl_command_type, work: impl Work) -> Result<()> {
        self.submit_or_block(command_type, false, work)
    }

    pub fn submit_or_block(
        &self,
        command_type: cl_command_type,
        blocking: bool,
        work: impl Work,
    ) -> Result<()> {
        self.submit_using(command_type, blocking, Usage::default(), work)
    }

    /// For a command that may touch unified shared memory.
    pub fn submit_using(
        &self,
        command_type: cl_command_type,
        blocking: bool,
        usage: Usage,
        work: impl Work,
    ) -> Result<()> {
        self.deliver(command_type, blocking, None, usage, work)
    }

    pub fn submit_launch(
        &self,
        command_type: cl_command_type,
        kernel: &Kernel,
        usage: Usage,
        work: impl Work,
    ) -> Result<()> {
        self.deliver(command_type, false, Some(&kernel.signature().name), usage, work)
    }

    #[inline]
    fn deliver(
        &self,
        command_type: cl_command_type,
        blocking: bool,
        kernel: Option<&str>,
        usage: Usage,
        work: impl Work,
    ) -> Result<()> {
        if let Some(recording @ Recording { buffer, point, .. }) = &self.recording {
            require(
                recording.is_plain(),
                CL_INVALID_VALUE,
                "only a launch takes properties and gives a handle",
            )?;
            let work = self.queue.timed(command_type, kernel, Box::new(work));
            return buffer.record(work, usage).map(|number| point.set(number));
        }
        let how = Submission {
            command_type,
            wait_list: &self.wait_list,
            blocking,
            wants_event: self.event.is_some() || !usage.is_empty(),
        };
        let event = match self.queue.trace().is_on() {
            true => self.queue.enqueue_traced(&how, kernel, Box::new(work))?,
            false => self.queue.enqueue(&how, work)?,
        };
        if let Some(event) = event.as_ref().filter(|_| !usage.is_empty()) {
            self.queue.context.note_use(event, usage);
        }
        if let (Some(event), Some(place)) = (event, &self.event) {
            place.set(handle::give(event));
        }
        Ok(())
    }
}
