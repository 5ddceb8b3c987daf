//! The addresses of lanes that follow no stride.

use bulkhead_llvm::{Opcode::*, Value};
use bulkhead_protocol::abi::Claim;
use bulkhead_protocol::tuning::Optimisation::NarrowIndices;
use rustc_hash::FxHashMap;

use super::body::{Body, Part};
use crate::analysis::access::object_of;
use crate::analysis::indexing::Indexing;
use crate::analysis::linear::weighted_terms;

const DEEPEST_NARROWED: u32 = 5;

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
        let is_settled = wide.is_full(part.mask) || self.shapes.of(pointer).exact_stride().is_some();
        let Some(object) = object_of(pointer).filter(|_| !is_settled) else { return base };
        let object = self.base(object, part.index);
        let low_word = |address| wide.cast(LLVMPtrToInt, address, wide.types.int(32));
        wide.offset(object, wide.sub(low_word(base), low_word(object)))
    }

    pub fn lane_addresses(&self, pointer: Value, part: Part) -> Addresses {
        let Some(indexing) =
            Indexing::of(pointer, self.shapes).filter(|_| self.options.applies(NarrowIndices))
        else {
            return Addresses::Pointers(self.vector(pointer, part.index));
        };
        let addresses = self.indexed(indexing, part.index);
        self.audit_addresses(Claim::Index, pointer, part, || self.pointers(addresses));
        addresses
    }

    /// For a pointer that has a stride or is a progression, while all lanes are active.
    pub fn spaced_addresses(&self, pointer: Value, part: Part) -> Addresses {
        let (wide, shape, long) = (self.wide, self.shapes.of(pointer), self.wide.types.int(64));
        let (first, distance) = match shape.stride.filter(|_| shape.has_base()) {
            Some(stride) => (self.base(pointer, part.index), long.constant(stride.by)),
            None => self.progression(pointer, part.index),
        };
        let addresses = Addresses::Spaced { first, distance: wide.resize(distance, long, true) };
        self.audit_addresses(Claim::Stride, pointer, part, || self.pointers(addresses));
        addresses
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

    fn indexed(&self, indexing: Indexing, part: usize) -> Addresses {
        let (wide, int) = (self.wide, self.wide.types.int(32));
        let Indexing { root, root_stride, fixed, constant, moving, wrapping, scale } = indexing;
        let root = root.map_or_else(|| self.private_memory(part), |root| self.base(root, part));
        let add = |root, (index, scale)| wide.index(self.bytes(scale), root, &[self.base(index, part)]);
        let root = fixed.into_iter().fold(wide.offset_by(root, constant), add);
        let first = wide.add(wide.ramp(int, root_stride / scale), wide.ty(int).constant(wrapping / scale));
        let indices = moving.into_iter().fold(first, |sum, (index, factor)| {
            let index = self.low_words(index, part, DEEPEST_NARROWED);
            wide.add(sum, wide.mul(index, wide.ty(int).constant(factor / scale)))
        });
        Addresses::Indexed { root, indices, scale }
    }

    /// An integer's lanes as `int`s. Sums and products of `long`s are made again in 32 bits, where they cost far less.
    fn low_words(&self, value: Value, part: usize, depth: u32) -> Value {
        let (wide, narrow) = (self.wide, |index| self.low_words(value.operand(index), part, depth - 1));
        let is_long = depth > 0 && value.ty().bits() == 64 && !self.shapes.of(value).is_uniform();
        match value.opcode().filter(|_| is_long) {
            Some(opcode @ (LLVMAdd | LLVMSub | LLVMMul)) => wide.binary(opcode, narrow(0), narrow(1)),
            Some(LLVMSelect) => wide.select(self.narrowest(value.operand(0), part), narrow(1), narrow(2)),
            _ => wide.resize(self.vector(value, part), wide.ty(wide.types.int(32)), true),
        }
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
