//! `transposes`: takes the lanes' short vectors apart into components, and puts them together. It has no condition.
//!
//! Before AVX-512 a shuffle of two registers is one instruction only within blocks of 128 bits. So whole blocks are
//! moved first, and each round then separates even elements from odd ones. LLVM finds neither step by itself.

use bulkhead_llvm::{Type, Value};
use bulkhead_protocol::tuning::Optimisation::Transposes;

use super::body::Body;

const BLOCK_BYTES: u64 = 16;

impl Body<'_> {
    /// The elements in a block, if vectors of this type suit the method.
    fn block_length(&self, ty: Type) -> Option<i32> {
        let (bytes, target) = (self.layout.size(ty.scalar()), self.options.target);
        let suits = matches!(ty.lanes(), 2 | 4 | 8 | 16)
            && matches!(self.layout.bits(ty.scalar()), 32 | 64)
            && bytes * u64::from(self.wide.width) >= BLOCK_BYTES
            && !target.has_predication();
        (suits && self.options.applies(Transposes)).then_some((BLOCK_BYTES / bytes) as i32)
    }

    /// One component of all lanes. LLVM merges the steps that it shares with the others.
    pub fn transposed_component(&self, all: Value, ty: Type, component: u32) -> Option<Value> {
        let (wide, block) = (self.wide, self.block_length(ty)?);
        let (width, count) = (wide.width as i32, ty.lanes() as i32);
        let row =
            |row: i32| wide.pick(all, (0..width).map(|at| (at / block * count + row) * block + at % block));
        let mut rows: Vec<Value> = (0..count).map(row).collect();
        for round in 0..count.ilog2() {
            let source = |at: i32| {
                let place = 2 * (at % block) + (component >> round & 1) as i32;
                place / block * width + at / block * block + place % block
            };
            rows =
                rows.chunks(2).map(|pair| wide.shuffle(pair[0], pair[1], (0..width).map(source))).collect();
        }
        Some(rows[0])
    }

    pub fn transposed_whole(&self, components: &[Value], ty: Type) -> Option<Value> {
        let (wide, block) = (self.wide, self.block_length(ty)?);
        let (width, count, mut rows) = (wide.width as i32, components.len(), components.to_vec());
        for _ in 0..count.ilog2() {
            let merged = |row: usize| {
                let half = row as i32 % 2 * block / 2;
                let source = |at: i32| at % 2 * width + at / block * block + half + at % block / 2;
                wide.shuffle(rows[row / 2], rows[row / 2 + count / 2], (0..width).map(source))
            };
            rows = (0..count).map(merged).collect();
        }
        let source =
            |at: i32| at / block % count as i32 * width + at / block / count as i32 * block + at % block;
        Some(wide.pick(wide.concatenate(&rows), (0..width * count as i32).map(source)))
    }
}
