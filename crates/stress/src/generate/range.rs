//! Ranges and group sizes.

use bulkhead_protocol::code::{LARGE_RANGE, LONG_EXTENT};
use fastrand::Rng;

use super::pattern::Choice;
use crate::case::Range;

/// From this many work-items, the compiler makes bigger code.
const LARGE: usize = LARGE_RANGE as usize;
const MOST_GROUP_ITEMS: usize = 256;
const SIDES: [usize; 16] = [1, 1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 17, 32, 33, 64, 100];

fn pick(rng: &mut Rng, choices: &[usize]) -> usize {
    choices[rng.usize(..choices.len())]
}

pub fn range(rng: &mut Rng, grouped: bool, choice: &Choice) -> Range {
    let dimensions = if choice.has("line") {
        1
    } else if choice.has("plane") {
        2
    } else {
        pick(rng, &[1, 1, 2, 2, 3])
    };
    let has_tiny_groups = choice.has("tiny-groups");
    let sides: &[usize] = if has_tiny_groups { &[1, 1, 1, 2, 3] } else { &SIDES };
    let (items, most_doublings) = match choice.has("large") {
        true => (LARGE..LARGE * 9 / 8, 14),
        false => (
            choice.limit("least").unwrap_or(1)..choice.limit("items").unwrap_or(1500),
            if has_tiny_groups { 6 } else { 3 },
        ),
    };
    // Few rows are too short for a vector.
    let least_row = match rng.u32(0..20) {
        _ if has_tiny_groups => 1,
        _ if choice.has("roomy") => 16,
        0 => 1,
        1..4 => 4,
        _ => 7,
    };
    let least_groups = if choice.has("many-groups") { 5 } else { 1 };
    let short_groups = rng.u32(0..8) == 0;
    let (local, global) = loop {
        let local: Vec<_> = (0..dimensions).map(|_| pick(rng, sides)).collect();
        let mut extent = |&side: &usize| {
            let most_groups = 1 << rng.u32(0..=most_doublings);
            side * rng.usize(1..=most_groups) + if short_groups { rng.usize(..side) } else { 0 }
        };
        let global: Vec<_> = local.iter().map(&mut extent).collect();
        let (group_items, all_items) = (local.iter().product::<usize>(), global.iter().product());
        let fits = local[0] >= least_row && group_items <= MOST_GROUP_ITEMS && items.contains(&all_items);
        let is_wide = !choice.has("plane") || global.iter().all(|side| *side > LONG_EXTENT as usize / 2);
        if fits && is_wide && all_items >= least_groups * group_items {
            break (local, global);
        }
    };
    // The largest offsets make 32-bit ids wrap in the middle of the range.
    let offsets: &[usize] = match rng.u32(0..10) {
        0 => &[0, (1 << 31) - 5, (1 << 32) - 11],
        1..4 => &[0, 1, 3, 16, 250],
        _ => &[0],
    };
    Range {
        local: if grouped || rng.u32(0..5) < 3 { local } else { Vec::new() },
        offset: (0..dimensions).map(|_| pick(rng, offsets)).collect(),
        global,
    }
}
