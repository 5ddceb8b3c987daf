//! The cache's notes of the variants that a kernel got once it was hot.

use bulkhead_protocol::code::{Processor, Variant};

use crate::cache::{Cache, Key};
use crate::{Binary, Builder};

const MOST_NOTED: usize = 8;

/// Those of one kernel. They are only advice: a launch tests a variant's facts before it takes it.
pub struct HotNotes<'a>(Option<(&'a Cache, Key)>);

impl Builder {
    pub fn hot_notes(&self, executable: &Binary, kernel: &str, processor: Processor) -> HotNotes<'_> {
        let settings = &self.settings;
        let facts = ("hot", executable.checksum(), kernel, processor, settings.tuning, settings.check);
        HotNotes(self.cache.as_ref().zip(self.key(&facts)))
    }
}

impl HotNotes<'_> {
    /// The latest comes first.
    pub fn read(&self) -> Vec<Variant> {
        self.0.and_then(|(cache, key)| cache.load(key)).unwrap_or_default()
    }

    pub fn add(&self, variant: &Variant) {
        let Some((cache, key)) = self.0 else { return };
        let earlier = self.read().into_iter().filter(|other| other != variant);
        cache.put(key, &Vec::from_iter([variant.clone()].into_iter().chain(earlier).take(MOST_NOTED)));
    }
}
