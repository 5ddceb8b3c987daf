//! A function's blocks, and the edges between them.

use std::collections::HashMap;

use bulkhead_llvm::{Block, Lines, Value};
use spirv::Op;

use super::Translator;
use super::declarations::literal;
use super::reader::{Id, Instruction};
use crate::progress::Result;

impl Translator<'_> {
    /// SPIR-V puts a block after those that dominate it, so only a phi can refer ahead.
    pub(super) fn body(&mut self, instructions: &[Instruction], mut lines: Option<&mut Lines>) -> Result<()> {
        let function = self.value(instructions[0].id)?;
        let labels = instructions.iter().filter(|instruction| instruction.op == Op::Label);
        self.blocks = labels.map(|label| (label.id, function.append_block(""))).collect();
        if let Some(lines) = lines.as_mut().filter(|_| !self.blocks.is_empty()) {
            lines.enter(function, &self.builder);
        }
        let mut phis = Vec::new();
        // An operation may branch, so the block that ends a label's code need not be the one that begins it.
        let (mut label, mut ends) = (0, HashMap::new());
        for instruction in instructions.iter().skip_while(|instruction| instruction.op != Op::Label) {
            if instruction.op == Op::Label {
                label = instruction.id;
                self.builder.go_to_end(self.blocks[&label]);
            } else if let (Op::Line | Op::NoLine, Some(lines)) = (instruction.op, &mut lines) {
                lines.locate(&self.builder, self.spirv.place(instruction));
            } else if instruction.op == Op::Phi {
                self.define(instruction.id, self.builder.phi(self.ty(instruction.ty)?, &[]));
                phis.push(instruction);
            } else if self.terminator(instruction)?.is_some() {
                ends.insert(label, self.builder.block());
            } else if let Some(value) = self.operation(instruction)? {
                self.define(instruction.id, value);
            }
        }
        phis.into_iter().try_for_each(|phi| self.complete(phi, &ends))
    }

    fn complete(&self, definition: &Instruction, ends: &HashMap<Id, Block>) -> Result<()> {
        let phi = self.value(definition.id)?;
        for [value, label] in definition.words.as_chunks().0 {
            let from = ends[label];
            // A built-in variable is filled in where it is used.
            self.builder.go_before(from.terminator());
            let value = self.value(*value)?;
            // LLVM wants an entry for each edge, also when several come from one block.
            from.successors().filter(|to| *to == phi.block()).for_each(|_| phi.add_incoming(value, from));
        }
        Ok(())
    }

    fn terminator(&self, instruction: &Instruction) -> Result<Option<Value>> {
        let (builder, words) = (&self.builder, &instruction.words);
        let block = |index: usize| self.blocks[&words[index]];
        Ok(Some(match instruction.op {
            Op::Return => builder.ret(None),
            Op::ReturnValue => builder.ret(Some(self.operand(instruction, 0)?)),
            Op::Unreachable => builder.unreachable(),
            Op::Branch => builder.jump(block(0)),
            Op::BranchConditional => builder.branch(self.operand(instruction, 0)?, block(1), block(2)),
            Op::Switch => {
                let selector = self.operand(instruction, 0)?;
                let width = selector.ty().bits().div_ceil(32) as usize;
                let cases = words[2..]
                    .chunks(width + 1)
                    .map(|case| (literal(&case[..width]), self.blocks[&case[width]]));
                builder.switch(selector, block(1), &cases.collect::<Vec<_>>())
            }
            _ => return Ok(None),
        }))
    }

    /// Runs `make` with whether the condition holds, and gives what it made, unless that is void.
    pub(super) fn either(&self, condition: Value, make: impl Fn(bool) -> Result<Value>) -> Result<Value> {
        let builder = &self.builder;
        let [join, otherwise, then] = [(); 3].map(|()| builder.new_block(""));
        builder.branch(condition, then, otherwise);
        let mut incoming = Vec::new();
        for (block, holds) in [(then, true), (otherwise, false)] {
            builder.go_to_end(block);
            incoming.push((make(holds)?, builder.block()));
            builder.jump(join);
        }
        builder.go_to_end(join);
        let first = incoming[0].0;
        Ok(if first.ty().is_void() { first } else { builder.phi(first.ty(), &incoming) })
    }
}
