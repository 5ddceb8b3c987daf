//! A stream of a GPU.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_runtime::device::Failure;

use crate::api::Handle;
use crate::bell::Bell;
use crate::gpu::{Current, Gpu, INDEPENDENT_STREAM, cuda};

/// A GPU with one of its streams.
pub struct GpuDevice(pub GpuStream);

pub struct GpuStream {
    pub gpu: &'static Gpu,
    /// Absent for the stream that the GPU's context has.
    own: Option<(Handle, Bell)>,
    /// The latest operation is one after which the bell is the quickest way to wait.
    pub should_ring: AtomicBool,
}

impl GpuStream {
    pub fn shared(gpu: &'static Gpu) -> Self {
        Self { gpu, own: None, should_ring: false.into() }
    }

    pub fn new(gpu: &'static Gpu) -> Result<Self, Failure> {
        let (current, bell, mut handle) = (gpu.enter()?, Bell::new(gpu)?, Handle::default());
        // SAFETY: the call gets room for its answer.
        unsafe { cuda!(current, cuStreamCreate(&mut handle, INDEPENDENT_STREAM)) }?;
        Ok(Self { gpu, own: Some((handle, bell)), should_ring: false.into() })
    }

    pub fn enter(&self) -> Result<(Current, Handle), Failure> {
        let current = self.gpu.enter()?;
        let handle = self.own.as_ref().map_or(current.shared_stream, |(own, _)| *own);
        Ok((current, handle))
    }

    /// Until it has passed all that it has been given.
    pub fn wait(&self) -> Result<(), Failure> {
        let (current, stream) = self.enter()?;
        let bell = self.own.as_ref().filter(|_| self.should_ring.swap(false, Relaxed));
        if bell.is_some_and(|(_, bell)| bell.rings_soon(&current, stream)) {
            return Ok(());
        }
        // SAFETY: the stream is alive.
        unsafe { cuda!(current, cuStreamSynchronize(stream)) }
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        if let Some((stream, Ok(current))) = self.own.as_ref().map(|(stream, _)| (*stream, self.gpu.enter()))
        {
            // SAFETY: the stream is ours, and CUDA lets its work finish.
            _ = unsafe { cuda!(current, cuStreamDestroy_v2(stream)) };
        }
    }
}
