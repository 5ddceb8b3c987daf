//! Says whether one work-item's access is ordered before another's, by a barrier or by atomics.
//!
//! Vector clocks would grow with the number of work-items, so there is one logical clock for the launch. An access
//! counts as ordered if its work-item has published it since, and the other has acquired something that was
//! published later than the access. Every true order passes that test, so a right kernel draws no report. Two
//! different locks around one variable may pass it too.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_os::sync::{Mutex, MutexGuard};
use bulkhead_protocol::watch::GROUP_SHIFT;
use rustc_hash::FxHashMap;

/// A work-item at some point of its run.
#[derive(Clone, Copy)]
pub struct Actor {
    pub item: u64,
    /// The barriers that it has passed.
    pub epoch: u32,
}

impl Actor {
    pub fn group(self) -> u64 {
        self.item >> GROUP_SHIFT
    }
}

/// Times of the clock.
#[derive(Clone, Copy, Default)]
struct Item {
    fenced: u32,
    /// Its accesses before this are published.
    published: u32,
    acquired: u32,
}

/// A barrier lets one work-item publish and acquire for all of its group.
#[derive(Clone, Copy, Default)]
struct Group {
    /// Accesses in earlier epochs are published.
    published_epoch: u32,
    /// The latest that a member has acquired, and in which epoch.
    acquired: u32,
    acquired_epoch: u32,
    /// The latest in the epochs before that one.
    acquired_earlier: u32,
}

impl Group {
    fn acquired_before(self, epoch: u32) -> u32 {
        if self.acquired_epoch < epoch { self.acquired } else { self.acquired_earlier }
    }
}

#[derive(Default)]
struct State {
    items: FxHashMap<u64, Item>,
    groups: FxHashMap<u64, Group>,
    /// When something was last published through each address.
    releases: FxHashMap<usize, u32>,
}

#[derive(Default)]
pub struct Order {
    /// Changes only under the lock, and stops at its greatest value.
    clock: AtomicU32,
    state: Mutex<State>,
}

impl Order {
    pub fn now(&self) -> u32 {
        self.clock.load(Relaxed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn tick(&self) -> (MutexGuard<'_, State>, u32) {
        let (state, time) = (self.state(), self.now().saturating_add(1));
        self.clock.store(time, Relaxed);
        (state, time)
    }

    pub fn fence(&self, actor: Actor) {
        let (mut state, time) = self.tick();
        state.items.entry(actor.item).or_default().fenced = time;
    }

    pub fn release(&self, actor: Actor, address: usize, is_ordered: bool) {
        let (mut state, time) = self.tick();
        let published =
            if is_ordered { time } else { state.items.get(&actor.item).map_or(0, |item| item.fenced) };
        if published > 0 {
            let item = state.items.entry(actor.item).or_default();
            item.published = item.published.max(published);
        }
        if actor.epoch > 0 {
            state.groups.entry(actor.group()).or_default().published_epoch = actor.epoch;
        }
        if published > 0 || actor.epoch > 0 {
            state.releases.insert(address, time);
        }
    }

    pub fn acquire(&self, actor: Actor, address: usize) {
        let mut state = self.state();
        let Some(&time) = state.releases.get(&address) else { return };
        let item = state.items.entry(actor.item).or_default();
        item.acquired = item.acquired.max(time);
        let group = state.groups.entry(actor.group()).or_default();
        group.acquired_earlier = group.acquired_before(actor.epoch);
        (group.acquired, group.acquired_epoch) = (group.acquired.max(time), actor.epoch);
    }

    /// Whether what `earlier` did at that time is ordered before what `later` does now.
    pub fn holds(&self, earlier: Actor, time: u32, later: Actor) -> bool {
        if earlier.item == later.item || earlier.group() == later.group() && earlier.epoch != later.epoch {
            return true;
        }
        let state = self.state();
        let item = |actor: Actor| state.items.get(&actor.item).copied().unwrap_or_default();
        let group = |actor: Actor| state.groups.get(&actor.group()).copied().unwrap_or_default();
        let is_published = item(earlier).published > time || group(earlier).published_epoch > earlier.epoch;
        let acquired = item(later).acquired.max(group(later).acquired_before(later.epoch));
        is_published && acquired > time || time == u32::MAX
    }
}
