//! What the runtime asks of a back end.
//!
//! The runtime validates everything first and orders all commands. A back end reports only what its caller
//! could not foresee. Addresses in a launch's arguments can be used as they are: the runtime has moved the memory.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use bulkhead_builder::Built;
use bulkhead_os::topology::Domain;
use bulkhead_protocol::capabilities::{Capabilities, Capability};
use bulkhead_protocol::check::Extent;
use bulkhead_protocol::memory::OutOfMemory;
use opencl_sys::cl_device_info;

use crate::enqueuer::Enqueuer;
use crate::stream::Stream;

/// One compute device, or a sub-device of one.
pub trait Device: Any + Send + Sync {
    /// Starts no thread or process.
    fn description(&self) -> &Description;

    /// Fails while the device could run no command.
    fn check_availability(&self) -> Result<(), Failure> {
        Ok(())
    }

    /// Readies a built program, making machine code only if that is part of the build's verdict or log.
    /// The result serves the device's sub-devices too.
    fn load(&self, executable: &Arc<Built>) -> Result<Arc<dyn LoadedProgram>, Failure>;

    /// Has one of the device's threads run `task` soon, though nobody waits, and never the calling thread.
    ///
    /// Tasks start in order and overlap when threads are free. A task may call anything in this module.
    fn spawn(&self, task: Task);

    /// Calls `work` once for each index below `count`, on the calling thread and the device's idle ones.
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync));

    /// Lends a thread that is waiting to a launch or `for_each` in progress, and says whether it found work.
    ///
    /// It is called in a spin loop, so it is cheap when there is none. It takes no spawned task, and no
    /// work that could wait for the host.
    fn assist(&self) -> bool;

    /// A device made of these compute units of this one. The range is within bounds and not empty.
    fn sub_device(&self, units: Range<u32>) -> Arc<dyn Device>;

    /// One for each such domain among its cores, with its threads bound to them. Empty unless there are several.
    fn sub_devices_by(&self, _: Domain) -> Vec<Arc<dyn Device>> {
        Vec::new()
    }

    /// The node of the host's memory that is nearest, if it is a sub-device that lies on one.
    fn node(&self) -> Option<u32> {
        None
    }

    /// What tells this device from others of its name, if there can be any.
    fn uuid(&self) -> Option<[u8; 16]> {
        None
    }

    /// Present if the device has memory of its own. Its threads are then the host's, which only serve it.
    fn stream(&self) -> Option<&dyn Stream> {
        None
    }

    /// Waits until the host may touch what earlier commands have.
    fn catch_up(&self) -> Result<(), Failure> {
        self.stream().map_or(Ok(()), Stream::finish)
    }
}

/// Work for [`Device::spawn`]. It does not unwind.
pub type Task = Box<dyn FnOnce() + Send>;

/// The facts that differ between devices. What all offer is in `protocol::features`.
#[derive(Clone, Debug)]
pub struct Description {
    pub kind: DeviceKind,
    pub capabilities: Capabilities,
    /// Short, and without `/`: applications make file names of it.
    pub name: String,
    pub vendor: &'static str,
    /// The PCI id of the hardware's maker.
    pub vendor_id: u32,
    pub compute_units: u32,
    pub clock_megahertz: u32,
    pub vector_bytes: u32,
    pub memory_bytes: u64,
    pub corrects_errors: bool,
    pub max_allocation_bytes: u64,
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    /// The most local memory that a group may use.
    pub local_memory_bytes: u64,
    pub printf_buffer_bytes: u64,
    pub max_group_size: usize,
    pub max_local_size: [usize; 3],
    /// Groups of a multiple of this leave no lane idle.
    pub preferred_group_multiple: usize,
    /// The first is that of a kernel that requires none.
    pub sub_group_sizes: &'static [u32],
    /// The answers to the queries of its vendor's extensions.
    pub vendor_numbers: Vec<(cl_device_info, u32)>,
}

impl Description {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.has(capability)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

/// Why a device could not do something. The text reaches the build log and the context's callback.
#[derive(Clone, Debug)]
pub struct Failure(pub String);

impl Failure {
    /// Back ends pass on the builder's log, whose last line then says so.
    pub(crate) fn is_out_of_host_memory(&self) -> bool {
        self.0.trim_end().ends_with(&OutOfMemory.to_string())
    }
}

/// A program on a device. It owns the program-scope variables.
pub trait LoadedProgram: Send + Sync {
    /// Finds or makes the code for a launch. It is called inside every enqueue, from any thread, so it is
    /// quick and allocates nothing once the code exists.
    fn prepare(&self, request: &LaunchRequest<'_>) -> Result<Prepared, Failure>;

    /// The local size that `prepare` chooses when a request has none.
    fn choose_local_size(&self, kernel: usize, range: &NdRange) -> [u64; 3];

    /// Warnings from the making of machine code so far, which belong at the end of the build log.
    fn log(&self) -> String;

    /// The program's variables, with their first values if no kernel has run. They are in the device's memory.
    fn variables(&self) -> Result<Arc<dyn VariableBlock>, Failure>;
}

/// Keeps the block of a program's variables alive.
pub trait VariableBlock: Send + Sync {
    fn address(&self) -> usize;
}

/// The work-items of a launch, at least one. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub size: [u64; 3],
    pub offset: [u64; 3],
}

impl NdRange {
    pub fn items(&self) -> u64 {
        self.size.into_iter().fold(1, u64::saturating_mul)
    }
}

/// A launch that has passed the API's checks.
#[derive(Clone, Copy, Debug)]
pub struct LaunchRequest<'a> {
    /// An index into the kernels of the program's signature.
    pub kernel: usize,
    pub range: NdRange,
    /// The application's, or the kernel's required one. If it is absent, the device picks a divisor.
    pub local_size: Option<[u64; 3]>,
    /// Laid out as the kernel's signature says, and aligned to `abi::ALIGNMENT`.
    pub arguments: &'a [u8],
    /// Each buffer, image and pointer that is not null, in the order of their slots.
    pub pointers: &'a [Pointer],
    /// For each slot, if kernels are checked.
    pub extents: &'a [Extent],
    /// Each image argument's index, channel order and channel type.
    pub image_formats: &'a [(u32, [u32; 2])],
}

/// Where one slot of a launch points.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub slot: u32,
    /// The memory object or allocation that it points into. `None` for other memory of the host's.
    pub memory: Option<Range<usize>>,
    /// It is aligned to `abi::ALIGNMENT`, and the host cannot touch its memory meanwhile, as it could most SVM.
    pub is_exclusive: bool,
}

/// The answer to a [`LaunchRequest`].
#[derive(Clone)]
pub struct Prepared {
    pub code: Arc<dyn Code>,
    pub local_size: [u64; 3],
    /// [`Code::run`] provably returns within some microseconds, so it may be called inside the enqueue.
    pub brief: bool,
}

/// A prepared launch whose turn has come.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    /// The device whose threads share the work: the one that loaded the program, or a sub-device of it.
    /// If it has a stream, that is the queue's.
    pub device: &'a dyn Device,
    pub range: NdRange,
    /// As prepared.
    pub local_size: [u64; 3],
    /// The same bytes as in the request, aligned likewise. A device with a stream gets them at any alignment,
    /// and with the addresses of its own copies.
    pub arguments: &'a [u8],
    /// The memory of all `local` arguments together, a multiple of `abi::ALIGNMENT`.
    pub local_argument_bytes: u64,
    /// Present if the kernel enqueues.
    pub enqueuer: Option<&'a dyn Enqueuer>,
}

/// Machine code for one kernel. It keeps its program's variables alive.
pub trait Code: Send + Sync {
    /// Runs the launch to its end, with its printf output written, and the calling thread working too.
    /// On a device with a stream, it is enough to issue a launch that prints nothing.
    ///
    /// That thread is the device's or the application's, whose stack may be small and whose floating-point
    /// state is arbitrary and has to be kept.
    ///
    /// # Safety
    /// The launch is the one that this code was prepared for, and all that its arguments point to is alive.
    unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Failure>;
}
