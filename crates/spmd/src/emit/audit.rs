//! In an audit, generated code tests the analyses' claims where it relies on them.
//!
//! Every integer and pointer then has a vector form too, made from its operands' vectors with no flag and no claim.
//! That is compared with what the base and the stride say: at each access, and at each branch that is taken for
//! uniform. Only those count, since LLVM computes values early that overflow in lanes which never use them.

use std::mem::offset_of;

use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_llvm::{IntPredicate::*, Opcode::*, Value};
use bulkhead_protocol::abi::{Claim, Launch, REFUTED_SYMBOL};
use bulkhead_protocol::code::{NARROW_ID_LIMIT, Variant};

use super::TileContext;
use super::body::{Body, Part};
use super::wide::Wide;
use crate::analysis::access::object_of;
use crate::analysis::transfer::operation;

impl TileContext<'_> {
    pub fn is_audited(&self) -> bool {
        self.options.tuning.audit
    }

    fn claim(&self, claim: Claim, line: u32, holds: Value) {
        let (wide, types) = (Wide { builder: self.builder, width: 1 }, self.builder.types);
        let refuted = self.module.declare(REFUTED_SYMBOL, types.void().function(&[types.int(32); 2]));
        let report = || {
            wide.call(refuted, &[types.i32(claim as i64), types.i32(line.into())]);
            None
        };
        wide.choose(wide.freeze(holds), Some(true), || None, report);
    }

    /// Tests the facts about the range for which the device picked this code.
    pub fn audit_range(&self, variant: &Variant) {
        let (builder, long) = (self.builder, self.builder.types.int(64));
        for dimension in 0..3 {
            let [offset, size, local] = [
                offset_of!(Launch, global_offset),
                offset_of!(Launch, global_size),
                offset_of!(Launch, local_size),
            ]
            .map(|field| self.launch_field(field + 8 * dimension));
            let known = variant.local_size.map(|size| long.constant(size[dimension].into()));
            let facts = [
                variant.zero_offset.then_some((LLVMIntEQ, offset, long.zero())),
                variant
                    .narrow_ids
                    .then(|| (LLVMIntULT, builder.add(offset, size), long.constant(NARROW_ID_LIMIT as i64))),
                known.map(|known| (LLVMIntEQ, local, known)),
                known.map(|known| (LLVMIntEQ, builder.urem(size, known), long.zero())),
            ];
            for (predicate, left, right) in facts.into_iter().flatten() {
                self.claim(Claim::Range, 0, builder.compare(predicate, left, right));
            }
        }
    }
}

impl Body<'_> {
    /// Whether a value gets a vector form although it is uniform.
    pub fn has_shadow(&self, value: Value) -> bool {
        let is_arithmetic = operation(value).is_some()
            || matches!(
                value.opcode(),
                Some(LLVMPHI | LLVMICmp | LLVMSelect | LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze)
            );
        self.tile.is_audited()
            && self.wide.width > 1
            && is_arithmetic
            && (value.ty().is_integer() || value.ty().is_pointer())
    }

    /// `holds` has a bit for each lane.
    pub fn claim(&self, claim: Claim, at: Value, mask: Value, holds: Value) {
        let wide = self.wide;
        let line = if at.is_instruction() { at.line() } else { 0 };
        self.tile.claim(claim, line, wide.not(wide.any(wide.both(mask, wide.not(holds)))));
    }

    /// Tests that the active lanes of a pointer are these, which are made only in an audit.
    pub fn audit_addresses(&self, claim: Claim, pointer: Value, part: Part, claimed: impl FnOnce() -> Value) {
        if self.tile.is_audited() && self.wide.width > 1 {
            // LLVM 22 makes invalid IR of a comparison of two vectors of addresses, if it can see how both were made.
            let (wide, claimed) = (self.wide, claimed());
            let hiding_place = self.tile.spare(claimed.ty());
            wide.store(claimed, hiding_place).set_volatile(true);
            let hidden = wide.load(claimed.ty(), hiding_place);
            hidden.set_volatile(true);
            let holds = wide.compare(LLVMIntEQ, hidden, self.vector(pointer, part.index));
            self.claim(claim, pointer, part.mask, holds);
        }
    }

    pub fn audit_branch(&self, condition: Value, masks: &[Value]) {
        if self.has_shadow(condition) {
            let wide = self.wide;
            let agrees =
                wide.compare(LLVMIntEQ, self.vector(condition, 0), wide.broadcast(self.base(condition, 0)));
            self.claim(Claim::Uniform, condition, wide.union(masks), agrees);
        }
    }

    /// Tests what an instruction that is about to be emitted relies on.
    pub fn audit(&self, instruction: Value, part: Part) {
        let (wide, address) = (self.wide, instruction.address());
        let is_carried = address.and_then(Intrinsic::of_call) == Some(Intrinsic::Carried);
        if let Some(is_busy) = self.is_within_bounds.filter(|_| instruction.may_write() && !is_carried) {
            self.claim(Claim::Bound, instruction, part.mask, wide.broadcast(is_busy));
        }
        let Some((pointer, shape)) = address.map(|pointer| (pointer, self.shapes.of(pointer))) else {
            return;
        };
        let is_relied_on = shape.exact_stride().is_some() || shape.has_base() && object_of(pointer).is_some();
        if let Some(stride) = shape.stride.filter(|_| is_relied_on) {
            let claim = if shape.is_uniform() { Claim::Uniform } else { Claim::Stride };
            self.audit_addresses(claim, pointer, part, || {
                wide.offset(self.window_start(pointer, part), wide.ramp(wide.types.int(64), stride.by))
            });
        }
    }
}
