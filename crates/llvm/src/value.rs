//! What all values offer, and constants and global variables.

use std::fmt;
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::handle::Handle;
use crate::kind::Kind;
use crate::text::{copy, take_message};
use crate::{Linkage, Type, shim};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(Handle);

/// The values' pointers, as LLVM takes a list.
#[cfg(debug_assertions)]
pub(crate) fn raw_list(values: &[Value]) -> Vec<LLVMValueRef> {
    values.iter().map(|value| value.raw()).collect()
}

#[cfg(not(debug_assertions))]
pub(crate) fn raw_list(values: &[Value]) -> &[LLVMValueRef] {
    // SAFETY: without debug assertions, a value is a transparent wrapper of its pointer.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len()) }
}

impl Value {
    #[inline]
    pub(crate) fn wrap(raw: LLVMValueRef) -> Self {
        Self(Handle::new(raw))
    }

    #[inline]
    pub fn raw(self) -> LLVMValueRef {
        self.0.raw()
    }

    pub fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self::wrap(raw))
    }

    /// A constant vector.
    pub fn vector(lanes: &[Value]) -> Self {
        debug_assert!(lanes.iter().all(|lane| lane.is_constant()), "a lane of {lanes:?} is no constant");
        Self::wrap(llvm!(LLVMConstVector(raw_list(lanes).as_ptr().cast_mut(), lanes.len() as u32)))
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.raw())))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let text = llvm!(LLVMGetValueName2(self.raw(), &mut length));
        copy(text, length)
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()));
    }

    pub fn is_instruction(self) -> bool {
        !llvm!(LLVMIsAInstruction(self.raw())).is_null()
    }

    pub fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.raw())).is_null()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.raw())) != 0
    }

    pub fn is_function(self) -> bool {
        !llvm!(LLVMIsAFunction(self.raw())).is_null()
    }

    pub fn is_global_variable(self) -> bool {
        !llvm!(LLVMIsAGlobalVariable(self.raw())).is_null()
    }

    /// Undef or poison.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.raw())) != 0
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.raw())) != 0
    }

    /// A constant integer of up to 64 bits, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits = !llvm!(LLVMIsAConstantInt(self.raw())).is_null() && self.ty().is_integer();
        (fits && self.ty().bits() <= 64).then(|| llvm!(LLVMConstIntGetSExtValue(self.raw())))
    }

    /// A constant integer of up to 64 bits, zero-extended.
    pub fn as_uint(self) -> Option<u64> {
        self.as_int().map(|_| llvm!(LLVMConstIntGetZExtValue(self.raw())))
    }

    /// A member of a constant vector, array or struct.
    pub fn constant_member(self, index: u32) -> Option<Value> {
        Self::new(llvm!(LLVMGetAggregateElement(self.raw_as(Kind::Constant), index)))
    }

    pub fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.raw())) as u32
    }

    pub fn operand(self, index: u32) -> Value {
        debug_assert!(index < self.operand_count(), "`{self:?}` has no operand {index}");
        Self::wrap(llvm!(LLVMGetOperand(self.raw(), index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Value) {
        debug_assert!(index < self.operand_count(), "`{self:?}` has no operand {index}");
        llvm!(LLVMSetOperand(self.raw(), index, value.raw()));
    }

    /// One entry for each use. It is a copy, so the uses may be changed meanwhile.
    pub fn users(self) -> Vec<Value> {
        let present = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
        successors(present(llvm!(LLVMGetFirstUse(self.raw()))), |usage| {
            present(llvm!(LLVMGetNextUse(*usage)))
        })
        .map(|usage| Self::wrap(llvm!(LLVMGetUser(usage))))
        .collect()
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.raw())).is_null()
    }

    pub fn replace_uses_with(self, other: Value) {
        debug_assert!(self.ty() == other.ty(), "`{other:?}` has another type than `{self:?}`");
        llvm!(LLVMReplaceAllUsesWith(self.raw(), other.raw()));
    }

    /// Turns the constant expressions through which instructions use this constant into instructions.
    pub fn expand_constant_users(self) {
        llvm!(shim::bh_expand_constant_users(self.raw_as(Kind::Constant)));
    }

    /// Of a global, an alloca or a memory access; 0 if a global has none.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.raw_as(Kind::Aligned)))
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.raw_as(Kind::Aligned), bytes));
    }

    /// The type of a global variable's content, or a function's type.
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.raw_as(Kind::Global))))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.raw_as(Kind::Global))) != 0
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.raw_as(Kind::Global)))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.raw_as(Kind::Global), linkage));
    }

    pub fn initialiser(self) -> Option<Value> {
        Self::new(llvm!(LLVMGetInitializer(self.raw_as(Kind::GlobalVariable))))
    }

    pub fn set_initialiser(self, value: Option<Value>) {
        llvm!(LLVMSetInitializer(
            self.raw_as(Kind::GlobalVariable),
            value.map_or(std::ptr::null_mut(), |value| value.raw())
        ));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.raw_as(Kind::GlobalVariable))) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.raw_as(Kind::GlobalVariable), read_only.into()));
    }

    /// Tells the optimiser not to rely on a variable's initialiser.
    pub fn set_externally_initialised(self) {
        llvm!(LLVMSetExternallyInitialized(self.raw_as(Kind::GlobalVariable), 1));
    }

    pub fn delete_global(self) {
        llvm!(LLVMDeleteGlobal(self.raw_as(Kind::GlobalVariable)));
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(take_message(llvm!(LLVMPrintValueToString(self.raw()))).trim_start())
    }
}
