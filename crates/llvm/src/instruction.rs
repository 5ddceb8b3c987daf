//! Values that are instructions.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::{LLVMGEPFlagInBounds, LLVMOpcode::*};

use crate::kind::Kind;
use crate::{
    AtomicOp, Block, IntPredicate, Layout, Opcode, Ordering, RealPredicate, Type, TypeKind, Value, shim,
};

impl Value {
    /// `None` unless this is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        self.is_instruction().then(|| llvm!(LLVMGetInstructionOpcode(self.raw())))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Block {
        Block::wrap(llvm!(LLVMGetInstructionParent(self.raw_as(Kind::Instruction))))
    }

    pub fn next_instruction(self) -> Option<Value> {
        Self::new(llvm!(LLVMGetNextInstruction(self.raw_as(Kind::Instruction))))
    }

    pub fn previous_instruction(self) -> Option<Value> {
        Self::new(llvm!(LLVMGetPreviousInstruction(self.raw_as(Kind::Instruction))))
    }

    pub fn erase(self) {
        debug_assert!(self.users().iter().all(|user| *user == self), "`{self:?}` is still used");
        llvm!(shim::bh_erase(self.raw_as(Kind::Instruction)));
    }

    /// Redirects the uses, then erases the instruction.
    pub fn replace_with(self, other: Value) {
        self.replace_uses_with(other);
        self.erase();
    }

    /// Takes the instruction out of its block, for [`crate::Builder::insert`].
    pub fn detach(self) -> Value {
        llvm!(LLVMInstructionRemoveFromParent(self.raw_as(Kind::Instruction)));
        self
    }

    /// A copy in no block, for [`crate::Builder::insert`].
    pub fn duplicate(self) -> Value {
        Self::wrap(llvm!(LLVMInstructionClone(self.raw_as(Kind::Instruction))))
    }

    /// Moves this instruction and those after it to a new block, to which the old one branches.
    pub fn split_before(self) -> Block {
        Block::wrap(llvm!(shim::bh_split_before(self.raw_as(Kind::Instruction))))
    }

    /// Takes over another instruction's wrap, exactness and fast-math flags. Constants ignore this.
    pub fn with_flags_of(self, other: Value) -> Value {
        if self.is_instruction() && other.is_instruction() {
            llvm!(shim::bh_copy_flags(other.raw(), self.raw()));
        }
        self
    }

    pub fn drop_poison_flags(self) {
        llvm!(shim::bh_drop_poison_flags(self.raw_as(Kind::Instruction)));
    }

    pub fn has_no_signed_wrap(self) -> bool {
        llvm!(LLVMGetNSW(self.raw_as(Kind::WRAPPING))) != 0
    }

    pub fn set_no_signed_wrap(self) {
        llvm!(LLVMSetNSW(self.raw_as(Kind::WRAPPING), 1));
    }

    pub fn is_disjoint(self) -> bool {
        llvm!(LLVMGetIsDisjoint(self.raw_as(Kind::OneOf(&[LLVMOr])))) != 0
    }

    pub fn is_non_negative(self) -> bool {
        llvm!(LLVMGetNNeg(self.raw_as(Kind::OneOf(&[LLVMZExt, LLVMUIToFP])))) != 0
    }

    pub fn is_in_bounds(self) -> bool {
        llvm!(LLVMGEPGetNoWrapFlags(self.raw_as(Kind::GetElementPtr))) & LLVMGEPFlagInBounds != 0
    }

    pub fn set_in_bounds(self) {
        llvm!(LLVMSetIsInBounds(self.raw_as(Kind::OneOf(&[LLVMGetElementPtr])), 1));
    }

    pub fn is_speculatable(self) -> bool {
        llvm!(shim::bh_is_speculatable(self.raw_as(Kind::Instruction)))
    }

    pub fn may_write(self) -> bool {
        llvm!(shim::bh_may_write(self.raw_as(Kind::Instruction)))
    }

    pub fn may_read(self) -> bool {
        llvm!(shim::bh_may_read(self.raw_as(Kind::Instruction)))
    }

    pub fn int_predicate(self) -> IntPredicate {
        llvm!(LLVMGetICmpPredicate(self.raw_as(Kind::OneOf(&[LLVMICmp]))))
    }

    pub fn real_predicate(self) -> RealPredicate {
        llvm!(LLVMGetFCmpPredicate(self.raw_as(Kind::OneOf(&[LLVMFCmp]))))
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.raw_as(Kind::Instruction))) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        llvm!(LLVMSetVolatile(self.raw_as(Kind::ACCESS), volatile.into()));
    }

    /// Of a load, store or `atomicrmw`.
    pub fn ordering(self) -> Ordering {
        llvm!(LLVMGetOrdering(self.raw_as(Kind::ORDERED)))
    }

    pub fn set_ordering(self, ordering: Ordering) {
        llvm!(LLVMSetOrdering(self.raw_as(Kind::ORDERED), ordering));
    }

    /// Whether an atomic has to be so only towards its own thread.
    pub fn is_single_threaded(self) -> bool {
        llvm!(LLVMIsAtomicSingleThread(self.raw_as(Kind::SCOPED))) != 0
    }

    pub fn set_single_threaded(self) {
        llvm!(LLVMSetAtomicSingleThread(self.raw_as(Kind::SCOPED), 1));
    }

    pub fn atomic_op(self) -> AtomicOp {
        llvm!(LLVMGetAtomicRMWBinOp(self.raw_as(Kind::OneOf(&[LLVMAtomicRMW]))))
    }

    /// The address of a load, store or atomic.
    pub fn address(self) -> Option<Value> {
        match self.opcode()? {
            LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg => Some(self.operand(0)),
            LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    /// The type that a load reads or a store writes.
    pub fn accessed_type(self) -> Type {
        if self.is(LLVMStore) { self.operand(0).ty() } else { self.ty() }
    }

    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.raw_as(Kind::OneOf(&[LLVMAlloca])))))
    }

    /// A `getelementptr`'s offset in bytes: each variable index with its scale, and a constant.
    pub fn offset_terms(self, layout: Layout) -> (Vec<(Value, i64)>, i64) {
        let mut ty = Type(llvm!(LLVMGetGEPSourceElementType(self.raw_as(Kind::GetElementPtr))));
        let (mut terms, mut constant) = (Vec::new(), 0i64);
        for (position, index) in self.operands().skip(1).enumerate() {
            if position > 0 && ty.kind() == TypeKind::Struct {
                let field = index.as_int().unwrap_or_default() as u32;
                constant = constant.wrapping_add(layout.offset(ty, field) as i64);
                ty = ty.member(field);
                continue;
            }
            ty = if position > 0 { ty.member(0) } else { ty };
            let scale = layout.size(ty) as i64;
            match index.as_int() {
                Some(index) => constant = constant.wrapping_add(index.wrapping_mul(scale)),
                None => terms.push((index, scale)),
            }
        }
        (terms, constant)
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let raw = self.raw_as(Kind::OneOf(&[LLVMExtractValue, LLVMInsertValue]));
        llvm!(std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize)).to_vec()
    }

    /// Negative entries are poison.
    pub fn shuffle_mask(self) -> Vec<i32> {
        (0..llvm!(LLVMGetNumMaskElements(self.raw_as(Kind::OneOf(&[LLVMShuffleVector])))))
            .map(|lane| llvm!(LLVMGetMaskValue(self.raw(), lane)))
            .collect()
    }

    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..llvm!(LLVMCountIncoming(self.raw_as(Kind::PHI)))).map(move |index| {
            (self.operand(index), Block::wrap(llvm!(LLVMGetIncomingBlock(self.raw(), index))))
        })
    }

    pub fn add_incoming(self, value: Value, from: Block) {
        llvm!(LLVMAddIncoming(self.raw_as(Kind::PHI), &mut value.raw(), &mut from.raw(), 1));
    }

    /// The condition of a conditional branch.
    pub fn condition(self) -> Option<Value> {
        (self.is(LLVMBr) && self.operand_count() == 3)
            .then(|| Self::wrap(llvm!(LLVMGetCondition(self.raw()))))
    }

    pub fn set_successor(self, index: u32, block: Block) {
        llvm!(LLVMSetSuccessor(self.raw_as(Kind::OneOf(&[LLVMBr, LLVMSwitch])), index, block.raw()));
    }

    /// On the branch that closes a loop, this acts as `#pragma unroll count`.
    pub fn ask_to_unroll(self, count: u32) {
        llvm!(shim::bh_ask_to_unroll(self.raw_as(Kind::OneOf(&[LLVMBr, LLVMSwitch])), count));
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<Value> {
        self.is(LLVMCall)
            .then(|| Self::wrap(llvm!(LLVMGetCalledValue(self.raw()))))
            .filter(|callee| callee.is_function())
    }

    pub fn arguments(self) -> impl Iterator<Item = Value> {
        (0..llvm!(LLVMGetNumArgOperands(self.raw_as(Kind::CALL)))).map(move |index| self.operand(index))
    }

    /// The source file, or nothing.
    pub fn file(self) -> String {
        let mut length = 0;
        let name = llvm!(LLVMGetDebugLocFilename(self.raw(), &mut length));
        crate::text::copy(name, length as usize)
    }

    /// The source line, or 0.
    pub fn line(self) -> u32 {
        llvm!(LLVMGetDebugLocLine(self.raw()))
    }

    pub fn clear_location(self) {
        llvm!(LLVMInstructionSetDebugLoc(self.raw_as(Kind::Instruction), std::ptr::null_mut()));
    }

    /// Attaches a node of constants, or with `None` removes the attachment.
    pub fn set_metadata(self, kind: &str, constants: Option<&[Value]>) {
        let context = self.ty().types().0;
        let kind = llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        let node = constants.map_or(std::ptr::null_mut(), |constants| {
            let mut nodes: Vec<_> =
                constants.iter().map(|value| llvm!(LLVMValueAsMetadata(value.raw()))).collect();
            llvm!(LLVMMetadataAsValue(
                context,
                LLVMMDNodeInContext2(context, nodes.as_mut_ptr(), nodes.len())
            ))
        });
        llvm!(LLVMSetMetadata(self.raw_as(Kind::Instruction), kind, node));
    }
}

/// Profile weights.
impl Value {
    /// How often a conditional branch is expected to go each way, if it says.
    pub fn branch_weights(self) -> Option<[u64; 2]> {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.ty().types().0, c"prof".as_ptr(), 4));
        let node = Self::new(llvm!(LLVMGetMetadata(self.raw_as(Kind::Instruction), kind)))?;
        let mut operands = vec![std::ptr::null_mut(); llvm!(LLVMGetMDNodeNumOperands(node.raw())) as usize];
        llvm!(LLVMGetMDNodeOperands(node.raw(), operands.as_mut_ptr()));
        let weights: Vec<u64> = operands.into_iter().filter_map(|raw| Self::new(raw)?.as_uint()).collect();
        weights.try_into().ok()
    }

    /// Tells code generation that a conditional branch nearly always goes one way.
    pub fn expect_branch(self, taken: bool) {
        let types = self.ty().types();
        let name = "branch_weights";
        let [then, otherwise] = if taken { [200, 1] } else { [1, 200] };
        let mut nodes = [
            llvm!(LLVMMDStringInContext2(types.0, name.as_ptr().cast(), name.len())),
            llvm!(LLVMValueAsMetadata(types.i32(then).raw())),
            llvm!(LLVMValueAsMetadata(types.i32(otherwise).raw())),
        ];
        let node = llvm!(LLVMMetadataAsValue(types.0, LLVMMDNodeInContext2(types.0, nodes.as_mut_ptr(), 3)));
        llvm!(LLVMSetMetadata(
            self.raw_as(Kind::Instruction),
            LLVMGetMDKindIDInContext(types.0, c"prof".as_ptr(), 4),
            node
        ));
    }
}

/// Fast-math flags. Any instruction may be asked.
impl Value {
    fn fast_math_flags(self) -> llvm_sys::LLVMFastMathFlags {
        if llvm!(LLVMCanValueUseFastMathFlags(self.raw())) != 0 {
            llvm!(LLVMGetFastMathFlags(self.raw()))
        } else {
            0
        }
    }

    pub fn has_fast_math_flags(self) -> bool {
        self.fast_math_flags() != 0
    }

    pub fn allows_reciprocal(self) -> bool {
        self.fast_math_flags() & llvm_sys::LLVMFastMathAllowReciprocal != 0
    }

    pub fn allows_contraction(self) -> bool {
        self.fast_math_flags() & llvm_sys::LLVMFastMathAllowContract != 0
    }

    /// LLVM's setter only adds flags, so this copies those of an instruction that has none.
    pub fn clear_fast_math_flags(self) {
        if self.has_fast_math_flags() {
            let builder = crate::Builder::before(self);
            let number = builder.freeze(builder.types.float().zero());
            let plain = builder.negate_float(number);
            self.with_flags_of(plain);
            [plain, number].into_iter().for_each(Self::erase);
        }
    }
}
