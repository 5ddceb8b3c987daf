//! What a running kernel asks of the runtime when it enqueues others. A back end only passes the calls on.

use bulkhead_protocol::abi::enqueue::Range;

/// The errors of OpenCL C's `enqueue_kernel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Refusal {
    OutOfResources = -5,
    InvalidArgumentSize = -51,
    InvalidWaitList = -57,
    EventAllocationFailure = -100,
    InvalidQueue = -102,
    InvalidRange = -160,
    QueueFull = -161,
}

pub struct Block<'a> {
    pub number: u32,
    pub range: Range,
    /// Fills a slice of the literal's size.
    pub read_literal: &'a dyn Fn(&mut [u8]),
    pub local_bytes: &'a [usize],
}

pub enum EventCall {
    IsValid,
    Retain,
    Release,
    SetStatus(i32),
    /// Gets the nanoseconds from the command's start to its end, and to that of all its descendants.
    CaptureTimes(Box<dyn FnOnce([u64; 2]) + Send>),
}

/// Queues and events are handles, of which 0 is never valid.
pub trait Enqueuer: Sync {
    fn default_queue(&self) -> u64;

    /// Without a block it is a marker. Gives the event if one is wanted, and otherwise 0.
    fn enqueue(
        &self,
        queue: u64,
        block: Option<Block<'_>>,
        wait_list: &[u64],
        wants_event: bool,
    ) -> Result<u64, Refusal>;

    fn create_user_event(&self) -> u64;

    /// Says whether the event is valid. Nothing happens if it is not.
    fn on_event(&self, event: u64, call: EventCall) -> bool;
}
