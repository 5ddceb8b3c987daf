//! Command buffers. Commands are checked and prepared once, when they are recorded, and then run as one command
//! in the order of recording, which satisfies every synchronisation point.

use std::sync::{Arc, OnceLock};

use bulkhead_os::sync::Mutex;
use opencl_sys::*;

use crate::device::{Device, Failure};
use crate::memory::Usage;
use crate::object::object;
use crate::stream::{Recording, Stream};
use crate::work::Work;
use crate::{Error, Header, Queue, Result, require};

/// So many brief commands are still over sooner than another thread could take them.
const MOST_BRIEF_COMMANDS: usize = 16;
/// Fewer are issued as quickly one by one.
const LEAST_RECORDED_COMMANDS: usize = 3;
const FINALISED: &str = "the command buffer has been finalised";

#[repr(C)]
pub struct CommandBuffer {
    header: Header,
    pub queue: Arc<Queue>,
    /// As the application gave them.
    pub properties: Vec<cl_command_buffer_properties_khr>,
    /// A replay holds this lock, so replays that overlap take turns.
    commands: Mutex<Vec<Box<dyn Work>>>,
    /// That of all the commands together.
    usage: Mutex<Usage>,
    /// Whether a replay is brief. It is set, under that lock, by finalising.
    is_brief: OnceLock<bool>,
    /// The commands as one operation of a GPU, if they can be. The first replay makes it.
    recording: OnceLock<Option<Box<dyn Recording>>>,
}
object!(CommandBuffer, CL_INVALID_COMMAND_BUFFER_KHR);

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, properties: Vec<cl_command_buffer_properties_khr>) -> Arc<Self> {
        let header = crate::Object::header(&*queue).child::<Self>();
        Arc::new(Self {
            header,
            queue,
            properties,
            commands: Mutex::default(),
            usage: Mutex::default(),
            is_brief: OnceLock::new(),
            recording: OnceLock::new(),
        })
    }

    pub fn is_finalised(&self) -> bool {
        self.is_brief.get().is_some()
    }

    /// Checks that a command may be recorded, after these synchronisation points.
    pub fn check_recording(&self, points: &[cl_sync_point_khr]) -> Result<()> {
        require(!self.is_finalised(), CL_INVALID_OPERATION, FINALISED)?;
        let known = 1..=self.commands.lock().len();
        require(
            points.iter().all(|point| known.contains(&(*point as usize))),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "a synchronisation point is unknown",
        )
    }

    /// Gives the command's synchronisation point.
    pub fn record(&self, work: Box<dyn Work>, usage: &Usage) -> Result<cl_sync_point_khr> {
        let mut commands = self.commands.lock();
        require(!self.is_finalised(), CL_INVALID_OPERATION, FINALISED)?;
        commands.push(work);
        self.usage.lock().join(usage);
        Ok(commands.len() as cl_sync_point_khr)
    }

    pub fn usage(&self) -> Usage {
        self.usage.lock().clone()
    }

    pub fn finalise(&self) -> Result<()> {
        require(!self.is_finalised(), CL_INVALID_OPERATION, FINALISED)?;
        let commands = self.commands.lock();
        let is_brief = commands.len() <= MOST_BRIEF_COMMANDS && commands.iter().all(|work| work.is_brief());
        self.is_brief.set(is_brief).map_err(|_| Error::new(CL_INVALID_OPERATION, FINALISED))
    }

    /// The work of one run on a queue, which has to be like the one that was recorded for.
    pub fn replay(self: &Arc<Self>, queue: &Queue) -> Result<impl Work + use<>> {
        require(self.is_finalised(), CL_INVALID_OPERATION, "the command buffer has not been finalised")?;
        self.queue.context.check_same(&queue.context)?;
        require(
            Arc::ptr_eq(&self.queue.device, &queue.device),
            CL_INVALID_DEVICE,
            "the queue has another device than the recording",
        )?;
        Ok(Replay(self.clone()))
    }
}

struct Replay(Arc<CommandBuffer>);

impl Work for Replay {
    fn is_brief(&self) -> bool {
        self.0.is_brief.get() == Some(&true)
    }

    fn admit(&self, stream: &dyn Stream) -> std::result::Result<bool, Failure> {
        self.0
            .commands
            .lock()
            .iter()
            .try_fold(true, |only_issues, work| Ok(work.admit(stream)? && only_issues))
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        let mut commands = self.0.commands.lock();
        let is_worth_recording = |stream: &&dyn Stream| {
            commands.len() >= LEAST_RECORDED_COMMANDS
                && commands.iter().all(|work| work.can_be_recorded(*stream))
        };
        let Some(stream) = device.stream().filter(is_worth_recording) else {
            return run_each(&mut commands, device);
        };
        commands.iter().try_for_each(|work| work.gather(stream))?;
        match self
            .0
            .recording
            .get_or_init(|| stream.record(&mut |device| run_each(&mut commands, device)).ok())
        {
            // SAFETY: this work keeps the buffer, which has the recording and the commands, until its command ends.
            Some(recording) => unsafe { stream.replay(&**recording) },
            None => run_each(&mut commands, device),
        }
    }
}

/// As in a queue, a command that fails does not hold back the later ones.
fn run_each(commands: &mut [Box<dyn Work>], device: &dyn Device) -> std::result::Result<(), Failure> {
    commands.iter_mut().map(|work| work.run(device)).fold(Ok(()), std::result::Result::and)
}
