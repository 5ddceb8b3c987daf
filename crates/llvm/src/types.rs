//! Types and their sizes.

use std::fmt;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;

use crate::Value;
use crate::text::take_message;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub LLVMTypeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    Integer,
    Float,
    Pointer,
    Vector,
    Array,
    Struct,
    Function,
    Target,
    Other,
}

/// Makes the types of one context.
#[derive(Clone, Copy)]
pub struct Types(pub LLVMContextRef);

impl Types {
    pub fn void(self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.0)))
    }

    pub fn int(self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.0, bits)))
    }

    pub fn float(self) -> Type {
        Type(llvm!(LLVMFloatTypeInContext(self.0)))
    }

    pub fn double(self) -> Type {
        Type(llvm!(LLVMDoubleTypeInContext(self.0)))
    }

    pub fn pointer(self, address_space: u32) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.0, address_space)))
    }

    pub fn structure(self, fields: &[Type], packed: bool) -> Type {
        let (at, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Type(llvm!(LLVMStructTypeInContext(self.0, at, count, packed.into())))
    }

    pub fn i32(self, value: i64) -> Value {
        self.int(32).constant(value)
    }

    pub fn i64(self, value: i64) -> Value {
        self.int(64).constant(value)
    }
}

impl Type {
    pub fn types(self) -> Types {
        Types(llvm!(LLVMGetTypeContext(self.0)))
    }

    pub fn kind(self) -> TypeKind {
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Integer,
            LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind => TypeKind::Float,
            LLVMPointerTypeKind => TypeKind::Pointer,
            LLVMVectorTypeKind => TypeKind::Vector,
            LLVMArrayTypeKind => TypeKind::Array,
            LLVMStructTypeKind => TypeKind::Struct,
            LLVMFunctionTypeKind => TypeKind::Function,
            LLVMTargetExtTypeKind => TypeKind::Target,
            _ => TypeKind::Other,
        }
    }

    /// The pointer, for a function of LLVM that takes only these kinds of type.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    fn raw_as(self, kinds: &[TypeKind]) -> LLVMTypeRef {
        debug_assert!(
            kinds.contains(&self.kind()),
            "expected a type of the kind {kinds:?}, but got `{self:?}`"
        );
        self.0
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::Void
    }

    pub fn is_integer(self) -> bool {
        self.kind() == TypeKind::Integer
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::Pointer
    }

    pub fn is_vector(self) -> bool {
        self.kind() == TypeKind::Vector
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array | TypeKind::Struct)
    }

    /// Whether this is a pointer, or has one among its members at any depth.
    pub fn holds_pointer(self) -> bool {
        match self.kind() {
            TypeKind::Struct => {
                (0..self.member_count() as u32).any(|index| self.member(index).holds_pointer())
            }
            TypeKind::Array | TypeKind::Vector => self.member(0).holds_pointer(),
            _ => self.is_pointer(),
        }
    }

    /// The width of an integer type.
    pub fn bits(self) -> u32 {
        llvm!(LLVMGetIntTypeWidth(self.raw_as(&[TypeKind::Integer])))
    }

    pub fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.raw_as(&[TypeKind::Pointer])))
    }

    /// The length of a vector; 1 for any other type.
    pub fn lanes(self) -> u32 {
        if self.is_vector() { llvm!(LLVMGetVectorSize(self.0)) } else { 1 }
    }

    /// The element of a vector; any other type itself.
    pub fn scalar(self) -> Type {
        if self.is_vector() { Type(llvm!(LLVMGetElementType(self.0))) } else { self }
    }

    /// How many members an array or struct has.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::Struct => llvm!(LLVMCountStructElementTypes(self.0)).into(),
            _ => llvm!(LLVMGetArrayLength2(self.raw_as(&[TypeKind::Array]))),
        }
    }

    /// A member of an array, vector or struct.
    pub fn member(self, index: u32) -> Type {
        match self.kind() {
            TypeKind::Struct => {
                debug_assert!(u64::from(index) < self.member_count(), "`{self:?}` has no member {index}");
                Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index)))
            }
            _ => Type(llvm!(LLVMGetElementType(self.raw_as(&[TypeKind::Array, TypeKind::Vector])))),
        }
    }

    pub fn vector(self, lanes: u32) -> Type {
        Type(llvm!(LLVMVectorType(self.0, lanes)))
    }

    pub fn array(self, length: u64) -> Type {
        Type(llvm!(LLVMArrayType2(self.0, length)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        Type(llvm!(LLVMFunctionType(
            self.0,
            parameters.as_ptr().cast_mut().cast(),
            parameters.len() as u32,
            0
        )))
    }

    pub fn return_type(self) -> Type {
        Type(llvm!(LLVMGetReturnType(self.raw_as(&[TypeKind::Function]))))
    }

    /// An integer, cut or sign-extended to this type; every lane of a vector gets it.
    pub fn constant(self, value: i64) -> Value {
        if self.is_vector() {
            return Value::vector(&vec![self.scalar().constant(value); self.lanes() as usize]);
        }
        let spare = 64u32.saturating_sub(self.bits());
        Value::wrap(llvm!(LLVMConstInt(self.0, (value << spare >> spare) as u64, 1)))
    }

    pub fn real(self, value: f64) -> Value {
        Value::wrap(llvm!(LLVMConstReal(self.0, value)))
    }

    pub fn zero(self) -> Value {
        Value::wrap(llvm!(LLVMConstNull(self.0)))
    }

    pub fn poison(self) -> Value {
        Value::wrap(llvm!(LLVMGetPoison(self.0)))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&take_message(llvm!(LLVMPrintTypeToString(self.0))))
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout(pub LLVMTargetDataRef);

impl Layout {
    /// The distance between neighbours in an array.
    pub fn size(self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// The bytes that a store writes.
    pub fn store_size(self, ty: Type) -> u64 {
        llvm!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn bits(self, ty: Type) -> u64 {
        llvm!(LLVMSizeOfTypeInBits(self.0, ty.0))
    }

    pub fn alignment(self, ty: Type) -> u32 {
        llvm!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// The offset of a member of an array or struct.
    pub fn offset(self, aggregate: Type, index: u32) -> u64 {
        match aggregate.kind() {
            TypeKind::Struct => llvm!(LLVMOffsetOfElement(self.0, aggregate.0, index)),
            _ => self.size(aggregate.member(0)) * u64::from(index),
        }
    }
}
