//! The NVIDIA device. It loads the CUDA driver's library when an application asks for GPUs, and gives it only
//! finished machine code. The CPU device lends it threads.

mod api;
mod bell;
mod card;
mod code;
mod copy;
mod graph;
mod grid;
mod lifetime;
mod mark;
mod memory;
mod mirror;
mod printf;
mod program;
mod staging;
mod stream;
mod survey;
mod textures;
mod variants;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bulkhead_builder::log::Topic;
use bulkhead_builder::settings::DeviceChoice;
use bulkhead_builder::{Builder, Built};
use bulkhead_runtime::device::{Description, Device, Failure, LoadedProgram, Task};
use bulkhead_runtime::stream::Stream;

use card::Card;
use stream::CardStream;
pub use survey::Obstacle;

/// The GPUs that can be used, in CUDA's order. It starts CUDA, but makes no context.
pub fn find_gpus(builder: &'static Builder, host: &Arc<dyn Device>) -> Vec<Arc<dyn Device>> {
    let settings = builder.settings();
    if settings.devices.iter().all(|choice| *choice == DeviceChoice::Cpu) {
        return Vec::new();
    }
    let complain =
        |Obstacle { why, .. }| settings.log.print(Topic::Api, format_args!("a GPU is not listed: {why}"));
    let usable = survey::survey(builder).into_iter().filter_map(|found| found.map_err(complain).ok());
    // Like the platform, a card is never dropped.
    let cards = usable.map(|hardware| &*Box::leak(Box::new(Card::new(hardware, builder, host.clone()))));
    cards.map(|card| Arc::new(Gpu(CardStream::shared(card))) as _).collect()
}

/// A card on which a context could be made.
pub struct Examined {
    pub name: String,
    pub capability: u32,
}

/// For `bulkhead doctor`.
pub fn examine(builder: &Builder) -> Vec<Result<Examined, Obstacle>> {
    let try_out = |hardware: survey::Hardware| {
        hardware.try_a_context()?;
        Ok(Examined { name: hardware.description.name, capability: hardware.capability })
    };
    survey::survey(builder).into_iter().map(|found| found.and_then(try_out)).collect()
}

/// A card with one of its streams.
struct Gpu(CardStream);

impl Device for Gpu {
    fn description(&self) -> &Description {
        &self.0.card.hardware.description
    }

    fn check_availability(&self) -> Result<(), Failure> {
        let card = self.0.card;
        if card.hardware.is_exclusive { card.enter().map(drop) } else { card.check() }
    }

    fn load(&self, executable: &Arc<Built>) -> Result<Arc<dyn LoadedProgram>, Failure> {
        Ok(Arc::new(program::Program::new(self.0.card, executable)?))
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
        Some(self.0.card.hardware.uuid)
    }

    fn stream(&self) -> Option<&dyn Stream> {
        Some(&self.0)
    }
}

/// Ignores poison: a panic has already failed the call that it happened in.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
