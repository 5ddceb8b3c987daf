//! Looks up short tables with permutations, which take a tenth of a gather's time.

use bulkhead_llvm::{IntPredicate::*, Opcode::*, Type, Value};

use super::addresses::Addresses;
use super::body::Body;

const PAGE_BYTES: i64 = 4096;

impl Body<'_> {
    /// Loads a value for each lane, from the first `words` if all lanes lie there, and otherwise by `gather`.
    pub fn look_up(
        &self,
        ty: Type,
        addresses: Addresses,
        words: u32,
        mask: Value,
        gather: impl Fn(Type, Addresses) -> Option<Value>,
    ) -> Option<Value> {
        let (wide, int, bits) = (self.wide, self.wide.types.int(32), self.layout.bits(ty) as u32);
        let Addresses::Indexed { root, indices, scale } = addresses else {
            unreachable!("a table is indexed")
        };
        if bits == 32 {
            return self.look_up_words(root, indices, words, mask, || gather(ty, addresses));
        }
        let skew = wide.freeze(wide.and(wide.cast(LLVMPtrToInt, root, int), int.constant(3)));
        let within_words =
            || self.look_up_within_words(ty, (root, indices, scale), skew, words, mask, &gather);
        if bits == 8 {
            return within_words();
        }
        // Applications hand over memory of any alignment, and at an odd address a `short` may straddle two words.
        let is_even = wide.compare(LLVMIntEQ, wide.and(skew, int.constant(1)), int.zero());
        let straddling =
            || gather(ty, addresses).map(|loaded| wide.bitcast(loaded, wide.ty(wide.types.int(bits))));
        wide.choose(is_even, Some(true), within_words, straddling)
    }

    /// `skew` is how far the root lies into its word. An aligned word lies in one page, so all of it can be read.
    fn look_up_within_words(
        &self,
        ty: Type,
        (root, indices, scale): (Value, Value, i64),
        skew: Value,
        words: u32,
        mask: Value,
        gather: impl Fn(Type, Addresses) -> Option<Value>,
    ) -> Option<Value> {
        let (wide, int, bits) = (self.wide, self.wide.types.int(32), self.layout.bits(ty) as u32);
        let constant = |number| indices.ty().constant(number);
        let bytes = wide.add(wide.mul(indices, constant(scale)), wide.broadcast(skew));
        let root = wide.offset(root, wide.sub(int.zero(), skew));
        let indices = wide.binary(LLVMAShr, bytes, constant(2));
        let holders = || gather(int, Addresses::Indexed { root, indices, scale: 4 });
        let found = wide.freeze(self.look_up_words(root, indices, words, mask, holders)?);
        let shifted = wide.lshr(found, wide.shl(wide.and(bytes, constant(3)), constant(3)));
        Some(wide.resize(shifted, wide.ty(wide.types.int(bits)), false))
    }

    fn look_up_words(
        &self,
        root: Value,
        indices: Value,
        words: u32,
        mask: Value,
        gather: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        let (wide, ty, long) = (self.wide, indices.ty(), self.wide.types.int(64));
        let (words, indices) = (i64::from(words.next_multiple_of(wide.width)), wide.freeze(indices));
        let is_near = wide.or(wide.compare(LLVMIntULT, indices, ty.constant(words)), wide.not(mask));
        // The table may be shorter, but all of the page that an active lane reads can be read.
        let address = wide.freeze(wide.cast(LLVMPtrToInt, root, long));
        let in_page = wide.and(address, long.constant(PAGE_BYTES - 1));
        let fits_page = wide.compare(LLVMIntULE, in_page, long.constant(PAGE_BYTES - 4 * words));
        let piece = |first: i64| {
            let row = wide.freeze(wide.load_aligned(ty, wide.offset_by(root, 4 * first), 1));
            match self.options.target.permute(wide.width) {
                Some(name) => wide.intrinsic(name, ty, &[row, indices]),
                None => wide.permute(row, indices),
            }
        };
        let from_registers = || {
            let later = (wide.width.into()..words).step_by(wide.width as usize);
            Some(later.fold(piece(0), |earlier, first| {
                wide.select(wide.compare(LLVMIntSLT, indices, ty.constant(first)), earlier, piece(first))
            }))
        };
        let is_short = wide.and(wide.and(wide.all(is_near), wide.any(mask)), fits_page);
        wide.choose(is_short, None, from_registers, || gather().map(|loaded| wide.bitcast(loaded, ty)))
    }
}
