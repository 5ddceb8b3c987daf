//! Putting vectors, arrays and structs together, and taking them apart.

use bulkhead_llvm::{Type, Value};
use spirv::Op;

use super::reader::Instruction;
use super::{Made, Translator};
use crate::progress::Result;

impl Translator<'_> {
    pub(super) fn composite(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let (builder, words) = (&self.builder, &instruction.words);
        let (operand, ty) = (|index| self.operand(instruction, index), || self.ty(instruction.ty));
        Ok(Some(Made::Value(match instruction.op {
            Op::Undef => ty()?.zero(),
            Op::CopyObject => operand(0)?,
            Op::CopyLogical => self.rebuild(operand(0)?, ty()?),
            // An index that is out of range must not give poison.
            Op::VectorExtractDynamic => builder.freeze(builder.extract(operand(0)?, operand(1)?)),
            Op::VectorInsertDynamic => {
                builder.freeze(builder.insert_lane(operand(0)?, operand(1)?, operand(2)?))
            }
            Op::VectorShuffle => {
                let (lanes, ty) = ([self.lanes(operand(0)?), self.lanes(operand(1)?)].concat(), ty()?);
                let picked = words[2..]
                    .iter()
                    .map(|lane| lanes.get(*lane as usize).copied().unwrap_or(ty.scalar().zero()));
                self.assemble(ty, &picked.collect::<Vec<_>>())
            }
            Op::CompositeConstruct if ty()?.is_vector() => self.assemble(
                ty()?,
                &self.operands(words)?.into_iter().flat_map(|part| self.lanes(part)).collect::<Vec<_>>(),
            ),
            Op::CompositeConstruct => self.assemble(ty()?, &self.operands(words)?),
            Op::CompositeExtract => {
                self.fit(words[1..].iter().fold(operand(0)?, |whole, index| self.part(whole, *index)), ty()?)
            }
            Op::CompositeInsert => self.replace(operand(1)?, &words[2..], operand(0)?),
            _ => return Ok(None),
        })))
    }

    /// A scalar is its own only lane.
    pub(super) fn lanes(&self, value: Value) -> Vec<Value> {
        if value.ty().is_vector() {
            (0..value.ty().lanes()).map(|lane| self.part(value, lane)).collect()
        } else {
            vec![value]
        }
    }

    /// Missing parts are zero, and spare ones are left out.
    pub(super) fn assemble(&self, ty: Type, parts: &[Value]) -> Value {
        if !ty.is_vector() && !ty.is_aggregate() {
            return parts[0];
        }
        let count = if ty.is_vector() { ty.lanes() } else { ty.member_count() as u32 };
        (0..count).zip(parts).fold(ty.zero(), |whole, (index, part)| self.replace(whole, &[index], *part))
    }

    fn part(&self, whole: Value, index: u32) -> Value {
        match whole.ty().is_vector() {
            true => self.builder.extract(whole, self.builder.types.i64(index.into())),
            false => self.builder.member(whole, index),
        }
    }

    fn replace(&self, whole: Value, path: &[u32], new: Value) -> Value {
        let [index, rest @ ..] = path else { return new };
        let part = if rest.is_empty() { new } else { self.replace(self.part(whole, *index), rest, new) };
        let part = self.fit(part, whole.ty().member(*index));
        match whole.ty().is_vector() {
            true => self.builder.insert_lane(whole, part, self.builder.types.i64((*index).into())),
            false => self.builder.insert_member(whole, part, *index),
        }
    }

    /// The types have the same members, but one may be packed.
    fn rebuild(&self, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        let members = (0..ty.member_count() as u32)
            .map(|index| self.rebuild(self.part(value, index), ty.member(index)));
        self.assemble(ty, &members.collect::<Vec<_>>())
    }
}
