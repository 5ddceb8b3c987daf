//! A GPU and its streams, as the runtime sees them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_builder::Built;
use bulkhead_os::threads::spawn_with;
use bulkhead_runtime::device::{Description, Device, Failure, LoadedProgram, Task};
use bulkhead_runtime::stream::{Allocation, Backing, Mark, Recording, Region, Stream};

use crate::gpu::cuda;
use crate::graph::Graph;
use crate::mark::GpuMark;
use crate::memory::{DeviceMemory, PinnedMemory};
use crate::stream::{GpuDevice, GpuStream};
use crate::{backing, copy, mirror, program};

const SMALL_UPLOAD_BYTES: usize = 16 << 10;

impl Device for GpuDevice {
    fn description(&self) -> &Description {
        &self.0.gpu.hardware.description
    }

    fn check_availability(&self) -> Result<(), Failure> {
        let gpu = self.0.gpu;
        if gpu.hardware.is_exclusive { gpu.enter().map(drop) } else { gpu.check() }
    }

    fn load(&self, executable: &Arc<Built>) -> Result<Arc<dyn LoadedProgram>, Failure> {
        Ok(Arc::new(program::Program::new(self.0.gpu, executable)?))
    }

    fn spawn(&self, task: Task) {
        self.0.gpu.host.spawn(task);
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.0.gpu.host.for_each(count, work);
    }

    fn assist(&self) -> bool {
        false
    }

    /// A GPU cannot be divided, so its only sub-device is the whole.
    fn sub_device(&self, _: Range<u32>) -> Arc<dyn Device> {
        Arc::new(Self(GpuStream::shared(self.0.gpu)))
    }

    fn uuid(&self) -> Option<[u8; 16]> {
        Some(self.0.gpu.hardware.uuid)
    }

    fn stream(&self) -> Option<&dyn Stream> {
        Some(&self.0)
    }
}

impl Stream for GpuStream {
    fn gpu(&self) -> u32 {
        self.gpu.hardware.ordinal
    }

    fn another(&self) -> Result<Arc<dyn Device>, Failure> {
        Ok(Arc::new(GpuDevice(Self::new(self.gpu)?)))
    }

    fn check(&self) -> Result<(), Failure> {
        self.gpu.check()
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Failure> {
        Ok(Box::new(DeviceMemory::new(self.gpu, bytes)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Allocation>, Failure> {
        Ok(Box::new(PinnedMemory::new(self.gpu, bytes)?))
    }

    fn allocate_mirrored(&self, bytes: usize, alignment: usize) -> Result<Box<dyn Allocation>, Failure> {
        mirror::allocate(self.gpu, bytes, alignment)
    }

    fn backing_of(&self, address: usize) -> Backing {
        backing::of(address)
    }

    fn reaches(&self, address: usize) -> bool {
        const ADDRESS_FOR_KERNELS: i32 = 3;
        let (Ok(current), mut found) = (self.gpu.enter(), 0) else { return false };
        // SAFETY: the call gets room for its answer.
        unsafe { cuda!(current, cuPointerGetAttribute(&mut found, ADDRESS_FOR_KERNELS, address)) }.is_ok()
            && found == address
    }

    unsafe fn copy(&self, from: Region, to: Region, extent: [usize; 3]) -> Result<(), Failure> {
        let is_small_upload = !from.is_on_device && extent.iter().product::<usize>() <= SMALL_UPLOAD_BYTES;
        self.should_ring.store(is_small_upload, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { copy::copy(self, from, to, extent) }
    }

    unsafe fn fill(&self, to: Region, extent: [usize; 3], pattern: &[u8]) -> Result<(), Failure> {
        // SAFETY: the caller's promise.
        unsafe { copy::fill(self, to, extent, pattern) }
    }

    fn record(
        &self,
        issue: &mut dyn FnMut(&dyn Device) -> Result<(), Failure>,
    ) -> Result<Box<dyn Recording>, Failure> {
        Ok(Box::new(Graph::record(self.gpu, issue)?))
    }

    unsafe fn replay(&self, recording: &dyn Recording) -> Result<(), Failure> {
        let (current, stream) = self.enter()?;
        self.should_ring.store(true, Relaxed);
        // SAFETY: both handles are alive, and so by the caller's promise is what the graph uses.
        unsafe { cuda!(current, cuGraphLaunch(Graph::of(recording).executable, stream)) }
    }

    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Mark>, Failure> {
        let (_, stream) = self.enter()?;
        Ok(Arc::new(GpuMark::new(self.gpu, stream, is_timed)?))
    }

    fn follow(&self, mark: &dyn Mark) -> Result<(), Failure> {
        let (current, stream) = self.enter()?;
        // SAFETY: both handles are alive. The wait is for this use of the event, not for later ones.
        unsafe { cuda!(current, cuStreamWaitEvent(stream, GpuMark::of(mark).event, 0)) }
    }

    fn is_idle(&self) -> Result<bool, Failure> {
        let (current, stream) = self.enter()?;
        // SAFETY: the stream is alive.
        current.is_ready("cuStreamQuery", unsafe { (current.api.cuStreamQuery)(stream) })
    }

    fn finish(&self) -> Result<(), Failure> {
        self.wait()
    }

    fn start_thread(&self, task: Task) -> Result<(), Failure> {
        let started = spawn_with("bulkhead-gpu", |thread| thread.spawn(task));
        started.map(drop).map_err(|error| Failure(format!("cannot start a thread: {error}")))
    }
}
