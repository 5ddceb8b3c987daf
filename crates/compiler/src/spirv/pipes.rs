//! Pipes. Each instruction has the operands of the function that Clang would call.

use bulkhead_protocol::capabilities::Capability;
use spirv::{AccessQualifier, Op};

use super::builtins::{Argument, Sign};
use super::reader::Instruction;
use super::{Made, Translator};
use crate::progress::Result;

pub fn is_read_only(pipe_type: &Instruction) -> bool {
    pipe_type.words[0] == AccessQualifier::ReadOnly as u32
}

impl Translator<'_> {
    pub(super) fn pipe(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let (name, has_scope) = match instruction.op {
            Op::ReadPipe => ("read_pipe_2", false),
            Op::WritePipe => ("write_pipe_2", false),
            Op::ReservedReadPipe => ("read_pipe_4", false),
            Op::ReservedWritePipe => ("write_pipe_4", false),
            Op::ReserveReadPipePackets => ("reserve_read_pipe", false),
            Op::ReserveWritePipePackets => ("reserve_write_pipe", false),
            Op::CommitReadPipe => ("commit_read_pipe", false),
            Op::CommitWritePipe => ("commit_write_pipe", false),
            Op::GetNumPipePackets => ("get_pipe_num_packets_ro", false),
            Op::GetMaxPipePackets => ("get_pipe_max_packets_ro", false),
            Op::GroupReserveReadPipePackets => ("reserve_read_pipe", true),
            Op::GroupReserveWritePipePackets => ("reserve_write_pipe", true),
            Op::GroupCommitReadPipe => ("commit_read_pipe", true),
            Op::GroupCommitWritePipe => ("commit_write_pipe", true),
            Op::IsValidReserveId => {
                let id = Argument::named(self.operand(instruction, 0)?, "ocl_reserveid");
                let is_valid =
                    self.built_in("is_valid_reserve_id", self.ty(instruction.ty)?, &[id], Sign::Signed)?;
                return Ok(Some(Made::Value(is_valid)));
            }
            _ => return Ok(None),
        };
        self.require(Capability::Pipes, instruction)?;
        let symbol = if has_scope {
            format!("__{}_{name}", self.group_name(instruction)?)
        } else {
            format!("__{name}")
        };
        let result = if instruction.ty == 0 { self.builder.types.void() } else { self.ty(instruction.ty)? };
        let operands = self.operands(&instruction.words[has_scope.into()..])?;
        Ok(Some(Made::Value(self.by_name(&symbol, result, &operands))))
    }
}
