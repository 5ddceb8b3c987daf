//! A word of the host's memory that a stream writes when it gets there. After a kernel or a small upload, the
//! host learns of that sooner than from CUDA. After other copies it learns later.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Acquire;
use std::{hint, mem};

use bulkhead_os::clock;
use bulkhead_os::sync::Mutex;
use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::Allocation;

use crate::api::Handle;
use crate::gpu::{Current, Gpu, cuda};
use crate::memory::PinnedMemory;

const PAGE_BYTES: usize = 4096;
const CACHE_LINE_BYTES: usize = 64;
/// A faulty kernel never rings, so a longer wait is left to CUDA.
const PATIENCE_NANOSECONDS: u64 = 1_000_000;

pub struct Bell {
    gpu: &'static Gpu,
    word: &'static AtomicU32,
    /// The latest value that the stream has been told to write.
    rings: Mutex<u32>,
}

impl Bell {
    pub fn new(gpu: &'static Gpu) -> Result<Self, Failure> {
        let mut spare = gpu.spares.bells.lock();
        if spare.is_empty() {
            let page = PinnedMemory::new(gpu, PAGE_BYTES)?;
            let addresses = (page.address()..page.address() + PAGE_BYTES).step_by(CACHE_LINE_BYTES);
            mem::forget(page);
            // SAFETY: the words are aligned, nothing else uses them, and any content will do.
            spare.extend(addresses.map(|address| unsafe { AtomicU32::from_ptr(address as *mut u32) }));
        }
        let word = spare.pop().expect("a page has words");
        Ok(Self { gpu, word, rings: word.load(Acquire).into() })
    }

    /// Says whether the stream has passed all that it had been given, within a millisecond.
    pub fn rings_soon(&self, current: &Current, stream: Handle) -> bool {
        // A second waiting thread does without.
        let Some(mut rings) = self.rings.try_lock() else { return false };
        let next = rings.wrapping_add(1);
        // SAFETY: the stream is alive, and the GPU reaches the word at its address.
        if unsafe { cuda!(current, cuStreamWriteValue32_v2(stream, self.word.as_ptr() as usize, next, 0)) }
            .is_err()
        {
            return false;
        }
        *rings = next;
        let deadline = clock::now() + PATIENCE_NANOSECONDS;
        while self.word.load(Acquire) != next {
            if clock::now() > deadline {
                return false;
            }
            hint::spin_loop();
        }
        true
    }
}

impl Drop for Bell {
    fn drop(&mut self) {
        self.gpu.spares.bells.lock().push(self.word);
    }
}
