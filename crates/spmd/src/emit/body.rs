//! The state of emitting one region for one box of work-items.

use bulkhead_kernel_ir::inline::outlined_callee;
use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_kernel_ir::is_atomic;
use bulkhead_llvm::{Layout, Opcode::*, Type, Value};
use rustc_hash::FxHashMap;

use super::TileContext;
use super::wide::Wide;
use crate::analysis::cfg::Cfg;
use crate::analysis::shape::Shape;
use crate::analysis::shapes::Shapes;
use crate::options::Options;
use crate::plan::Version;
use crate::plan::lowering::Lowerings;

/// One value in one part. It has a base if its shape says so, and a vector unless it is uniform.
/// The base of an integer that moves exactly may be kept as a `long`.
#[derive(Clone, Copy, Default)]
pub struct Lanes {
    pub base: Option<Value>,
    pub vector: Option<Value>,
}

impl Lanes {
    pub fn uniform(value: Value) -> Self {
        Self { base: Some(value), vector: None }
    }

    pub fn varying(vector: Value) -> Self {
        Self { base: None, vector: Some(vector) }
    }
}

/// The part for which an instruction is being emitted.
#[derive(Clone, Copy)]
pub struct Part {
    pub index: usize,
    pub mask: Value,
    /// Some lane of the box is always active, but perhaps none of this part.
    pub may_be_idle: bool,
    /// Full masks have been sent to another copy of the code.
    pub is_partial: bool,
}

pub struct Body<'a> {
    pub wide: Wide<'a>,
    pub tile: &'a TileContext<'a>,
    pub cfg: &'a Cfg,
    pub shapes: &'a Shapes,
    pub lowerings: &'a Lowerings,
    pub options: &'a Options,
    pub layout: Layout,
    /// The first item of the box, counted within the group or, without groups, within the range.
    pub position: [Value; 3],
    /// One entry if the value is the same in all parts.
    pub values: FxHashMap<Value, Vec<Lanes>>,
    /// The variable that collects what a function returns.
    pub result: Option<Value>,
    /// In an audit: whether the loop over items would have come to this box.
    pub is_within_bounds: Option<Value>,
}

impl<'a> Body<'a> {
    pub fn new(tile: &'a TileContext<'a>, version: &'a Version, position: [Value; 3]) -> Self {
        let Version { cfg, shapes, lowerings } = version;
        let parameters = cfg.blocks[0].function().parameters().zip(tile.arguments.iter().copied());
        let inputs = parameters.chain(tile.local_variables.iter().copied());
        Self {
            wide: Wide { builder: tile.builder, width: shapes.spread.width },
            tile,
            cfg,
            shapes,
            lowerings,
            options: tile.options,
            layout: shapes.premises.layout,
            position,
            result: None,
            is_within_bounds: None,
            values: inputs.map(|(old, new)| (old, vec![Lanes::uniform(new)])).collect(),
        }
    }

    fn lanes(&self, value: Value, part: usize) -> Lanes {
        match self.values.get(&value) {
            Some(parts) => parts[part.min(parts.len() - 1)],
            None => {
                assert!(!value.is_instruction(), "`{value:?}` is used before it is emitted");
                Lanes::uniform(value)
            }
        }
    }

    /// The base as a value of `ty`, which is the value's own type or, if it moves exactly, `long`.
    pub fn base_as(&self, value: Value, part: usize, ty: Type) -> Value {
        let base = self.lanes(value, part).base.unwrap_or_else(|| panic!("`{value:?}` has no stride"));
        if base.ty() == ty { base } else { self.wide.resize(base, ty, true) }
    }

    /// What lane 0 holds, if it is active.
    pub fn base(&self, value: Value, part: usize) -> Value {
        self.base_as(value, part, value.ty())
    }

    /// The type in which a value's base travels along an edge or into a call.
    pub fn base_type(&self, ty: Type, shape: Shape) -> Type {
        if ty.is_integer() && shape.moves_exactly() { self.wide.types.int(64) } else { ty }
    }

    pub fn vector(&self, value: Value, part: usize) -> Value {
        self.lanes(value, part).vector.unwrap_or_else(|| self.wide.broadcast(self.base(value, part)))
    }

    /// A scalar if it is uniform, for the instructions that take either.
    pub fn narrowest(&self, value: Value, part: usize) -> Value {
        if self.shapes.of(value).is_uniform() { self.base(value, part) } else { self.vector(value, part) }
    }

    pub fn part_count(&self, value: Value) -> usize {
        if self.shapes.of(value).per_part { self.shapes.spread.parts as usize } else { 1 }
    }

    /// Emits instructions, none a phi or a terminator, under one mask for each part.
    pub fn run(&mut self, instructions: &[Value], masks: &[Value], is_partial: bool) {
        let shared = Part { index: 0, mask: self.wide.union(masks), may_be_idle: false, is_partial };
        let own = |index: usize| {
            let mask = masks[index];
            Part {
                index,
                mask,
                is_partial,
                may_be_idle: !self.wide.is_full(mask) && masks.iter().any(|other| *other != mask),
            }
        };
        let parts: Vec<Part> = (0..masks.len()).map(own).collect();
        for &instruction in instructions {
            self.wide.locate_at(instruction);
            let parts = if self.shapes.of(instruction).per_part { &parts[..] } else { &[shared] };
            let lanes = parts.iter().map(|part| self.instruction(instruction, *part)).collect();
            self.values.insert(instruction, lanes);
        }
    }

    /// `unmasked-blocks`: emits instructions twice, so that full masks need no masked accesses.
    pub fn run_with_unmasked_copy(&mut self, instructions: &[Value], masks: &[Value]) {
        let wide = self.wide;
        // Later accesses may look through an address at what it was made of.
        let is_needed_later = |at: &&Value| {
            at.ty().is_integer()
                || at.ty().is_pointer()
                || at.users().into_iter().any(|user| !instructions.contains(&user))
        };
        let results: Vec<Value> = instructions.iter().filter(is_needed_later).copied().collect();
        let [join, masked, unmasked] = ["", "masked", "unmasked"].map(|name| wide.new_block(name));
        wide.branch(wide.all(wide.intersection(masks)), unmasked, masked);
        let [(whole, whole_end), (partial, partial_end)] =
            [(unmasked, false), (masked, true)].map(|(start, is_partial)| {
                wide.go_to_end(start);
                self.run(
                    instructions,
                    &if is_partial { masks.to_vec() } else { vec![wide.full(); masks.len()] },
                    is_partial,
                );
                (
                    results.iter().map(|result| self.values[result].clone()).collect::<Vec<_>>(),
                    wide.jump(join).block(),
                )
            });
        wide.go_to_end(join);
        let phi = |a: Option<Value>, b: Option<Value>| {
            Some(wide.phi(a?.ty(), &[(a?, whole_end), (b?, partial_end)]))
        };
        for (result, (whole, partial)) in results.into_iter().zip(whole.into_iter().zip(partial)) {
            let merge =
                |(a, b): (Lanes, Lanes)| Lanes { base: phi(a.base, b.base), vector: phi(a.vector, b.vector) };
            self.values.insert(result, whole.into_iter().zip(partial).map(merge).collect());
        }
    }

    fn instruction(&self, instruction: Value, part: Part) -> Lanes {
        if !self.tile.is_audited() {
            return self.lower(instruction, part);
        }
        self.audit(instruction, part);
        let lanes = self.lower(instruction, part);
        let shadow = || self.has_shadow(instruction).then(|| self.widen(instruction, part)).flatten();
        Lanes { vector: lanes.vector.or_else(shadow), ..lanes }
    }

    fn lower(&self, instruction: Value, part: Part) -> Lanes {
        if let Some(kind) = Intrinsic::of_call(instruction) {
            return self.intrinsic(kind, instruction, part);
        }
        let shape = self.shapes.of(instruction);
        let result = if instruction.is(LLVMFence) {
            self.wide.copy(instruction, |operand| operand);
            None
        } else if let Some(callee) = outlined_callee(instruction) {
            self.call_outlined(instruction, callee, part)
        } else if is_atomic(instruction) {
            self.atomic(instruction, part)
        } else if instruction.is(LLVMLoad) || instruction.is(LLVMStore) {
            self.access(instruction, part)
        } else if shape.is_uniform()
            && instruction.operands().all(|operand| self.shapes.of(operand).is_uniform())
        {
            self.scalar(instruction, part)
        } else {
            return Lanes {
                base: shape.has_base().then(|| self.compute_base(instruction, part.index)),
                vector: (!shape.is_uniform()).then(|| self.widen(instruction, part)).flatten(),
            };
        };
        result.map_or_else(Lanes::default, if shape.is_uniform() { Lanes::uniform } else { Lanes::varying })
    }

    /// An instruction whose operands are all uniform.
    fn scalar(&self, instruction: Value, part: Part) -> Option<Value> {
        let copy = || self.wide.copy(instruction, |operand| self.base(operand, part.index));
        if !part.may_be_idle || instruction.is_speculatable() {
            return Some(copy());
        }
        self.if_active(part, instruction.ty(), || Some(copy()))
    }

    /// Skips code while the part is idle.
    pub fn if_active(&self, part: Part, ty: Type, code: impl FnOnce() -> Option<Value>) -> Option<Value> {
        if !part.may_be_idle {
            return code();
        }
        self.wide.choose(self.wide.any(part.mask), None, code, || (!ty.is_void()).then(|| ty.zero()))
    }
}
