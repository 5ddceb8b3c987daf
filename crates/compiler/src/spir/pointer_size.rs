//! A 32-bit module runs with 64-bit pointers, unless it could tell the difference.
//!
//! It may turn a pointer into an integer, since distances and alignments survive the cut.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Module, Opcode, Place, Type, TypeKind, Value};

use crate::progress::{Result, Stop};

pub fn check(module: &Module) -> Result<()> {
    let refuse = |place: Value, why: String| {
        let name = place.name();
        Err(Stop::rejected(format!("this 32-bit module depends on the size of a pointer: '{name}' {why}")))
    };
    for variable in module.globals().into_iter().filter(|variable| !variable.name().starts_with("llvm.")) {
        if variable.value_type().holds_pointer() {
            return refuse(variable, "holds a pointer".into());
        }
    }
    for function in module.functions() {
        let mut by_value = (0..function.parameters().count() as u32)
            .filter_map(|index| function.attribute_type(Place::Parameter(index), "byval"));
        if by_value.any(Type::holds_pointer) {
            return refuse(function, "takes a struct that holds a pointer".into());
        }
        for instruction in function.instructions() {
            if let Some(why) = fault(instruction) {
                return refuse(function, format!("{why}: {instruction:?}"));
            }
        }
    }
    Ok(())
}

/// The type of the private variable into which an address points, if that is plain to see.
fn variable_type(mut address: Value) -> Option<Type> {
    // Code that cannot be reached may define an address by itself.
    for _ in 0..64 {
        match address.opcode()? {
            Opcode::LLVMAlloca => return Some(address.allocated_type()),
            Opcode::LLVMGetElementPtr | Opcode::LLVMBitCast => address = address.operand(0),
            _ => return None,
        }
    }
    None
}

fn fault(instruction: Value) -> Option<&'static str> {
    let mixes_pointers = |ty: Type| ty.kind() == TypeKind::Struct && ty.holds_pointer();
    match instruction.opcode()? {
        Opcode::LLVMIntToPtr => Some("makes a pointer from an integer"),
        Opcode::LLVMGetElementPtr if mixes_pointers(instruction.indexed_type()) => {
            Some("uses a struct that holds a pointer")
        }
        Opcode::LLVMLoad | Opcode::LLVMStore => {
            let (address, moves_pointer) =
                (instruction.address()?, instruction.accessed_type().holds_pointer());
            if moves_pointer && address.ty().address_space() != space::PRIVATE {
                return Some("keeps a pointer in shared memory");
            }
            (variable_type(address)?.holds_pointer() != moves_pointer).then_some("reinterprets a pointer")
        }
        Opcode::LLVMCall if instruction.callee()?.name().starts_with("llvm.mem") => instruction
            .arguments()
            .filter_map(variable_type)
            .any(Type::holds_pointer)
            .then_some("copies pointers as bytes"),
        _ => None,
    }
}
