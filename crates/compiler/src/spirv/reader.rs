//! A valid SPIR-V module, as a list of instructions that can be looked up by their results.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::slice;

use spirv::{Decoration, Op};

use super::repair::repair;
use super::words::{self, Words};
use super::{hints, stand_ins};
use crate::progress::{Result, Stop};

pub type Id = u32;

const ARBITRARY_PRECISION_INTEGERS: u32 = 5844;

#[derive(Clone)]
pub struct Instruction {
    pub op: Op,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    /// The words after those.
    pub words: Vec<u32>,
}

impl Instruction {
    /// The string that starts at a word.
    pub fn text(&self, start: usize) -> String {
        text(&self.words[start..])
    }

    pub fn unsupported<T>(&self, what: &str) -> Result<T> {
        let place = if self.id == 0 { String::new() } else { format!("%{} = ", self.id) };
        Err(Stop::rejected(format!("SPIR-V: {place}Op{:?}: {what} is not supported", self.op)))
    }
}

pub fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> =
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[derive(Default)]
pub struct Spirv {
    pub instructions: Vec<Instruction>,
    /// As they came, to find the kernel to which an error belongs.
    pub words: Vec<u32>,
    /// The names by which the host asks for variables.
    pub host_names: Vec<(Id, String)>,
    definitions: HashMap<Id, usize>,
    /// Each is the decoration's number, then its operands.
    decorations: HashMap<Id, Vec<Vec<u32>>>,
    names: HashMap<Id, String>,
    complaint: String,
}

#[repr(C)]
struct Reader<'a> {
    module: &'a mut Spirv,
    instruction: unsafe extern "C" fn(&mut Spirv, *const u32, usize, Id, Id),
    complaint: unsafe extern "C" fn(&mut Spirv, *const c_char, usize),
}

unsafe extern "C" {
    #[expect(improper_ctypes, reason = "the shim only passes the module back")]
    fn bh_read_spirv(words: *const u32, count: usize, validates: bool, reader: *mut Reader) -> bool;
}

impl Spirv {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (words, []) = bytes.as_chunks() else {
            return Err(Stop::rejected("invalid SPIR-V: its length is not a multiple of 4 bytes"));
        };
        let is_big_endian =
            words.first().is_some_and(|word| u32::from_be_bytes(*word) == spirv::MAGIC_NUMBER);
        let decode = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let words: Vec<u32> = words.iter().copied().map(decode).collect();
        let (words, host_names) =
            hints::strip(&words).map_or((words, Vec::new()), |at| (at.words, at.host_names));
        let (readable, replaced) = stand_ins::put_in(&words);
        let module =
            Self::validate(&readable).or_else(|why| Self::validate(&repair(&readable)).map_err(|_| why));
        let mut module = module.map_err(|why| foreign_instruction(&words).unwrap_or(why))?;
        for (id, op) in replaced {
            module.instructions[module.definitions[&id]].op = op;
        }
        Ok(Self { words, host_names, ..module })
    }

    fn validate(words: &[u32]) -> Result<Self> {
        let mut module = Self::default();
        // The validator knows no integers of other widths. LLVM's verifier still checks the translation.
        let any_width = [2 << 16 | Op::Capability as u32, ARBITRARY_PRECISION_INTEGERS];
        let mut capabilities =
            words.get(5..).unwrap_or_default().chunks(2).take_while(|at| at[0] == any_width[0]);
        let validates = !capabilities.any(|at| at == any_width);
        // SAFETY: the words are passed with their number, and the reader outlives the call.
        let valid = unsafe {
            bh_read_spirv(
                words.as_ptr(),
                words.len(),
                validates,
                &mut Reader { module: &mut module, instruction, complaint },
            )
        };
        if valid { Ok(module) } else { Err(Stop::rejected(format!("invalid SPIR-V{}", module.complaint))) }
    }

    pub fn definition(&self, id: Id) -> &Instruction {
        &self.instructions[self.definitions[&id]]
    }

    /// Of the instructions ahead of all functions.
    pub fn declared(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        let preamble = self.instructions.iter().take_while(|instruction| instruction.op != Op::Function);
        preamble.filter(move |instruction| instruction.op == op)
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |instruction| instruction.op == op)
    }

    /// The operands of each such decoration.
    pub fn decorations(&self, id: Id, wanted: Decoration) -> impl Iterator<Item = &[u32]> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter(move |words| words[0] == wanted as u32).map(|words| &words[1..])
    }

    pub fn decoration(&self, id: Id, wanted: Decoration) -> Option<&[u32]> {
        self.decorations(id, wanted).next()
    }

    /// Empty if the module gives none.
    pub fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// The file and the line that an `OpLine` gives.
    pub fn place(&self, instruction: &Instruction) -> Option<(String, u32)> {
        let [file, line, ..] = instruction.words[..] else { return None };
        Some((self.definition(file).text(0), line))
    }

    /// The definition of a value's type.
    pub fn type_of(&self, value: Id) -> &Instruction {
        self.definition(self.definition(value).ty)
    }

    /// The type to which a pointer points.
    pub fn pointee_of(&self, pointer: Id) -> Id {
        self.type_of(pointer).words[1]
    }

    fn add(&mut self, instruction: Instruction) {
        match (instruction.op, &instruction.words[..]) {
            (Op::Decorate | Op::DecorateId, [target, decoration @ ..]) => {
                self.decorations.entry(*target).or_default().push(decoration.to_vec())
            }
            (Op::GroupDecorate, [group, targets @ ..]) => {
                let shared = self.decorations.get(group).cloned().unwrap_or_default();
                targets
                    .iter()
                    .for_each(|target| self.decorations.entry(*target).or_default().extend(shared.clone()));
            }
            (Op::Name, [target, name @ ..]) => _ = self.names.insert(*target, text(name)),
            _ => {}
        }
        self.definitions.insert(instruction.id, self.instructions.len());
        self.instructions.push(instruction);
    }
}

/// The validator stops at the capability of an extension that it does not know. The instruction says more.
fn foreign_instruction(module: &[u32]) -> Option<Stop> {
    const FIRST_OF_EXTENSIONS: u32 = 4096;
    let is_foreign = |instruction: Words| {
        let number = words::opcode(instruction);
        number >= FIRST_OF_EXTENSIONS && !Op::from_u32(number).is_some_and(super::knows_extension_instruction)
    };
    let (function, instruction) =
        words::in_functions(&words::split(module).1).find(|(_, at)| is_foreign(at))?;
    let number = words::opcode(instruction);
    let name = Op::from_u32(number).map_or(format!("opcode {number}"), |op| format!("Op{op:?}"));
    let place = words::kernels_reaching(module, function);
    Some(Stop::rejected(format!("SPIR-V: {name}: this instruction is not supported{place}")))
}

unsafe extern "C" fn instruction(module: &mut Spirv, words: *const u32, count: usize, ty: Id, id: Id) {
    // SAFETY: the shim passes the words of one instruction with their number.
    let words = unsafe { slice::from_raw_parts(words, count) };
    let operands = &words[1 + usize::from(ty != 0) + usize::from(id != 0)..];
    let op = Op::from_u32(words[0] & 0xffff).unwrap_or(Op::Nop);
    module.add(Instruction { op, ty, id, words: operands.to_vec() });
}

unsafe extern "C" fn complaint(module: &mut Spirv, text: *const c_char, place: usize) {
    // SAFETY: the shim passes a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    module.complaint = format!(" at instruction {place}: {text}");
}
