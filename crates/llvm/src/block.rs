//! Basic blocks.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Opcode, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub LLVMBasicBlockRef);

impl Block {
    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    /// Looks one instruction ahead, so the current one may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        successors(Value::new(llvm!(LLVMGetFirstInstruction(self.0))), |at| at.next_instruction())
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
    }

    pub fn first_non_phi(self) -> Value {
        self.instructions().find(|at| !at.is(Opcode::LLVMPHI)).expect("a block has a terminator")
    }

    pub fn terminator(self) -> Value {
        Value::new(llvm!(LLVMGetBasicBlockTerminator(self.0))).expect("a block has a terminator")
    }

    /// For a conditional branch, the one taken on true comes first.
    pub fn successors(self) -> impl Iterator<Item = Block> {
        let terminator = self.terminator().0;
        (0..llvm!(LLVMGetNumSuccessors(terminator)))
            .map(move |index| Block(llvm!(LLVMGetSuccessor(terminator, index))))
    }

    pub fn move_after(self, other: Block) {
        llvm!(LLVMMoveBasicBlockAfter(self.0, other.0));
    }

    pub fn delete(self) {
        llvm!(LLVMDeleteBasicBlock(self.0));
    }
}
