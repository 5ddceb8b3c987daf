//! Command buffers. Commands are checked and prepared once, when they are recorded, and then run as one command
//! in the order of recording, which satisfies every synchronisation point.

use std::mem;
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

/// A recorded command. An update puts another in its place, so replays that are under way keep theirs.
pub(crate) struct Command {
    work: Mutex<Box<dyn Work>>,
    usage: Usage,
    is_brief: bool,
}

impl Command {
    pub(crate) fn new(work: Box<dyn Work>, usage: Usage) -> Arc<Self> {
        Arc::new(Self { is_brief: work.is_brief(), work: Mutex::new(work), usage })
    }
}

#[derive(Default)]
struct Content {
    /// `None` for a launch whose arguments are not all set yet.
    commands: Vec<Option<Arc<Command>>>,
    is_finalised: bool,
    /// Made by the first replay after a change.
    edition: Option<Arc<Edition>>,
}

/// The commands as they were at one time.
struct Edition {
    commands: Vec<Arc<Command>>,
    usage: Usage,
    is_brief: bool,
    /// The commands as one operation of a GPU, if they can be. The first run makes it.
    recording: OnceLock<Option<Box<dyn Recording>>>,
}

#[repr(C)]
pub struct CommandBuffer {
    header: Header,
    pub queue: Arc<Queue>,
    /// As the application gave them.
    pub properties: Vec<cl_command_buffer_properties_khr>,
    pub is_mutable: bool,
    content: Mutex<Content>,
    /// Objects whose handles are valid for as long as the buffer is.
    dependants: Mutex<Vec<Arc<dyn Send + Sync>>>,
    /// A replay holds this lock, so replays that overlap take turns.
    turn: Mutex<()>,
}
object!(CommandBuffer, CL_INVALID_COMMAND_BUFFER_KHR);

impl CommandBuffer {
    pub fn new(
        queue: Arc<Queue>,
        properties: Vec<cl_command_buffer_properties_khr>,
        is_mutable: bool,
    ) -> Result<Arc<Self>> {
        queue.check_on_host()?;
        let header = crate::Object::header(&*queue).child::<Self>();
        let (content, dependants, turn) = Default::default();
        Ok(Arc::new(Self { header, queue, properties, is_mutable, content, dependants, turn }))
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        let content = self.content.lock();
        match content.is_finalised {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if content.commands.iter().all(Option::is_some) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            true => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    /// Checks that a command may be recorded, after these synchronisation points.
    pub fn check_recording(&self, points: &[cl_sync_point_khr]) -> Result<()> {
        let content = self.content.lock();
        require(!content.is_finalised, CL_INVALID_OPERATION, FINALISED)?;
        let known = 1..=content.commands.len();
        require(
            points.iter().all(|point| known.contains(&(*point as usize))),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "a synchronisation point is unknown",
        )
    }

    /// Gives the command's synchronisation point.
    pub fn record(&self, work: Box<dyn Work>, usage: Usage) -> Result<cl_sync_point_khr> {
        self.push(Some(Command::new(work, usage)))
    }

    pub(crate) fn push(&self, command: Option<Arc<Command>>) -> Result<cl_sync_point_khr> {
        let mut content = self.content.lock();
        require(!content.is_finalised, CL_INVALID_OPERATION, FINALISED)?;
        content.commands.push(command);
        Ok(content.commands.len() as cl_sync_point_khr)
    }

    pub(crate) fn keep(&self, dependant: Arc<dyn Send + Sync>) {
        self.dependants.lock().push(dependant);
    }

    /// Replaces the commands at these synchronisation points, all at once.
    pub(crate) fn replace(&self, changes: Vec<(cl_sync_point_khr, Option<Arc<Command>>)>) {
        let mut content = self.content.lock();
        content.edition = None;
        changes.into_iter().for_each(|(point, command)| content.commands[point as usize - 1] = command);
    }

    pub fn finalise(&self) -> Result<()> {
        require(!mem::replace(&mut self.content.lock().is_finalised, true), CL_INVALID_OPERATION, FINALISED)
    }

    fn edition(&self) -> Result<Arc<Edition>> {
        let mut content = self.content.lock();
        require(content.is_finalised, CL_INVALID_OPERATION, "the command buffer has not been finalised")?;
        if let Some(edition) = &content.edition {
            return Ok(edition.clone());
        }
        let commands: Option<Vec<_>> = content.commands.iter().cloned().collect();
        let commands = commands
            .ok_or_else(|| Error::new(CL_INVALID_OPERATION, "a recorded launch still lacks an argument"))?;
        let mut usage = Usage::default();
        commands.iter().for_each(|command| usage.join(&command.usage));
        let is_brief =
            commands.len() <= MOST_BRIEF_COMMANDS && commands.iter().all(|command| command.is_brief);
        Ok(content
            .edition
            .insert(Arc::new(Edition { commands, usage, is_brief, recording: OnceLock::new() }))
            .clone())
    }

    /// The work of one run on a queue, which has to be like the one that was recorded for.
    pub fn replay(self: &Arc<Self>, queue: &Queue) -> Result<(impl Work + use<>, Usage)> {
        let edition = self.edition()?;
        self.queue.context.check_same(&queue.context)?;
        require(
            Arc::ptr_eq(&self.queue.device, &queue.device),
            CL_INVALID_DEVICE,
            "the queue has another device than the recording",
        )?;
        let usage = edition.usage.clone();
        Ok((Replay { edition, buffer: self.clone() }, usage))
    }
}

struct Replay {
    edition: Arc<Edition>,
    buffer: Arc<CommandBuffer>,
}

impl Work for Replay {
    fn is_brief(&self) -> bool {
        self.edition.is_brief
    }

    fn admit(&self, stream: &dyn Stream) -> std::result::Result<bool, Failure> {
        let mut commands = self.edition.commands.iter();
        commands.try_fold(true, |only_issues, command| Ok(command.work.lock().admit(stream)? && only_issues))
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        let (_turn, Edition { commands, recording, .. }) = (self.buffer.turn.lock(), &*self.edition);
        let is_worth_recording = |stream: &&dyn Stream| {
            commands.len() >= LEAST_RECORDED_COMMANDS
                && commands.iter().all(|command| command.work.lock().can_be_recorded(*stream))
        };
        let Some(stream) = device.stream().filter(is_worth_recording) else {
            return run_each(commands, device);
        };
        commands.iter().try_for_each(|command| command.work.lock().gather(stream))?;
        match recording.get_or_init(|| stream.record(&mut |device| run_each(commands, device)).ok()) {
            // SAFETY: this work keeps the recording and the commands until its command ends.
            Some(recording) => unsafe { stream.replay(&**recording) },
            None => run_each(commands, device),
        }
    }
}

/// As in a queue, a command that fails does not hold back the later ones.
fn run_each(commands: &[Arc<Command>], device: &dyn Device) -> std::result::Result<(), Failure> {
    commands.iter().map(|command| command.work.lock().run(device)).fold(Ok(()), std::result::Result::and)
}
