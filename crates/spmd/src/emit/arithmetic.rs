//! Instructions that do not touch memory: their base, and their wide form.

use bulkhead_kernel_ir::intrinsics::calls_llvm;
use bulkhead_llvm::{IntPredicate, Opcode::*, Type, Value};

use super::body::{Body, Part};
use crate::analysis::strides::Base;
use crate::analysis::transfer::operation;

impl Body<'_> {
    /// Lane 0 may be idle, so no flag of the instruction holds for its base. See [`crate::analysis::strides`].
    pub fn compute_base(&self, instruction: Value, part: usize) -> Value {
        let (wide, shape, ty) = (self.wide, self.shapes.of(instruction), instruction.ty());
        let kept = self.base_type(ty, shape);
        let base = |index, ty| self.base_as(instruction.operand(index), part, ty);
        let is_widened = operation(instruction).is_some_and(|operation| {
            let [a, b] = self.shapes.operands(instruction);
            self.shapes.rules().base(operation, a, b) == Base::Widened
        });
        match instruction.opcode().expect("only instructions are emitted") {
            LLVMGetElementPtr => self.first_address(instruction, part),
            LLVMFreeze => wide.freeze(base(0, kept)),
            LLVMSelect => wide.select(self.base(instruction.operand(0), part), base(1, kept), base(2, kept)),
            LLVMSExt | LLVMZExt if is_widened => base(0, kept),
            opcode if is_widened => {
                wide.binary(if opcode == LLVMOr { LLVMAdd } else { opcode }, base(0, kept), base(1, kept))
            }
            _ => {
                let copy = wide.copy(instruction, |operand| self.base(operand, part));
                copy.drop_poison_flags();
                copy
            }
        }
    }

    fn first_address(&self, pointer: Value, part: usize) -> Value {
        let (wide, (terms, constant)) = (self.wide, pointer.offset_terms(self.layout));
        let add = |address, (index, scale)| {
            let is_by_low_word = self.shapes.index_of(pointer, index).is_some_and(|(_, is_so)| is_so);
            let index = self.base_as(index, part, wide.types.int(if is_by_low_word { 32 } else { 64 }));
            wide.index(self.bytes(scale), address, &[wide.resize(index, wide.types.int(64), true)])
        };
        wide.offset_by(terms.into_iter().fold(self.base(pointer.operand(0), part), add), constant)
    }

    pub fn bytes(&self, count: i64) -> Type {
        self.wide.types.int(8).array(count as u64)
    }

    /// `None` if the instruction has no result, or its only user builds on its operands instead.
    pub fn widen(&self, instruction: Value, part: Part) -> Option<Value> {
        let (wide, opcode) = (self.wide, instruction.opcode()?);
        let operand = |index| self.vector(instruction.operand(index), part.index);
        let ty = instruction.ty();
        let is_constant = |index| instruction.operand(index).as_uint().is_some();
        let result = match opcode {
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem if !instruction.is_speculatable() => {
                return Some(self.division(instruction, opcode, part));
            }
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMShl | LLVMLShr
            | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv
            | LLVMFRem => wide.binary(opcode, operand(0), operand(1)),
            LLVMTrunc if let Some(high) = self.high_product(instruction, part.index) => return Some(high),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMAddrSpaceCast => {
                wide.cast(opcode, operand(0), wide.ty(ty))
            }
            LLVMBitCast => return Some(wide.bitcast(operand(0), wide.ty(ty))),
            LLVMFNeg => wide.negate_float(operand(0)),
            LLVMFreeze => wide.freeze(operand(0)),
            LLVMICmp => wide.compare(instruction.int_predicate(), operand(0), operand(1)),
            LLVMFCmp => wide.compare_floats(instruction.real_predicate(), operand(0), operand(1)),
            LLVMSelect => return Some(self.select(instruction, part.index)),
            LLVMGetElementPtr if ty.is_pointer() => return Some(self.addresses(instruction, part.index)),
            LLVMExtractElement => return Some(self.component(instruction, part.index)),
            LLVMInsertElement if is_constant(2) => return self.insertions(instruction, part.index),
            LLVMShuffleVector => return Some(self.shuffle(instruction, part.index)),
            LLVMExtractValue => {
                return Some(
                    instruction.indices().into_iter().fold(operand(0), |from, at| wide.member(from, at)),
                );
            }
            LLVMInsertValue => return Some(self.insert_at(operand(0), operand(1), &instruction.indices())),
            LLVMCall => return self.call(instruction, part),
            _ => return self.serially(instruction, part),
        };
        Some(if self.has_shadow(instruction) { result } else { result.with_flags_of(instruction) })
    }

    fn select(&self, select: Value, part: usize) -> Value {
        let [then, otherwise] = [1, 2].map(|index| self.vector(select.operand(index), part));
        let condition = select.operand(0);
        if condition.ty().is_vector() {
            self.wide.select(self.vector(condition, part), then, otherwise)
        } else if self.shapes.of(condition).is_uniform() && !self.has_shadow(condition) {
            self.wide.select(self.base(condition, part), then, otherwise)
        } else {
            self.wide.blend(self.vector(condition, part), then, otherwise)
        }
    }

    fn addresses(&self, pointer: Value, part: usize) -> Value {
        let (wide, (terms, constant)) = (self.wide, pointer.offset_terms(self.layout));
        let lanes =
            |at: Value| if self.has_shadow(at) { self.vector(at, part) } else { self.narrowest(at, part) };
        let start = wide.offset_by(lanes(pointer.operand(0)), constant);
        let add = |address, (index, scale)| wide.index(self.bytes(scale), address, &[lanes(index)]);
        let all = terms.into_iter().fold(start, add);
        if all.ty().is_vector() { all } else { wide.broadcast(all) }
    }

    /// For a vector of small integers that fits a word: the word's type. Shifts then do the work of shuffles.
    fn as_word(&self, ty: Type) -> Option<Type> {
        let bits = self.layout.bits(ty);
        let is_small = ty.scalar().is_integer() && matches!(ty.scalar().bits(), 8 | 16);
        (is_small && ty.lanes() > 1 && matches!(bits, 16 | 32 | 64))
            .then(|| self.wide.ty(ty.types().int(bits as u32)))
    }

    fn component_of(&self, vector: Value, component: u32, part: usize) -> Value {
        let (wide, ty) = (self.wide, vector.ty());
        if component >= ty.lanes() {
            return wide.ty(ty.scalar()).poison();
        } else if self.shapes.of(vector).is_uniform() {
            return wide.broadcast(wide.extract(self.base(vector, part), wide.types.i32(component.into())));
        }
        let all = self.vector(vector, part);
        let is_three_bytes = ty.lanes() == 3 && self.layout.bits(ty) == 24 && vector.is(LLVMLoad);
        let padded = |at: i32| if at % 4 == 3 { 3 * wide.width as i32 } else { at / 4 * 3 + at % 4 };
        let (all, ty) = match is_three_bytes {
            true => (
                wide.shuffle(all, all.ty().zero(), (0..4 * wide.width as i32).map(padded)),
                ty.scalar().vector(4),
            ),
            false => (all, ty),
        };
        match self.as_word(ty).filter(|_| vector.is(LLVMLoad)) {
            Some(words) => {
                let shifted = wide
                    .lshr(wide.bitcast(all, words), words.constant((component * ty.scalar().bits()).into()));
                wide.resize(shifted, wide.ty(ty.scalar()), false)
            }
            None => self.transposed_component(all, ty, component).unwrap_or_else(|| {
                wide.pick(all, (0..wide.width).map(|lane| (lane * ty.lanes() + component) as i32))
            }),
        }
    }

    fn component(&self, extraction: Value, part: usize) -> Value {
        let (wide, vector, index) = (self.wide, extraction.operand(0), extraction.operand(1));
        if let Some(index) = index.as_uint() {
            return self.component_of(vector, index.min(u32::MAX.into()) as u32, part);
        }
        let indices = self.vector(index, part);
        (1..vector.ty().lanes()).fold(self.component_of(vector, 0, part), |others, at| {
            let is_it = wide.compare(IntPredicate::LLVMIntEQ, indices, indices.ty().constant(at.into()));
            wide.select(is_it, self.component_of(vector, at, part), others)
        })
    }

    /// A chain of insertions is built in one go, at its end.
    fn insertions(&self, last: Value, part: usize) -> Option<Value> {
        let (wide, ty) = (self.wide, last.ty());
        let is_link = |at: Value| at.is(LLVMInsertElement) && at.operand(2).as_uint().is_some();
        let is_inner =
            |at: Value| matches!(at.users()[..], [user] if is_link(user) && user.block() == at.block());
        if is_inner(last) {
            return None;
        }
        let (mut components, mut at) = (vec![None; ty.lanes() as usize], last);
        while at == last || is_link(at) && is_inner(at) {
            if let Some(component) = components.get_mut(at.operand(2).as_uint()? as usize) {
                component.get_or_insert_with(|| self.vector(at.operand(1), part));
            }
            at = at.operand(0);
        }
        let rest = |(index, known): (u32, Option<Value>)| {
            known.unwrap_or_else(|| self.component_of(at, index, part))
        };
        let components: Vec<Value> = (0..).zip(components).map(rest).collect();
        if let Some(words) = self.as_word(ty) {
            // An unset component is poison, which must not spread to the others.
            let place = |(index, component): (u32, &Value)| {
                let widened = wide.resize(wide.freeze(*component), words, false);
                wide.shl(widened, words.constant((index * ty.scalar().bits()).into()))
            };
            return (0..)
                .zip(&components)
                .map(place)
                .reduce(|a, b| wide.or(a, b))
                .map(|all| wide.bitcast(all, wide.ty(ty)));
        }
        let order =
            (0..wide.width * ty.lanes()).map(|at| (at % ty.lanes() * wide.width + at / ty.lanes()) as i32);
        self.transposed_whole(&components, ty)
            .or_else(|| Some(wide.pick(wide.concatenate(&components), order)))
    }

    fn shuffle(&self, shuffle: Value, part: usize) -> Value {
        let (mask, width) = (shuffle.shuffle_mask(), self.wide.width as i32);
        let length = shuffle.operand(0).ty().lanes() as i32;
        let source = |lane: i32, at: i32| {
            if at < 0 { at } else { (at / length * width + lane) * length + at % length }
        };
        let order = (0..width).flat_map(|lane| mask.iter().map(move |at| source(lane, *at)));
        self.wide.shuffle(self.vector(shuffle.operand(0), part), self.vector(shuffle.operand(1), part), order)
    }

    fn insert_at(&self, aggregate: Value, value: Value, path: &[u32]) -> Value {
        let [index, deeper @ ..] = path else { return value };
        let member = self.insert_at(self.wide.member(aggregate, *index), value, deeper);
        self.wide.insert_member(aggregate, member, *index)
    }

    fn call(&self, call: Value, part: Part) -> Option<Value> {
        let Some(callee) = call.callee().filter(|_| has_wide_form(call)) else {
            self.prefetch_copies(call, part);
            return self.serially(call, part);
        };
        let mut arguments = Vec::new();
        for (index, argument) in (0..).zip(call.arguments()) {
            arguments.push(match callee.takes_scalar_at(index) {
                false => self.vector(argument, part.index),
                true if self.shapes.of(argument).is_uniform() => self.base(argument, part.index),
                true => return self.serially(call, part),
            });
        }
        Some(
            self.wide
                .intrinsic_by_id(callee.intrinsic_id()?, self.wide.ty(call.ty()), &arguments)
                .with_flags_of(call),
        )
    }
}

pub fn has_wide_form(call: Value) -> bool {
    const WITH_OVERFLOW: [&str; 6] = [
        "llvm.sadd.with",
        "llvm.uadd.with",
        "llvm.ssub.with",
        "llvm.usub.with",
        "llvm.smul.with",
        "llvm.umul.with",
    ];
    call.callee().is_some_and(Value::is_elementwise) || calls_llvm(call, &WITH_OVERFLOW)
}
