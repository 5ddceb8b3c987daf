//! Types, constants and the module's variables.

use crate::portable::globals::HOST_NAME;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Linkage, Opcode, Type, Value};
use bulkhead_protocol::abi::sampler;
use spirv::{Decoration, LinkageType, Op, StorageClass};

use super::Translator;
use super::builtins::shaped;
use super::reader::{self, Id, Instruction};
use crate::progress::Result;

/// In the order of SPIR-V's `SamplerAddressingMode`.
const ADDRESSING: [u64; 5] = [
    sampler::ADDRESS_NONE,
    sampler::ADDRESS_CLAMP_TO_EDGE,
    sampler::ADDRESS_CLAMP,
    sampler::ADDRESS_REPEAT,
    sampler::ADDRESS_MIRRORED_REPEAT,
];

/// A literal of one or two words.
pub fn literal(words: &[u32]) -> i64 {
    words.iter().rev().fold(0, |high, word| high << 32 | i64::from(*word))
}

fn is_boolean(ty: Type) -> bool {
    ty.scalar().is_integer() && ty.scalar().bits() == 1
}

impl Translator<'_> {
    pub(super) fn ty(&self, id: Id) -> Result<Type> {
        if let Some(known) = self.types.borrow().get(&id) {
            return Ok(*known);
        }
        let ty = self.new_type(self.spirv.definition(id))?;
        self.types.borrow_mut().insert(id, ty);
        Ok(ty)
    }

    /// The type in memory and within arrays and structs. A boolean takes a byte there, since a pointer may name one
    /// lane of a vector, and LLVM packs the lanes of `<4 x i1>` into bits.
    pub(super) fn stored_type(&self, id: Id) -> Result<Type> {
        let ty = self.ty(id)?;
        Ok(if is_boolean(ty) { shaped(self.module.types().int(8), ty) } else { ty })
    }

    /// Converts booleans to or from their [stored form](Self::stored_type), and leaves other values alone.
    pub(super) fn fit(&self, value: Value, to: Type) -> Value {
        if is_boolean(value.ty()) == is_boolean(to) { value } else { self.builder.resize(value, to, false) }
    }

    fn new_type(&self, definition: &Instruction) -> Result<Type> {
        let types = self.module.types();
        let handle = types.pointer(space::PRIVATE);
        let all = |ids: &[Id]| ids.iter().map(|id| self.ty(*id)).collect::<Result<Vec<_>>>();
        Ok(match (definition.op, &definition.words[..]) {
            (Op::TypeVoid, _) => types.void(),
            (Op::TypeBool, _) => types.int(1),
            (Op::TypeInt, [bits @ 2..=128, ..]) => types.int(*bits),
            (Op::TypeFloat, [16]) => types.half(),
            (Op::TypeFloat, [32]) => types.float(),
            (Op::TypeFloat, [64]) => types.double(),
            (Op::TypeVector, [element, lanes]) => self.ty(*element)?.vector(*lanes),
            (Op::TypeArray, [element, length]) => match self.value(*length)?.as_uint() {
                Some(length) => self.stored_type(*element)?.array(length),
                None => return definition.unsupported("a length that is not a number"),
            },
            (Op::TypeStruct, members) => types.structure(
                &members.iter().map(|id| self.stored_type(*id)).collect::<Result<Vec<_>>>()?,
                self.spirv.decoration(definition.id, Decoration::CPacked).is_some(),
            ),
            (Op::TypeOpaque, _) => types.structure(&[], false),
            (Op::TypePointer, [class, _]) => types.pointer(match StorageClass::from_u32(*class) {
                Some(StorageClass::Function | StorageClass::Input) => space::PRIVATE,
                Some(StorageClass::CrossWorkgroup) => space::GLOBAL,
                Some(StorageClass::UniformConstant) => space::CONSTANT,
                Some(StorageClass::Workgroup) => space::LOCAL,
                Some(StorageClass::Generic) => space::GENERIC,
                _ => return definition.unsupported("this storage class"),
            }),
            (Op::TypeFunction, [result, parameters @ ..]) => self.ty(*result)?.function(&all(parameters)?),
            (
                Op::TypeImage
                | Op::TypeSampler
                | Op::TypeEvent
                | Op::TypePipe
                | Op::TypeReserveId
                | Op::TypeQueue
                | Op::TypeDeviceEvent,
                _,
            ) => handle,
            (Op::TypeSampledImage, _) => types.structure(&[handle, handle], false),
            _ => return definition.unsupported("this type"),
        })
    }

    pub(super) fn value(&self, id: Id) -> Result<Value> {
        if let Some(known) = self.values.borrow().get(&id) {
            return Ok(*known);
        }
        let definition = self.spirv.definition(id);
        if let Some(kind) = self.spirv.decoration(id, Decoration::BuiltIn) {
            return self.built_in_variable(definition, kind[0]);
        }
        let value = match definition.op {
            Op::Variable => return self.module_variable(definition),
            _ => self.constant(definition)?,
        };
        self.define(id, value);
        Ok(value)
    }

    pub(super) fn define(&self, id: Id, value: Value) {
        self.values.borrow_mut().insert(id, value);
    }

    fn constant(&self, definition: &Instruction) -> Result<Value> {
        let (ty, types, words) = (self.ty(definition.ty)?, self.module.types(), &definition.words[..]);
        let given = self.spirv.decoration(definition.id, Decoration::SpecId).and_then(|number| {
            let (_, bytes) = self.specialised.iter().rfind(|(given, _)| *given == number[0])?;
            Some(bytes.iter().rev().fold(0, |high, byte| high << 8 | i64::from(*byte)))
        });
        Ok(match definition.op {
            Op::ConstantTrue | Op::SpecConstantTrue => ty.constant((given != Some(0)).into()),
            Op::ConstantFalse | Op::SpecConstantFalse => {
                ty.constant(given.is_some_and(|byte| byte != 0).into())
            }
            Op::Constant if words.len() > 2 => {
                return definition.unsupported("a number of more than 64 bits");
            }
            Op::Constant | Op::SpecConstant => {
                let bits = types.int(self.module.layout().bits(ty) as u32);
                self.builder.bitcast(bits.constant(given.unwrap_or_else(|| literal(words))), ty)
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = (0..).zip(self.operands(words)?);
                ty.composite(&Vec::from_iter(
                    members.map(|(index, member)| self.fit(member, ty.member(index))),
                ))
            }
            Op::ConstantNull | Op::Undef => ty.zero(),
            Op::ConstantSampler => {
                let filter = if words[2] == 0 { sampler::FILTER_NEAREST } else { sampler::FILTER_LINEAR };
                let bits = ADDRESSING[words[0] as usize] | u64::from(words[1] != 0) | filter;
                self.builder.cast(Opcode::LLVMIntToPtr, types.i64(bits as i64), ty)
            }
            Op::SpecConstantOp => {
                let op = Op::from_u32(words[0]).unwrap_or(Op::Nop);
                match self.operation(&Instruction { op, words: words[1..].to_vec(), ..*definition })? {
                    Some(value) if value.is_constant() => value,
                    _ => return definition.unsupported("an operation that gives no constant"),
                }
            }
            _ => return definition.unsupported("a use before the definition"),
        })
    }

    /// A symbol's name and linkage. What is neither imported nor exported gets a name that no kernel needs.
    pub(super) fn symbol(&self, id: Id) -> (String, Linkage, bool) {
        let Some(words) = self.spirv.decoration(id, Decoration::LinkageAttributes) else {
            let name = match self.spirv.name(id) {
                name if name.is_empty() || self.spirv.definition(id).op != Op::Variable => format!("%{id}"),
                name => format!("%{id}.{name}"),
            };
            return (name, Linkage::LLVMInternalLinkage, false);
        };
        let kind = words.last().and_then(|kind| LinkageType::from_u32(*kind));
        let linkage = match kind {
            Some(LinkageType::LinkOnceODR) => Linkage::LLVMWeakODRLinkage,
            _ => Linkage::LLVMExternalLinkage,
        };
        (reader::text(words), linkage, kind == Some(LinkageType::Import))
    }

    fn module_variable(&self, definition: &Instruction) -> Result<Value> {
        let (id, space) = (definition.id, self.ty(definition.ty)?.address_space());
        let (ty, (name, linkage, imported)) = (self.stored_type(self.spirv.pointee_of(id))?, self.symbol(id));
        let variable = self.module.add_global(&name, ty, space);
        // Its first value may be its own address.
        self.define(id, variable);
        variable.set_linkage(linkage);
        if let Some((_, name)) = self.spirv.host_names.iter().find(|(named, _)| *named == id) {
            variable.set_attachment(HOST_NAME, &[self.module.types().string_node(name)]);
        }
        variable.set_read_only(space == space::CONSTANT);
        self.align(variable, ty, id)?;
        variable.set_initialiser(match definition.words.get(1) {
            _ if imported => None,
            _ if space == space::LOCAL => Some(ty.poison()),
            Some(first) => Some(self.fit(self.value(*first)?, ty)),
            None => Some(ty.zero()),
        });
        Ok(variable)
    }

    pub(super) fn align(&self, variable: Value, ty: Type, id: Id) -> Result<()> {
        let asked = match self.spirv.decoration(id, Decoration::AlignmentId) {
            Some(words) => self.value(words[0])?.as_uint().and_then(|bytes| bytes.try_into().ok()),
            None => self.spirv.decoration(id, Decoration::Alignment).map(|words| words[0]),
        };
        let asked = asked.filter(|bytes| bytes.is_power_of_two()).unwrap_or(1);
        variable.set_alignment(asked.max(self.module.layout().alignment(ty)));
        Ok(())
    }
}
