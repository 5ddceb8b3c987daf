//! Which buffer or variable a pointer reaches.

use bulkhead_llvm::{Opcode::*, Value};
use rustc_hash::FxHashSet;

use crate::intrinsics::{Intrinsic, calls_llvm, space};

/// How many values are searched for the object behind one address.
const REACH: usize = 32;

/// The pointers from which this one is made by arithmetic or by a choice. `None` if it is made in another way.
fn sources(pointer: Value) -> Option<Vec<Value>> {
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
    pub fn at(address: Value, disjoint_buffers: bool) -> Self {
        let object = object_behind(address);
        match object.unwrap_or(address).ty().address_space() {
            space::PRIVATE => Self::Private,
            space::LOCAL => Self::Local(object.filter(|at| at.is_argument() || at.is_global_variable())),
            space::GLOBAL | space::CONSTANT => {
                Self::Global(object.filter(|at| disjoint_buffers && at.is_argument() || is_table(*at)))
            }
            _ => Self::Any,
        }
    }

    pub fn read_by(instruction: Value, disjoint_buffers: bool) -> Option<Self> {
        let address = instruction.address().or_else(|| is_copy(instruction).then(|| instruction.operand(1)));
        let reads = instruction.may_read() && !instruction.is(LLVMFence) && !instruction.is(LLVMStore);
        reads.then(|| address.map_or(Self::Any, |address| Self::at(address, disjoint_buffers)))
    }

    pub fn written_by(instruction: Value, disjoint_buffers: bool) -> Option<Self> {
        let fills = || is_copy(instruction) || calls_llvm(instruction, &["llvm.memset"]);
        let address = instruction.address().or_else(|| fills().then(|| instruction.operand(0)));
        let is_intrinsic = Intrinsic::of_call(instruction).is_some();
        let writes = instruction.may_write()
            && !instruction.is(LLVMFence)
            && !instruction.is(LLVMLoad)
            && !is_intrinsic;
        writes.then(|| address.map_or(Self::Any, |address| Self::at(address, disjoint_buffers)))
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

/// Whether some function follows a pointer that it loaded or made from an integer.
///
/// With system SVM, which is on by default, that may lead anywhere in the application's memory. So a launch's facts
/// about its buffers say nothing of it. The pointer in the descriptor of one of these `images` is the driver's own.
pub fn follows_unknown_pointers(functions: &[Value], images: &[Value]) -> bool {
    let dereferenced = |at: Value| -> Vec<Value> {
        let passes_on = at.is(LLVMRet)
            || at.callee().is_some_and(|callee| !callee.is_declaration() || callee.intrinsic_id().is_some());
        at.address().into_iter().chain(passes_on.then(|| at.operands()).into_iter().flatten()).collect()
    };
    let is_from_image = |mut pointer: Value| {
        while pointer.is(LLVMIntToPtr) {
            pointer = pointer.operand(0);
        }
        pointer.is(LLVMLoad)
            && object_behind(pointer.operand(0)).is_some_and(|object| images.contains(&object))
    };
    let may_be_global =
        |at: Value| at.ty().is_pointer() && !matches!(at.ty().address_space(), space::PRIVATE | space::LOCAL);

    let mut waiting: Vec<Value> =
        functions.iter().flat_map(|at| at.instructions()).flat_map(dereferenced).collect();
    let mut seen = FxHashSet::default();
    while let Some(pointer) = waiting.pop() {
        if !may_be_global(pointer) || !seen.insert(pointer) {
            continue;
        }
        let is_expression = pointer.is_constant() && !pointer.is_global_variable() && !pointer.is_function();
        match sources(pointer) {
            // This is another way to write a cast from an integer.
            Some(sources) if pointer.is(LLVMGetElementPtr) && sources[0].is_zero() => return true,
            Some(sources) => waiting.extend(sources),
            None if is_expression && pointer.operand_count() > 0 => match pointer.operand(0) {
                source if source.ty().is_pointer() && !source.is_zero() => waiting.push(source),
                _ => return true,
            },
            // What a call returns was made from its arguments, or was seen at the callee's `ret`.
            None if pointer.is_instruction() && !pointer.is(LLVMCall) && !is_from_image(pointer) => {
                return true;
            }
            None => {}
        }
    }
    false
}
