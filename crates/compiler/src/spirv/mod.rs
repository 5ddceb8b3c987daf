//! The front end for SPIR-V 1.0 to 1.6.
//!
//! Khronos' validator goes first, so the translation relies on ids being defined and operands being there.
//! Types, constants and variables are translated when they are first used. Whatever OpenCL C has a
//! built-in for becomes a call to that built-in.

mod arithmetic;
mod atomics;
mod builtins;
mod composites;
mod control;
mod declarations;
mod enqueue;
mod extended;
mod functions;
mod groups;
mod hints;
mod images;
mod intel_sub_groups;
mod memory;
mod pipes;
mod reader;
mod repair;
mod stand_ins;
mod words;

use std::cell::RefCell;
use std::collections::HashMap;

use bulkhead_llvm::{Block, Builder, Context, Module, Opcode, Type, Value};
use bulkhead_protocol::capabilities::Capability;
use bulkhead_protocol::job::{self, IlOptions, ModuleKind};
use spirv::{AddressingModel, Decoration, Op};

use crate::portable;
use crate::progress::{Progress, Result};
use reader::{Id, Instruction, Spirv};

struct Translator<'a> {
    spirv: &'a Spirv,
    /// The bytes of specialisation constants, by `SpecId`.
    specialised: &'a [(u32, Vec<u8>)],
    options: IlOptions,
    module: &'a Module,
    builder: Builder,
    types: RefCell<HashMap<Id, Type>>,
    values: RefCell<HashMap<Id, Value>>,
    /// The current function's blocks, by label.
    blocks: HashMap<Id, Block>,
}

/// The `SpecId` and size of each specialisation constant.
pub fn inspect(il: &[u8], progress: &mut Progress) -> Result<Vec<(u32, u32)>> {
    let spirv = validate(il, progress)?;
    let constants = spirv.instructions.iter().filter_map(|constant| {
        let number = spirv.decoration(constant.id, Decoration::SpecId)?[0];
        Some((number, spirv.definition(constant.ty).words.first().map_or(1, |bits| bits / 8)))
    });
    Ok(constants.collect())
}

pub fn translate(
    context: &Context,
    il: &[u8],
    specialised: &[(u32, Vec<u8>)],
    options: IlOptions,
    output: ModuleKind,
    progress: &mut Progress,
) -> Result<job::Module> {
    let spirv = validate(il, progress)?;
    progress.begin("translate");
    let module = context.new_module("program");
    module.set_target(portable::TRIPLE, portable::LAYOUT);
    let (types, values, blocks) = Default::default();
    let builder = Builder::new(module.types());
    Translator { spirv: &spirv, specialised, options, module: &module, builder, types, values, blocks }
        .translate_module()?;
    if !options.rounds_correctly {
        allow_errors(&module);
    }
    portable::finish(&module, output, progress)
}

/// Notes the specification's bounds on float divisions and roots as Clang does, so that a GPU gives the same
/// results from SPIR-V as from source.
fn allow_errors(module: &Module) {
    let types = module.types();
    let is_root = |callee: Value| callee.is_declaration() && callee.name().starts_with("_Z4sqrt");
    for at in module.functions().into_iter().flat_map(Value::instructions) {
        let bound: f32 = match at.opcode().filter(|_| at.ty().scalar() == types.float()) {
            Some(Opcode::LLVMFDiv) => 2.5,
            Some(Opcode::LLVMCall) if at.callee().is_some_and(is_root) => 3.0,
            _ => continue,
        };
        let bound = Builder::new(types).bitcast(types.i32(bound.to_bits().into()), types.float());
        at.set_metadata("fpmath", Some(&[bound]));
    }
}

fn validate(il: &[u8], progress: &mut Progress) -> Result<Spirv> {
    progress.begin("validate");
    let spirv = Spirv::read(il)?;
    if let Some(model) =
        spirv.all(Op::MemoryModel).find(|model| model.words[0] != AddressingModel::Physical64 as u32)
    {
        return model.unsupported("an addressing model other than Physical64");
    }
    Ok(spirv)
}

impl Translator<'_> {
    /// The result of an instruction that does not end a block, if it has one.
    fn operation(&self, instruction: &Instruction) -> Result<Option<Value>> {
        // Each family answers `None` for an instruction that is not its own.
        let families = [
            Self::arithmetic,
            Self::composite,
            Self::memory,
            Self::atomic,
            Self::group,
            Self::intel_sub_group,
            Self::image,
            Self::call,
            Self::pipe,
            Self::enqueue,
            Self::of_small_extension,
        ];
        for family in families {
            if let Some(made) = family(self, instruction)? {
                return Ok(made.value());
            }
        }
        instruction.unsupported("this instruction")
    }

    fn require(&self, capability: Capability, instruction: &Instruction) -> Result<()> {
        match self.options.capabilities.has(capability) {
            true => Ok(()),
            false => instruction.unsupported("on this device, this instruction"),
        }
    }

    fn operand(&self, instruction: &Instruction, index: usize) -> Result<Value> {
        self.value(instruction.words[index])
    }

    fn operands(&self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|id| self.value(*id)).collect()
    }
}

/// Whether the translation has a meaning for an instruction that is not in the core.
fn knows_extension_instruction(op: Op) -> bool {
    let is_between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    is_between(Op::SDot, Op::SUDotAccSat)
        || is_between(Op::SubgroupShuffleINTEL, Op::SubgroupImageBlockWriteINTEL)
        || is_between(Op::GroupIMulKHR, Op::GroupLogicalXorKHR)
        || is_between(Op::AssumeTrueKHR, Op::MemberDecorateString)
        || matches!(
            op,
            Op::GroupNonUniformRotateKHR
                | Op::ReadClockKHR
                | Op::ConvertFToBF16INTEL
                | Op::ConvertBF16ToFINTEL
                | Op::AtomicFAddEXT
                | Op::AtomicFMinEXT
                | Op::AtomicFMaxEXT
        )
}

/// What an instruction gave.
enum Made {
    Value(Value),
    Nothing,
}

impl Made {
    fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Nothing => None,
        }
    }
}
