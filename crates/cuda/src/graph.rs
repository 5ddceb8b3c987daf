//! Operations that are recorded once, as a CUDA graph, and then issued by one call.

use std::any::Any;

use bulkhead_runtime::device::{Device, Failure};
use bulkhead_runtime::stream::Recording;

use crate::api::Handle;
use crate::gpu::{Gpu, cuda};
use crate::stream::{GpuDevice, GpuStream};

/// The application's other threads, and its own use of CUDA, go on undisturbed.
const RELAXED_CAPTURE: i32 = 2;

pub struct Graph {
    gpu: &'static Gpu,
    pub executable: Handle,
}

impl Recording for Graph {}

impl Graph {
    /// The stream is one that nothing else can reach, so the graph gets these operations alone.
    pub fn record(
        gpu: &'static Gpu,
        issue: &mut dyn FnMut(&dyn Device) -> Result<(), Failure>,
    ) -> Result<Self, Failure> {
        let device = GpuDevice(GpuStream::new(gpu)?);
        let ((current, stream), mut graph, mut executable) =
            (device.0.enter()?, Handle::default(), Handle::default());
        // SAFETY: the stream is alive, each call gets room for its answer, and the executable outlives its graph.
        unsafe {
            cuda!(current, cuStreamBeginCapture_v2(stream, RELAXED_CAPTURE))?;
            let issued = issue(&device);
            cuda!(current, cuStreamEndCapture(stream, &mut graph))?;
            let made =
                issued.and_then(|()| cuda!(current, cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
            _ = cuda!(current, cuGraphDestroy(graph));
            made.map(|()| Self { gpu, executable })
        }
    }

    pub fn of(recording: &dyn Recording) -> &Self {
        (recording as &dyn Any).downcast_ref().expect("a GPU's streams get only its own recordings")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Ok(current) = self.gpu.enter() {
            // SAFETY: the graph is ours, and a replay holds it until it has ended.
            _ = unsafe { cuda!(current, cuGraphExecDestroy(self.executable)) };
        }
    }
}
