//! The device's side of the checked mode's higher level, whose code calls in for each access.
//! `bulkhead_protocol::watch` describes the calls.

mod history;
mod marks;
mod order;
mod pages;

use std::ops::Range;
use std::{array, ptr};

use bulkhead_protocol::check::{Check, Legend};
use bulkhead_protocol::watch::{Event, GROUP_SHIFT, Manner, Origin, Space};
use bulkhead_runtime::device::{Launch, NdRange};

use self::history::{History, Record};
use self::marks::{Mark, Marks};
use self::order::{Actor, Order};
use super::findings::{Fault, Findings};

/// The records for races may take this share of the device's memory.
const MEMORY_DIVISOR: u64 = 4;

/// Turns the numbers by which calls name work-items into global ids.
#[derive(Clone, Copy)]
pub struct Grid {
    range: NdRange,
    local_size: [u64; 3],
}

impl Grid {
    pub fn of(launch: &Launch<'_>) -> Self {
        Self { range: launch.range, local_size: launch.local_size }
    }

    pub fn global_id(self, item: u64) -> [u64; 3] {
        let (mut group, mut local) = (item >> GROUP_SHIFT, item & ((1 << GROUP_SHIFT) - 1));
        array::from_fn(|axis| {
            let (size, groups) =
                (self.local_size[axis], self.range.size[axis].div_ceil(self.local_size[axis]));
            let position = group % groups * size + local % size;
            (group, local) = (group / groups, local / size);
            position.wrapping_add(self.range.offset[axis])
        })
    }
}

/// What is known of memory during one launch.
pub struct Watcher<'a> {
    legend: &'a Legend,
    findings: &'a Findings<'a>,
    grid: Grid,
    marks: Marks,
    history: History,
    order: Order,
}

struct Access {
    site: u32,
    actor: Actor,
    space: Space,
    object: u32,
    offset: i64,
    addresses: Range<usize>,
}

impl<'a> Watcher<'a> {
    pub fn new(legend: &'a Legend, findings: &'a Findings<'a>, launch: &Launch<'_>) -> Self {
        let history = History::new(launch.device.description().memory_bytes / MEMORY_DIVISOR);
        Self {
            legend,
            findings,
            grid: Grid::of(launch),
            marks: Marks::default(),
            history,
            order: Order::default(),
        }
    }

    pub fn may_have_missed_races(&self) -> bool {
        self.history.is_incomplete()
    }

    fn look_for_race(&self, access: &Access, manner: Manner, data: impl Fn(usize) -> u8) {
        if access.space != Space::Global {
            return;
        }
        let record = Record::new(access.actor, access.site, self.order.now());
        if let Some(rival) = self.history.note(&self.order, (record, manner), access.addresses.clone(), data)
        {
            let (site, object) = (access.site as usize, access.object as usize);
            let item = self.grid.global_id(access.actor.item);
            // The launch goes on: a race keeps no loop from ending.
            self.findings.add(Fault { site, object, offset: access.offset, detail: rival.user, item });
        }
    }

    fn load(&self, access: &Access, manner: Manner) -> u64 {
        self.look_for_race(access, manner, |_| 0);
        let (mut bits, mut origin) = (0, Origin::default());
        self.marks.each(access.space, access.actor.group(), access.addresses.clone(), |index, mark| {
            bits |= u64::from(mark.bits) << (8 * index);
            origin = if mark.bits != 0 && origin.read().is_none() { mark.origin } else { origin };
        });
        if origin.read().is_none() {
            origin = Origin::new(access.object as usize, Some(access.site as usize));
        }
        u64::from(origin.0) << 32 | bits
    }

    /// `content` gives each byte and its mark by its index.
    fn store(&self, access: &Access, manner: Manner, content: impl Fn(usize) -> (u8, Mark)) {
        self.look_for_race(access, manner, |index| content(index).0);
        let group = access.actor.group();
        self.marks
            .each(access.space, group, access.addresses.clone(), |index, mark| *mark = content(index).1);
    }

    /// # Safety
    /// `from` is 0, or the access's length can be read there.
    unsafe fn copy(&self, access: &Access, from: usize, space: Space) {
        // The two ends may overlap, and may share a lock.
        let mut content = Vec::new();
        if from != 0 && content.try_reserve_exact(access.addresses.len()).is_ok() {
            self.marks.each(
                space,
                access.actor.group(),
                from..from + access.addresses.len(),
                |index, mark| {
                    // SAFETY: the caller's promise. Another thread may be writing, if the kernel has a race.
                    content.push((
                        unsafe { ptr::with_exposed_provenance::<u8>(from + index).read_volatile() },
                        *mark,
                    ));
                },
            );
        }
        self.store(access, Manner::Write, |index| content.get(index).copied().unwrap_or_default());
    }
}

/// # Safety
/// The arguments are as `WATCH_SYMBOL` describes them, and the kernel is about to make the access.
pub unsafe extern "C" fn watch(
    watcher: &Watcher,
    site: u32,
    item: u64,
    epoch: u32,
    space: u32,
    object: u32,
    offset: i64,
    address: usize,
    bytes: usize,
    data: u64,
    mark: u64,
) -> u64 {
    let Some(Check::Watch(event)) = watcher.legend.sites.get(site as usize).map(|site| site.check) else {
        return 0;
    };
    let (actor, addresses) = (Actor { item, epoch }, address..address.saturating_add(bytes));
    let access = Access { site, actor, space: Space::from_number(space.into()), object, offset, addresses };
    let byte = |index: usize| {
        (
            data.to_le_bytes()[index],
            Mark { bits: mark.to_le_bytes()[index], origin: Origin((mark >> 32) as u32) },
        )
    };
    match event {
        Event::Fence => watcher.order.fence(actor),
        _ if address == 0 => {}
        Event::Load(manner) => return watcher.load(&access, manner),
        Event::Store(manner) => watcher.store(&access, manner, byte),
        Event::Scan => watcher.look_for_race(&access, Manner::Read, |_| 0),
        // SAFETY: the source has passed the kernel's test of its bounds.
        Event::Copy => unsafe { watcher.copy(&access, data as usize, Space::from_number(mark)) },
        Event::Fill => watcher.store(&access, Manner::Write, |_| byte(0)),
        Event::Release { is_ordered } => watcher.order.release(actor, address, is_ordered),
        Event::Acquire => watcher.order.acquire(actor, address),
    }
    0
}
