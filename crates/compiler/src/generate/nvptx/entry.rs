//! The entry point, which turns the parameters of a launch into the kernel's arguments.

use std::mem::offset_of;

use bulkhead_llvm::{Builder, Module, Place, Type, Value};
use bulkhead_protocol::abi::{ALIGNMENT, ENTRY_SYMBOL, Image};
use bulkhead_protocol::code::Variant;
use bulkhead_protocol::gpu::Grid;
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};

use crate::portable::{calls, space};

const PTX_KERNEL_CONVENTION: u32 = 71;
/// The widest load.
const PARAMETER_ALIGNMENT: u64 = 16;
/// What collectives need at the start of the dynamic shared memory: 16 words, and one for each warp.
const SCRATCH_BYTES: u64 = 3 * ALIGNMENT as u64;

pub struct Entry {
    pub function: Value,
    /// The dynamic shared memory that comes before the `local` arguments.
    pub scratch_bytes: u64,
    /// The arguments that have been replaced by what the variant says of them.
    pub assumes: Variant,
}

/// The size of an argument that is passed as bytes.
fn passed_bytes(argument: &Argument) -> Option<u64> {
    match argument.kind {
        ArgumentKind::Value => Some(u64::from(argument.bytes).max(1)),
        ArgumentKind::Image(..) => Some(size_of::<Image>() as u64),
        _ => None,
    }
}

fn alignment_of(bytes: u64) -> u64 {
    PARAMETER_ALIGNMENT.min(1 << bytes.trailing_zeros())
}

fn declare(module: &Module, signature: &KernelSignature) -> Value {
    let types = module.types();
    let passed = signature.arguments.iter().map(|argument| match (argument.kind, passed_bytes(argument)) {
        (_, Some(bytes)) => (types.pointer(space::PRIVATE), Some(bytes)),
        (ArgumentKind::Global | ArgumentKind::Constant, _) => (types.pointer(space::GLOBAL), None),
        _ => (types.int(64), None),
    });
    let grid = (types.pointer(space::PRIVATE), Some(size_of::<Grid>() as u64));
    let (parameters, sizes): (Vec<Type>, Vec<_>) = [grid].into_iter().chain(passed).unzip();
    let function = module.add_function(ENTRY_SYMBOL, types.void().function(&parameters));
    function.set_calling_convention(PTX_KERNEL_CONVENTION);
    function.add_attribute(Place::Function, "convergent", 0);
    for (index, bytes) in (0..).zip(sizes).filter_map(|(index, bytes)| Some((index, bytes?))) {
        function.add_type_attribute(Place::Parameter(index), "byval", types.int(8).array(bytes));
        function.add_attribute(Place::Parameter(index), "align", alignment_of(bytes));
    }
    function
}

pub fn wrap(module: &Module, kernel: Value, signature: &KernelSignature, variant: &Variant) -> Entry {
    let shared = module.add_global("__bh_shared", module.types().int(8).array(0), space::LOCAL);
    shared.set_alignment(ALIGNMENT as u32);
    let scratch = module.function("__bh_group_scratch");
    scratch.into_iter().flat_map(calls::to).for_each(|call| call.replace_with(shared));
    let scratch_bytes = scratch.map_or(0, |_| SCRATCH_BYTES);

    let function = declare(module, signature);
    let builder = Builder::at_end(function.append_block("entry"));
    let mut assumes = Variant::default();
    let mut arguments = Vec::new();
    for (index, argument) in (0..).zip(&signature.arguments) {
        let (given, wanted) = (function.parameter(index + 1), kernel.parameter(index).ty());
        let constant = variant.constants.iter().find(|(at, bytes)| *at == index && bytes.len() <= 8);
        let constant = constant.filter(|_| argument.kind == ArgumentKind::Sampler || wanted.is_integer());
        assumes.constants.extend(constant.cloned());
        let value = match (argument.kind, constant) {
            (_, Some((_, bytes))) => {
                builder.types.i64(bytes.iter().rfold(0, |bits, byte| bits << 8 | i64::from(*byte)))
            }
            (ArgumentKind::Value, _) if !kernel.has_attribute(Place::Parameter(index), "byval") => {
                builder.load_aligned(wanted, given, alignment_of(argument.bytes.max(1).into()) as u32)
            }
            (ArgumentKind::Local, _) => local_argument(&builder, shared, scratch_bytes, given),
            (ArgumentKind::Image(..), _) => {
                let format = variant.image_formats.iter().find(|(at, _)| *at == index);
                assumes.image_formats.extend(format);
                format.map_or(given, |(_, format)| with_format(&builder, given, *format))
            }
            _ => given,
        };
        arguments.push(calls::cast(&builder, value, wanted));
    }
    let call = builder.call(kernel, &arguments);
    for place in (0..arguments.len() as u32).map(Place::Parameter) {
        kernel.attribute_type(place, "byval").inspect(|ty| call.add_type_attribute(place, "byval", *ty));
    }
    builder.ret(None);
    kernel.internalise();
    Entry { function, scratch_bytes, assumes }
}

/// The mask changes nothing, but tells the optimiser how small and how well aligned the offset is.
fn local_argument(builder: &Builder, shared: Value, scratch_bytes: u64, offset: Value) -> Value {
    let offset = builder.and(offset, builder.types.i64((1 << 24) - ALIGNMENT as i64));
    builder.offset(builder.offset_by(shared, scratch_bytes as i64), offset)
}

/// A copy of an image's description, in which the format is constant.
fn with_format(builder: &Builder, description: Value, format: [u32; 2]) -> Value {
    let (types, bytes) = (builder.types, size_of::<Image>());
    let copy = builder.variable(types.int(64).array(bytes as u64 / 8));
    builder.copy_memory(copy, description, types.i64(bytes as i64), 8);
    for (offset, value) in
        [offset_of!(Image, channel_order), offset_of!(Image, channel_type)].into_iter().zip(format)
    {
        builder.store(types.i32(value.into()), builder.offset_by(copy, offset as i64));
    }
    copy
}
