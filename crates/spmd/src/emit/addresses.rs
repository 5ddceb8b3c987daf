//! The addresses of lanes that follow no stride.

use bulkhead_llvm::{Opcode::*, Value};

use super::body::{Body, Part};
use crate::analysis::access::object_of;
use crate::analysis::shape::Certainty;
use crate::intrinsics::Intrinsic;

#[derive(Clone, Copy)]
pub enum Addresses {
    /// `root + index * scale`, with `int` indices: half the registers of pointers, and what gathers take.
    Indexed {
        root: Value,
        indices: Value,
        scale: i64,
    },
    Pointers(Value),
}

impl Body<'_> {
    /// The address from which the active lanes follow their stride.
    ///
    /// Active lanes point into one small object, so a stride that holds in the low word holds among them.
    /// An idle lane 0 may have wrapped, though, and is then brought back near the object.
    pub fn window_start(&self, pointer: Value, part: Part) -> Value {
        let (wide, base) = (self.wide, self.base(pointer, part.index));
        let is_settled = wide.is_full(part.mask) || self.is_exact(pointer);
        let Some(object) = object_of(pointer).filter(|_| !is_settled) else { return base };
        let object = self.base(object, part.index);
        let low_word = |address| wide.cast(LLVMPtrToInt, address, wide.types.int(32));
        wide.offset(object, wide.sub(low_word(base), low_word(object)))
    }

    fn is_exact(&self, pointer: Value) -> bool {
        self.shapes.of(pointer).stride.is_some_and(|stride| stride.certainty == Certainty::Exact)
    }

    pub fn lane_addresses(&self, pointer: Value, part: usize) -> Addresses {
        self.indexed(pointer, part).unwrap_or_else(|| Addresses::Pointers(self.vector(pointer, part)))
    }

    fn indexed(&self, pointer: Value, part: usize) -> Option<Addresses> {
        let (wide, int) = (self.wide, self.wide.types.int(32));
        let (mut at, mut terms, mut constant) = (pointer, Vec::new(), 0i64);
        // Offsets that are not each small still add up to a small one from the start of the object.
        let mut from_object = false;
        let (root, root_stride) = loop {
            let is_root = self.is_exact(at) && !(from_object && at.is_instruction());
            if let Some(stride) = self.shapes.of(at).stride.filter(|_| is_root) {
                break (self.base(at, part), stride.by);
            } else if Intrinsic::of_call(at) == Some(Intrinsic::Private) {
                terms.push((at.operand(0), wide.width.into()));
                break (self.private_memory(part), at.operand(1).as_int()?);
            } else if at.is(LLVMGetElementPtr) && self.shapes.is_into_small_object(at) {
                from_object |= !at.is_in_bounds();
                let (more, offset) = at.offset_terms(self.layout);
                terms.extend(more);
                constant = constant.wrapping_add(offset);
            } else {
                return None;
            }
            at = at.operand(0);
        };
        if root_stride.unsigned_abs() >= 1 << 20 {
            return None;
        }
        let (fixed, moving): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|term| !from_object && self.shapes.of(term.0).is_uniform());
        let wrapping = if from_object { std::mem::take(&mut constant) } else { 0 };
        let add = |root, (index, scale)| wide.index(self.bytes(scale), root, &[self.base(index, part)]);
        let root = fixed.into_iter().fold(wide.offset_by(root, constant), add);
        let scale =
            1 << moving.iter().fold(root_stride | wrapping | 8, |all, term| all | term.1).trailing_zeros();
        let first = wide.add(wide.ramp(int, root_stride / scale), wide.ty(int).constant(wrapping / scale));
        let indices = moving.into_iter().fold(first, |sum, (index, factor)| {
            let index = wide.resize(self.vector(index, part), wide.ty(int), true);
            wide.add(sum, wide.mul(index, wide.ty(int).constant(factor / scale)))
        });
        Some(Addresses::Indexed { root, indices, scale })
    }

    pub fn pointers(&self, addresses: Addresses) -> Value {
        match addresses {
            Addresses::Indexed { root, indices, scale } => {
                self.wide.index(self.bytes(scale), root, &[indices])
            }
            Addresses::Pointers(pointers) => pointers,
        }
    }

    pub fn address_of(&self, addresses: Addresses, lane: Value) -> Value {
        match addresses {
            Addresses::Indexed { root, indices, scale } => {
                self.wide.index(self.bytes(scale), root, &[self.wide.extract(indices, lane)])
            }
            Addresses::Pointers(pointers) => self.wide.extract(pointers, lane),
        }
    }
}
