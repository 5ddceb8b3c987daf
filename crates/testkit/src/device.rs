use std::ptr::{null, null_mut};
use std::sync::Arc;

use crate::Result;
use crate::cl::{self, Owned, Raw, check};

const DEVICE_TYPE_CPU: u64 = 2;
const DEVICE_TYPE_GPU: u64 = 4;

/// The device under test, with a context and an in-order queue of its own. Clones share them.
#[derive(Clone, Debug)]
pub struct Device {
    id: usize,
    queue: Arc<Owned>,
    context: Arc<Owned>,
}

impl Device {
    pub fn open() -> Self {
        crate::install();
        Self::connect().expect("an OpenCL platform with the device")
    }

    fn connect() -> Result<Self> {
        let (mut platform, mut id) = (null_mut(), null_mut());
        let kind = if crate::is_on_gpu() { DEVICE_TYPE_GPU } else { DEVICE_TYPE_CPU };
        // SAFETY: each call gets the objects that the one before it made, and room for one answer.
        unsafe {
            check("clGetPlatformIDs", cl::clGetPlatformIDs(1, &mut platform, null_mut()))?;
            check("clGetDeviceIDs", cl::clGetDeviceIDs(platform, kind, 1, &mut id, null_mut()))?;
            let context = Owned::create("clCreateContext", cl::clReleaseContext, |status| {
                cl::clCreateContext(null(), 1, &id, null(), null(), status)
            })?;
            let queue = Owned::create("clCreateCommandQueue", cl::clReleaseCommandQueue, |status| {
                cl::clCreateCommandQueue(context.raw, id, 0, status)
            })?;
            Ok(Self { id: id as usize, queue: queue.into(), context: context.into() })
        }
    }

    /// The bytes that `clGetDeviceInfo` gives.
    pub fn info(&self, name: u32) -> Result<Vec<u8>> {
        // SAFETY: `query` passes as much room as it says.
        cl::query("clGetDeviceInfo", |room, value, size| unsafe {
            cl::clGetDeviceInfo(self.id(), name, room, value, size)
        })
    }

    /// The answer to a query for a string.
    pub fn text_info(&self, name: u32) -> String {
        cl::text(&self.info(name).unwrap())
    }

    pub fn flush(&self) {
        // SAFETY: the queue is live.
        check("clFlush", unsafe { cl::clFlush(self.queue()) }).unwrap();
    }

    pub fn finish(&self) {
        // SAFETY: the queue is live.
        check("clFinish", unsafe { cl::clFinish(self.queue()) }).unwrap();
    }

    pub fn id(&self) -> Raw {
        self.id as Raw
    }

    pub fn context(&self) -> Raw {
        self.context.raw
    }

    pub fn queue(&self) -> Raw {
        self.queue.raw
    }
}
