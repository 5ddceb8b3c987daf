//! Lets Khronos' validator read the instructions of extensions that are younger than it is.
//!
//! Each is replaced by an older instruction with the same rules, and gets its own opcode back afterwards.

use spirv::{Capability, Op};

use super::reader::Id;
use super::words::{is, split};

/// Each instruction, with its stand-in. A clock's scope is dropped, since one clock serves all.
const STAND_INS: [(Op, Op); 3] = [
    (Op::ConvertFToBF16INTEL, Op::ConvertFToU),
    (Op::ConvertBF16ToFINTEL, Op::ConvertUToF),
    (Op::ReadClockKHR, Op::Undef),
];

/// The module with stand-ins, and the result and the true opcode of each.
pub fn put_in(words: &[u32]) -> (Vec<u32>, Vec<(Id, Op)>) {
    let (header, instructions) = split(words);
    let (mut changed, mut replaced) = (header.to_vec(), Vec::new());
    for instruction in instructions {
        match (STAND_INS.iter().find(|(op, _)| is(instruction, *op)), instruction) {
            (Some(&(op, stand_in)), &[first, ty, id, operand]) if first >> 16 == 4 => {
                let length = if stand_in == Op::Undef { 3 } else { 4 };
                changed.extend(&[length << 16 | stand_in as u32, ty, id, operand][..length as usize]);
                replaced.push((id, op));
            }
            _ if instruction
                == [2 << 16 | Op::Capability as u32, Capability::BFloat16ConversionINTEL as u32] => {}
            _ => changed.extend(instruction),
        }
    }
    (changed, replaced)
}
