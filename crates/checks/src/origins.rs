//! Which object each pointer was made from, and how far from its root it lies.
//!
//! The arithmetic on a pointer is mirrored with arithmetic on an offset. Comparing addresses instead would miss
//! an access that lands in a neighbour, and would keep private arrays from being interleaved.

use std::collections::HashMap;
use std::rc::Rc;

use bulkhead_kernel_ir::graph::closure;
use bulkhead_llvm::{Builder, IntPredicate::LLVMIntULT, Layout, Opcode::*, Value};

use super::objects::{Objects, UNKNOWN};

/// A sum of scaled indices.
#[derive(Clone, Default)]
pub struct Offset {
    pub terms: Vec<(Value, i64)>,
    pub constant: i64,
}

impl Offset {
    fn of(value: Value) -> Self {
        Self { terms: vec![(value, 1)], constant: 0 }
    }

    /// A constant or a new instruction, and never one of the terms themselves.
    pub fn value(&self, builder: &Builder) -> Value {
        let long = builder.types.int(64);
        self.terms.iter().fold(long.constant(self.constant), |sum, (index, scale)| {
            builder.add(builder.mul(builder.resize(*index, long, true), long.constant(*scale)), sum)
        })
    }
}

/// The objects that a pointer may have been made from.
pub struct Sources {
    /// At least one.
    pub objects: Vec<usize>,
    /// It passed through memory or an integer, so a kernel may rightly reach another object with it.
    pub is_guessed: bool,
}

#[derive(Clone)]
pub struct Origin {
    pub sources: Rc<Sources>,
    /// The number of the object, as an `int`.
    pub object: Value,
    pub offset: Offset,
}

pub struct Origins<'a> {
    objects: &'a Objects,
    layout: Layout,
    known: HashMap<Value, Option<Origin>>,
}

impl<'a> Origins<'a> {
    pub fn new(objects: &'a Objects, layout: Layout) -> Self {
        Self { objects, layout, known: HashMap::new() }
    }

    /// `None` for a pointer into the driver's own memory.
    pub fn of(&mut self, pointer: Value) -> Option<Origin> {
        if let Some(origin) = self.known.get(&pointer) {
            return origin.clone();
        }
        let origin = self.find(pointer);
        self.known.insert(pointer, origin.clone());
        origin
    }

    fn find(&mut self, pointer: Value) -> Option<Origin> {
        let types = pointer.ty().types();
        if pointer.is(LLVMGetElementPtr) {
            let mut origin = self.of(pointer.operand(0))?;
            let (terms, constant) = pointer.offset_terms(self.layout);
            origin.offset.terms.extend(terms);
            origin.offset.constant = origin.offset.constant.wrapping_add(constant);
            return Some(origin);
        }
        let (sources, parents) = (Rc::new(self.sources(pointer)?), parents(pointer));
        let only = types.i32(sources.objects[0] as i64);
        let (object, offset) = match (pointer.opcode(), &parents[..]) {
            (Some(LLVMPHI), _) => return self.merge(pointer, sources),
            (Some(LLVMSelect), [then, otherwise]) => {
                let (then, otherwise, builder) =
                    (self.of(*then)?, self.of(*otherwise)?, Builder::before(pointer));
                let select = |then, otherwise| builder.select(pointer.operand(0), then, otherwise);
                let offset = select(then.offset.value(&builder), otherwise.offset.value(&builder));
                (select(then.object, otherwise.object), Offset::of(offset))
            }
            (Some(LLVMIntToPtr), [parent]) => {
                let (Origin { object, mut offset, .. }, builder) = (self.of(*parent)?, after(pointer));
                let [to, from] = [pointer, *parent].map(|at| builder.cast(LLVMPtrToInt, at, types.int(64)));
                offset.terms.push((builder.sub(to, from), 1));
                (object, offset)
            }
            (_, [parent]) => return self.of(*parent),
            _ if pointer.is_undefined() || self.objects.number_of(pointer).is_some() => {
                (only, Offset::default())
            }
            _ => self.look_up(pointer, &sources),
        };
        Some(Origin { sources, object, offset })
    }

    fn sources(&self, pointer: Value) -> Option<Sources> {
        let (mut objects, mut is_guessed) = (Vec::new(), false);
        for ancestor in closure(&[pointer], parents) {
            is_guessed |= ancestor.is(LLVMIntToPtr);
            if let Some(number) = self.objects.number_of(ancestor) {
                objects.push(number);
            } else if is_the_drivers(ancestor) {
                return None;
            } else if ancestor.is_constant() {
                objects.extend((!ancestor.is_undefined()).then_some(UNKNOWN));
            } else if parents(ancestor).is_empty() {
                is_guessed = true;
                objects.extend(self.objects.exposed_to(ancestor.ty().address_space()).chain([UNKNOWN]));
            }
        }
        objects.sort_unstable();
        objects.dedup();
        Some(Sources { objects: if objects.is_empty() { vec![UNKNOWN] } else { objects }, is_guessed })
    }

    fn merge(&mut self, phi: Value, sources: Rc<Sources>) -> Option<Origin> {
        let builder = Builder::before(phi);
        let types = builder.types;
        let offset = builder.phi(types.int(64), &[]);
        let choice = (sources.objects.len() > 1).then(|| builder.phi(types.int(32), &[]));
        let object = choice.unwrap_or(types.i32(sources.objects[0] as i64));
        let origin = Origin { sources, object, offset: Offset::of(offset) };
        self.known.insert(phi, Some(origin.clone()));
        for (value, from) in phi.incoming() {
            let incoming = self.of(value)?;
            // A block that jumps here twice has to bring one value.
            let again = offset.incoming().find(|(_, earlier)| *earlier == from).map(|(value, _)| value);
            let value = again.unwrap_or_else(|| incoming.offset.value(&Builder::before(from.terminator())));
            offset.add_incoming(value, from);
            choice.inspect(|choice| choice.add_incoming(incoming.object, from));
        }
        Some(origin)
    }

    /// Finds the object by the address.
    fn look_up(&self, pointer: Value, sources: &Sources) -> (Value, Offset) {
        let types = pointer.ty().types();
        let builder = if pointer.is_instruction() { after(pointer) } else { Builder::new(types) };
        let address = builder.cast(LLVMPtrToInt, pointer, types.int(64));
        let (mut found, mut offset) = (types.i32(UNKNOWN as i64), address);
        for &number in sources.objects.iter().filter(|number| **number != UNKNOWN) {
            let object = self.objects.get(number);
            let distance = object.offset_of(&builder, address);
            let is_inside =
                builder.compare(LLVMIntULT, builder.add(distance, object.before), object.bytes[0]);
            found = builder.select(is_inside, types.i32(number as i64), found);
            offset = builder.select(is_inside, distance, offset);
        }
        (found, Offset::of(offset))
    }
}

fn after(instruction: Value) -> Builder {
    Builder::before(instruction.next_instruction().expect("a terminator follows"))
}

/// The argument block, or what the vectoriser hands out.
fn is_the_drivers(pointer: Value) -> bool {
    pointer.is_argument() || pointer.is(LLVMAlloca) || pointer.callee().is_some_and(Value::is_declaration)
}

/// The pointers that this one is computed from.
fn parents(pointer: Value) -> Vec<Value> {
    match pointer.opcode() {
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze) => vec![pointer.operand(0)],
        Some(LLVMPHI) => pointer.operands().collect(),
        Some(LLVMSelect) => pointer.operands().skip(1).collect(),
        Some(LLVMIntToPtr) => pointer_within(pointer.operand(0)).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The one pointer whose address went into an integer, as in `(ulong)p + 4 * i`.
fn pointer_within(integer: Value) -> Option<Value> {
    let parts = closure(&[integer], |part| match part.opcode() {
        Some(LLVMAdd | LLVMAnd | LLVMOr) => part.operands().collect(),
        Some(LLVMSub) => vec![part.operand(0)],
        _ => Vec::new(),
    });
    let addresses: Vec<Value> = parts.into_iter().filter(|part| part.is(LLVMPtrToInt)).collect();
    if let [address] = addresses[..] { Some(address.operand(0)) } else { None }
}
