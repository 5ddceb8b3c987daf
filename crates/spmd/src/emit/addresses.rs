//! The addresses of lanes that follow no stride.

use bulkhead_llvm::{Opcode::*, Value};

use super::body::Body;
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
    pub fn lane_addresses(&self, pointer: Value, part: usize) -> Addresses {
        self.indexed(pointer, part).unwrap_or_else(|| Addresses::Pointers(self.vector(pointer, part)))
    }

    fn indexed(&self, pointer: Value, part: usize) -> Option<Addresses> {
        let (wide, int) = (self.wide, self.wide.types.int(32));
        let (mut at, mut terms, mut constant) = (pointer, Vec::new(), 0i64);
        let (root, root_stride) = loop {
            let shape = self.shapes.of(at);
            if let Some(stride) = shape.stride.filter(|_| shape.has_base()) {
                break (self.base(at, part), stride.by);
            } else if Intrinsic::of_call(at) == Some(Intrinsic::Private) {
                terms.push((at.operand(0), wide.width.into()));
                break (self.private_memory(part), at.operand(1).as_int()?);
            } else if at.is(LLVMGetElementPtr) && self.shapes.has_small_offsets(at) {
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
            terms.into_iter().partition(|term| self.shapes.of(term.0).is_uniform());
        let add = |root, (index, scale)| wide.index(self.bytes(scale), root, &[self.base(index, part)]);
        let root = fixed.into_iter().fold(wide.offset_by(root, constant), add);
        let scale = 1 << moving.iter().fold(root_stride | 8, |all, term| all | term.1).trailing_zeros();
        let indices = moving.into_iter().fold(wide.ramp(int, root_stride / scale), |sum, (index, factor)| {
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
