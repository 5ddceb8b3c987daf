//! How a range becomes launches of blocks.

use std::array;

use bulkhead_protocol::code::Schedule;
use bulkhead_protocol::gpu::{Grid, MAX_ITEM_BLOCK, MAX_LOCAL_SIZE, WARP_SIZE};
use bulkhead_runtime::device::NdRange;

const MOST_BLOCKS: [u64; 3] = [i32::MAX as u64, u16::MAX as u64, u16::MAX as u64];
/// From this many work-items on, every multiprocessor has work even if blocks are as large as they can be.
const PLENTY_OF_ITEMS: u64 = 1 << 19;

fn largest_divisor(of: u64, most: u64) -> u64 {
    (1..=most.min(of)).rfind(|length| of.is_multiple_of(*length)).unwrap_or(1)
}

/// For a launch that gives none.
pub fn choose_local_size(size: [u64; 3]) -> [u64; 3] {
    let [x, y, z] = bulkhead_cpu::shared::choose_local_size(size);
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

/// Blocks of one length that follow each other along an axis.
#[derive(Clone, Copy)]
struct Run {
    first_item: u64,
    blocks: u64,
    length: u64,
}

/// The last blocks are shorter, unless they may reach past the end.
fn runs(size: u64, length: u64, most: u64, may_overhang: bool) -> impl Iterator<Item = Run> + Clone {
    let whole = if may_overhang { size.div_ceil(length) } else { size / length };
    let full = (0..whole).step_by(most as usize).map(move |first| Run {
        first_item: first * length,
        blocks: most.min(whole - first),
        length,
    });
    let rest = size % length;
    full.chain((rest != 0 && !may_overhang).then_some(Run {
        first_item: size - rest,
        blocks: 1,
        length: rest,
    }))
}

/// One launch.
#[derive(Debug)]
pub struct Piece {
    pub grid: Grid,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

pub fn pieces(range: NdRange, local_size: [u64; 3], schedule: Schedule) -> impl Iterator<Item = Piece> {
    let (size, is_items) = (range.size, schedule == Schedule::Items);
    let block = if is_items { block_of_items(size, local_size) } else { local_size };
    let [xs, ys, zs] = array::from_fn(|axis| runs(size[axis], block[axis], MOST_BLOCKS[axis], is_items));
    let rows = zs.flat_map(move |z| ys.clone().map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| xs.clone().map(move |x| [x, y, z])).map(move |runs: [Run; 3]| Piece {
        grid: Grid {
            first_id: array::from_fn(|axis| range.offset[axis] + runs[axis].first_item),
            first_group: array::from_fn(|axis| runs[axis].first_item / block[axis]),
            row_length: size[0] - runs[0].first_item,
            global_size: size,
            global_offset: range.offset,
            num_groups: array::from_fn(|axis| size[axis].div_ceil(local_size[axis])),
            local_size,
            work_dim: range.dimensions.into(),
        },
        blocks: runs.map(|run| run.blocks as u32),
        threads: runs.map(|run| run.length as u32),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launches(size: [u64; 3], local_size: [u64; 3], schedule: Schedule) -> Vec<Piece> {
        pieces(NdRange { dimensions: 3, size, offset: [5, 0, 0] }, local_size, schedule).collect()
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
