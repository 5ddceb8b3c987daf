//! The launches that the host asks for.

use std::sync::Arc;

use bulkhead_settings::trace::Details;
use opencl_sys::*;

use super::Kernel;
use super::family::Family;
use super::launch::{KernelLaunch, Shape};
use crate::device::{Device, Failure};
use crate::memory::{Place, Usage};
use crate::program::Executable;
use crate::stream::Stream;
use crate::work::Work;
use crate::{Error, Queue, Result, require};

struct HostLaunch {
    launch: KernelLaunch,
    /// Present if the kernel enqueues others, which then belong to this command.
    family: Option<Box<Family>>,
}

impl Work for HostLaunch {
    fn is_brief(&self) -> bool {
        self.launch.is_brief() && self.family.is_none()
    }

    fn admit(&self, _: &dyn Stream) -> std::result::Result<bool, Failure> {
        Ok(self.is_brief())
    }

    fn can_be_recorded(&self, _: &dyn Stream) -> bool {
        self.is_brief()
    }

    fn gather(&self, stream: &dyn Stream) -> std::result::Result<(), Failure> {
        self.launch.bring_memory(Place::Gpu(stream.gpu()))
    }

    fn details(&self) -> Details {
        self.launch.details()
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        match &self.family {
            Some(family) => family.run(&self.launch, device),
            None => self.launch.run(device, None),
        }
    }
}

impl Kernel {
    fn target_of(&self, queue: &Queue) -> Result<(&Executable, usize)> {
        queue.context.check_same(&self.program().context)?;
        self.target(&queue.device).ok_or_else(|| {
            Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the queue's device")
        })
    }

    /// Captures the arguments and gets the code, which may take a compile. An empty range gives no work.
    pub fn launch(&self, queue: &Arc<Queue>, shape: Shape) -> Result<Option<(impl Work + use<>, Usage)>> {
        let (executable, kernel) = self.target_of(queue)?;
        let arguments = self.arguments.lock().clone();
        let family = executable.built.signature.kernels[kernel]
            .enqueues
            .then(|| Family::new(queue, executable, &arguments))
            .transpose()?;
        let refuse = |failure| self.program().refuse(&queue.device, &failure);
        let made = KernelLaunch::new(queue, (executable, kernel), arguments, shape, refuse)?;
        Ok(made.map(|(launch, usage)| (HostLaunch { launch, family: family.map(Box::new) }, usage)))
    }

    /// The local size that a launch of this shape would get.
    pub fn suggest_local_size(&self, queue: &Queue, shape: Shape) -> Result<[u64; 3]> {
        let (executable, kernel) = self.target_of(queue)?;
        require(self.has_all_arguments(), CL_INVALID_KERNEL_ARGS, "an argument has not been set")?;
        let range =
            shape.range()?.ok_or_else(|| Error::new(CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty"))?;
        let fixed = shape.local_size(
            &executable.built.signature.kernels[kernel],
            &range,
            queue.device.description(),
        )?;
        Ok(fixed.unwrap_or_else(|| executable.loaded.choose_local_size(kernel, &range)))
    }
}
