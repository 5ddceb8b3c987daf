//! Looks up short tables with permutations, which take a tenth of a gather's time.

use bulkhead_llvm::{IntPredicate::*, Opcode::*, Type, Value};

use super::addresses::Addresses;
use super::body::Body;

const PAGE_BYTES: i64 = 4096;
/// How many elements before lane 0's the others may read.
const LEAD: i64 = 2;

impl Body<'_> {
    /// The same addresses, counted from a little before lane 0's. They stay as they are if that lane is idle.
    pub fn around_first_lane(&self, addresses: Addresses, mask: Value) -> Addresses {
        let (wide, Addresses::Indexed { root, indices, scale }) = (self.wide, addresses) else {
            unreachable!("near loads are indexed")
        };
        let first = wide.sub(wide.extract(wide.freeze(indices), wide.types.i32(0)), wide.types.i32(LEAD));
        // Active lanes lie in one small object, so no difference of their indices wraps.
        let first = wide.select(wide.extract(mask, wide.types.i32(0)), first, wide.types.i32(0));
        Addresses::Indexed {
            root: wide.index(self.bytes(scale), root, &[first]),
            indices: wide.sub(indices, wide.broadcast(first)),
            scale,
        }
    }

    /// `word-gathers`: each element of up to three bytes comes within a word that starts at most three bytes before it.
    /// That word lies in the aligned words that the element itself touches, so in its pages.
    pub fn gather_in_words(&self, ty: Type, addresses: Addresses, mask: Value) -> Value {
        let (wide, bytes) = (self.wide, self.layout.store_size(ty) as i32);
        let (int, words) = (wide.types.int(32), wide.ty(wide.types.int(32)));
        let lead = |low: Value| {
            let spare = words.constant((4 - bytes).into());
            wide.freeze(wide.intrinsic("llvm.umin", words, &[wide.and(low, words.constant(3)), spare]))
        };
        let (before, starts) = match addresses {
            Addresses::Indexed { root, indices, scale } => {
                let offsets = wide.mul(indices, words.constant(scale));
                let before = lead(wide.add(wide.broadcast(wide.cast(LLVMPtrToInt, root, int)), offsets));
                (before, wide.offset(root, wide.sub(offsets, before)))
            }
            _ => {
                let pointers = self.pointers(addresses);
                let before = lead(wide.cast(LLVMPtrToInt, pointers, words));
                (before, wide.offset(pointers, wide.sub(words.zero(), before)))
            }
        };
        let found = wide.freeze(wide.intrinsic("llvm.masked.gather", words, &[starts, mask, words.zero()]));
        let shifted = wide.lshr(found, wide.shl(before, words.constant(3)));
        let narrow = match bytes {
            3 => {
                let all = wide.bitcast(shifted, wide.types.int(8).vector(4 * wide.width));
                wide.pick(all, (0..3 * wide.width as i32).map(|at| at / 3 * 4 + at % 3))
            }
            _ => wide.resize(shifted, wide.ty(wide.types.int(8 * bytes as u32)), false),
        };
        wide.bitcast(narrow, wide.ty(ty))
    }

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
