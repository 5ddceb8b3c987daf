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
use bulkhead_protocol::features::DEFAULT_SUB_GROUP_SIZE;
use memory::{Heap, address};

/// Why a kernel is no valid test.
type Result<T> = std::result::Result<T, String>;

/// The content of each of the case's memories after the launch.
pub fn expected(case: &Case, source: &str) -> Result<Vec<Vec<u8>>> {
    let (source, sub_group_size) = without_sub_group_size(source);
    let program = translate::program(&source, case.memories.len())?;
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
    group::launch(&program, &case.range, sub_group_size, &arguments, &mut heap)?;
    Ok(heap.into_contents(case.memories.len()))
}

/// The source without the one attribute that the generator writes, and the size that its kernel has.
fn without_sub_group_size(source: &str) -> (String, usize) {
    let required =
        [8, 16, 32].into_iter().map(|size| (requirement(size), size)).find(|(text, _)| source.contains(text));
    required.map_or((source.into(), DEFAULT_SUB_GROUP_SIZE as usize), |(text, size)| {
        (source.replace(&text, ""), size)
    })
}

pub fn requirement(sub_group_size: usize) -> String {
    format!("__attribute__((intel_reqd_sub_group_size({sub_group_size})))\n")
}
