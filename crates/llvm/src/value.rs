//! What all values offer, and constants and global variables.

use std::fmt;
use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::text::{copy, take_message};
use crate::{Linkage, Type, shim};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub LLVMValueRef);

impl Value {
    pub fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    /// A constant vector.
    pub fn vector(lanes: &[Value]) -> Self {
        Self(llvm!(LLVMConstVector(lanes.as_ptr().cast_mut().cast(), lanes.len() as u32)))
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let text = llvm!(LLVMGetValueName2(self.0, &mut length));
        copy(text, length)
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn is_instruction(self) -> bool {
        !llvm!(LLVMIsAInstruction(self.0)).is_null()
    }

    pub fn is_argument(self) -> bool {
        !llvm!(LLVMIsAArgument(self.0)).is_null()
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn is_function(self) -> bool {
        !llvm!(LLVMIsAFunction(self.0)).is_null()
    }

    pub fn is_global_variable(self) -> bool {
        !llvm!(LLVMIsAGlobalVariable(self.0)).is_null()
    }

    /// Undef or poison.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// A constant integer of up to 64 bits, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits = !llvm!(LLVMIsAConstantInt(self.0)).is_null() && self.ty().is_integer();
        (fits && self.ty().bits() <= 64).then(|| llvm!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// A constant integer of up to 64 bits, zero-extended.
    pub fn as_uint(self) -> Option<u64> {
        self.as_int().map(|_| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    /// A member of a constant vector, array or struct.
    pub fn constant_member(self, index: u32) -> Option<Value> {
        Self::new(llvm!(LLVMGetAggregateElement(self.0, index)))
    }

    pub fn operand_count(self) -> u32 {
        llvm!(LLVMGetNumOperands(self.0)) as u32
    }

    pub fn operand(self, index: u32) -> Value {
        Self(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Value) {
        llvm!(LLVMSetOperand(self.0, index, value.0));
    }

    /// One entry for each use. It is a copy, so the uses may be changed meanwhile.
    pub fn users(self) -> Vec<Value> {
        let present = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
        successors(present(llvm!(LLVMGetFirstUse(self.0))), |usage| present(llvm!(LLVMGetNextUse(*usage))))
            .map(|usage| Self(llvm!(LLVMGetUser(usage))))
            .collect()
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_uses_with(self, other: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    /// Turns the constant expressions through which instructions use this constant into instructions.
    pub fn expand_constant_users(self) {
        llvm!(shim::bh_expand_constant_users(self.0));
    }

    /// Of a global, an alloca or a memory access; 0 if a global has none.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, bytes));
    }

    /// The type of a global variable's content, or a function's type.
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
    }

    pub fn initialiser(self) -> Option<Value> {
        Self::new(llvm!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initialiser(self, value: Option<Value>) {
        llvm!(LLVMSetInitializer(self.0, value.map_or(std::ptr::null_mut(), |value| value.0)));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        llvm!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }

    /// Tells the optimiser not to rely on a variable's initialiser.
    pub fn set_externally_initialised(self) {
        llvm!(LLVMSetExternallyInitialized(self.0, 1));
    }

    pub fn delete_global(self) {
        llvm!(LLVMDeleteGlobal(self.0));
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(take_message(llvm!(LLVMPrintValueToString(self.0))).trim_start())
    }
}
