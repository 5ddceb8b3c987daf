//! Which buffer or variable a pointer reaches.

use bulkhead_llvm::{Opcode::*, Value};
use rustc_hash::FxHashSet;

use crate::intrinsics::{Intrinsic, calls_llvm};
use crate::pointers::Fact;
use crate::space;

/// How many values are searched for the object behind one address.
const REACH: usize = 32;

/// The pointers from which this one is made by arithmetic or by a choice. `None` if it is made in another way.
pub fn sources(pointer: Value) -> Option<Vec<Value>> {
    Some(match pointer.opcode()? {
        LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze => vec![pointer.operand(0)],
        LLVMPHI => pointer.operands().collect(),
        LLVMSelect => pointer.operands().skip(1).collect(),
        _ => return None,
    })
}

/// The one value from which an address is derived on every path.
pub fn object_behind(address: Value) -> Option<Value> {
    let (mut waiting, mut seen, mut found) = (vec![address], FxHashSet::default(), None);
    while let Some(pointer) = waiting.pop() {
        if pointer.is_undefined() || !seen.insert(pointer) {
            continue;
        }
        match sources(pointer) {
            _ if seen.len() > REACH => return None,
            Some(sources) => waiting.extend(sources),
            None if found.replace(pointer).is_some() => return None,
            None => {}
        }
    }
    found
}

/// The memory that an instruction of the kernel may touch. An object is named only if no other overlaps it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory {
    Private,
    Local(Option<Value>),
    Global(Option<Value>),
    Any,
}

impl Memory {
    pub fn at(address: Value) -> Self {
        let object = object_behind(address);
        let is_generic = address.ty().address_space() == space::GENERIC;
        match object.filter(|_| is_generic).unwrap_or(address).ty().address_space() {
            space::PRIVATE => Self::Private,
            space::LOCAL => Self::Local(object.filter(|at| at.is_argument() || at.is_global_variable())),
            space::GLOBAL | space::CONSTANT => {
                Self::Global(object.filter(|at| Fact::Apart.holds_of(*at) || is_table(*at)))
            }
            _ => Self::Any,
        }
    }

    pub fn read_by(instruction: Value) -> Option<Self> {
        let address = instruction.address().or_else(|| is_copy(instruction).then(|| instruction.operand(1)));
        let reads = instruction.may_read() && !instruction.is(LLVMFence) && !instruction.is(LLVMStore);
        reads.then(|| address.map_or(Self::Any, Self::at))
    }

    pub fn written_by(instruction: Value) -> Option<Self> {
        let fills = || is_copy(instruction) || calls_llvm(instruction, &["llvm.memset"]);
        let address = instruction.address().or_else(|| fills().then(|| instruction.operand(0)));
        let is_intrinsic = Intrinsic::of_call(instruction).is_some();
        let writes = instruction.may_write()
            && !instruction.is(LLVMFence)
            && !instruction.is(LLVMLoad)
            && !is_intrinsic;
        writes.then(|| address.map_or(Self::Any, Self::at))
    }

    /// Whether the host or another launch may write it while the kernel runs.
    pub fn is_open_to_others(self) -> bool {
        match self {
            Self::Global(Some(object)) => !is_table(object) && !Fact::Exclusive.holds_of(object),
            Self::Global(None) | Self::Any => true,
            Self::Private | Self::Local(_) => false,
        }
    }

    pub fn may_overlap(self, other: Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) | (Self::Private, Self::Private) => true,
            (Self::Local(a), Self::Local(b)) | (Self::Global(a), Self::Global(b)) => {
                a.is_none() || b.is_none() || a == b
            }
            _ => false,
        }
    }
}

fn is_table(object: Value) -> bool {
    object.is_global_variable() && object.is_read_only()
}

fn is_copy(instruction: Value) -> bool {
    calls_llvm(instruction, &["llvm.memcpy", "llvm.memmove"])
}
