//! Device-side enqueue. Where Khronos' translator passes the address of a range or of a size, that is taken too.

use bulkhead_kernel_ir::{calls, space};
use bulkhead_llvm::Value;
use bulkhead_protocol::capabilities::Capability;
use spirv::Op;

use super::builtins::{Argument, Sign};
use super::reader::Instruction;
use super::{Made, Translator};
use crate::portable::blocks;
use crate::portable::mangling::CType;
use crate::progress::Result;

const EVENT: &str = "ocl_clkevent";

impl Translator<'_> {
    pub(super) fn enqueue(&self, instruction: &Instruction) -> Result<Option<Made>> {
        if !(Op::EnqueueMarker as u32..=Op::BuildNDRange as u32).contains(&(instruction.op as u32)) {
            return Ok(None);
        }
        self.require(Capability::DeviceEnqueue, instruction)?;
        let (types, operands) = (self.builder.types, self.operands(&instruction.words)?);
        let result = if instruction.ty == 0 { types.void() } else { self.ty(instruction.ty)? };
        let call = |name: &str, arguments: &[Argument]| self.built_in(name, result, arguments, Sign::Signed);
        let event = || Argument::named(operands[0], EVENT);
        let events = |at: usize, is_const| {
            Argument::Fixed(
                self.generic(operands[at]),
                CType::Named(EVENT.into()).pointer_to(space::GENERIC, is_const),
            )
        };
        let about_sub_groups = |query: usize| {
            self.by_name(blocks::SUB_GROUP_QUERIES[query].0, result, &[self.in_memory(operands[0])])
        };
        Ok(Some(Made::Value(match instruction.op {
            Op::EnqueueKernel => self.enqueue_kernel(&operands),
            Op::EnqueueMarker => {
                let queue = Argument::named(operands[0], "ocl_queue");
                call(
                    "enqueue_marker",
                    &[queue, Argument::unsigned(operands[1]), events(2, true), events(3, false)],
                )?
            }
            Op::GetKernelNDrangeSubGroupCount => about_sub_groups(0),
            Op::GetKernelNDrangeMaxSubGroupSize => about_sub_groups(1),
            Op::GetKernelWorkGroupSize => self.by_name(blocks::GROUP_SIZE_QUERY, result, &[]),
            Op::GetKernelPreferredWorkGroupSizeMultiple => {
                self.by_name(blocks::GROUP_MULTIPLE_QUERY, result, &[])
            }
            Op::RetainEvent => call("retain_event", &[event()])?,
            Op::ReleaseEvent => call("release_event", &[event()])?,
            Op::CreateUserEvent => call("create_user_event", &[])?,
            Op::IsValidEvent => call("is_valid_event", &[event()])?,
            Op::SetUserEventStatus => {
                call("set_user_event_status", &[event(), Argument::signed(operands[1])])?
            }
            Op::CaptureEventProfilingInfo => {
                let times = Argument::Fixed(operands[2], CType::Scalar("v").pointer_to(space::GLOBAL, false));
                call("capture_event_profiling_info", &[event(), Argument::signed(operands[1]), times])?
            }
            Op::GetDefaultQueue => call("get_default_queue", &[])?,
            _ => self.build_range(instruction, &operands)?,
        })))
    }

    fn generic(&self, pointer: Value) -> Value {
        calls::cast(&self.builder, pointer, self.builder.types.pointer(space::GENERIC))
    }

    fn in_memory(&self, value: Value) -> Value {
        if value.ty().is_pointer() {
            return self.generic(value);
        }
        let copy = self.builder.variable(value.ty());
        self.builder.store(value, copy);
        self.generic(copy)
    }

    fn enqueue_kernel(&self, operands: &[Value]) -> Value {
        let (builder, types) = (&self.builder, self.builder.types);
        let (
            [queue, flags, range, wait_count, wait_list, event, function, literal, bytes, alignment],
            locals,
        ) = operands
            .split_first_chunk()
            .map(|(fixed, locals)| (*fixed, locals))
            .expect("the module has been validated");
        let long = types.int(64);
        let list = builder.variable(long.array(locals.len().max(1) as u64));
        for (offset, size) in (0..).step_by(8).zip(locals) {
            let size = if size.ty().is_pointer() {
                builder.load(long, *size)
            } else {
                builder.resize(*size, long, false)
            };
            builder.store(size, builder.offset_by(list, offset));
        }
        let [wait_list, event, function, literal] =
            [wait_list, event, function, literal].map(|at| self.generic(at));
        let [flags, wait_count, bytes, alignment] =
            [flags, wait_count, bytes, alignment].map(|at| builder.resize(at, types.int(32), false));
        let (range, count) = (self.in_memory(range), types.i32(locals.len() as i64));
        let arguments = [
            queue, flags, range, wait_count, wait_list, event, function, literal, count, list, bytes,
            alignment,
        ];
        self.by_name(blocks::ENQUEUE_SIZED, types.int(32), &arguments)
    }

    /// The operands are the global size, the local size and the offset: numbers, or arrays of two or three.
    fn build_range(&self, instruction: &Instruction, operands: &[Value]) -> Result<Value> {
        let (builder, long, ty) = (&self.builder, self.builder.types.int(64), self.ty(instruction.ty)?);
        let dimensions =
            if operands[0].ty().is_aggregate() { operands[0].ty().member_count() as u32 } else { 1 };
        let is_well_formed =
            |sizes: &Value| sizes.ty() == long || sizes.ty() == long.array(dimensions.into());
        if ty
            != builder
                .types
                .structure(&[builder.types.int(32), long.array(3), long.array(3), long.array(3)], false)
            || dimensions > 3
            || !operands.iter().all(is_well_formed)
        {
            return instruction.unsupported("a range of this type");
        }
        let mut range = builder.insert_member(ty.zero(), builder.types.i32(dimensions.into()), 0);
        for (member, sizes) in [2, 3, 1].into_iter().zip(operands) {
            let size = |axis| if sizes.ty() == long { *sizes } else { builder.member(*sizes, axis) };
            let all = (0..dimensions)
                .fold(long.array(3).zero(), |all, axis| builder.insert_member(all, size(axis), axis));
            range = builder.insert_member(range, all, member);
        }
        Ok(range)
    }
}
