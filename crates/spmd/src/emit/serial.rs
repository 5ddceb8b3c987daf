//! What has no wide form runs for one active lane after another.

use bulkhead_llvm::Opcode::LLVMStore;
use bulkhead_llvm::Type;
use bulkhead_llvm::{IntPredicate::LLVMIntNE, Value};

use super::body::{Body, Part};

impl Body<'_> {
    pub fn serially(&self, instruction: Value, part: Part) -> Option<Value> {
        self.lane_by_lane(instruction, part, false)
    }

    /// With `unroll`, full masks get straight code.
    pub fn lane_by_lane(&self, instruction: Value, part: Part, unroll: bool) -> Option<Value> {
        let (wide, ty) = (self.wide, instruction.ty());
        let is_wanted = !ty.is_void() && instruction.is_used();
        let is_uniform = |operand: Value| self.shapes.of(operand).is_uniform();
        let pointer = instruction.address().filter(|pointer| !is_uniform(*pointer));
        let addresses = pointer.map(|pointer| self.lane_addresses(pointer, part));
        let run = |lane: Value, address: Option<Value>, stored: Option<Value>| {
            let result = self.for_one_item(instruction, |operand| match (addresses, stored) {
                _ if is_uniform(operand) => self.base(operand, part.index),
                (Some(addresses), _) if pointer == Some(operand) => {
                    address.unwrap_or_else(|| self.address_of(addresses, lane))
                }
                (_, Some(stored)) => stored,
                _ => wide.lane(self.vector(operand, part.index), operand.ty(), lane),
            });
            result.filter(|_| is_wanted)
        };
        let unrolled = || {
            let known = addresses.map(|addresses| self.spilled_addresses(addresses)).unwrap_or_default();
            let each = |lane: u32| run(wide.types.i32(lane.into()), known.get(lane as usize).copied(), None);
            let results: Vec<Value> = (0..wide.width).filter_map(each).collect();
            is_wanted.then(|| wide.gather_lanes(&results))
        };
        let looped = || {
            self.if_active(part, wide.ty(ty), || {
                let all_bits = wide.resize(wide.bits(part.mask), wide.types.int(wide.width.max(32)), false);
                // A register with one lane replaced goes through memory and back, which stalls the processor.
                let spill = |value: Value, narrow: Type| {
                    let is_packed = !narrow.is_aggregate()
                        && self.layout.bits(narrow.scalar()) == 8 * self.layout.size(narrow.scalar());
                    is_packed.then(|| wide.store(value, self.tile.spare(value.ty())).operand(1))
                };
                let collected = is_wanted.then(|| spill(wide.ty(ty).zero(), ty)).flatten();
                let stored = instruction.is(LLVMStore).then(|| instruction.operand(0));
                let stored = stored.filter(|value| value.ty().is_vector() && !is_uniform(*value));
                let source = stored.and_then(|value| spill(self.vector(value, part.index), value.ty()));
                let (before, each) = (wide.block(), wide.new_block("lane"));
                wide.jump(each);
                wide.go_to_end(each);
                let left = wide.phi(all_bits.ty(), &[(all_bits, before)]);
                let so_far = (is_wanted && collected.is_none())
                    .then(|| wide.phi(wide.ty(ty), &[(wide.ty(ty).zero(), before)]));
                let lane = wide.lowest(left);
                let own = |all: Value, narrow: Type| {
                    wide.index(self.bytes(self.layout.store_size(narrow) as i64), all, &[lane])
                };
                let load =
                    |(all, value): (Value, Value)| wide.load_aligned(value.ty(), own(all, value.ty()), 1);
                let result = run(lane, None, source.zip(stored).map(load));
                if let Some((result, all)) = result.zip(collected) {
                    wide.store_aligned(result, own(all, ty), 1);
                }
                let results = result.zip(so_far).map(|(result, so_far)| wide.with_lane(so_far, result, lane));
                let rest = wide.and(left, wide.sub(left, left.ty().constant(1)));
                left.add_incoming(rest, wide.block());
                so_far
                    .zip(results)
                    .into_iter()
                    .for_each(|(so_far, results)| so_far.add_incoming(results, wide.block()));
                let after = wide.new_block("");
                wide.branch(wide.compare(LLVMIntNE, rest, rest.ty().zero()), each, after);
                wide.go_to_end(after);
                results.or(collected.map(|all| wide.load(wide.ty(ty), all)))
            })
        };
        let results = if wide.width == 1 {
            self.if_active(part, ty, || run(wide.types.i32(0), None, None))
        } else if !unroll || part.is_partial && !wide.is_full(part.mask) {
            looped()
        } else if wide.is_full(part.mask) {
            unrolled()
        } else {
            wide.choose(wide.all(part.mask), Some(true), unrolled, looped)
        };
        results.or((!ty.is_void()).then(|| wide.ty(ty).poison()))
    }
}
