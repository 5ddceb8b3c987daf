//! What the runtime asks of a back end that has memory of its own and runs commands without the host.

use std::any::Any;
use std::sync::Arc;

use crate::device::{Device, Failure, Task};

/// A box of bytes at one end of a copy.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: usize,
    /// The distance between rows, and between slices.
    pub pitches: [usize; 2],
    pub is_on_device: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    Pageable,
    /// GPUs copy it without the host's help.
    Pinned,
    /// The host's half of mirrored memory, which only the host can copy.
    Mirror,
}

/// Operations that a GPU runs in the order in which they are issued. Any thread may issue them.
pub trait Stream: Send + Sync {
    /// The same for all streams that share their memory. It is below 31.
    fn gpu(&self) -> u32;

    /// The same device with a new stream.
    fn another(&self) -> Result<Arc<dyn Device>, Failure>;

    /// Fails for good once the GPU is lost to this process.
    fn check(&self) -> Result<(), Failure>;

    /// Memory of the GPU, aligned to `abi::ALIGNMENT`.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Failure>;

    /// Memory of the host, aligned likewise, which every GPU reaches at the same address.
    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Allocation>, Failure>;

    /// Memory of the GPU, and other memory of the host at the same address. Only copies join the two.
    fn allocate_mirrored(&self, bytes: usize, alignment: usize) -> Result<Box<dyn Allocation>, Failure>;

    /// What kind of the host's memory an address is in.
    fn backing_of(&self, address: usize) -> Backing;

    /// Whether kernels can follow an address that somebody else has got from the vendor's driver.
    fn reaches(&self, address: usize) -> bool;

    /// At least one region is on the device.
    ///
    /// # Safety
    /// Both regions hold the extent, and stay alive until the stream has passed the copy.
    unsafe fn copy(&self, from: Region, to: Region, extent: [usize; 3]) -> Result<(), Failure>;

    /// The region is on the device. Each of its rows is `pattern`, of a word or more, repeated and cut off.
    ///
    /// # Safety
    /// As for [`Self::copy`], and the pattern stays alive as long.
    unsafe fn fill(&self, to: Region, extent: [usize; 3], pattern: &[u8]) -> Result<(), Failure>;

    /// Keeps the operations that `issue` gives to a stream of this GPU, and runs none.
    fn record(
        &self,
        issue: &mut dyn FnMut(&dyn Device) -> Result<(), Failure>,
    ) -> Result<Box<dyn Recording>, Failure>;

    /// Issues them all at once.
    ///
    /// # Safety
    /// The recording, and all that its operations use, stay alive until the stream has passed them.
    unsafe fn replay(&self, recording: &dyn Recording) -> Result<(), Failure>;

    /// The point that follows all that has been issued.
    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Mark>, Failure>;

    /// Holds back later operations until another stream of the GPU has reached its mark.
    fn follow(&self, mark: &dyn Mark) -> Result<(), Failure>;

    fn is_idle(&self) -> Result<bool, Failure>;

    /// Waits for all that has been issued.
    fn finish(&self) -> Result<(), Failure>;

    /// Runs a task that mostly sleeps on a thread of its own.
    fn start_thread(&self, task: Task) -> Result<(), Failure>;
}

/// It is freed when dropped, so nothing in a stream may use it any more.
pub trait Allocation: Send + Sync {
    fn address(&self) -> usize;
}

pub trait Recording: Any + Send + Sync {}

/// A point in a stream.
pub trait Mark: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool, Failure>;

    fn wait(&self) -> Result<(), Failure>;

    /// When an earlier mark of the stream and this one were reached, by [`crate::clock`]. Both are timed.
    fn times_from(&self, start: &dyn Mark) -> Result<[u64; 2], Failure>;
}
