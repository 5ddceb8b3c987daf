//! Copies one region of the kernel into a function of its own.

use bulkhead_kernel_ir::graph::reverse_post_order;
use bulkhead_kernel_ir::intrinsics;
use bulkhead_kernel_ir::pointers::Fact;
use bulkhead_llvm::{Block, Builder, IntPredicate::*, Module, Opcode::*, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::NEXT_REGION_SLOT;
use super::crossing::{Crossings, Passage, saved_type};

struct Extractor<'a> {
    module: &'a Module,
    crossings: &'a Crossings,
    builder: Builder,
    values: FxHashMap<Value, Value>,
    /// For values that arrive from before the barrier and may also be defined again in the region.
    variables: FxHashMap<Value, Value>,
    /// What is known to be in its place already when the region ends.
    untouched: FxHashSet<Value>,
}

pub fn region(
    module: &Module,
    kernel: Value,
    start: Block,
    barriers: &FxHashMap<Block, usize>,
    crossings: &Crossings,
) -> Value {
    let barrier_at = |block: Block| barriers.get(&block).copied();
    let blocks =
        reverse_post_order(start, |from| from.successors().filter(|to| barrier_at(*to).is_none()).collect());
    let function = module.add_function("region", kernel.value_type());
    Fact::pass_on(kernel, function);
    let mut extractor = Extractor {
        module,
        crossings,
        builder: Builder::at_end(function.append_block("restore")),
        values: kernel.parameters().zip(function.parameters()).collect(),
        variables: FxHashMap::default(),
        untouched: FxHashSet::default(),
    };
    let copies: FxHashMap<Block, Block> =
        blocks.iter().map(|block| (*block, function.append_block(""))).collect();

    extractor.enter(barrier_at(start), &copies);
    extractor.builder.jump(copies[&start]);
    for block in &blocks {
        extractor.builder.go_to_end(copies[block]);
        extractor.copy_body(*block);
        let terminator = block.terminator();
        match block.successors().next().map(barrier_at) {
            None => extractor.finish(),
            Some(Some(barrier)) => extractor.wait_at(barrier),
            Some(None) => {
                let copy = extractor.builder.copy(terminator, |operand| extractor.read(operand));
                (0..).zip(block.successors()).for_each(|(index, to)| copy.set_successor(index, copies[&to]));
            }
        }
    }
    for phi in blocks.iter().flat_map(|block| block.phis()) {
        for (value, from) in phi.incoming().filter(|(_, from)| copies.contains_key(from)) {
            extractor.builder.go_before(copies[&from].terminator());
            extractor.values[&phi].add_incoming(extractor.read(value), copies[&from]);
        }
    }
    function
}

impl Extractor<'_> {
    fn read(&self, value: Value) -> Value {
        match (self.variables.get(&value), self.values.get(&value)) {
            (Some(variable), _) => self.builder.load(value.ty(), *variable),
            (None, Some(copy)) => *copy,
            // Only unused instructions have operands that are not live.
            (None, None) if value.is_instruction() => value.ty().poison(),
            (None, None) => value,
        }
    }

    fn private(&self, row: u64, ty: bulkhead_llvm::Type, stride: Option<i64>) -> Value {
        let bytes = self.module.layout().size(ty);
        intrinsics::private(self.module, &self.builder, self.builder.types.i64(row as i64), bytes, stride)
    }

    /// In an audit: the bits of a value that is kept once, and the item's own place for them.
    fn witness(&self, value: Value, current: Value) -> Option<(Value, Value)> {
        let (builder, row) = (&self.builder, *self.crossings.witnesses.get(&value)?);
        let (long, own) =
            (builder.types.int(64), builder.types.int(self.module.layout().bits(value.ty()) as u32));
        let bits =
            builder.cast(if value.ty().is_pointer() { LLVMPtrToInt } else { LLVMBitCast }, current, own);
        Some((builder.resize(bits, long, false), self.private(row, long, None)))
    }

    fn set_running(&self, running: bool) {
        if let Some(row) = self.crossings.running_flag {
            let flag = self.builder.types.i32(running.into());
            self.builder.store(flag, self.private(row, flag.ty(), None));
        }
    }

    fn enter(&mut self, barrier: Option<usize>, copies: &FxHashMap<Block, Block>) {
        let Some(barrier) = barrier else { return self.set_running(true) };
        let builder = &self.builder;
        if let Some(row) = self.crossings.running_flag {
            let int = builder.types.int(32);
            let running =
                builder.compare(LLVMIntNE, builder.load(int, self.private(row, int, None)), int.zero());
            let (resume, done) = (builder.new_block("resume"), builder.new_block("returned"));
            builder.branch(running, resume, done);
            Builder::at_end(done).ret(None);
            builder.go_to_end(resume);
        }
        for &value in &self.crossings.live[barrier] {
            builder.locate_at(value);
            let restored = match self.crossings.passage[&value] {
                Passage::Recomputed => builder.copy(value, |operand| self.read(operand)),
                Passage::Carried(slot) => {
                    builder.load(value.ty(), intrinsics::carried(self.module, builder, slot, false))
                }
                Passage::Saved(row) => {
                    let ty = saved_type(value.ty());
                    let loaded =
                        builder.load(ty, self.private(row, ty, self.crossings.strides.get(&value).copied()));
                    if ty == value.ty() { loaded } else { builder.compare(LLVMIntNE, loaded, ty.zero()) }
                }
            };
            if let Some((bits, place)) = self.witness(value, restored) {
                let is_own = builder.compare(LLVMIntEQ, bits, builder.load(bits.ty(), place));
                intrinsics::audit_own_value(self.module, builder, is_own);
            }
            if copies.contains_key(&value.block()) {
                let variable = builder.variable(value.ty());
                builder.store(restored, variable);
                self.variables.insert(value, variable);
            } else {
                self.values.insert(value, restored);
                self.untouched.insert(value);
            }
        }
    }

    fn copy_body(&mut self, block: Block) {
        for phi in block.phis() {
            self.values.insert(phi, self.builder.phi(phi.ty(), &[]));
        }
        for instruction in block.instructions().filter(|at| *at != block.terminator()) {
            self.builder.locate_at(instruction);
            if !instruction.is(LLVMPHI) {
                let copy = self.builder.copy(instruction, |operand| self.read(operand));
                self.values.insert(instruction, copy);
            }
            if let Some(variable) = self.variables.get(&instruction) {
                self.builder.store(self.values[&instruction], *variable);
            }
        }
    }

    fn wait_at(&self, barrier: usize) {
        let builder = &self.builder;
        for &value in self.crossings.live[barrier].iter().filter(|value| !self.untouched.contains(value)) {
            match self.crossings.passage[&value] {
                Passage::Recomputed => {}
                Passage::Carried(slot) => {
                    let mut current = self.read(value);
                    if self.crossings.witnesses.contains_key(&value) {
                        current = builder.freeze(current);
                    }
                    builder.store(current, intrinsics::carried(self.module, builder, slot, true));
                    self.witness(value, current)
                        .into_iter()
                        .for_each(|(bits, place)| _ = builder.store(bits, place));
                }
                Passage::Saved(row) => {
                    let (ty, current) = (saved_type(value.ty()), self.read(value));
                    let saved = if ty == value.ty() { current } else { builder.cast(LLVMSExt, current, ty) };
                    builder.store(saved, self.private(row, ty, None));
                }
            }
        }
        let next = intrinsics::carried(self.module, builder, NEXT_REGION_SLOT, true);
        builder.store(builder.types.i32(barrier as i64 + 1), next);
        builder.ret(None);
    }

    fn finish(&self) {
        self.set_running(false);
        self.builder.ret(None);
    }
}
