//! The kinds of value that methods demand. LLVM's C API casts without a check, so debug builds check here.

use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Opcode, Value};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Instruction,
    OneOf(&'static [Opcode]),
    Argument,
    Constant,
    /// A function, a global variable or an alias.
    Global,
    GlobalVariable,
    Function,
    /// An instruction or a constant expression.
    GetElementPtr,
    /// A global, an alloca or an access to memory.
    Aligned,
}

impl Kind {
    pub const ACCESS: Self = Self::OneOf(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMAtomicCmpXchg]);
    pub const ORDERED: Self = Self::OneOf(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMFence]);
    pub const SCOPED: Self = Self::OneOf(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMAtomicCmpXchg, LLVMFence]);
    pub const WRAPPING: Self = Self::OneOf(&[LLVMAdd, LLVMSub, LLVMMul, LLVMShl, LLVMTrunc]);
    pub const CALL: Self = Self::OneOf(&[LLVMCall, LLVMInvoke, LLVMCallBr]);
    pub const PHI: Self = Self::OneOf(&[LLVMPHI]);

    fn admits(self, value: Value) -> bool {
        match self {
            Self::Instruction => value.is_instruction(),
            Self::OneOf(opcodes) => opcodes.iter().any(|opcode| value.is(*opcode)),
            Self::Argument => value.is_argument(),
            Self::Constant => value.is_constant(),
            Self::Global => !llvm!(LLVMIsAGlobalValue(value.raw())).is_null(),
            Self::GlobalVariable => value.is_global_variable(),
            Self::Function => value.is_function(),
            Self::GetElementPtr if llvm!(LLVMIsAConstantExpr(value.raw())).is_null() => {
                value.is(LLVMGetElementPtr)
            }
            Self::GetElementPtr => llvm!(LLVMGetConstOpcode(value.raw())) == LLVMGetElementPtr,
            Self::Aligned => {
                value.is(LLVMAlloca)
                    || Self::ACCESS.admits(value)
                    || value.is_global_variable()
                    || value.is_function()
            }
        }
    }
}

impl Value {
    /// The pointer, for a function of LLVM that takes only this kind of value.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn raw_as(self, kind: Kind) -> LLVMValueRef {
        debug_assert!(kind.admits(self), "expected a value of the kind {kind:?}, but got `{self:?}`");
        self.raw()
    }
}
