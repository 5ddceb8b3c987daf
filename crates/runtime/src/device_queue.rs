//! On-device queues. One is only a name and a limit: the commands belong to the launch that they descend from.

use std::sync::{Arc, Weak};

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::capabilities::Capability::DeviceEnqueue;
use opencl_sys::*;

use crate::{ComputeDevice, Context, Queue, Result, require};

/// Memory is taken only for the commands that are waiting.
pub const PREFERRED_BYTES: u32 = 64 << 20;
pub const MOST_BYTES: u32 = 256 << 20;
/// That the kernels of one launch may hold at a time.
pub const MOST_EVENTS: u32 = 1 << 20;
/// Nothing limits them. This is what is promised.
pub const MOST_QUEUES: u32 = 16;

/// At most one for each device of a context.
#[derive(Default)]
pub(crate) struct DefaultQueues(Mutex<Vec<Weak<Queue>>>);

fn find(queues: &[Weak<Queue>], device: &Arc<ComputeDevice>) -> Option<Arc<Queue>> {
    queues.iter().filter_map(Weak::upgrade).find(|queue| Arc::ptr_eq(&queue.device, device))
}

fn replace(queues: &mut Vec<Weak<Queue>>, new: &Arc<Queue>) {
    queues.retain(|old| old.upgrade().is_some_and(|old| !Arc::ptr_eq(&old.device, &new.device)));
    queues.push(Arc::downgrade(new));
}

impl Context {
    pub fn default_device_queue(&self, device: &Arc<ComputeDevice>) -> Option<Arc<Queue>> {
        find(&self.default_queues.0.lock(), device)
    }

    pub fn set_default_device_queue(&self, device: &Arc<ComputeDevice>, queue: &Arc<Queue>) -> Result<()> {
        let fits = queue.device_bytes.is_some()
            && Arc::ptr_eq(&queue.device, device)
            && self.check_same(&queue.context).is_ok();
        require(
            fits,
            CL_INVALID_COMMAND_QUEUE,
            "the queue is not an on-device queue of this device and context",
        )?;
        replace(&mut self.default_queues.0.lock(), queue);
        Ok(())
    }
}

impl Queue {
    /// A device that has a default queue gives that one when it is asked for another.
    pub fn on_device(
        context: Arc<Context>,
        device: Arc<ComputeDevice>,
        modes: cl_command_queue_properties,
        bytes: Option<u64>,
        properties: Vec<cl_queue_properties>,
    ) -> Result<Arc<Self>> {
        context.check_device(&device)?;
        let required = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        require(
            modes & !(CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE) == required,
            CL_INVALID_VALUE,
            "an on-device queue has to be out of order, or a property is unknown",
        )?;
        require(
            device.description().has(DeviceEnqueue),
            CL_INVALID_QUEUE_PROPERTIES,
            "the device has no on-device queues",
        )?;
        let bytes = bytes.unwrap_or(PREFERRED_BYTES.into());
        require(
            bytes <= MOST_BYTES.into(),
            CL_INVALID_VALUE,
            "the size passes CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE",
        )?;
        let queue = Self::assemble(context.clone(), device, modes, properties, None, Some(bytes as u32));
        if modes & CL_QUEUE_ON_DEVICE_DEFAULT != 0 {
            let mut defaults = context.default_queues.0.lock();
            match find(&defaults, &queue.device) {
                Some(existing) => return Ok(existing),
                None => replace(&mut defaults, &queue),
            }
        }
        Ok(queue)
    }
}
