//! How a range becomes launches of blocks.

use std::array;

use bulkhead_protocol::code::Schedule;
use bulkhead_protocol::gpu::{Grid, ITEMS_PER_THREAD, MAX_ITEM_BLOCK, MAX_LOCAL_SIZE, WARP_SIZE};
use bulkhead_runtime::device::NdRange;

const MOST_BLOCKS: [u64; 3] = [i32::MAX as u64, u16::MAX as u64, u16::MAX as u64];
/// From this many work-items on, every multiprocessor has work even if blocks are as large as they can be.
const PLENTY_OF_ITEMS: u64 = 1 << 19;

fn largest_divisor(of: u64, most: u64) -> u64 {
    (1..=most.min(of)).rfind(|length| of.is_multiple_of(*length)).unwrap_or(1)
}

/// For a launch that gives none.
pub fn choose_local_size(size: [u64; 3]) -> [u64; 3] {
    let [x, y, z] = bulkhead_backend::local_size::choose(size);
    [x, y, largest_divisor(z, MAX_LOCAL_SIZE[2].into())]
}

/// The block for a kernel that cannot tell its group. It has the shape of the group as far as that pays, and
/// divides the range in all dimensions but the first.
fn block_of_items(size: [u64; 3], local_size: [u64; 3]) -> [u64; 3] {
    let (most, warp) = (u64::from(MAX_ITEM_BLOCK), u64::from(WARP_SIZE));
    // A warp should touch neighbouring memory.
    let x = local_size[0].max(size[0].min(warp / 4)).min(most);
    let y = largest_divisor(size[1], local_size[1].min(most / x));
    let z = largest_divisor(size[2], local_size[2].min(most / x / y));
    let is_large = size.into_iter().fold(1, u64::saturating_mul) >= PLENTY_OF_ITEMS;
    let wanted = if is_large { most } else { 2 * warp };
    [(x * (wanted / (x * y * z)).max(1)).min(size[0]), y, z]
}

/// For code whose threads can run several items. Unless that is forced, every multiprocessor keeps work, and each
/// warp's items start as well aligned as the first.
pub fn item_stride(range: &NdRange, is_forced: bool) -> u64 {
    let (share, warp) = (range.size[0] / u64::from(ITEMS_PER_THREAD), u64::from(WARP_SIZE));
    match is_forced {
        true => share,
        false if range.items() >= u64::from(ITEMS_PER_THREAD) * PLENTY_OF_ITEMS => share / warp * warp,
        false => 0,
    }
}

/// One launch.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    pub grid: Grid,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

/// Calls `launch` for each piece of the range.
pub fn cover<E>(
    range: &NdRange,
    local_size: [u64; 3],
    (schedule, item_stride): (Schedule, u64),
    mut launch: impl FnMut(&Piece) -> Result<(), E>,
) -> Result<(), E> {
    let (mut size, may_overhang) = (range.size, schedule == Schedule::Items);
    size[0] -= item_stride * u64::from(ITEMS_PER_THREAD - 1);
    let block = if may_overhang { block_of_items(size, local_size) } else { local_size };
    let mut piece = Piece::default();
    piece.grid = Grid {
        item_stride,
        global_size: range.size,
        global_offset: range.offset,
        num_groups: array::from_fn(|axis| range.size[axis].div_ceil(local_size[axis])),
        local_size,
        work_dim: range.dimensions.into(),
        ..piece.grid
    };
    let mut start = [0; 3];
    loop {
        let mut end = size;
        for axis in 0..3 {
            let left = size[axis] - start[axis];
            let threads = block[axis].min(left);
            let blocks =
                if may_overhang { left.div_ceil(threads) } else { left / threads }.min(MOST_BLOCKS[axis]);
            (piece.blocks[axis], piece.threads[axis]) = (blocks as u32, threads as u32);
            piece.grid.first_id[axis] = range.offset[axis] + start[axis];
            piece.grid.first_group[axis] = start[axis] / block[axis];
            end[axis] = start[axis] + left.min(blocks * threads);
        }
        piece.grid.row_length = size[0] - start[0];
        launch(&piece)?;
        let Some(axis) = (0..3).find(|axis| end[*axis] < size[*axis]) else { return Ok(()) };
        start[..axis].fill(0);
        start[axis] = end[axis];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launches(size: [u64; 3], local_size: [u64; 3], schedule: Schedule) -> Vec<Piece> {
        let (range, mut pieces) = (NdRange { dimensions: 3, size, offset: [5, 0, 0] }, Vec::new());
        let keep = |piece: &Piece| {
            pieces.push(piece.clone());
            Ok::<_, ()>(())
        };
        cover(&range, local_size, (schedule, 0), keep).unwrap();
        pieces
    }

    #[test]
    fn short_groups_and_long_ranges_get_launches_of_their_own() {
        let pieces = launches([10, 2 * 65536, 1], [4, 2, 1], Schedule::Groups);
        let shapes = pieces
            .iter()
            .map(|piece| (piece.grid.first_id, piece.grid.first_group, piece.blocks, piece.threads));
        assert_eq!(
            Vec::from_iter(shapes),
            [
                ([5, 0, 0], [0, 0, 0], [2, 65535, 1], [4, 2, 1]),
                ([13, 0, 0], [2, 0, 0], [1, 65535, 1], [2, 2, 1]),
                ([5, 131070, 0], [0, 65535, 0], [2, 1, 1], [4, 2, 1]),
                ([13, 131070, 0], [2, 65535, 0], [1, 1, 1], [2, 2, 1]),
            ]
        );
    }

    #[test]
    fn items_fill_blocks_whatever_the_local_size() {
        let threads = |size, local_size| {
            let [piece] = &launches(size, local_size, Schedule::Items)[..] else {
                panic!("several launches")
            };
            assert!((1..3).all(|axis| u64::from(piece.blocks[axis] * piece.threads[axis]) == size[axis]));
            piece.threads
        };
        assert_eq!(threads([1_000_003, 1, 1], [1, 1, 1]), [256, 1, 1]);
        assert_eq!(threads([4096, 4096, 1], [32, 32, 1]), [32, 8, 1]);
        assert_eq!(threads([4096, 1, 1], [128, 1, 1]), [128, 1, 1]);
        assert_eq!(threads([3, 10, 7], [1, 4, 7]), [3, 2, 7]);
    }

    #[test]
    fn a_chosen_local_size_is_no_deeper_than_a_block() {
        assert_eq!(choose_local_size([1, 1, 250]), [1, 1, 50]);
    }
}
