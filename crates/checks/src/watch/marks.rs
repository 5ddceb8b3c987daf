//! Passes marks through arithmetic, in the manner of MemorySanitizer.
//!
//! A result is unset where an unset operand could change it. So `unset & 0` is set, and so is `c ? unset : 1` if
//! `c` is false. Computing with an unset value is no fault: a tiled stencil does so at its edges, and drops the result.

use std::collections::HashMap;

use bulkhead_llvm::{Builder, IntPredicate::*, Layout, Opcode::*, Type, Value};

use super::leaves::{self, Leaf};

/// Of one leaf.
#[derive(Clone, Copy)]
pub struct Mark {
    /// The unset bits, as an integer of the leaf's size.
    pub bits: Value,
    /// An `int`, which means something only if a bit is unset.
    pub origin: Value,
}

impl Mark {
    pub fn set(bits: Type) -> Self {
        Self { bits: bits.zero(), origin: bits.types().i32(0) }
    }

    pub fn is_surely_set(self) -> bool {
        self.bits.is_zero()
    }

    pub fn is_unset(self, builder: &Builder) -> Value {
        builder.compare(LLVMIntNE, self.bits, self.bits.ty().zero())
    }

    fn with(self, bits: Value) -> Self {
        Self { bits, ..self }
    }

    /// Both have one size.
    pub fn or(self, builder: &Builder, other: Self) -> Self {
        match (self.is_surely_set(), other.is_surely_set()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                bits: builder.or(self.bits, other.bits),
                origin: builder.select(self.is_unset(builder), self.origin, other.origin),
            },
        }
    }

    /// Wholly unset, if any bit of any of the marks is.
    pub fn of_any(builder: &Builder, marks: impl IntoIterator<Item = Self>, bits: Type) -> Self {
        let flags = marks.into_iter().map(|mark| mark.with(mark.is_unset(builder)));
        let any = flags.fold(Self::set(builder.types.int(1)), |any, flag| any.or(builder, flag));
        any.with(builder.resize(any.bits, bits, true))
    }

    fn choose(builder: &Builder, condition: Value, then: Self, otherwise: Self) -> Self {
        if then.is_surely_set() && otherwise.is_surely_set() {
            return then;
        }
        let select = |then, otherwise| builder.select(condition, then, otherwise);
        Self { bits: select(then.bits, otherwise.bits), origin: select(then.origin, otherwise.origin) }
    }
}

/// The library's functions that move components about, and are inlined so that the marks follow them.
pub fn moves_components(function: Value) -> bool {
    let name = function.name();
    ["_Z5cross", "_Z6select", "_Z7shuffle", "_Z8shuffle2", "_Z9bitselect"]
        .iter()
        .any(|own| name.starts_with(own))
}

/// The result is another work-item's value, whose mark is out of reach.
fn comes_from_a_neighbour(call: Value) -> bool {
    let name = call.callee().map(Value::name).unwrap_or_default();
    name.contains("sub_group") && ["broadcast", "shuffle", "rotate"].iter().any(|word| name.contains(word))
}

pub struct Marks {
    layout: Layout,
    known: HashMap<Value, Vec<Mark>>,
}

impl Marks {
    pub fn new(layout: Layout) -> Self {
        Self { layout, known: HashMap::new() }
    }

    /// One for each leaf.
    pub fn of(&self, value: Value) -> Vec<Mark> {
        let set = |leaf: &Leaf| Mark::set(leaf.bits_type(self.layout));
        self.known
            .get(&value)
            .cloned()
            .unwrap_or_else(|| leaves::of(value.ty(), self.layout).iter().map(set).collect())
    }

    pub fn define(&mut self, value: Value, marks: Vec<Mark>) {
        self.known.insert(value, marks);
    }

    /// For an instruction that touches no memory. A phi's marks stay empty until [`Self::close`].
    pub fn derive(&mut self, instruction: Value) {
        let (builder, leaves) = (Builder::before(instruction), leaves::of(instruction.ty(), self.layout));
        let marks = if instruction.is(LLVMPHI) {
            let phi = |ty| builder.phi(ty, &[]);
            let open = |leaf: &Leaf| Mark {
                bits: phi(leaf.bits_type(self.layout)),
                origin: phi(builder.types.int(32)),
            };
            leaves.iter().map(open).collect()
        } else if leaves.is_empty() || comes_from_a_neighbour(instruction) {
            return;
        } else if let Some(marks) = self.rearranged(&builder, instruction, &leaves) {
            marks
        } else {
            let operands: Vec<Value> = instruction.operands().filter(|at| !at.is_function()).collect();
            let marks: Vec<Vec<Mark>> = operands.iter().map(|operand| self.of(*operand)).collect();
            let lane = |(lane, leaf): (usize, &Leaf)| {
                // An operand of another shape bears on every component.
                let bearing = marks
                    .iter()
                    .flat_map(|own| if own.len() == leaves.len() { &own[lane..=lane] } else { own });
                self.computed(&builder, instruction, (lane, leaf), &Vec::from_iter(bearing.copied()))
            };
            leaves.iter().enumerate().map(lane).collect()
        };
        self.define(instruction, marks);
    }

    /// Once all else has its marks.
    pub fn close(&self, phi: Value) {
        let own = self.of(phi);
        for (value, from) in phi.incoming() {
            for (own, incoming) in own.iter().zip(self.of(value)) {
                own.bits.add_incoming(incoming.bits, from);
                own.origin.add_incoming(incoming.origin, from);
            }
        }
    }

    /// One component of a result, from the marks that bear on it.
    fn computed(
        &self,
        builder: &Builder,
        instruction: Value,
        (lane, leaf): (usize, &Leaf),
        marks: &[Mark],
    ) -> Mark {
        let bits = leaf.bits_type(self.layout);
        let operand = |index: u32| {
            let value = instruction.operand(index);
            let leaves = leaves::of(value.ty(), self.layout);
            leaves[lane.min(leaves.len() - 1)].bits_of(builder, value, self.layout)
        };
        match (instruction.opcode(), marks) {
            _ if marks.iter().all(|mark| mark.is_surely_set()) => Mark::set(bits),
            (Some(LLVMXor), &[left, right]) => left.or(builder, right),
            (Some(opcode @ (LLVMAnd | LLVMOr | LLVMMul)), &[left, right]) => {
                // The bits of an operand that do not decide the result by themselves.
                let open = |index, mark: Mark| match opcode {
                    LLVMAnd => builder.or(operand(index), mark.bits),
                    LLVMOr => builder.or(builder.not(operand(index)), mark.bits),
                    _ => upwards(builder, builder.or(operand(index), mark.bits)),
                };
                let either = left.or(builder, right);
                let reach = if opcode == LLVMMul { upwards(builder, either.bits) } else { either.bits };
                either.with(builder.and(reach, builder.and(open(0, left), open(1, right))))
            }
            (Some(LLVMAdd | LLVMSub), &[left, right]) => {
                let either = left.or(builder, right);
                either.with(upwards(builder, either.bits))
            }
            (Some(opcode @ (LLVMShl | LLVMLShr | LLVMAShr)), &[value, count]) => {
                let shifted = builder.binary(
                    opcode,
                    value.bits,
                    builder.urem(operand(1), bits.constant(bits.bits().into())),
                );
                value.with(shifted).or(builder, Mark::of_any(builder, [count], bits))
            }
            (Some(opcode @ (LLVMTrunc | LLVMZExt | LLVMSExt)), &[value]) => {
                value.with(builder.cast(opcode, value.bits, bits))
            }
            (Some(LLVMSelect), &[condition, then, otherwise]) => Mark::of_any(builder, [condition], bits)
                .or(builder, Mark::choose(builder, operand(0), then, otherwise)),
            _ => Mark::of_any(builder, marks.iter().copied(), bits),
        }
    }

    /// For the instructions that only move bits.
    fn rearranged(&self, builder: &Builder, instruction: Value, leaves: &[Leaf]) -> Option<Vec<Mark>> {
        let marks = |index| self.of(instruction.operand(index));
        let bits = leaves[0].bits_type(self.layout);
        // The component that an index names, and what to add if the index is unset.
        let is_named = |index: u32, lane: usize| {
            let index = instruction.operand(index);
            let index = if index.as_uint().is_some() { index } else { builder.freeze(index) };
            builder.compare(LLVMIntEQ, index, index.ty().constant(lane as i64))
        };
        let choose = |condition: Value, then, otherwise| match condition.as_uint() {
            Some(holds) => [otherwise, then][holds as usize],
            None => Mark::choose(builder, condition, then, otherwise),
        };
        let marks: Vec<Mark> = match instruction.opcode()? {
            LLVMFreeze => marks(0),
            LLVMBitCast if instruction.operand(0).ty().lanes() as usize == leaves.len() => marks(0),
            LLVMBitCast => regroup(builder, &marks(0), bits, leaves.len() as u32),
            LLVMExtractElement => {
                let lanes = marks(0).into_iter().enumerate();
                let found =
                    lanes.fold(Mark::set(bits), |others, (lane, own)| choose(is_named(1, lane), own, others));
                vec![found.or(builder, Mark::of_any(builder, marks(1), bits))]
            }
            LLVMInsertElement => {
                let (new, doubt) = (marks(1)[0], Mark::of_any(builder, marks(2), bits));
                let lanes = marks(0).into_iter().enumerate();
                lanes.map(|(lane, old)| choose(is_named(2, lane), new, old).or(builder, doubt)).collect()
            }
            LLVMShuffleVector => {
                let pick = |entry| {
                    let (vector, lane) = leaves::picked(instruction, entry)?;
                    self.of(vector).get(lane as usize).copied()
                };
                instruction
                    .shuffle_mask()
                    .into_iter()
                    .map(|entry| pick(entry).unwrap_or(Mark::set(bits)))
                    .collect()
            }
            LLVMExtractValue => {
                let (whole, indices) =
                    (leaves::of(instruction.operand(0).ty(), self.layout), instruction.indices());
                whole
                    .iter()
                    .zip(marks(0))
                    .filter(|(leaf, _)| leaf.is_within(&indices))
                    .map(|(_, mark)| mark)
                    .collect()
            }
            LLVMInsertValue => {
                let (mut new, indices) = (marks(1).into_iter(), instruction.indices());
                let pick = |(leaf, old): (&Leaf, Mark)| {
                    leaf.is_within(&indices).then(|| new.next()).flatten().unwrap_or(old)
                };
                leaves.iter().zip(marks(0)).map(pick).collect()
            }
            _ => return None,
        };
        // An operand may have been too big to follow.
        Some(if marks.len() == leaves.len() { marks } else { self.of(instruction) })
    }
}

/// A carry takes doubt to all higher bits.
fn upwards(builder: &Builder, bits: Value) -> Value {
    builder.or(bits, builder.sub(bits.ty().zero(), bits))
}

/// The same bits, cut into components of another size.
fn regroup(builder: &Builder, marks: &[Mark], bits: Type, lanes: u32) -> Vec<Mark> {
    let Some(first) = marks.first() else { return Vec::new() };
    let (types, origin) = (builder.types, Mark::of_any(builder, marks.iter().copied(), bits).origin);
    let empty = first.bits.ty().vector(marks.len() as u32).zero();
    let whole = (0..)
        .zip(marks)
        .fold(empty, |whole, (lane, mark)| builder.insert_lane(whole, mark.bits, types.i32(lane)));
    let whole = builder.bitcast(whole, bits.vector(lanes));
    (0..lanes).map(|lane| Mark { bits: builder.extract(whole, types.i32(lane.into())), origin }).collect()
}
