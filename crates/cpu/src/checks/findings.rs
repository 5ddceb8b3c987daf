//! Collects the faults of one launch, as its code calls in with them.

use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::ffi::c_void;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::check::{Check, ESCAPE_SYMBOL, FAULT_SYMBOL, Legend};
use bulkhead_protocol::watch::WATCH_SYMBOL;

/// A refused read gives zero, on which a loop may go round for ever. So a launch is stopped after this many
/// faults, and a few more for each work-item.
const MOST_FAULTS: u64 = 1 << 20;
const MOST_FAULTS_PER_ITEM: u64 = 8;

#[derive(Clone, Copy)]
pub struct Fault {
    pub site: usize,
    pub object: usize,
    pub offset: i64,
    pub detail: u64,
    /// The work-item's global id.
    pub item: [u64; 3],
}

impl Fault {
    /// Faults come in any order, so the one of the lowest work-item stands for the others.
    pub fn rank(&self) -> [u64; 3] {
        let [x, y, z] = self.item;
        [z, y, x]
    }
}

#[derive(Default)]
pub struct Tally {
    /// For each site and object, one fault and how many there were.
    pub faults: BTreeMap<(usize, usize), (Fault, u64)>,
    count: u64,
    /// Some work-items did not run to their end.
    pub was_stopped: bool,
}

pub struct Findings<'a> {
    legend: &'a Legend,
    most_faults: u64,
    tally: Mutex<Tally>,
}

impl<'a> Findings<'a> {
    pub fn new(legend: &'a Legend, items: u64) -> Self {
        let most_faults = items.saturating_mul(MOST_FAULTS_PER_ITEM).saturating_add(MOST_FAULTS);
        Self { legend, most_faults, tally: Mutex::default() }
    }

    pub fn into_tally(self) -> Tally {
        self.tally.into_inner()
    }

    /// Says whether the tile has to be abandoned.
    pub fn add(&self, fault: Fault) -> bool {
        let is_barrier =
            |site: usize| self.legend.sites.get(site).is_some_and(|at| at.check == Check::Barrier);
        // A group resumes at one barrier, where items that waited at another would find no state of theirs.
        let is_torn = is_barrier(fault.site) && is_barrier(fault.detail as usize);
        let mut tally = self.tally.lock();
        let (first, count) = tally.faults.entry((fault.site, fault.object)).or_insert((fault, 0));
        if fault.rank() < first.rank() {
            *first = fault;
        }
        *count += 1;
        tally.count += 1;
        let stops = is_torn || tally.count > self.most_faults;
        tally.was_stopped |= stops;
        stops
    }
}

extern "C" fn note_fault(
    findings: &Findings,
    site: u32,
    object: u32,
    offset: i64,
    detail: u64,
    x: u64,
    y: u64,
    z: u64,
) -> u32 {
    findings
        .add(Fault { site: site as usize, object: object as usize, offset, detail, item: [x, y, z] })
        .into()
}

extern "C" fn escape() -> *mut c_void {
    // More than a `jmp_buf` takes on any processor.
    thread_local!(static BUFFER: UnsafeCell<[u128; 64]> = const { UnsafeCell::new([0; _]) });
    BUFFER.with(|buffer| buffer.get().cast())
}

// Only the addresses are taken, so the types do not matter.
unsafe extern "C" {
    fn _setjmp();
    fn _longjmp();
}

/// The address of a function that only checked code calls.
pub fn import(symbol: &str) -> Option<usize> {
    let function = match symbol {
        FAULT_SYMBOL => note_fault as *const (),
        WATCH_SYMBOL => super::watch::watch as *const (),
        ESCAPE_SYMBOL => escape as *const (),
        "_setjmp" => _setjmp as *const (),
        "_longjmp" => _longjmp as *const (),
        _ => return None,
    };
    Some(function as usize)
}
