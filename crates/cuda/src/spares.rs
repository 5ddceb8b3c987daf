//! What a GPU keeps for reuse, since CUDA makes and frees it slowly.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;

use bulkhead_os::sync::Mutex;

use crate::api::Handle;

/// An image's address, and all else on which its texture objects depend.
pub type TextureKey = (usize, [u64; 5]);

#[derive(Default)]
pub struct Spares {
    pub memory: Mutex<Blocks>,
    /// Free parts of mirrored slabs.
    pub mirrors: Mutex<Blocks>,
    /// Pinned memory for staging, which is never freed.
    pub stages: Mutex<Vec<usize>>,
    /// Pinned words, likewise.
    pub bells: Mutex<Vec<&'static AtomicU32>>,
    /// Events without a time, and with one.
    pub events: [Mutex<Vec<Handle>>; 2],
    /// An event, and its time by the host's clock.
    pub anchor: Mutex<Option<(Handle, u64)>>,
    pub textures: Mutex<BTreeMap<TextureKey, [u64; 3]>>,
}

/// The addresses of memory that nothing uses, by its size.
#[derive(Default)]
pub struct Blocks {
    pub addresses: BTreeMap<usize, Vec<usize>>,
    pub bytes: usize,
}

impl Blocks {
    pub fn take(&mut self, bytes: usize) -> Option<usize> {
        self.addresses.get_mut(&bytes)?.pop().inspect(|_| self.bytes -= bytes)
    }

    pub fn keep(&mut self, address: usize, bytes: usize) {
        self.bytes += bytes;
        self.addresses.entry(bytes).or_default().push(address);
    }
}
