//! Mends the faults that Khronos' translator leaves in its output, and that other drivers overlook: misplaced
//! merge hints, blocks that come before their dominators, variables missing from an entry point's interface, and
//! descriptions for a debugger that refer ahead. It also respells two things that LLVM's back end writes and older
//! validators refuse: a null integer as the index into a struct, and an array as the format of `printf`.
//!
//! The input is invalid, perhaps in other ways too. The result is validated again.

use std::collections::HashMap;

use super::words::{Words, is, split};
use spirv::{Op, OpenclStd100Op, StorageClass};

use super::extended::is_debug_information;
use super::reader::text;

/// The header's word that all ids are below.
const BOUND_WORD: usize = 3;
const VERSION_1_4: u32 = 0x0001_0400;

pub fn repair(words: &[u32]) -> Vec<u32> {
    let (header, instructions) = split(words);
    let lists_all_variables = header.get(1).is_some_and(|version| *version >= VERSION_1_4);
    let imports = instructions.iter().filter(|import| is(import, Op::ExtInstImport) && import.len() > 2);
    let debug_sets: Vec<u32> =
        imports.filter(|import| is_debug_information(&text(&import[2..]))).map(|import| import[1]).collect();
    let describes = |at: Words| is(at, Op::ExtInst) && at.get(3).is_some_and(|set| debug_sets.contains(set));
    let integers = instructions.iter().filter(|ty| is(ty, Op::TypeInt));
    let integer_bits: HashMap<u32, u32> =
        integers.filter_map(|ty| Some((*ty.get(1)?, *ty.get(2)?))).collect();
    let mut repaired = header.to_vec();
    let mut blocks: Vec<Vec<Words>> = Vec::new();
    for instruction in instructions.iter().copied() {
        if is(instruction, Op::FunctionEnd) {
            repaired.extend(order(&blocks).into_iter().flat_map(|index| blocks[index].concat()));
            blocks.clear();
        }
        match blocks.last_mut() {
            _ if is(instruction, Op::LoopMerge)
                || is(instruction, Op::SelectionMerge)
                || describes(instruction) => {}
            _ if is(instruction, Op::Label) => blocks.push(vec![instruction]),
            _ if is(instruction, Op::EntryPoint) && lists_all_variables => {
                repaired.extend(with_interface(instruction, &instructions))
            }
            Some(block) => block.push(instruction),
            None => match null_as_constant(instruction, &integer_bits) {
                Some(zero) => repaired.extend(zero),
                None => repaired.extend(instruction),
            },
        }
    }
    cast_formats(&repaired).unwrap_or(repaired)
}

/// Gives each `printf` a pointer to the first character of its format.
fn cast_formats(words: &[u32]) -> Option<Vec<u32>> {
    let (header, instructions) = split(words);
    let find = |op, has_operands: fn(Words) -> bool| {
        Some(instructions.iter().find(|at| is(at, op) && at.len() > 2 && has_operands(&at[2..]))?[1])
    };
    let standard = find(Op::ExtInstImport, |name| text(name) == "OpenCL.std")?;
    let character = find(Op::TypeInt, |shape| shape[0] == 8)?;
    let first_function = instructions.iter().position(|at| is(at, Op::Function))?;
    let pointer = *header.get(BOUND_WORD)?;
    let mut next_id = pointer.checked_add(1)?;
    let mut cast = [header, &instructions[..first_function].concat()].concat();
    cast.extend([4 << 16 | Op::TypePointer as u32, pointer, StorageClass::UniformConstant as u32, character]);
    for instruction in &instructions[first_function..] {
        match **instruction {
            [_, _, _, set, number, format, ..]
                if is(instruction, Op::ExtInst)
                    && [set, number] == [standard, OpenclStd100Op::printf as u32] =>
            {
                cast.extend([4 << 16 | Op::Bitcast as u32, pointer, next_id, format]);
                cast.extend([&instruction[..5], &[next_id], &instruction[6..]].concat());
                next_id = next_id.checked_add(1)?;
            }
            _ => cast.extend(*instruction),
        }
    }
    cast[BOUND_WORD] = next_id;
    Some(cast)
}

fn null_as_constant(instruction: Words, integer_bits: &HashMap<u32, u32>) -> Option<Vec<u32>> {
    let [_, ty, id] = *instruction else { return None };
    let bits = integer_bits.get(&ty).filter(|_| is(instruction, Op::ConstantNull))?;
    let length = if *bits > 32 { 5 } else { 4 };
    Some([length << 16 | Op::Constant as u32, ty, id, 0, 0][..length as usize].to_vec())
}

fn with_interface(entry: Words, instructions: &[Words]) -> Vec<u32> {
    // The name starts at the fourth word, and its last word ends in a NUL.
    let name_end = (3..entry.len()).find(|at| entry[*at] >> 24 == 0).map_or(entry.len(), |last| last + 1);
    let declarations = instructions.iter().take_while(|instruction| !is(instruction, Op::Function));
    let variables = declarations
        .filter(|instruction| is(instruction, Op::Variable))
        .filter_map(|variable| variable.get(2));
    let mut words: Vec<u32> = entry[..name_end].iter().chain(variables).copied().collect();
    words[0] = (words.len() as u32) << 16 | Op::EntryPoint as u32;
    words
}

/// A walk from the entry meets each block after its dominators. Those that it misses come last.
fn order(blocks: &[Vec<Words>]) -> Vec<usize> {
    let labels = blocks.iter().enumerate().filter_map(|(index, block)| Some((*block[0].get(1)?, index)));
    let labels: HashMap<u32, usize> = labels.collect();
    let (mut order, mut seen) = (Vec::new(), vec![false; blocks.len()]);
    let mut pending: Vec<usize> = (0..blocks.len()).rev().collect();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut seen[index], true) {
            order.push(index);
            pending.extend(blocks[index].iter().flat_map(|instruction| targets(instruction, &labels)).rev());
        }
    }
    order
}

fn targets(instruction: Words, labels: &HashMap<u32, usize>) -> Vec<usize> {
    let every = |step| {
        let start = if is(instruction, Op::Branch) { 1 } else { 2 };
        instruction.iter().skip(start).step_by(step).map(|label| labels.get(label).copied())
    };
    if is(instruction, Op::Branch) || is(instruction, Op::BranchConditional) {
        every(1).take(2).flatten().collect()
    } else if is(instruction, Op::Switch) {
        // A case's value takes one word or two.
        every(2).collect::<Option<_>>().or_else(|| every(3).collect()).unwrap_or_default()
    } else {
        Vec::new()
    }
}
