//! Works out what a kernel must leave in memory, by interpreting its source.
//!
//! It shares no code with the compiler. It knows the part of OpenCL C that the generator writes, and runs the
//! work-items in order, each until it has to meet others. It refuses a kernel whose result is not fixed: one
//! with a signed overflow, a stray access, a read of an unset array, a data race or a divergent barrier.

mod arithmetic;
mod code;
mod group;
mod item;
mod memory;
mod races;
#[cfg(test)]
mod tests;
mod tokens;
mod translate;
mod types;

use crate::case::{Argument, Case};
use memory::{Heap, address};

/// Why a kernel is no valid test.
type Result<T> = std::result::Result<T, String>;

/// The content of each of the case's memories after the launch.
pub fn expected(case: &Case, source: &str) -> Result<Vec<Vec<u8>>> {
    let program = translate::program(source, case.memories.len())?;
    if program.parameters.len() != case.arguments.len() {
        return Err("the arguments do not match the kernel's parameters".into());
    }
    let value = |argument: &Argument| match *argument {
        Argument::Pointer(memory, offset) => address(memory) + offset as u64,
        Argument::Address(memory) => address(memory),
        Argument::Int(value) => value.into(),
        Argument::Long(value) => value,
    };
    let arguments: Vec<u64> = case.arguments.iter().map(value).collect();
    let mut heap = Heap::new(case, &program.variables);
    group::launch(&program, &case.range, &arguments, &mut heap)?;
    Ok(heap.into_contents(case.memories.len()))
}
