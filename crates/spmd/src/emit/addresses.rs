//! The addresses of lanes that follow no stride.

use bulkhead_llvm::{Opcode::*, Value};

use rustc_hash::FxHashMap;

use super::body::{Body, Part};
use crate::analysis::access::object_of;
use crate::analysis::linear::weighted_terms;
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
    /// `first + lane * distance`, for lanes that are all active.
    Spaced {
        first: Value,
        distance: Value,
    },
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

    /// For a pointer that has a stride or is a progression, while all lanes are active.
    pub fn spaced_addresses(&self, pointer: Value, part: usize) -> Addresses {
        let (wide, shape) = (self.wide, self.shapes.of(pointer));
        if let Some(stride) = shape.stride.filter(|_| shape.has_base()) {
            return Addresses::Spaced {
                first: self.base(pointer, part),
                distance: wide.types.i64(stride.by),
            };
        }
        let (first, distance) = self.progression(pointer, part);
        Addresses::Spaced { first, distance: wide.resize(distance, wide.types.int(64), true) }
    }

    /// Lane 0 of a progression, and the low word of the distance between its lanes.
    fn progression(&self, value: Value, part: usize) -> (Value, Value) {
        let (wide, int, shape) = (self.wide, self.wide.types.int(32), self.shapes.of(value));
        if let Some(stride) = shape.stride.filter(|_| shape.has_base()) {
            return (self.base(value, part), int.constant(stride.by));
        }
        let known: FxHashMap<Value, (Value, Value)> =
            value.operands().map(|at| (at, self.progression(at, part))).collect();
        let (first, distance) = (|at: Value| known[&at].0, |at: Value| known[&at].1);
        let weighted: Vec<(Value, Value)> = if let Some(terms) = weighted_terms(value, self.layout) {
            terms.into_iter().map(|(term, weight)| (term, int.constant(weight))).collect()
        } else {
            // A product, of which one side has no distance.
            let [a, b] = [0, 1].map(|index| value.operand(index));
            vec![(a, wide.resize(first(b), int, true)), (b, wide.resize(first(a), int, true))]
        };
        let add = |sum, (term, weight)| wide.add(sum, wide.mul(distance(term), weight));
        (wide.copy(value, first), weighted.into_iter().fold(int.zero(), add))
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

    /// Like [`Self::address_of`], but by way of memory. AMD's cores mistake one address for the last,
    /// at great cost, when a load and a store share an index register that was filled from a vector.
    pub fn spilled_addresses(&self, addresses: Addresses) -> Vec<Value> {
        let wide = self.wide;
        let vector = if let Addresses::Indexed { indices, .. } = addresses {
            indices
        } else {
            self.pointers(addresses)
        };
        let (memory, element) = (wide.variable(vector.ty()), vector.ty().scalar());
        wide.store(vector, memory).set_volatile(true);
        let address = |lane| {
            let own = wide.load(element, wide.index(element, memory, &[wide.types.i32(lane)]));
            own.set_volatile(true);
            let Addresses::Indexed { root, scale, .. } = addresses else { return own };
            wide.index(self.bytes(scale), root, &[own])
        };
        (0..wide.width.into()).map(address).collect()
    }

    pub fn pointers(&self, addresses: Addresses) -> Value {
        match addresses {
            Addresses::Indexed { root, indices, scale } => {
                self.wide.index(self.bytes(scale), root, &[indices])
            }
            Addresses::Pointers(pointers) => pointers,
            Addresses::Spaced { first, distance } => self.wide.offset(
                first,
                self.wide.mul(self.wide.ramp(distance.ty(), 1), self.wide.broadcast(distance)),
            ),
        }
    }

    pub fn address_of(&self, addresses: Addresses, lane: Value) -> Value {
        match addresses {
            Addresses::Indexed { root, indices, scale } => {
                self.wide.index(self.bytes(scale), root, &[self.wide.extract(indices, lane)])
            }
            Addresses::Pointers(pointers) => self.wide.extract(pointers, lane),
            Addresses::Spaced { first, distance } => {
                self.wide.offset(first, self.wide.mul(distance, self.wide.resize(lane, distance.ty(), false)))
            }
        }
    }
}
