//! Failures on a rung of the ladder, remembered in this process and in the cache.

use std::collections::HashMap;

use bulkhead_os::sync::Mutex;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Key};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    count: u8,
    /// What the log said of the last failure.
    pub summary: String,
}

impl Record {
    /// One failure may be chance.
    pub fn has_repeated(&self) -> bool {
        self.count >= 2
    }
}

/// The lock is only ever tried: a fork may leave it with a thread that the child lacks.
#[derive(Default)]
pub struct Strikes(Mutex<HashMap<Key, Record>>);

impl Strikes {
    pub fn get(&self, cache: Option<&Cache>, key: Key) -> Option<Record> {
        self.0.try_lock().and_then(|records| records.get(&key).cloned()).or_else(|| cache?.load(key))
    }

    pub fn add(&self, cache: Option<&Cache>, key: Key, summary: String) {
        let record =
            Record { count: self.get(cache, key).unwrap_or_default().count.saturating_add(1), summary };
        cache.inspect(|cache| cache.put(key, &record));
        if let Some(mut records) = self.0.try_lock() {
            records.insert(key, record);
        }
    }

    pub fn forget(&self, cache: Option<&Cache>, key: Key) {
        cache.inspect(|cache| cache.forget(key));
        if let Some(mut records) = self.0.try_lock() {
            records.remove(&key);
        }
    }
}
