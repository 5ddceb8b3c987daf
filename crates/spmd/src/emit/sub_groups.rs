//! Votes and shuffles. A vector holds one sub-group, or several side by side.

use bulkhead_llvm::{IntPredicate::LLVMIntNE, Value};

use super::body::{Body, Part};

impl Body<'_> {
    /// Some bits of each lane's number.
    pub fn lane_numbers(&self, bits: u32) -> Value {
        Value::vector(&Vec::from_iter(
            (0..self.wide.width).map(|lane| self.wide.types.i32((lane & bits).into())),
        ))
    }

    /// A scalar if the vector is one sub-group.
    pub fn ballot(&self, call: Value, part: Part) -> Value {
        let (wide, votes, size) =
            (self.wide, self.vector(call.operand(0), part.index), self.shapes.premises.sub_group_size);
        let yes = wide.both(part.mask, wide.freeze(wide.compare(LLVMIntNE, votes, votes.ty().zero())));
        let all = wide.resize(wide.bits(yes), call.ty(), false);
        if wide.width == size {
            return all;
        }
        let own = wide.lshr(wide.broadcast(all), self.lane_numbers(!(size - 1)));
        wide.and(own, own.ty().constant((1 << size) - 1))
    }

    /// A scalar if the vector is one sub-group, and all its lanes name the same source.
    pub fn sub_group_shuffle(&self, call: Value, part: usize) -> Value {
        let (wide, size, source) = (self.wide, self.shapes.premises.sub_group_size, call.operand(1));
        let values = wide.freeze(self.vector(call.operand(0), part));
        let within = |from: Value| {
            let defined = if from.is_constant() && !from.is_undefined() { from } else { wide.freeze(from) };
            wide.and(defined, from.ty().constant(i64::from(size) - 1))
        };
        if self.shapes.of(call).is_uniform() {
            return wide.extract(values, within(self.base(source, part)));
        }
        wide.permute(values, wide.or(within(self.vector(source, part)), self.lane_numbers(!(size - 1))))
    }
}
