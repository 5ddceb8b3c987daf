//! Basic blocks.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::handle::Handle;
use crate::{Opcode, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(Handle);

impl Block {
    /// A block is a value to LLVM, at the same address.
    #[inline]
    pub(crate) fn wrap(raw: LLVMBasicBlockRef) -> Self {
        Self(Handle::new(raw.cast()))
    }

    #[inline]
    pub fn raw(self) -> LLVMBasicBlockRef {
        self.0.raw().cast()
    }

    pub fn function(self) -> Value {
        Value::wrap(llvm!(LLVMGetBasicBlockParent(self.raw())))
    }

    /// Looks one instruction ahead, so the current one may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        successors(Value::new(llvm!(LLVMGetFirstInstruction(self.raw()))), |at| at.next_instruction())
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
    }

    pub fn first_non_phi(self) -> Value {
        self.instructions().find(|at| !at.is(Opcode::LLVMPHI)).expect("a block has a terminator")
    }

    pub fn terminator(self) -> Value {
        Value::new(llvm!(LLVMGetBasicBlockTerminator(self.raw()))).expect("a block has a terminator")
    }

    /// For a conditional branch, the one taken on true comes first.
    pub fn successors(self) -> impl Iterator<Item = Block> {
        let terminator = self.terminator().raw();
        (0..llvm!(LLVMGetNumSuccessors(terminator)))
            .map(move |index| Block::wrap(llvm!(LLVMGetSuccessor(terminator, index))))
    }

    pub fn move_after(self, other: Block) {
        llvm!(LLVMMoveBasicBlockAfter(self.raw(), other.raw()));
    }

    pub fn delete(self) {
        llvm!(LLVMDeleteBasicBlock(self.raw()));
    }
}
