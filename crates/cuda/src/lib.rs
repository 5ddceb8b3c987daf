//! The NVIDIA device. It loads the CUDA driver's library when an application asks for GPUs, and gives it only
//! finished machine code. The CPU device lends it threads.

mod api;
mod bell;
mod card;
mod code;
mod copy;
mod grid;
mod lifetime;
mod mark;
mod memory;
mod printf;
mod program;
mod staging;
mod stream;
mod variants;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bulkhead_builder::log::Topic;
use bulkhead_builder::{Builder, Built};
use bulkhead_runtime::device::{Description, Device, Failure, LoadedProgram, Task};
use bulkhead_runtime::stream::Stream;

use card::Card;
use stream::CardStream;

/// The runtime has a bit for each.
const MOST_CARDS: i32 = 31;

/// The GPUs that can be used, in CUDA's order. It starts CUDA, but makes no context.
pub fn find_gpus(builder: &'static Builder, host: &Arc<dyn Device>) -> Vec<Arc<dyn Device>> {
    let settings = builder.settings();
    let complain = |Failure(why): Failure| settings.log.print(Topic::Api, format_args!("no GPU: {why}"));
    let Some((api, count)) = settings.gpu.then(|| api::start().map_err(complain).ok()).flatten() else {
        return Vec::new();
    };
    let cards = (0..count.min(MOST_CARDS)).filter_map(|ordinal| {
        // Like the platform, a card is never dropped.
        Some(&*Box::leak(Box::new(Card::new(api, ordinal, builder, host.clone()).map_err(complain).ok()?)))
    });
    cards.map(|card| Arc::new(Gpu(CardStream::shared(card))) as _).collect()
}

/// A card with one of its streams.
struct Gpu(CardStream);

impl Device for Gpu {
    fn description(&self) -> &Description {
        &self.0.card.description
    }

    fn load(&self, executable: &Arc<Built>) -> Result<Arc<dyn LoadedProgram>, Failure> {
        Ok(Arc::new(program::Program::new(self.0.card, executable)))
    }

    fn spawn(&self, task: Task) {
        self.0.card.host.spawn(task);
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        self.0.card.host.for_each(count, work);
    }

    fn assist(&self) -> bool {
        false
    }

    /// A card cannot be divided, so its only part is the whole.
    fn part(&self, _: Range<u32>) -> Arc<dyn Device> {
        Arc::new(Self(CardStream::shared(self.0.card)))
    }

    fn uuid(&self) -> Option<[u8; 16]> {
        Some(self.0.card.uuid)
    }

    fn stream(&self) -> Option<&dyn Stream> {
        Some(&self.0)
    }
}

/// Ignores poison: a panic has already failed the call that it happened in.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
