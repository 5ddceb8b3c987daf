//! Ranges, group sizes and arguments.

use bulkhead_protocol::code::LARGE_RANGE;
use fastrand::Rng;

use super::MOST_GROUP_ITEMS;
use crate::launch::Launch;

/// From this many work-items, the compiler makes bigger code.
pub const LARGE: usize = LARGE_RANGE as usize;
const SIDES: [usize; 16] = [1, 1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 17, 32, 33, 64, 100];

fn pick(rng: &mut Rng, choices: &[usize]) -> usize {
    choices[rng.usize(..choices.len())]
}

pub fn launch(rng: &mut Rng, grouped: bool) -> Launch {
    let dimensions = pick(rng, &[1, 1, 2, 2, 3]);
    let (items, most_doublings) = if rng.u32(0..6) == 0 { (LARGE..LARGE * 5 / 4, 14) } else { (1..1500, 3) };
    let short_groups = rng.u32(0..8) == 0;
    let (local, global) = loop {
        let local: Vec<_> = (0..dimensions).map(|_| pick(rng, &SIDES)).collect();
        let mut extent = |&side: &usize| {
            let most_groups = 1 << rng.u32(0..=most_doublings);
            side * rng.usize(1..=most_groups) + if short_groups { rng.usize(..side) } else { 0 }
        };
        let global: Vec<_> = local.iter().map(&mut extent).collect();
        if local.iter().product::<usize>() <= MOST_GROUP_ITEMS && items.contains(&global.iter().product()) {
            break (local, global);
        }
    };
    // The largest offsets make 32-bit ids wrap in the middle of the range.
    let offsets: &[usize] = match rng.u32(0..10) {
        0 => &[0, (1 << 31) - 5, (1 << 32) - 11],
        1..4 => &[0, 1, 3, 16, 250],
        _ => &[0],
    };
    Launch {
        local: if grouped || rng.u32(0..5) < 3 { local } else { Vec::new() },
        offset: (0..dimensions).map(|_| pick(rng, offsets)).collect(),
        scalars: vec![rng.usize(0..6), rng.usize(1..global[0] + 8), u32::MAX as usize - rng.usize(0..40)],
        global,
    }
}
