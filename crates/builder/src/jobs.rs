//! One job's product, from the cache or else from a worker.

use std::time::Instant;

use bulkhead_protocol::job::{Job, Limits, Request};
use bulkhead_protocol::memory::OutOfMemory;
use bulkhead_settings::trace::Span;
use serde::Serialize;

use crate::Builder;
use crate::cache::{Key, Lookup};
use crate::worker::{Notes, Order, Product, Stop};

pub struct Task<'a, T: Product> {
    /// `None` leaves the cache out.
    pub key: Option<Key>,
    pub promise: &'a T::Promise,
    /// Called only on a miss, since a job holds copies of its input.
    pub job: &'a dyn Fn() -> Result<Job, OutOfMemory>,
    /// Whether the key covers all that this product depends on.
    pub may_store: &'a dyn Fn(&T) -> bool,
}

pub struct Obtained<T> {
    pub product: T,
    pub is_cached: bool,
}

impl Builder {
    /// The cache's key for a job that these facts determine.
    pub(crate) fn key(&self, facts: &impl Serialize) -> Option<Key> {
        self.cache.as_ref()?.key(self.pool.program(), facts)
    }

    pub(crate) fn obtain<T: Product>(
        &self,
        task: &Task<'_, T>,
        notes: &mut Notes,
    ) -> Result<Obtained<T>, Stop> {
        let mut claimed = None;
        if let Some((cache, key)) = self.cache.as_ref().zip(task.key) {
            let started = Instant::now();
            let found =
                cache.look_up(key, |product: &T| product.check(task.promise).is_ok() && product.is_current());
            let name = if matches!(found, Lookup::Hit(_)) { "cache hit" } else { "cache miss" };
            self.settings.trace.record(started, || Span {
                category: "cache",
                name: name.into(),
                details: Vec::new(),
            });
            match found {
                Lookup::Hit(product) => return Ok(Obtained { product, is_cached: true }),
                Lookup::Miss(claim) => claimed = claim.map(|claim| (cache, key, claim)),
            }
        }
        let limits = self.settings.limits;
        let cpu_milliseconds = limits.cpu_time.as_millis().try_into().unwrap_or(u64::MAX);
        let job = (task.job)()?;
        let request = Request {
            limits: Limits { cpu_milliseconds, memory_bytes: limits.memory_bytes },
            fault: self.settings.injection.choose(&job),
            listings: self.settings.listings || self.settings.keep_temps,
            job,
        };
        let order = Order { request: &request, promise: task.promise, wall_time: limits.wall_time };
        let product = self.pool.run(&order, notes)?;
        if let Some((cache, key, claim)) = claimed
            && (task.may_store)(&product)
            && cache.is_for(self.pool.program())
        {
            cache.fulfil(key, claim, &product);
        }
        Ok(Obtained { product, is_cached: false })
    }
}
