//! Looks up short tables with permutations, which take a tenth of a gather's time.

use bulkhead_llvm::{IntPredicate::*, Opcode::LLVMPtrToInt, Value};

use super::addresses::Addresses;
use super::body::Body;

const PAGE_BYTES: i64 = 4096;

impl Body<'_> {
    /// Loads a word for each lane, from the first `words` if all lanes lie there, and otherwise by `gather`.
    pub fn look_up(
        &self,
        addresses: Addresses,
        words: u32,
        mask: Value,
        gather: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        let Addresses::Indexed { root, indices, scale: 4 } = addresses else { return gather() };
        let (wide, ty, long) = (self.wide, indices.ty(), self.wide.types.int(64));
        let (words, indices) = (i64::from(words.next_multiple_of(wide.width)), wide.freeze(indices));
        let is_near = wide.or(wide.compare(LLVMIntULT, indices, ty.constant(words)), wide.not(mask));
        // The table may be shorter, but all of the page that an active lane reads can be read.
        let address = wide.freeze(wide.cast(LLVMPtrToInt, root, long));
        let in_page = wide.and(address, long.constant(PAGE_BYTES - 1));
        let fits_page = wide.compare(LLVMIntULE, in_page, long.constant(PAGE_BYTES - 4 * words));
        let permute = if wide.width == 16 { "llvm.x86.avx512.permvar.si.512" } else { "llvm.x86.avx2.permd" };
        let piece = |first: i64| {
            let row = wide.freeze(wide.load_aligned(ty, wide.offset_by(root, 4 * first), 1));
            wide.intrinsic(permute, ty, &[row, indices])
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
