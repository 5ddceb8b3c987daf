//! The arguments that all enqueues share.

use std::sync::Arc;

use bulkhead_runtime::work::Work;
use bulkhead_runtime::{Error, Event, Memory, Queue, Result, Submission};
use opencl_sys::*;
use smallvec::SmallVec;

use super::parameter::Parameter;
use super::{Array, ArrayMut, handle};

pub struct Enqueue {
    pub queue: Arc<Queue>,
    pub wait_list: SmallVec<[Arc<Event>; 4]>,
    pub event: Option<ArrayMut<cl_event>>,
}

impl Enqueue {
    /// A command that waits for no event and gives none.
    pub fn on(queue: Arc<Queue>) -> Self {
        Self { queue, wait_list: SmallVec::new(), event: None }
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
            Ok(Self {
                queue: Parameter::accept(queue)?,
                wait_list: Array::accept(wait_list)?
                    .objects(count)
                    .map_err(|_| Error(CL_INVALID_EVENT_WAIT_LIST))?,
                event: Some(ArrayMut::accept(event)?).filter(|event| !event.is_null()),
            })
        }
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
        let how = Submission {
            command_type,
            wait_list: &self.wait_list,
            blocking,
            wants_event: self.event.is_some(),
        };
        if let (Some(event), Some(place)) = (self.queue.enqueue(&how, work)?, &self.event) {
            place.set(handle::give(event));
        }
        Ok(())
    }
}
