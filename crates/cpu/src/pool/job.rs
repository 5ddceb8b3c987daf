//! One piece of parallel work: who takes which chunks, and when all are done.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::idle::{self, spin_until};
use super::{Order, Work};

/// The most chunks that a thread takes at once. It takes fewer as a share runs out.
const LONGEST_RUN: u32 = 8;

/// The chunks that one thread is meant to run. It has a cache line of its own.
#[repr(align(128))]
struct Share {
    /// A range, as the two halves of a word.
    chunks: AtomicU64,
    claimed: AtomicBool,
}

thread_local! {
    /// The share that this thread had in its last job, whose data may still be in its cache.
    static LAST_SHARE: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

impl Share {
    fn new(chunks: Range<u32>) -> Self {
        Self { chunks: Self::pack(chunks).into(), claimed: false.into() }
    }

    fn pack(chunks: Range<u32>) -> u64 {
        u64::from(chunks.start) << 32 | u64::from(chunks.end)
    }

    fn take(&self, from: End, most: u32) -> Option<Range<u32>> {
        let mut taken = None;
        let split = |packed: u64| {
            let (start, end) = ((packed >> 32) as u32, packed as u32);
            if start == end {
                return None;
            }
            let count = ((end - start) / 4).clamp(1, most);
            let (run, rest) = match from {
                End::Front => (start..start + count, start + count..end),
                End::Back => (end - count..end, start..end - count),
            };
            taken = Some(run);
            Some(Self::pack(rest))
        };
        self.chunks.fetch_update(Relaxed, Relaxed, split).ok()?;
        taken
    }
}

pub struct Job {
    /// Borrowed from the owner. It is live while any chunk is unfinished.
    work: *const Work<'static>,
    shares: Box<[Share]>,
    pub order: Order,
    unfinished: AtomicU32,
    owner_sleeps: AtomicBool,
    failed: AtomicBool,
}

// SAFETY: `work` is `Sync`, and is only called while its owner waits.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    /// # Safety
    /// `work` has to stay live until [`Self::wait`] has returned.
    pub unsafe fn new(work: &Work<'_>, chunks: Range<u32>, threads: usize, order: Order) -> Self {
        let shares = if order == Order::Ascending { 1 } else { threads };
        let edge = |share: usize| chunks.start + (chunks.len() * share / shares) as u32;
        Self {
            // SAFETY: only the lifetime changes, and the caller answers for it.
            work: unsafe { std::mem::transmute::<&Work<'_>, *const Work<'static>>(work) },
            shares: (0..shares).map(|share| Share::new(edge(share)..edge(share + 1))).collect(),
            order,
            unfinished: AtomicU32::new(chunks.len() as u32),
            owner_sleeps: AtomicBool::new(false),
            failed: AtomicBool::new(false),
        }
    }

    /// Runs chunks until none is left to take: first a share of its own, then the far ends of the others.
    /// Calls `after_each_run` in between, and returns how many it ran.
    pub fn take_part(&self, mut after_each_run: impl FnMut()) -> u32 {
        let round_from =
            |first: usize| (0..self.shares.len()).map(move |step| (first + step) % self.shares.len());
        let unclaimed = |share: &usize| !self.shares[*share].claimed.swap(true, Relaxed);
        let own = round_from(LAST_SHARE.get()).find(unclaimed).unwrap_or(0);
        LAST_SHARE.set(own);
        let longest_run = if self.order == Order::Ascending { 1 } else { LONGEST_RUN };
        let mut finished = 0;
        for share in round_from(own) {
            let from = if share == own { End::Front } else { End::Back };
            while let Some(chunks) = self.shares[share].take(from, longest_run) {
                finished += chunks.len() as u32;
                // SAFETY: these chunks are unfinished, so the owner is still waiting.
                let work = unsafe { &*self.work };
                if !catch_unwind(AssertUnwindSafe(|| work(chunks))).unwrap_or(false) {
                    self.failed.store(true, Relaxed);
                }
                after_each_run();
            }
        }
        let was_last = finished > 0 && self.unfinished.fetch_sub(finished, SeqCst) == finished;
        if was_last && self.owner_sleeps.load(SeqCst) {
            atomic_wait::wake_one(&self.unfinished);
        }
        finished
    }

    /// Waits for chunks, not for helpers: one that the system has put aside empty-handed delays nobody.
    /// Tells whether every chunk succeeded.
    pub fn wait(&self) -> bool {
        if !spin_until(idle::SPIN, || self.unfinished.load(Acquire) == 0) {
            self.owner_sleeps.store(true, SeqCst);
            while let unfinished @ 1.. = self.unfinished.load(SeqCst) {
                atomic_wait::wait(&self.unfinished, unfinished);
            }
        }
        !self.failed.load(Relaxed)
    }
}
