//! What a command does when its turn comes.

use bulkhead_settings::trace::Details;

use crate::device::{Device, Failure};
use crate::stream::Stream;

/// It holds the objects that it needs, and is dropped before its command counts as complete.
pub trait Work: Send + 'static {
    /// It surely ends within microseconds and calls no code of the application, so any thread may run it.
    fn is_brief(&self) -> bool;

    /// Takes the place of `is_brief` on a device with a stream. Makes room on the GPU, and says whether `run`
    /// only issues operations, without waiting for earlier ones.
    fn admit(&self, _: &dyn Stream) -> Result<bool, Failure> {
        Ok(false)
    }

    /// Whether, after `gather`, all that `run` does is to issue the same operations each time.
    fn can_be_recorded(&self, _: &dyn Stream) -> bool {
        false
    }

    /// Moves memory to the GPU ahead of `run`, which would otherwise do it, to keep that out of a profile or a recording.
    fn gather(&self, _: &dyn Stream) -> Result<(), Failure> {
        Ok(())
    }

    /// What a trace is to say of it.
    fn details(&self) -> Details {
        Details::new()
    }

    /// If the device has a stream, the command ends when that has passed what this has issued.
    fn run(&mut self, device: &dyn Device) -> Result<(), Failure>;
}

impl Work for Box<dyn Work> {
    fn is_brief(&self) -> bool {
        (**self).is_brief()
    }

    fn admit(&self, stream: &dyn Stream) -> Result<bool, Failure> {
        (**self).admit(stream)
    }

    fn can_be_recorded(&self, stream: &dyn Stream) -> bool {
        (**self).can_be_recorded(stream)
    }

    fn gather(&self, stream: &dyn Stream) -> Result<(), Failure> {
        (**self).gather(stream)
    }

    fn run(&mut self, device: &dyn Device) -> Result<(), Failure> {
        (**self).run(device)
    }
}

/// The work of commands that only order others, such as markers.
pub struct Nothing;

impl Work for Nothing {
    fn is_brief(&self) -> bool {
        true
    }

    fn admit(&self, _: &dyn Stream) -> Result<bool, Failure> {
        Ok(true)
    }

    fn can_be_recorded(&self, _: &dyn Stream) -> bool {
        true
    }

    fn run(&mut self, _: &dyn Device) -> Result<(), Failure> {
        Ok(())
    }
}

/// A call into the application.
pub struct HostCall<F>(pub F);

impl<F: FnMut() + Send + 'static> Work for HostCall<F> {
    fn is_brief(&self) -> bool {
        false
    }

    fn run(&mut self, device: &dyn Device) -> Result<(), Failure> {
        device.catch_up()?;
        (self.0)();
        Ok(())
    }
}

/// One after the other.
impl<A: Work, B: Work> Work for (A, B) {
    fn is_brief(&self) -> bool {
        self.0.is_brief() && self.1.is_brief()
    }

    fn run(&mut self, device: &dyn Device) -> Result<(), Failure> {
        self.0.run(device).and_then(|()| self.1.run(device))
    }
}
