//! Device-side enqueue: a launch by the host, with all the blocks that descend from it.
//!
//! Blocks wait until the work-items of their parent have ended. Those that are ready then run side by side, each as
//! an ordinary launch, and the host's command ends with the last.

use std::sync::Arc;
use std::time::Instant;

use bulkhead_os::clock;
use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::enqueue::Range;
use bulkhead_protocol::memory;
use bulkhead_settings::trace::Span;
use opencl_sys::*;

use super::arguments::{Arguments, Binding};
use super::graph::{Graph, NodeId};
use super::launch::{KernelLaunch, Shape, check_local_memory};
use crate::device::{Device, Failure};
use crate::enqueuer::{Block, Enqueuer, EventCall, Refusal};
use crate::program::Executable;
use crate::{Error, Queue, Result};

/// What a command takes of its queue's size, apart from its literal and its wait list.
const COMMAND_BYTES: usize = 64;
/// The latest blocks go first, in batches. A tree of blocks is then never in the queue all at once.
const BATCH_PER_THREAD: usize = 64;

pub(super) fn handle_of(queue: &Arc<Queue>) -> u64 {
    Arc::as_ptr(queue).addr() as u64
}

pub(super) struct Family {
    host_queue: Arc<Queue>,
    executable: Executable,
    default_queue: u64,
    /// All that its kernels can name.
    queues: Vec<Arc<Queue>>,
}

struct Child {
    kernel: usize,
    range: Range,
    arguments: Arc<Arguments>,
}

fn shape_of(range: &Range) -> Option<Shape<'_>> {
    let axes = ..Some(range.dimensions as usize).filter(|count| (1..=3).contains(count))?;
    let local = Some(&range.local[axes]).filter(|local| local.iter().any(|size| *size != 0));
    Some(Shape { offset: Some(&range.offset[axes]), global: &range.global[axes], local })
}

impl Family {
    pub fn new(host_queue: &Arc<Queue>, executable: &Executable, arguments: &Arguments) -> Result<Self> {
        let mut queues = Vec::from_iter(host_queue.context.default_device_queue(&host_queue.device));
        let default_queue = queues.first().map_or(0, handle_of);
        for binding in &arguments.bindings {
            if let Binding::Queue(queue) = binding {
                let released =
                    || Error::new(CL_INVALID_KERNEL_ARGS, "the queue of an argument has been released");
                queues.push(queue.upgrade().ok_or_else(released)?);
            }
        }
        Ok(Self { host_queue: host_queue.clone(), executable: executable.clone(), default_queue, queues })
    }

    pub fn run(&self, root: &KernelLaunch, device: &dyn Device) -> std::result::Result<(), Failure> {
        let sizes = self.queues.iter().map(|queue| queue.device_bytes.unwrap_or(0) as usize);
        let graph = Mutex::new(Graph::new(sizes.collect()));
        let outcome = root.run(device, Some(&Parent { family: self, graph: &graph, node: None }));
        let failure = Mutex::new(outcome.err());
        let run = |(node, child): &(NodeId, Child)| {
            let started = clock::now();
            let outcome =
                self.run_child(child, device, &Parent { family: self, graph: &graph, node: Some(*node) });
            graph.lock().end_run(*node, [started, clock::now()], outcome.is_ok());
            outcome.err().into_iter().for_each(|why| _ = failure.lock().get_or_insert(why));
        };
        loop {
            let batch =
                graph.lock().take_ready(BATCH_PER_THREAD * device.description().compute_units as usize);
            match &batch[..] {
                [] => break,
                [only] => run(only),
                _ => device.for_each(batch.len(), &|index| run(&batch[index])),
            }
        }
        let fault = graph.lock().fault().map(|why| Failure(why.into()));
        failure.lock().take().or(fault).map_or(Ok(()), Err)
    }

    fn run_child(
        &self,
        child: &Child,
        device: &dyn Device,
        parent: &Parent,
    ) -> std::result::Result<(), Failure> {
        let name = &self.executable.built.signature.kernels[child.kernel].name;
        let (target, shape) =
            ((&self.executable, child.kernel), shape_of(&child.range).expect("the enqueue checked it"));
        let refuse = |Failure(why)| Error::new(CL_OUT_OF_RESOURCES, why);
        let made = KernelLaunch::new(&self.host_queue, target, child.arguments.clone(), shape, refuse);
        let Some((launch, _)) =
            made.map_err(|error| Failure(format!("the block {name} cannot run: {error}")))?
        else {
            return Ok(());
        };
        let (started, outcome) = (Instant::now(), launch.run(device, Some(parent)));
        self.host_queue.trace().record(started, || Span {
            category: "kernel",
            name: name.clone(),
            details: launch.details(),
        });
        outcome
    }

    fn child(&self, block: &Block) -> std::result::Result<Child, Refusal> {
        let mut kernels = self.executable.built.signature.kernels.iter().enumerate();
        let (kernel, signature) =
            kernels.find(|(_, at)| at.block_number == Some(block.number)).ok_or(Refusal::OutOfResources)?;
        let device = self.host_queue.device.description();
        let shape = shape_of(&block.range).ok_or(Refusal::InvalidRange)?;
        if let Some(range) = shape.range().or(Err(Refusal::InvalidRange))? {
            shape.local_size(signature, &range, device).or(Err(Refusal::InvalidRange))?;
        }
        if block.local_bytes.contains(&0) || block.local_bytes.len() + 1 != signature.arguments.len() {
            return Err(Refusal::InvalidArgumentSize);
        }
        memory::check_room(signature.argument_bytes as usize).or(Err(Refusal::OutOfResources))?;
        let mut arguments = Arguments::new(signature);
        (block.read_literal)(arguments.place_of(&signature.arguments[0]));
        let locals = block.local_bytes.iter().map(|bytes| Binding::LocalBytes(*bytes));
        arguments.bindings.splice(.., [Binding::Plain].into_iter().chain(locals));
        arguments.lay_out_local_memory(signature);
        check_local_memory(signature, &arguments, device).or(Err(Refusal::OutOfResources))?;
        Ok(Child { kernel, range: block.range, arguments: arguments.into() })
    }
}

/// A kernel of the family, while it runs.
struct Parent<'a> {
    family: &'a Family,
    graph: &'a Mutex<Graph<Child>>,
    /// `None` for the host's launch.
    node: Option<NodeId>,
}

impl Enqueuer for Parent<'_> {
    fn default_queue(&self) -> u64 {
        self.family.default_queue
    }

    fn enqueue(
        &self,
        queue: u64,
        block: Option<Block<'_>>,
        wait_list: &[u64],
        wants_event: bool,
    ) -> std::result::Result<u64, Refusal> {
        let queue = self
            .family
            .queues
            .iter()
            .position(|known| handle_of(known) == queue)
            .ok_or(Refusal::InvalidQueue)?;
        if block.is_none() && wait_list.is_empty() {
            return Err(Refusal::InvalidWaitList);
        }
        let child = block.map(|block| self.family.child(&block)).transpose()?;
        let bytes = COMMAND_BYTES
            + size_of_val(wait_list)
            + child.as_ref().map_or(0, |child| child.arguments.block().len());
        self.graph.lock().add_command(self.node, child, (queue, bytes), wait_list, wants_event)
    }

    fn create_user_event(&self) -> u64 {
        self.graph.lock().add_user_event().unwrap_or(0)
    }

    fn on_event(&self, event: u64, call: EventCall) -> bool {
        self.graph.lock().on_event(event, call)
    }
}
