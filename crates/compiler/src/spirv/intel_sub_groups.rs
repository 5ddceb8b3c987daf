//! `SPV_INTEL_subgroups`: shuffles, and blocks that a sub-group reads or writes together.

use bulkhead_llvm::{Type, Value};
use bulkhead_protocol::capabilities::Capability;
use spirv::Op;

use super::builtins::{Argument, Sign, lanes_suffix};
use super::images::Image;
use super::reader::Instruction;
use super::{Made, Translator};
use crate::progress::Result;

impl Translator<'_> {
    pub(super) fn intel_sub_group(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let all = Op::SubgroupShuffleINTEL as u32..=Op::SubgroupImageBlockWriteINTEL as u32;
        if !all.contains(&(instruction.op as u32)) {
            return Ok(None);
        }
        self.require(Capability::IntelSubGroups, instruction)?;
        let (builder, operands) = (&self.builder, self.operands(&instruction.words)?);
        let value = match (instruction.op, &operands[..]) {
            (Op::SubgroupShuffleINTEL, [data, from]) => self.intel_shuffle("", &[*data], *from)?,
            (Op::SubgroupShuffleXorINTEL, [data, mask]) => self.intel_shuffle("_xor", &[*data], *mask)?,
            (Op::SubgroupShuffleDownINTEL, [a, b, by]) if a.ty() == b.ty() => {
                self.intel_shuffle("_down", &[*a, *b], *by)?
            }
            (Op::SubgroupShuffleUpINTEL, [a, b, by]) if a.ty() == b.ty() => {
                self.intel_shuffle("_up", &[*a, *b], *by)?
            }
            (Op::SubgroupBlockReadINTEL, [block]) if block.ty().is_pointer() => {
                let ty = self.ty(instruction.ty)?;
                let loads =
                    self.own_elements(*block, ty)?.into_iter().map(|at| builder.load(ty.scalar(), at));
                self.assemble(ty, &Vec::from_iter(loads))
            }
            (Op::SubgroupBlockWriteINTEL, [block, data]) if block.ty().is_pointer() => {
                for (address, element) in
                    self.own_elements(*block, data.ty())?.into_iter().zip(self.lanes(*data))
                {
                    builder.store(element, address);
                }
                return Ok(Some(Made::Nothing));
            }
            (Op::SubgroupImageBlockReadINTEL, [image, place]) => {
                self.image_block(instruction, *image, *place, None)?
            }
            (Op::SubgroupImageBlockWriteINTEL, [image, place, data]) => {
                self.image_block(instruction, *image, *place, Some(*data))?
            }
            _ => return instruction.unsupported("an operand of this type"),
        };
        Ok(Some(Made::Value(value)))
    }

    fn intel_shuffle(&self, kind: &str, data: &[Value], which: Value) -> Result<Value> {
        let which = Argument::unsigned(self.builder.resize(which, self.builder.types.int(32), false));
        self.by_component(data, |scalars| {
            let arguments =
                Vec::from_iter(scalars.iter().copied().map(Argument::Number).chain([which.clone()]));
            self.with_truth_values(
                &format!("intel_sub_group_shuffle{kind}"),
                scalars[0].ty(),
                &arguments,
                Sign::Either,
            )
        })
    }

    /// The address of each component of this work-item's share of a block, which may lie in any address space.
    fn own_elements(&self, block: Value, ty: Type) -> Result<Vec<Value>> {
        let (builder, types) = (&self.builder, self.builder.types);
        let query = |name| {
            self.numeric(name, types.int(32), &[], Sign::Unsigned)
                .map(|at| builder.resize(at, types.int(64), false))
        };
        let (lane, size) = (query("get_sub_group_local_id")?, query("get_max_sub_group_size")?);
        let address = |component: u32| {
            let index = builder.add(lane, builder.mul(size, types.i64(component.into())));
            let address = builder.index(ty.scalar(), block, &[index]);
            address.promise_in_bounds();
            address
        };
        Ok((0..ty.lanes()).map(address).collect())
    }

    fn image_block(
        &self,
        instruction: &Instruction,
        image: Value,
        place: Value,
        data: Option<Value>,
    ) -> Result<Value> {
        let (moved, verb, result) = match data {
            Some(data) => (data.ty(), "write", self.builder.types.void()),
            None => (self.ty(instruction.ty)?, "read", self.ty(instruction.ty)?),
        };
        let suffix = match self.module.layout().size(moved.scalar()) {
            1 => "uc",
            2 => "us",
            4 => "ui",
            _ => "ul",
        };
        let image = Image::of(self.spirv.type_of(instruction.words[0]))?.argument(image);
        let arguments =
            Vec::from_iter([image, Argument::signed(place)].into_iter().chain(data.map(Argument::Number)));
        let name = format!("intel_sub_group_block_{verb}_{suffix}{}", lanes_suffix(moved));
        self.built_in(&name, result, &arguments, Sign::Unsigned)
    }
}
