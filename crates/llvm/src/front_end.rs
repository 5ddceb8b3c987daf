//! What only a front end has to make.

use llvm_sys::core::*;
use llvm_sys::{LLVMGEPFlagInBounds, LLVMOpcode::LLVMGetElementPtr};

use crate::function::attribute_kind;
use crate::kind::Kind;
use crate::value::raw_list;
use crate::{Builder, Ordering, Place, Type, TypeKind, Types, Value};

impl Types {
    pub fn half(self) -> Type {
        Type(llvm!(LLVMHalfTypeInContext(self.0)))
    }
}

impl Type {
    /// A constant array, struct or vector.
    pub fn composite(self, members: &[Value]) -> Value {
        let raw = raw_list(members);
        let (at, count) = (raw.as_ptr().cast_mut(), members.len());
        match self.kind() {
            TypeKind::Array => Value::wrap(llvm!(LLVMConstArray2(self.member(0).0, at, count as u64))),
            TypeKind::Struct => Value::wrap(llvm!(LLVMConstNamedStruct(self.0, at, count as u32))),
            _ => Value::vector(members),
        }
    }

    /// The type of a function that returns this type, and takes any arguments after these.
    pub fn variadic_function(self, parameters: &[Type]) -> Type {
        Type(llvm!(LLVMFunctionType(
            self.0,
            parameters.as_ptr().cast_mut().cast(),
            parameters.len() as u32,
            1
        )))
    }
}

impl Value {
    /// Attaches `byval` or its like to a function or a call.
    pub fn add_type_attribute(self, place: Place, name: &str, ty: Type) {
        self.attach(place, llvm!(LLVMCreateTypeAttribute(ty.types().0, attribute_kind(name), ty.0)));
    }

    /// The text and the constraints, if this is a call of inline assembly.
    pub fn inline_assembly(self) -> Option<[String; 2]> {
        let called = self.is(crate::Opcode::LLVMCall).then(|| llvm!(LLVMGetCalledValue(self.raw())))?;
        let assembly = Self::new(llvm!(LLVMIsAInlineAsm(called)))?;
        Some([LLVMGetInlineAsmAsmString, LLVMGetInlineAsmConstraintString].map(|get| {
            let mut length = 0;
            let text = llvm!(get(assembly.raw(), &mut length));
            crate::text::copy(text, length)
        }))
    }

    /// The type through which a `getelementptr` steps.
    pub fn indexed_type(self) -> Type {
        Type(llvm!(LLVMGetGEPSourceElementType(self.raw_as(Kind::GetElementPtr))))
    }

    /// Only a `getelementptr` instruction heeds this.
    pub fn promise_in_bounds(self) {
        if self.is(LLVMGetElementPtr) {
            llvm!(LLVMGEPSetNoWrapFlags(self.raw(), LLVMGEPFlagInBounds));
        }
    }
}

impl Builder {
    /// Gives the value that was there.
    pub fn compare_exchange(&self, address: Value, expected: Value, new: Value, ordering: Ordering) -> Value {
        let pair = llvm!(LLVMBuildAtomicCmpXchg(
            self.raw,
            address.raw(),
            expected.raw(),
            new.raw(),
            ordering,
            ordering,
            0
        ));
        self.member(Value::wrap(pair), 0)
    }

    pub fn fence(&self, ordering: Ordering) {
        llvm!(LLVMBuildFence(self.raw, ordering, 0, crate::text::UNNAMED));
    }
}
