//! A kernel's accesses to memory, in one form.

use bulkhead_llvm::{Layout, Opcode::*, Place, Value};
use bulkhead_protocol::check::Use;

use super::origins::{Origin, Origins};

pub struct Access {
    /// A copy makes two accesses.
    pub instruction: Value,
    /// Which of its operands is the pointer.
    operand: u32,
    pub kind: Use,
    /// `None` if only the running kernel knows: the length is then the third argument of a call.
    pub bytes: Option<u64>,
    pub alignment: u32,
    pub origin: Origin,
}

impl Access {
    pub fn pointer(&self) -> Value {
        self.instruction.operand(self.operand)
    }
}

pub fn of(kernel: Value, origins: &mut Origins, layout: Layout) -> Vec<Access> {
    let mut accesses = Vec::new();
    for instruction in kernel.instructions().collect::<Vec<_>>() {
        for (operand, kind) in pointers(instruction) {
            let bytes = bytes(instruction, layout);
            let alignment = if instruction.is(LLVMCall) {
                instruction.attribute_number(Place::Parameter(*operand), "align").unwrap_or(1) as u32
            } else {
                instruction.alignment()
            };
            if let Some(origin) = origins.of(instruction.operand(*operand)).filter(|_| bytes != Some(0)) {
                accesses.push(Access {
                    instruction,
                    operand: *operand,
                    kind: *kind,
                    bytes,
                    alignment,
                    origin,
                });
            }
        }
    }
    accesses
}

/// The length of an instruction's accesses, if that is constant.
pub fn bytes(instruction: Value, layout: Layout) -> Option<u64> {
    match instruction.opcode()? {
        LLVMCall => instruction.operand(2).as_uint(),
        LLVMAtomicCmpXchg => Some(layout.store_size(instruction.operand(1).ty())),
        _ => Some(layout.store_size(instruction.accessed_type())),
    }
}

/// The operands through which an instruction reaches memory.
pub fn pointers(instruction: Value) -> &'static [(u32, Use)] {
    let calls = |prefix| instruction.callee().is_some_and(|callee| callee.name().starts_with(prefix));
    match instruction.opcode() {
        Some(LLVMLoad) => &[(0, Use::Read)],
        Some(LLVMStore) => &[(1, Use::Write)],
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => &[(0, Use::Atomic)],
        Some(LLVMCall) if calls("llvm.memcpy.") || calls("llvm.memmove.") => {
            &[(1, Use::Read), (0, Use::Write)]
        }
        Some(LLVMCall) if calls("llvm.memset.") => &[(0, Use::Write)],
        _ => &[],
    }
}
