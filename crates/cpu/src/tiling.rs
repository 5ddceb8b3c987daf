//! Cuts a launch into numbered chunks for the pool, and turns runs of chunks into boxes for the code.

use std::array;
use std::ops::Range;

use bulkhead_protocol::abi::Tile;

/// A range of groups or work-items, seen as cells that are numbered along dimension 0 first.
#[derive(Debug)]
pub struct Tiling {
    extent: [u64; 3],
    cell: [u64; 3],
    cells: [u64; 3],
    total_cells: u64,
    cells_per_chunk: u64,
}

impl Tiling {
    /// Makes about `chunks` chunks, if there are that many cells. `None` if the cells cannot be counted.
    pub fn new(extent: [u64; 3], cell: [u64; 3], chunks: u32) -> Option<Self> {
        let cells = array::from_fn(|axis| extent[axis].div_ceil(cell[axis]));
        let total_cells = cells.iter().try_fold(1u64, |total, count| total.checked_mul(*count))?;
        let mut cells_per_chunk = total_cells.div_ceil(chunks.into()).max(1);
        if cells_per_chunk > cells[0] {
            // Whole rows make longer runs and fewer calls.
            cells_per_chunk = cells_per_chunk.checked_next_multiple_of(cells[0].max(1))?;
        }
        Some(Self { extent, cell, cells, total_cells, cells_per_chunk })
    }

    pub fn chunks(&self) -> u32 {
        self.total_cells.div_ceil(self.cells_per_chunk) as u32
    }

    /// Covers a run of chunks, in order, with at most five boxes.
    pub fn for_each_tile(&self, chunks: Range<u32>, mut run: impl FnMut(&Tile)) {
        if chunks.len() as u32 == self.chunks() && self.total_cells > 0 {
            return run(&Tile { begin: [0; 3], end: self.extent });
        }
        let first_cell = |chunk: u32| self.cells_per_chunk.saturating_mul(chunk.into()).min(self.total_cells);
        let (mut at, end) = (first_cell(chunks.start), first_cell(chunks.end));
        let [row, rows, _] = self.cells;
        while at < end {
            let first = [at % row, at / row % rows, at / row / rows];
            let left = end - at;
            let size = if first[0] != 0 || left < row {
                [left.min(row - first[0]), 1, 1]
            } else if first[1] != 0 || left < row * rows {
                [row, (left / row).min(rows - first[1]), 1]
            } else {
                [row, rows, left / (row * rows)]
            };
            let edge = |axis: usize, cell: u64| cell.saturating_mul(self.cell[axis]).min(self.extent[axis]);
            run(&Tile {
                begin: array::from_fn(|axis| edge(axis, first[axis])),
                end: array::from_fn(|axis| edge(axis, first[axis] + size[axis])),
            });
            at += size.iter().product::<u64>();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_cover_each_point_once_and_begin_on_a_cell() {
        for extent in [[1, 1, 1], [1000, 1, 1], [17, 9, 1], [5, 7, 11], [1, 1, 40], [64, 3, 2], [0, 1, 1]] {
            for cell in [[1, 1, 1], [16, 1, 1], [4, 4, 2]] {
                for (chunks, run) in [(1, 1), (7, 2), (128, 1), (128, 13), (u32::MAX, 29)] {
                    let tiling = Tiling::new(extent, cell, chunks).unwrap();
                    assert!(tiling.chunks() <= chunks);
                    let mut visits = vec![0; extent.iter().product::<u64>() as usize];
                    for first in (0..tiling.chunks()).step_by(run) {
                        tiling.for_each_tile(first..tiling.chunks().min(first + run as u32), |tile| {
                            let Tile { begin, end } = *tile;
                            assert!(
                                (0..3).all(|axis| begin[axis] % cell[axis] == 0 && begin[axis] < end[axis])
                            );
                            for z in begin[2]..end[2] {
                                for y in begin[1]..end[1] {
                                    for x in begin[0]..end[0] {
                                        visits[((z * extent[1] + y) * extent[0] + x) as usize] += 1;
                                    }
                                }
                            }
                        });
                    }
                    assert!(visits.iter().all(|count| *count == 1), "{tiling:?}");
                }
            }
        }
    }

    #[test]
    fn a_range_too_big_to_count_is_refused() {
        assert!(Tiling::new([1 << 40, 1 << 40, 1], [1; 3], 64).is_none());
    }
}
