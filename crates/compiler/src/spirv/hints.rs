//! Takes out the extensions that only advise, with which Intel's compilers fill their modules.
//!
//! The translation would ignore them, but Khronos' validator refuses some and does not know others.

use std::ops::RangeInclusive;

use spirv::{Decoration, Op};

use super::reader::{Id, text};
use super::words::{Words, is, opcode, split};

/// Each extension, with the numbers of its capabilities.
const EXTENSIONS: &[(&str, &[u32])] = &[
    ("SPV_EXT_arithmetic_fence", &[6144]),
    ("SPV_EXT_optnone", &[6094]),
    ("SPV_INTEL_arithmetic_fence", &[6144]),
    ("SPV_INTEL_cache_controls", &[6441]),
    ("SPV_INTEL_debug_module", &[6114]),
    ("SPV_INTEL_fp_fast_math_mode", &[5837]),
    ("SPV_INTEL_fpga_loop_controls", &[5888]),
    ("SPV_INTEL_fpga_memory_accesses", &[5898]),
    ("SPV_INTEL_fpga_memory_attributes", &[5824]),
    ("SPV_INTEL_global_variable_decorations", &[6146]),
    ("SPV_INTEL_global_variable_fpga_decorations", &[6189]),
    ("SPV_INTEL_global_variable_host_access", &[6187]),
    ("SPV_INTEL_kernel_attributes", &[5892, 5897, 6161]),
    ("SPV_INTEL_maximum_registers", &[6460]),
    ("SPV_INTEL_memory_access_aliasing", &[5910]),
    ("SPV_INTEL_optnone", &[6094]),
    ("SPV_INTEL_runtime_aligned", &[5939]),
    ("SPV_INTEL_unstructured_loop_controls", &[5886]),
];
/// Of memories and accesses on an FPGA; of aliasing; of variables; of caches.
const DECORATIONS: [RangeInclusive<u32>; 7] =
    [5825..=5836, 5883..=5885, 5899..=5902, 5914..=5915, 6147..=6149, 6188..=6191, 6442..=6443];
/// `HostAccessINTEL`, in its draft and as it was published. Its operands are the access and a name.
const HOST_ACCESS: [u32; 2] = [6147, 6188];
const RUNTIME_ALIGNED: u32 = 5940;
/// Of sizes, clocks and interfaces on an FPGA, and of registers.
const EXECUTION_MODES: [RangeInclusive<u32>; 4] = [5893..=5896, 5903..=5903, 6154..=6160, 6461..=6463];
/// Of a function's control, and of a memory operand.
const OPT_NONE: u32 = 0x1_0000;
const ALIASING: u32 = 0x3_0000;
/// The other bits of a memory operand that each add a word.
const WITH_OPERAND: u32 = 0x1a;

pub struct Stripped {
    pub words: Vec<u32>,
    /// The names by which the host asks for variables.
    pub host_names: Vec<(Id, String)>,
}

fn is_hint_extension(instruction: Words) -> bool {
    is(instruction, Op::Extension) && EXTENSIONS.iter().any(|(name, _)| *name == text(&instruction[1..]))
}

/// `None` if the module declares none.
pub fn strip(words: &[u32]) -> Option<Stripped> {
    let (header, instructions) = split(words);
    instructions.iter().copied().find(|at| is_hint_extension(at))?;
    let mut stripped = Stripped { words: header.to_vec(), host_names: Vec::new() };
    for instruction in instructions {
        if let [_, variable, decoration, _, ref name @ ..] = *instruction
            && is(instruction, Op::Decorate)
            && HOST_ACCESS.contains(&decoration)
        {
            stripped.host_names.push((variable, text(name)));
        }
        if !only_advises(instruction) {
            let start = stripped.words.len();
            append(instruction, &mut stripped.words);
            // An instruction that runs past the module's end keeps its length, for the validator to refuse.
            let removed = instruction.len() - (stripped.words.len() - start);
            stripped.words[start] -= (removed as u32) << 16;
        }
    }
    Some(stripped)
}

fn only_advises(instruction: Words) -> bool {
    let word = |index: usize| instruction.get(index).copied().unwrap_or_default();
    let is_in = |ranges: &[RangeInclusive<u32>], number| ranges.iter().any(|range| range.contains(&number));
    let is_hint = |at: usize| {
        is_in(&DECORATIONS, word(at))
            || word(at) == Decoration::FPFastMathMode as u32
            || [word(at), word(at + 1)] == [Decoration::FuncParamAttr as u32, RUNTIME_ALIGNED]
    };
    match Op::from_u32(opcode(instruction)) {
        Some(Op::Capability) => EXTENSIONS.iter().any(|(_, capabilities)| capabilities.contains(&word(1))),
        Some(Op::Extension) => is_hint_extension(instruction),
        Some(Op::Decorate | Op::DecorateId | Op::DecorateString) => is_hint(2),
        Some(Op::MemberDecorate | Op::MemberDecorateString) => is_hint(3),
        Some(Op::ExecutionMode | Op::ExecutionModeId) => is_in(&EXECUTION_MODES, word(2)),
        Some(Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL) => true,
        Some(Op::LoopMerge | Op::SelectionMerge | Op::LoopControlINTEL) => true,
        _ => false,
    }
}

/// The instruction without the hints among its operands.
fn append(instruction: Words, to: &mut Vec<u32>) {
    let start = to.len();
    let fixed_words = match Op::from_u32(opcode(instruction)) {
        Some(Op::Store | Op::CopyMemory) => 3,
        Some(Op::Load | Op::CopyMemorySized) => 4,
        _ => usize::MAX,
    };
    let (fixed, mut rest) = instruction.split_at(fixed_words.min(instruction.len()));
    to.extend(fixed);
    while let [mask, operands @ ..] = rest {
        let (kept, dropped) =
            ((mask & WITH_OPERAND).count_ones() as usize, (mask & ALIASING).count_ones() as usize);
        to.push(mask & !ALIASING);
        to.extend(operands.iter().take(kept));
        rest = operands.get(kept + dropped..).unwrap_or_default();
    }
    if is(instruction, Op::Function) && instruction.len() > 3 {
        to[start + 3] &= !OPT_NONE;
    } else if is(instruction, Op::ArithmeticFenceEXT) {
        // Nothing here reassociates.
        to[start] = to[start] & !0xffff | Op::CopyObject as u32;
    }
}
