//! Points in a stream, which are CUDA's events, and their times by the host's clock.

use std::any::Any;
use std::mem::ManuallyDrop;

use bulkhead_os::clock;
use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::Mark;

use crate::api::Handle;
use crate::gpu::{Current, Gpu, cuda};

const DISABLE_TIMING: u32 = 2;
/// CUDA gives intervals as floats, which stay exact to a tenth of a microsecond for this long.
const ANCHOR_LIFE_NANOSECONDS: u64 = 1_000_000_000;

pub struct GpuMark {
    gpu: &'static Gpu,
    pub event: Handle,
    is_timed: bool,
}

impl GpuMark {
    pub fn new(gpu: &'static Gpu, stream: Handle, is_timed: bool) -> Result<Self, Failure> {
        let current = gpu.enter()?;
        let spare = gpu.spares.events[usize::from(is_timed)].lock().pop();
        let mut event = spare.unwrap_or_default();
        if spare.is_none() {
            // SAFETY: the call gets room for its answer.
            unsafe { cuda!(current, cuEventCreate(&mut event, if is_timed { 0 } else { DISABLE_TIMING })) }?;
        }
        let mark = Self { gpu, event, is_timed };
        // SAFETY: both handles are alive.
        unsafe { cuda!(current, cuEventRecord(event, stream)) }.map(|()| mark)
    }

    pub fn of(mark: &dyn Mark) -> &Self {
        (mark as &dyn Any).downcast_ref().expect("a GPU's streams get only its own marks")
    }
}

/// Negative if `from` came later. The current context's floating-point state is the standard one.
fn nanoseconds_between([from, to]: [Handle; 2], current: &Current) -> Result<i64, Failure> {
    let mut milliseconds = 0.0;
    // SAFETY: events are never destroyed, and the call gets room for its answer.
    unsafe { cuda!(current, cuEventElapsedTime(&mut milliseconds, from, to)) }?;
    Ok((f64::from(milliseconds) * 1e6) as i64)
}

/// When the GPU passed a mark, by the host's clock.
fn time_of(mark: &GpuMark, current: &Current) -> Result<u64, Failure> {
    let mut anchor = mark.gpu.spares.anchor.lock();
    let (event, time) = match anchor.filter(|(_, time)| clock::now() - time < ANCHOR_LIFE_NANOSECONDS) {
        Some(fresh) => fresh,
        None => {
            mark.gpu.spares.events[1].lock().extend(anchor.take().map(|(event, _)| event));
            let fresh = GpuMark::new(mark.gpu, current.shared_stream, true)?;
            fresh.wait()?;
            *anchor.insert((ManuallyDrop::new(fresh).event, clock::now()))
        }
    };
    Ok(time.saturating_add_signed(nanoseconds_between([event, mark.event], current)?))
}

impl Mark for GpuMark {
    fn is_reached(&self) -> Result<bool, Failure> {
        let current = self.gpu.enter()?;
        // SAFETY: the event is alive.
        current.is_ready("cuEventQuery", unsafe { (current.api.cuEventQuery)(self.event) })
    }

    fn wait(&self) -> Result<(), Failure> {
        let current = self.gpu.enter()?;
        // SAFETY: the event is alive.
        unsafe { cuda!(current, cuEventSynchronize(self.event)) }
    }

    fn times_from(&self, start: &dyn Mark) -> Result<[u64; 2], Failure> {
        let (current, start) = (self.gpu.enter()?, Self::of(start));
        let begun = time_of(start, &current)?;
        Ok([begun, begun.saturating_add_signed(nanoseconds_between([start.event, self.event], &current)?)])
    }
}

impl Drop for GpuMark {
    fn drop(&mut self) {
        self.gpu.spares.events[usize::from(self.is_timed)].lock().push(self.event);
    }
}
