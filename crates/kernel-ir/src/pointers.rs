//! What is known of each of a kernel's pointers. The facts ride on its parameters, as attributes.

use bulkhead_llvm::{Layout, Opcode::*, Place, Value};
use bulkhead_protocol::code::SMALL_BUFFER_BYTES;
use bulkhead_protocol::pointers::{PointerFacts, Slots};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::objects::{object_behind, sources};
use crate::space;

/// [`PointerFacts`] says what each means.
#[derive(Clone, Copy)]
pub enum Fact {
    Small,
    /// No other pointer that the kernel follows leads to its memory.
    Apart,
    Exclusive,
}

impl Fact {
    fn key(self) -> &'static str {
        match self {
            Self::Small => "bulkhead-small",
            Self::Apart => "bulkhead-apart",
            Self::Exclusive => "bulkhead-exclusive",
        }
    }

    pub fn holds_of(self, object: Value) -> bool {
        object.is_parameter_with(self.key())
    }

    pub fn state(self, kernel: Value, slots: Slots) {
        for (slot, _) in
            (0..).zip(kernel.parameters()).filter(|(slot, at)| slots.contains(*slot) && may_be_global(*at))
        {
            kernel.add_text_attribute(Place::Parameter(slot), self.key(), "");
        }
    }

    /// For a function with the kernel's parameters.
    pub fn pass_on(kernel: Value, region: Value) {
        for (slot, parameter) in (0..).zip(kernel.parameters()) {
            for fact in [Self::Small, Self::Apart, Self::Exclusive]
                .into_iter()
                .filter(|fact| fact.holds_of(parameter))
            {
                region.add_text_attribute(Place::Parameter(slot), fact.key(), "");
            }
        }
    }
}

fn may_be_global(pointer: Value) -> bool {
    pointer.ty().is_pointer() && !matches!(pointer.ty().address_space(), space::PRIVATE | space::LOCAL)
}

/// The global memory that a kernel may touch.
#[derive(Default)]
pub struct Reach {
    pub slots: Slots,
    /// It follows a pointer that it loaded or made from an integer, or has assembly that may. With system SVM, that may lead anywhere.
    pub is_open: bool,
    pub has_large_variables: bool,
}

impl Reach {
    pub fn of(kernel: Value, signature: &KernelSignature, functions: &[Value], layout: Layout) -> Self {
        let slot_of: FxHashMap<Value, u32> = kernel.parameters().zip(0..).collect();
        // The pointer in an image's descriptor is the driver's own.
        let image_behind = |mut pointer: Value| {
            while pointer.is(LLVMIntToPtr) {
                pointer = pointer.operand(0);
            }
            let slot = *slot_of.get(&object_behind(pointer.is(LLVMLoad).then(|| pointer.operand(0))?)?)?;
            matches!(signature.arguments[slot as usize].kind, ArgumentKind::Image(..)).then_some(slot)
        };
        let mut waiting: Vec<Value> =
            functions.iter().flat_map(|at| at.instructions()).flat_map(followed_by).collect();
        let touches_memory = |at: Value| at.inline_assembly().is_some() && (at.may_read() || at.may_write());
        let is_open = functions.iter().flat_map(|at| at.instructions()).any(touches_memory);
        let (mut reach, mut seen) = (Self { is_open, ..Self::default() }, FxHashSet::default());
        while let Some(pointer) = waiting.pop() {
            if !may_be_global(pointer) || !seen.insert(pointer) {
                continue;
            }
            match sources(pointer) {
                // This is another way to write a cast from an integer.
                Some(sources) if pointer.is(LLVMGetElementPtr) && sources[0].is_zero() => {
                    reach.is_open = true
                }
                Some(sources) => waiting.extend(sources),
                None if pointer.is_global_variable() => {
                    reach.has_large_variables |= layout.size(pointer.value_type()) >= SMALL_BUFFER_BYTES
                }
                None if pointer.is_constant() && !pointer.is_function() && pointer.operand_count() > 0 => {
                    match pointer.operand(0) {
                        source if source.ty().is_pointer() && !source.is_zero() => waiting.push(source),
                        _ => reach.is_open = true,
                    }
                }
                // What a call returns was made from its arguments, or was seen at the callee's `ret`.
                None if pointer.is_instruction() && !pointer.is(LLVMCall) => match image_behind(pointer) {
                    Some(slot) => reach.slots.insert(slot),
                    None => reach.is_open = true,
                },
                None => slot_of.get(&pointer).into_iter().for_each(|slot| reach.slots.insert(*slot)),
            }
        }
        reach
    }

    /// The slots whose memory no other pointer of the kernel leads to. That relies on all in `slots` being known.
    pub fn apart(&self, offered: PointerFacts) -> Slots {
        let knows_all = !self.is_open && offered.known.includes(self.slots);
        if knows_all { offered.apart.and(self.slots) } else { Slots::default() }
    }
}

/// The pointers that an instruction accesses, or hands to code that may.
fn followed_by(instruction: Value) -> Vec<Value> {
    let passes_on = instruction.is(LLVMRet)
        || instruction
            .callee()
            .is_some_and(|callee| !callee.is_declaration() || callee.intrinsic_id().is_some());
    instruction
        .address()
        .into_iter()
        .chain(passes_on.then(|| instruction.operands()).into_iter().flatten())
        .collect()
}
