//! What a command does when its turn comes.

use crate::device::{Device, Failure};

/// It holds the objects that it needs, and is dropped before its command counts as complete.
pub trait Work: Send + 'static {
    /// It surely ends within microseconds and calls no code of the application, so any thread may run it.
    fn is_brief(&self) -> bool;

    fn run(&mut self, device: &dyn Device) -> Result<(), Failure>;
}

/// The work of commands that only order others: markers, and maps of memory that the host already sees.
pub struct Nothing;

impl Work for Nothing {
    fn is_brief(&self) -> bool {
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

    fn run(&mut self, _: &dyn Device) -> Result<(), Failure> {
        (self.0)();
        Ok(())
    }
}
