//! A stream of a card.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bulkhead_runtime::device::{Device, Failure, Task};
use bulkhead_runtime::stream::{Allocation, Backing, Mark, Recording, Region, Stream};
use bulkhead_runtime::threads::spawn_with;

use crate::api::Handle;
use crate::bell::Bell;
use crate::card::{Card, Current, INDEPENDENT_STREAM, cuda};
use crate::graph::Graph;
use crate::mark::CardMark;
use crate::memory::{self, DeviceMemory, PinnedMemory};
use crate::{Gpu, copy, mirror};

const SMALL_UPLOAD_BYTES: usize = 16 << 10;

pub struct CardStream {
    pub card: &'static Card,
    /// Absent for the stream that the card's context has.
    own: Option<(Handle, Bell)>,
    /// The latest operation is one after which the bell is the quickest way to wait.
    pub should_ring: AtomicBool,
}

impl CardStream {
    pub fn shared(card: &'static Card) -> Self {
        Self { card, own: None, should_ring: false.into() }
    }

    pub fn new(card: &'static Card) -> Result<Self, Failure> {
        let (current, bell, mut handle) = (card.enter()?, Bell::new(card)?, Handle::default());
        // SAFETY: the call gets room for its answer.
        unsafe { cuda!(current, cuStreamCreate(&mut handle, INDEPENDENT_STREAM)) }?;
        Ok(Self { card, own: Some((handle, bell)), should_ring: false.into() })
    }

    pub fn enter(&self) -> Result<(Current, Handle), Failure> {
        let current = self.card.enter()?;
        let handle = self.own.as_ref().map_or(current.shared_stream, |(own, _)| *own);
        Ok((current, handle))
    }
}

impl Stream for CardStream {
    fn card(&self) -> u32 {
        self.card.hardware.ordinal
    }

    fn another(&self) -> Result<Arc<dyn Device>, Failure> {
        Ok(Arc::new(Gpu(Self::new(self.card)?)))
    }

    fn check(&self) -> Result<(), Failure> {
        self.card.check()
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Failure> {
        Ok(Box::new(DeviceMemory::new(self.card, bytes)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Allocation>, Failure> {
        Ok(Box::new(PinnedMemory::new(self.card, bytes)?))
    }

    fn allocate_mirrored(&self, bytes: usize, alignment: usize) -> Result<Box<dyn Allocation>, Failure> {
        mirror::allocate(self.card, bytes, alignment)
    }

    fn backing_of(&self, address: usize) -> Backing {
        memory::backing_of(address)
    }

    fn reaches(&self, address: usize) -> bool {
        const ADDRESS_FOR_KERNELS: i32 = 3;
        let (Ok(current), mut found) = (self.card.enter(), 0) else { return false };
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
        Ok(Box::new(Graph::record(self.card, issue)?))
    }

    unsafe fn replay(&self, recording: &dyn Recording) -> Result<(), Failure> {
        let (current, stream) = self.enter()?;
        self.should_ring.store(true, Relaxed);
        // SAFETY: both handles are alive, and so by the caller's promise is what the graph uses.
        unsafe { cuda!(current, cuGraphLaunch(Graph::of(recording).executable, stream)) }
    }

    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Mark>, Failure> {
        let (_, stream) = self.enter()?;
        Ok(Arc::new(CardMark::new(self.card, stream, is_timed)?))
    }

    fn follow(&self, mark: &dyn Mark) -> Result<(), Failure> {
        let (current, stream) = self.enter()?;
        // SAFETY: both handles are alive. The wait is for this use of the event, not for later ones.
        unsafe { cuda!(current, cuStreamWaitEvent(stream, CardMark::of(mark).event, 0)) }
    }

    fn is_idle(&self) -> Result<bool, Failure> {
        let (current, stream) = self.enter()?;
        // SAFETY: the stream is alive.
        current.is_ready("cuStreamQuery", unsafe { (current.api.cuStreamQuery)(stream) })
    }

    fn finish(&self) -> Result<(), Failure> {
        let (current, stream) = self.enter()?;
        let bell = self.own.as_ref().filter(|_| self.should_ring.swap(false, Relaxed));
        if bell.is_some_and(|(_, bell)| bell.rings_soon(&current, stream)) {
            return Ok(());
        }
        // SAFETY: the stream is alive.
        unsafe { cuda!(current, cuStreamSynchronize(stream)) }
    }

    fn start_thread(&self, task: Task) -> Result<(), Failure> {
        let started = spawn_with("bulkhead-gpu", |thread| thread.spawn(task));
        started.map(drop).map_err(|error| Failure(format!("cannot start a thread: {error}")))
    }
}

impl Drop for CardStream {
    fn drop(&mut self) {
        if let Some((stream, Ok(current))) = self.own.as_ref().map(|(stream, _)| (*stream, self.card.enter()))
        {
            // SAFETY: the stream is ours, and CUDA lets its work finish.
            _ = unsafe { cuda!(current, cuStreamDestroy_v2(stream)) };
        }
    }
}
