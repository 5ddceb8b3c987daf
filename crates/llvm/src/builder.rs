//! Making instructions. Operations on constants are folded, so a result need not be an instruction.

use llvm_sys::LLVMOpcode::*;
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::*;

use crate::kind::Kind;
use crate::text::UNNAMED;
use crate::value::raw_list;
use crate::{AtomicOp, Block, IntPredicate, Opcode, Ordering, RealPredicate, Type, Types, Value, shim};

pub struct Builder {
    pub(crate) raw: LLVMBuilderRef,
    pub types: Types,
}

macro_rules! binary_operations {
    ($($name:ident $opcode:ident)*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary($opcode, left, right)
        }
    )*};
}

impl Builder {
    pub fn new(types: Types) -> Self {
        Self { raw: llvm!(LLVMCreateBuilderInContext(types.0)), types }
    }

    pub fn before(instruction: Value) -> Self {
        let builder = Self::new(instruction.ty().types());
        builder.go_before(instruction);
        builder
    }

    pub fn at_end(block: Block) -> Self {
        let builder = Self::new(block.function().ty().types());
        builder.go_to_end(block);
        builder
    }

    /// Also takes over the instruction's source location.
    pub fn go_before(&self, instruction: Value) {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.raw_as(Kind::Instruction)));
    }

    pub fn go_to_end(&self, block: Block) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.raw()));
    }

    pub fn block(&self) -> Block {
        Block::wrap(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    /// A new block after the current one.
    pub fn new_block(&self, name: &str) -> Block {
        let block = self.block().function().append_block(name);
        block.move_after(self.block());
        block
    }

    /// Gives what is built from now on the source location of `instruction`.
    pub fn locate_at(&self, instruction: Value) {
        llvm!(LLVMSetCurrentDebugLocation2(
            self.raw,
            LLVMInstructionGetDebugLoc(instruction.raw_as(Kind::Instruction))
        ));
    }

    pub fn insert(&self, instruction: Value) -> Value {
        llvm!(LLVMInsertIntoBuilder(self.raw, instruction.raw_as(Kind::Instruction)));
        instruction
    }

    /// Inserts a copy of an instruction with other operands, which must have the same types.
    pub fn copy(&self, instruction: Value, mut operand: impl FnMut(Value) -> Value) -> Value {
        let copy = instruction.duplicate();
        for (index, old) in instruction.operands().enumerate() {
            copy.set_operand(index as u32, operand(old));
        }
        self.insert(copy)
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildBinOp(self.raw, opcode, left.raw(), right.raw(), UNNAMED)))
    }

    binary_operations! {
        add LLVMAdd sub LLVMSub mul LLVMMul udiv LLVMUDiv urem LLVMURem
        and LLVMAnd or LLVMOr xor LLVMXor shl LLVMShl lshr LLVMLShr
    }

    pub fn not(&self, value: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildNot(self.raw, value.raw(), UNNAMED)))
    }

    pub fn negate_float(&self, value: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildFNeg(self.raw, value.raw(), UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildFreeze(self.raw, value.raw(), UNNAMED)))
    }

    /// Gives back `value` if it has the type already.
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value::wrap(llvm!(LLVMBuildCast(self.raw, opcode, value.raw(), to.0, UNNAMED)))
    }

    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(LLVMBitCast, value, to)
    }

    /// The same address as a pointer of another type.
    pub fn in_space(&self, pointer: Value, to: Type) -> Value {
        self.cast(LLVMAddrSpaceCast, pointer, to)
    }

    /// Cuts or extends an integer.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value::wrap(llvm!(LLVMBuildIntCast2(self.raw, value.raw(), to.0, signed.into(), UNNAMED)))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildICmp(self.raw, predicate, left.raw(), right.raw(), UNNAMED)))
    }

    pub fn compare_floats(&self, predicate: RealPredicate, left: Value, right: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildFCmp(self.raw, predicate, left.raw(), right.raw(), UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildSelect(self.raw, condition.raw(), then.raw(), otherwise.raw(), UNNAMED)))
    }

    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value::wrap(llvm!(LLVMBuildPhi(self.raw, ty.0, UNNAMED)));
        incoming.iter().for_each(|(value, from)| phi.add_incoming(*value, *from));
        phi
    }

    /// An alloca at the start of the current function.
    pub fn variable(&self, ty: Type) -> Value {
        let entry = self.block().function().entry_block();
        let builder = entry.instructions().next().map_or_else(|| Self::at_end(entry), Self::before);
        Value::wrap(llvm!(LLVMBuildAlloca(builder.raw, ty.0, UNNAMED)))
    }

    /// With the type's own alignment.
    pub fn load(&self, ty: Type, address: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildLoad2(self.raw, ty.0, address.raw(), UNNAMED)))
    }

    pub fn load_aligned(&self, ty: Type, address: Value, alignment: u32) -> Value {
        let load = self.load(ty, address);
        load.set_alignment(alignment);
        load
    }

    /// With the type's own alignment.
    pub fn store(&self, value: Value, address: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildStore(self.raw, value.raw(), address.raw())))
    }

    pub fn store_aligned(&self, value: Value, address: Value, alignment: u32) -> Value {
        let store = self.store(value, address);
        store.set_alignment(alignment);
        store
    }

    pub fn atomic(&self, operation: AtomicOp, address: Value, value: Value, ordering: Ordering) -> Value {
        Value::wrap(llvm!(LLVMBuildAtomicRMW(self.raw, operation, address.raw(), value.raw(), ordering, 0)))
    }

    pub fn copy_memory(&self, to: Value, from: Value, bytes: Value, alignment: u32) -> Value {
        Value::wrap(llvm!(LLVMBuildMemCpy(self.raw, to.raw(), alignment, from.raw(), alignment, bytes.raw())))
    }

    /// A `getelementptr` without flags.
    pub fn index(&self, ty: Type, base: Value, indices: &[Value]) -> Value {
        let indices = raw_list(indices);
        let (at, count) = (indices.as_ptr().cast_mut(), indices.len() as u32);
        Value::wrap(llvm!(LLVMBuildGEP2(self.raw, ty.0, base.raw(), at, count, UNNAMED)))
    }

    pub fn offset(&self, base: Value, bytes: Value) -> Value {
        self.index(self.types.int(8), base, &[bytes])
    }

    pub fn offset_by(&self, base: Value, bytes: i64) -> Value {
        if bytes == 0 { base } else { self.offset(base, self.types.i64(bytes)) }
    }

    pub fn extract(&self, vector: Value, lane: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildExtractElement(self.raw, vector.raw(), lane.raw(), UNNAMED)))
    }

    pub fn insert_lane(&self, vector: Value, value: Value, lane: Value) -> Value {
        Value::wrap(llvm!(LLVMBuildInsertElement(self.raw, vector.raw(), value.raw(), lane.raw(), UNNAMED)))
    }

    /// Negative entries of the mask give poison.
    pub fn shuffle(&self, left: Value, right: Value, mask: impl IntoIterator<Item = i32>) -> Value {
        let int = self.types.int(32);
        let entry = |lane: i32| if lane < 0 { int.poison() } else { int.constant(lane.into()) };
        let mask = Value::vector(&mask.into_iter().map(entry).collect::<Vec<_>>());
        Value::wrap(llvm!(LLVMBuildShuffleVector(self.raw, left.raw(), right.raw(), mask.raw(), UNNAMED)))
    }

    /// A shuffle of one vector.
    pub fn pick(&self, vector: Value, mask: impl IntoIterator<Item = i32>) -> Value {
        self.shuffle(vector, vector.ty().poison(), mask)
    }

    pub fn splat(&self, value: Value, lanes: u32) -> Value {
        let first = self.insert_lane(value.ty().vector(lanes).poison(), value, self.types.i64(0));
        self.pick(first, (0..lanes).map(|_| 0))
    }

    pub fn member(&self, aggregate: Value, index: u32) -> Value {
        Value::wrap(llvm!(LLVMBuildExtractValue(self.raw, aggregate.raw(), index, UNNAMED)))
    }

    pub fn insert_member(&self, aggregate: Value, value: Value, index: u32) -> Value {
        Value::wrap(llvm!(LLVMBuildInsertValue(self.raw, aggregate.raw(), value.raw(), index, UNNAMED)))
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let arguments = raw_list(arguments);
        let (at, count) = (arguments.as_ptr().cast_mut(), arguments.len() as u32);
        let call = Value::wrap(llvm!(LLVMBuildCall2(
            self.raw,
            function.value_type().0,
            function.raw(),
            at,
            count,
            UNNAMED
        )));
        call.set_calling_convention(function.calling_convention());
        call
    }

    /// Calls the overload of an intrinsic, such as `llvm.smin`, that fits the types.
    pub fn intrinsic(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic {name}");
        self.intrinsic_by_id(id, result, arguments)
    }

    pub fn intrinsic_by_id(&self, id: u32, result: Type, arguments: &[Value]) -> Value {
        Value::wrap(llvm!(shim::bh_build_intrinsic(
            self.raw,
            result.0,
            id,
            raw_list(arguments).as_ptr(),
            arguments.len()
        )))
    }

    /// Into all levels of the data cache.
    pub fn prefetch(&self, address: Value, for_writing: bool) {
        let [write, locality, data] = [for_writing.into(), 3, 1].map(|number| self.types.i32(number));
        self.intrinsic("llvm.prefetch", self.types.void(), &[address, write, locality, data]);
    }

    pub fn jump(&self, to: Block) -> Value {
        Value::wrap(llvm!(LLVMBuildBr(self.raw, to.raw())))
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value::wrap(llvm!(LLVMBuildCondBr(self.raw, condition.raw(), then.raw(), otherwise.raw())))
    }

    pub fn switch(&self, value: Value, default: Block, cases: &[(i64, Block)]) -> Value {
        let switch = llvm!(LLVMBuildSwitch(self.raw, value.raw(), default.raw(), cases.len() as u32));
        for (case, block) in cases {
            llvm!(LLVMAddCase(switch, value.ty().constant(*case).raw(), block.raw()));
        }
        Value::wrap(switch)
    }

    pub fn ret(&self, value: Option<Value>) -> Value {
        Value::wrap(match value {
            Some(value) => llvm!(LLVMBuildRet(self.raw, value.raw())),
            None => llvm!(LLVMBuildRetVoid(self.raw)),
        })
    }

    pub fn unreachable(&self) -> Value {
        Value::wrap(llvm!(LLVMBuildUnreachable(self.raw)))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
