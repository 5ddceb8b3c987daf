//! `high-products`: `mul_hi` of `uint`s, which random number generators are made of. It has no condition.
//!
//! Processors multiply the even words of a register into longs. LLVM would move each word to such a place and back.

use bulkhead_llvm::Opcode::*;
use bulkhead_llvm::Value;
use bulkhead_protocol::tuning::Optimisation::HighProducts;

use super::body::Body;

impl Body<'_> {
    /// For a truncation to 32 bits of `(ulong)a * b >> 32`.
    pub fn high_product(&self, cut: Value, part: usize) -> Option<Value> {
        let (wide, int) = (self.wide, self.wide.types.int(32));
        let shifted =
            Some(cut.operand(0)).filter(|at| cut.ty() == int && at.is(LLVMLShr) && at.ty().bits() == 64)?;
        let product = Some(shifted.operand(0))
            .filter(|at| at.is(LLVMMul) && shifted.operand(1).as_uint() == Some(32))?;
        let word = |factor: Value| match factor.as_uint() {
            Some(number) => (number >> 32 == 0).then(|| int.constant(number as i64)),
            None => factor.is(LLVMZExt).then(|| factor.operand(0)).filter(|from| from.ty() == int),
        };
        let (a, b) = (word(product.operand(0))?, word(product.operand(1))?);
        if wide.width < 4 || !self.options.applies(HighProducts) {
            return None;
        }
        let longs = wide.types.int(64).vector(wide.width / 2);
        // An idle lane's poison must not spread to its neighbour.
        let [a, b] = [a, b].map(|factor| wide.bitcast(wide.freeze(self.vector(factor, part)), longs));
        let of = |half: &dyn Fn(Value) -> Value| wide.bitcast(wide.mul(half(a), half(b)), wide.ty(int));
        let even = of(&|pairs| wide.and(pairs, longs.constant(u32::MAX.into())));
        let odd = of(&|pairs| wide.lshr(pairs, longs.constant(32)));
        let width = wide.width as i32;
        Some(wide.shuffle(
            even,
            odd,
            (0..width).map(|lane| if lane % 2 == 0 { lane + 1 } else { width + lane }),
        ))
    }
}
