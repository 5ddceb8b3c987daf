//! Variables, loads and stores, and what can be done with a pointer.

use bulkhead_kernel_ir::{calls, space};
use bulkhead_llvm::{IntPredicate, Opcode, Type, TypeKind, Value};
use spirv::{Decoration, MemoryAccess, MemorySemantics, Op};

use super::reader::{Id, Instruction};
use super::{Made, Translator};
use crate::progress::Result;

/// A member of a packed struct is often accessed with no alignment given. Up to this much, it does no harm.
const ASSUMED_ALIGNMENT: u32 = 8;

impl Translator<'_> {
    pub(super) fn memory(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let (builder, words, types) = (&self.builder, &instruction.words, self.builder.types);
        let (operand, ty) = (|index| self.operand(instruction, index), || self.ty(instruction.ty));
        let pointee_bytes =
            || Ok(self.module.layout().size(self.stored_type(self.spirv.pointee_of(words[0]))?) as i64);
        Ok(Some(Made::Value(match instruction.op {
            Op::Variable => self.private_variable(instruction)?,
            Op::Load => {
                let load = builder.load(self.stored_type(instruction.ty)?, operand(0)?);
                self.fit(self.qualify(load, words[0], &words[1..]), ty()?)
            }
            Op::Store => {
                let value = self.fit(operand(1)?, self.stored_type(self.spirv.pointee_of(words[0]))?);
                self.qualify(builder.store(value, operand(0)?), words[0], &words[2..])
            }
            Op::CopyMemory => builder.copy_memory(operand(0)?, operand(1)?, types.i64(pointee_bytes()?), 1),
            Op::CopyMemorySized => builder.copy_memory(
                operand(0)?,
                operand(1)?,
                builder.resize(operand(2)?, types.int(64), false),
                1,
            ),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction)?
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr | Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                calls::cast(builder, operand(0)?, ty()?)
            }
            Op::GenericCastToPtrExplicit => self.narrowed(operand(0)?, ty()?.address_space()),
            Op::GenericPtrMemSemantics => {
                let local = self.narrowed(operand(0)?, space::LOCAL);
                let [shared, global] =
                    [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                        .map(|semantics| types.i32(semantics.bits().into()));
                builder.select(
                    builder.compare(IntPredicate::LLVMIntEQ, local, local.ty().zero()),
                    global,
                    shared,
                )
            }
            Op::Bitcast => self.reinterpret(operand(0)?, ty()?),
            Op::SizeOf => ty()?.constant(pointee_bytes()?),
            Op::PtrDiff => {
                let [left, right] =
                    [operand(0)?, operand(1)?].map(|pointer| calls::cast(builder, pointer, types.int(64)));
                builder.resize(
                    builder.binary(Opcode::LLVMSDiv, builder.sub(left, right), types.i64(pointee_bytes()?)),
                    ty()?,
                    true,
                )
            }
            _ => return Ok(None),
        })))
    }

    fn private_variable(&self, definition: &Instruction) -> Result<Value> {
        let ty = self.stored_type(self.spirv.pointee_of(definition.id))?;
        let variable = self.builder.variable(ty);
        variable.set_name(self.spirv.name(definition.id));
        self.align(variable, ty, definition.id)?;
        if let Some(first) = definition.words.get(1) {
            self.builder.store(self.fit(self.value(*first)?, ty), variable);
        }
        Ok(variable)
    }

    fn qualify(&self, access: Value, pointer: Id, operands: &[u32]) -> Value {
        let flags = MemoryAccess::from_bits_truncate(operands.first().copied().unwrap_or_default());
        let given =
            operands.get(1).filter(|bytes| flags.contains(MemoryAccess::ALIGNED) && bytes.is_power_of_two());
        access.set_alignment(given.copied().unwrap_or(access.alignment().min(ASSUMED_ALIGNMENT)));
        access.set_volatile(
            flags.contains(MemoryAccess::VOLATILE)
                || self.spirv.decoration(pointer, Decoration::Volatile).is_some(),
        );
        access
    }

    fn access_chain(&self, instruction: &Instruction) -> Result<Value> {
        let (types, base) = (self.builder.types, instruction.words[0]);
        let mut given = self.operands(&instruction.words[1..])?;
        if matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain) {
            given.insert(0, types.i64(0));
        }
        let pointee = self.stored_type(self.spirv.pointee_of(base))?;
        let (mut inside, mut indices) = (pointee.array(0), Vec::new());
        for index in given {
            // LLVM numbers the members of a struct with 32 bits.
            let bits = if inside.kind() == TypeKind::Struct { 32 } else { 64 };
            indices.push(self.builder.resize(index, types.int(bits), true));
            inside = inside.member(index.as_uint().unwrap_or_default() as u32);
        }
        let pointee = if pointee.is_void() { types.int(8) } else { pointee };
        let address = self.builder.index(pointee, self.value(base)?, &indices);
        if matches!(instruction.op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain) {
            address.promise_in_bounds();
        }
        Ok(address)
    }

    /// Null unless the generic pointer points into that space.
    fn narrowed(&self, generic: Value, to: u32) -> Value {
        let name = match to {
            space::GLOBAL => "__to_global",
            space::LOCAL => "__to_local",
            _ => "__to_private",
        };
        let ty = self.builder.types.pointer(to).function(&[generic.ty()]);
        self.builder.call(self.module.declare(name, ty), &[generic])
    }

    fn reinterpret(&self, value: Value, to: Type) -> Value {
        let (builder, word) = (&self.builder, self.builder.types.int(64));
        match (value.ty().is_pointer(), to.is_pointer()) {
            (true, true) => calls::cast(builder, value, to),
            (true, false) => builder.bitcast(calls::cast(builder, value, word), to),
            (false, true) => calls::cast(builder, builder.bitcast(value, word), to),
            (false, false) => builder.bitcast(value, to),
        }
    }
}
