//! What the work-items of a group or a sub-group do together. The first operand is always the scope.

use bulkhead_llvm::{Type, Value};
use bulkhead_protocol::capabilities::Capability;
use spirv::{GroupOperation, Op, Scope};

use super::builtins::{Argument, Sign};
use super::reader::Instruction;
use super::{Made, Translator};
use crate::portable::mangling::CType;
use crate::progress::Result;

const EVENT: &str = "ocl_event";

/// The operation that a reduction or scan applies.
fn combination(op: Op) -> Option<(&'static str, Sign)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => {
            ("add", Sign::Signed)
        }
        Op::GroupSMin | Op::GroupFMin | Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => {
            ("min", Sign::Signed)
        }
        Op::GroupSMax | Op::GroupFMax | Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => {
            ("max", Sign::Signed)
        }
        Op::GroupUMin | Op::GroupNonUniformUMin => ("min", Sign::Unsigned),
        Op::GroupUMax | Op::GroupNonUniformUMax => ("max", Sign::Unsigned),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul | Op::GroupIMulKHR | Op::GroupFMulKHR => {
            ("mul", Sign::Signed)
        }
        Op::GroupNonUniformBitwiseAnd | Op::GroupBitwiseAndKHR => ("and", Sign::Signed),
        Op::GroupNonUniformBitwiseOr | Op::GroupBitwiseOrKHR => ("or", Sign::Signed),
        Op::GroupNonUniformBitwiseXor | Op::GroupBitwiseXorKHR => ("xor", Sign::Signed),
        Op::GroupNonUniformLogicalAnd | Op::GroupLogicalAndKHR => ("logical_and", Sign::Signed),
        Op::GroupNonUniformLogicalOr | Op::GroupLogicalOrKHR => ("logical_or", Sign::Signed),
        Op::GroupNonUniformLogicalXor | Op::GroupLogicalXorKHR => ("logical_xor", Sign::Signed),
        _ => return None,
    })
}

/// The built-in, less its prefix, that takes the same operands.
fn counterpart(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupBroadcast => "broadcast",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn group(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let words = &instruction.words;
        let value = if let Some(name) = counterpart(instruction.op) {
            self.collective(instruction, name, &words[1..], Sign::Either)?
        } else if let Some((operation, sign)) = combination(instruction.op) {
            let number = instruction.op as u32;
            if number >= Op::GroupIMulKHR as u32 {
                self.require(Capability::UniformArithmetic, instruction)?;
            }
            let is_non_uniform = (Op::GroupNonUniformElect as u32..Op::GroupIMulKHR as u32).contains(&number);
            let some = if is_non_uniform { "non_uniform_" } else { "" };
            let name = match GroupOperation::from_u32(words[1]) {
                Some(GroupOperation::Reduce) => format!("{some}reduce_{operation}"),
                Some(GroupOperation::InclusiveScan) => format!("{some}scan_inclusive_{operation}"),
                Some(GroupOperation::ExclusiveScan) => format!("{some}scan_exclusive_{operation}"),
                _ => format!("clustered_reduce_{operation}"),
            };
            self.collective(instruction, &name, &words[2..], sign)?
        } else {
            match instruction.op {
                Op::GroupNonUniformBallotBitCount => {
                    let names = ["ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"];
                    let Some(name) = names.get(words[1] as usize) else {
                        return instruction.unsupported("this operation");
                    };
                    self.collective(instruction, name, &words[2..], Sign::Unsigned)?
                }
                Op::GroupNonUniformRotateKHR => self.rotate(instruction)?,
                Op::GroupAsyncCopy => self.copy_between_spaces(instruction)?,
                Op::GroupWaitEvents => {
                    let (count, events) = (self.operand(instruction, 1)?, self.operand(instruction, 2)?);
                    let list = CType::Named(EVENT.into()).pointer_to(events.ty().address_space(), false);
                    let arguments = [Argument::Number(count), Argument::Fixed(events, list)];
                    self.built_in("wait_group_events", self.builder.types.void(), &arguments, Sign::Signed)?
                }
                _ => return Ok(None),
            }
        };
        Ok(Some(Made::Value(value)))
    }

    /// The prefix of the built-ins for an instruction's scope.
    pub(super) fn group_name(&self, instruction: &Instruction) -> Result<&'static str> {
        match self.operand(instruction, 0)?.as_uint().and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => instruction.unsupported("an execution scope other than Workgroup or Subgroup"),
        }
    }

    /// The operands are a value, and then perhaps which work-item or how many.
    fn collective(&self, instruction: &Instruction, name: &str, ids: &[u32], sign: Sign) -> Result<Value> {
        let (group, operands) = (self.group_name(instruction)?, self.operands(ids)?);
        let index = self.builder.types.int(if group == "work_group" { 64 } else { 32 });
        let places = operands.iter().skip(1).flat_map(|place| self.lanes(*place));
        let places = places.map(|place| Argument::unsigned(self.builder.resize(place, index, false)));
        let (places, result) = (Vec::from_iter(places), self.ty(instruction.ty)?);
        let call = |value: Option<Value>, result: Type| {
            let arguments: Vec<Argument> =
                value.map(Argument::Number).into_iter().chain(places.clone()).collect();
            self.with_truth_values(&format!("{group}_{name}"), result, &arguments, sign)
        };
        match operands.first() {
            Some(value) if value.ty() == result && !name.contains("ballot") => {
                self.by_component(&[*value], |component| call(Some(component[0]), result.scalar()))
            }
            value => call(value.copied(), result),
        }
    }

    /// Applies a function of scalars to scalars, or to each component of vectors of one type.
    pub(super) fn by_component(
        &self,
        values: &[Value],
        apply: impl Fn(&[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let ty = values[0].ty();
        let lanes: Vec<Vec<Value>> = values.iter().map(|value| self.lanes(*value)).collect();
        let each =
            (0..ty.lanes() as usize).map(|index| apply(&Vec::from_iter(lanes.iter().map(|of| of[index]))));
        Ok(self.assemble(ty, &each.collect::<Result<Vec<_>>>()?))
    }

    /// The built-in takes only scalars.
    fn rotate(&self, instruction: &Instruction) -> Result<Value> {
        let (builder, operands) = (&self.builder, self.operands(&instruction.words[1..])?);
        let int = |index: usize| {
            operands.get(index).map(|number| builder.resize(*number, builder.types.int(32), false))
        };
        let clustered = if int(2).is_some() { "clustered_" } else { "" };
        let name = format!("{}_{clustered}rotate", self.group_name(instruction)?);
        let rotate = |lane: Value| {
            let counts = int(1).map(Argument::signed).into_iter().chain(int(2).map(Argument::unsigned));
            let arguments: Vec<Argument> = [Argument::Number(lane)].into_iter().chain(counts).collect();
            self.with_truth_values(&name, lane.ty(), &arguments, Sign::Either)
        };
        self.by_component(&operands[..1], |component| rotate(component[0]))
    }

    fn copy_between_spaces(&self, instruction: &Instruction) -> Result<Value> {
        if self.group_name(instruction)? != "work_group" {
            return instruction.unsupported("a copy by a sub-group");
        }
        let mut arguments =
            instruction.words[1..3].iter().map(|id| self.argument(*id)).collect::<Result<Vec<_>>>()?;
        // LLVM's back end gives the stride 32 bits.
        let sizes = self.operands(&instruction.words[3..5])?.into_iter();
        arguments
            .extend(sizes.map(|size| {
                Argument::unsigned(self.builder.resize(size, self.builder.types.int(64), false))
            }));
        arguments.push(Argument::named(self.operand(instruction, 5)?, EVENT));
        self.built_in("async_work_group_strided_copy", self.ty(instruction.ty)?, &arguments, Sign::Unsigned)
    }
}
