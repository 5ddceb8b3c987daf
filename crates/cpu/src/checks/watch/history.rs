//! Finds races on global memory: two work-items use one cell in no order, and one of them writes it. It is no
//! race if both are atomic, or if both write the same value.
//!
//! For each manner of use, a cell remembers two users: the latest, and another, from another group if there was one.
//! So a write finds a rival among a thousand readers, whoever makes it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bulkhead_protocol::watch::{Manner, SITE_BITS};

use super::order::{Actor, Order};
use super::pages::{PAGE_BYTES, Pages};

const WORD_BYTES: usize = 4;

#[derive(Clone, Copy)]
pub struct Record {
    /// The work-item above [`SITE_BITS`], and the site below.
    pub user: u64,
    epoch: u32,
    time: u32,
}

impl Record {
    const NONE: Self = Self { user: u64::MAX, epoch: 0, time: 0 };

    pub fn new(actor: Actor, site: u32, time: u32) -> Self {
        Self {
            user: actor.item << SITE_BITS | u64::from(site) & ((1 << SITE_BITS) - 1),
            epoch: actor.epoch,
            time,
        }
    }

    fn actor(self) -> Option<Actor> {
        (self.user != Self::NONE.user).then_some(Actor { item: self.user >> SITE_BITS, epoch: self.epoch })
    }
}

fn rivals(manner: Manner) -> &'static [Manner] {
    match manner {
        Manner::Read => &[Manner::Write, Manner::AtomicWrite],
        Manner::Peek => &[Manner::Write],
        Manner::Write => &[Manner::Write, Manner::AtomicWrite, Manner::Read, Manner::Peek],
        Manner::AtomicWrite => &[Manner::Write, Manner::Read],
    }
}

type Users = [Record; 2];

fn remember(users: &mut Users, new: Record, actor: Actor) {
    let [latest, other] = users.map(Record::actor);
    let is_stranger = |user: Option<Actor>| user.is_some_and(|user| user.group() != actor.group());
    if latest.is_some_and(|latest| latest.item != actor.item) && (is_stranger(latest) || !is_stranger(other))
    {
        users[1] = users[0];
    }
    users[0] = new;
}

struct Page {
    /// A word, until part of one is used.
    cell_bytes: usize,
    /// For each manner, empty until it occurs.
    users: [Vec<Users>; 4],
    /// What plain writes have left.
    written: [u8; PAGE_BYTES],
}

pub struct History {
    pages: Pages<Box<Page>>,
    /// The memory that records may still take.
    room: AtomicU64,
    is_incomplete: AtomicBool,
}

impl History {
    pub fn new(room: u64) -> Self {
        Self { pages: Pages::default(), room: room.into(), is_incomplete: false.into() }
    }

    /// Some accesses were not remembered, for lack of room.
    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete.load(Relaxed)
    }

    /// Empty if there is no room.
    fn cells(&self, count: usize, content: impl Fn(usize) -> Users) -> Vec<Users> {
        let (mut cells, bytes) = (Vec::new(), (count * size_of::<Users>()) as u64);
        let has_room = self.room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(bytes)).is_ok();
        if has_room && cells.try_reserve_exact(count).is_ok() {
            cells.extend((0..count).map(content));
        } else {
            self.is_incomplete.store(true, Relaxed);
        }
        cells
    }

    /// Remembers a use, and gives a rival of it. For a plain write, `data` gives each byte by its index.
    pub fn note(
        &self,
        order: &Order,
        (record, manner): (Record, Manner),
        addresses: Range<usize>,
        data: impl Fn(usize) -> u8,
    ) -> Option<Record> {
        let (actor, first, mut rival) = (record.actor()?, addresses.start, None);
        let create =
            |_| Box::new(Page { cell_bytes: WORD_BYTES, users: Default::default(), written: [0; _] });
        self.pages.each(addresses, create, |page, within| {
            if (within.start | within.end) % page.cell_bytes != 0 {
                for words in page.users.iter_mut().filter(|words| !words.is_empty()) {
                    *words = self.cells(PAGE_BYTES, |byte| words[byte / WORD_BYTES]);
                }
                page.cell_bytes = 1;
            }
            if page.users[manner as usize].is_empty() {
                page.users[manner as usize] = self.cells(PAGE_BYTES / page.cell_bytes, |_| [Record::NONE; 2]);
            }
            for start in within.step_by(page.cell_bytes) {
                let (cell, mut repeats) = (start % PAGE_BYTES / page.cell_bytes, manner == Manner::Write);
                for address in (start..start + page.cell_bytes).filter(|_| manner == Manner::Write) {
                    let byte = data(address - first);
                    repeats &= std::mem::replace(&mut page.written[address % PAGE_BYTES], byte) == byte;
                }
                let manners = rivals(manner).iter().filter(|other| !(repeats && **other == Manner::Write));
                let mut users = manners.filter_map(|other| page.users[*other as usize].get(cell)).flatten();
                let races =
                    |user: &&Record| user.actor().is_some_and(|own| !order.holds(own, user.time, actor));
                rival = rival.or_else(|| users.find(races).copied());
                if let Some(users) = page.users[manner as usize].get_mut(cell) {
                    remember(users, record, actor);
                }
            }
        });
        rival
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_room_a_race_is_missed_and_that_is_known() {
        for (room, is_found) in [(1 << 20, true), (100, false)] {
            let (history, order) = (History::new(room), Order::default());
            let write = |item: u8| {
                let record = Record::new(Actor { item: item.into(), epoch: 0 }, 0, 0);
                history.note(&order, (record, Manner::Write), 4096..4100, |_| item).is_some()
            };
            assert_eq!((write(1), write(2), history.is_incomplete()), (false, is_found, !is_found));
        }
    }
}
