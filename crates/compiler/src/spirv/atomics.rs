//! Atomics, fences and barriers.

use bulkhead_llvm::{AtomicOp, Ordering, Value};
use bulkhead_protocol::capabilities::Capability;
use spirv::{MemorySemantics, Op, Scope};

use super::builtins::Sign;
use super::reader::{Id, Instruction};
use super::{Made, Translator};
use crate::progress::Result;

const RELAXED: Ordering = Ordering::LLVMAtomicOrderingMonotonic;
const STRONGEST: Ordering = Ordering::LLVMAtomicOrderingSequentiallyConsistent;
/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const ALL_MEMORY: i64 = 3;

fn update(op: Op) -> Option<AtomicOp> {
    use AtomicOp::*;
    Some(match op {
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => LLVMAtomicRMWBinOpXchg,
        Op::AtomicIAdd | Op::AtomicIIncrement => LLVMAtomicRMWBinOpAdd,
        Op::AtomicISub | Op::AtomicIDecrement => LLVMAtomicRMWBinOpSub,
        Op::AtomicSMin => LLVMAtomicRMWBinOpMin,
        Op::AtomicUMin => LLVMAtomicRMWBinOpUMin,
        Op::AtomicSMax => LLVMAtomicRMWBinOpMax,
        Op::AtomicUMax => LLVMAtomicRMWBinOpUMax,
        Op::AtomicFAddEXT => LLVMAtomicRMWBinOpFAdd,
        Op::AtomicFMinEXT => LLVMAtomicRMWBinOpFMin,
        Op::AtomicFMaxEXT => LLVMAtomicRMWBinOpFMax,
        Op::AtomicAnd => LLVMAtomicRMWBinOpAnd,
        Op::AtomicOr => LLVMAtomicRMWBinOpOr,
        Op::AtomicXor => LLVMAtomicRMWBinOpXor,
        _ => return None,
    })
}

impl Translator<'_> {
    /// An atomic's operands are a pointer, a scope, its semantics, and then its own.
    pub(super) fn atomic(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let (builder, words, types) = (&self.builder, &instruction.words, self.builder.types);
        let (operand, ty) = (|index| self.operand(instruction, index), || self.ty(instruction.ty));
        let ordered = |access: Value| {
            self.ordering(words[2]).map(|ordering| access.set_ordering(ordering)).map(|()| access)
        };
        if let Some(update) = update(instruction.op) {
            if matches!(instruction.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT) {
                self.require(Capability::FloatAtomics, instruction)?;
                if ty()?.is_vector() {
                    return instruction.unsupported("a vector");
                }
            }
            let is_flag = instruction.op == Op::AtomicFlagTestAndSet;
            let one = || Ok(if is_flag { types.i32(1) } else { ty()?.constant(1) });
            let value = if words.len() > 3 { operand(3) } else { one() }?;
            let old = builder.atomic(update, operand(0)?, value, self.ordering(words[2])?);
            return Ok(Some(Made::Value(if is_flag { self.is_not_zero(old) } else { old })));
        }
        Ok(Some(match instruction.op {
            Op::AtomicLoad => Made::Value(ordered(builder.load(ty()?, operand(0)?))?),
            Op::AtomicStore => Made::Value(ordered(builder.store(operand(3)?, operand(0)?))?),
            Op::AtomicFlagClear => Made::Value(ordered(builder.store(types.i32(0), operand(0)?))?),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Made::Value(
                builder.compare_exchange(operand(0)?, operand(5)?, operand(4)?, self.ordering(words[2])?),
            ),
            Op::MemoryBarrier => {
                self.fence_beyond_group(words[0])?;
                Made::Value(self.numeric(
                    "mem_fence",
                    types.void(),
                    &[types.i32(ALL_MEMORY)],
                    Sign::Unsigned,
                )?)
            }
            Op::ControlBarrier => {
                self.fence_beyond_group(words[1])?;
                let name = format!("{}_barrier", self.group_name(instruction)?);
                Made::Value(self.numeric(&name, types.void(), &[types.i32(ALL_MEMORY)], Sign::Unsigned)?)
            }
            _ => return Ok(None),
        }))
    }

    /// On x86-64, the orders in between would save next to nothing.
    fn ordering(&self, semantics: Id) -> Result<Ordering> {
        use MemorySemantics as Is;
        let orders = Is::ACQUIRE | Is::RELEASE | Is::ACQUIRE_RELEASE | Is::SEQUENTIALLY_CONSISTENT;
        let is_relaxed =
            self.value(semantics)?.as_uint().is_some_and(|bits| bits & u64::from(orders.bits()) == 0);
        Ok(if is_relaxed { RELAXED } else { STRONGEST })
    }

    /// A group runs on one thread, so only a wider scope concerns the processor.
    fn fence_beyond_group(&self, scope: Id) -> Result<()> {
        if self.value(scope)?.as_uint().is_none_or(|scope| scope < Scope::Workgroup as u64) {
            self.builder.fence(STRONGEST);
        }
        Ok(())
    }
}
