//! The entry point, which turns the parameters of a launch into the kernel's arguments.

use bulkhead_kernel_ir::parameters::STRUCT;
use bulkhead_kernel_ir::{KERNEL, aliasing, calls, is_local_variable, space};
use bulkhead_llvm::{Builder, Module, Opcode, Place, Type, Value};
use bulkhead_protocol::abi::{ALIGNMENT, ENTRY_SYMBOL, Image};
use bulkhead_protocol::gpu::Grid;
use bulkhead_protocol::pointers::PointerFacts;
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};

use crate::coarsen;

const PTX_KERNEL_CONVENTION: u32 = 71;
/// The widest load.
const PARAMETER_ALIGNMENT: u64 = 16;
/// What collectives need at the start of the dynamic shared memory: 16 words, and one for each sub-group.
const SCRATCH_BYTES: u64 = 9 * ALIGNMENT as u64;

/// A kernel may declare 48 KiB, padding and our own included. Only a launch can ask for more.
const MOST_STATIC_BYTES: u64 = 46 << 10;

pub struct Entry {
    pub function: Value,
    /// The dynamic shared memory that comes before the `local` arguments.
    pub local_bytes: u64,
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

/// Lets the optimiser drop the private copy of a struct that is only read, even at an index that it does not know.
pub fn read_structs_in_place(kernel: Value, signature: &KernelSignature) {
    for ((index, parameter), argument) in (0..).zip(kernel.parameters()).zip(&signature.arguments) {
        let Some(bytes) = passed_bytes(argument).filter(|_| parameter.is_parameter_with(STRUCT)) else {
            continue;
        };
        kernel.add_attribute(Place::Parameter(index), "dereferenceable", bytes);
        kernel.add_attribute(Place::Parameter(index), "align", alignment_of(bytes));
        let copies = parameter.users().into_iter().map(|copying| copying.operand(0));
        copies
            .filter(|copy| copy.is(Opcode::LLVMAlloca))
            .for_each(|copy| copy.set_alignment(alignment_of(bytes) as u32));
    }
}

/// The kernel is left to be inlined.
pub fn wrap(
    module: &Module,
    signature: &KernelSignature,
    pointers: PointerFacts,
    is_coarse: bool,
) -> Result<Entry, String> {
    let kernel = module.function(KERNEL).ok_or("the kernel was lost")?;
    let shared = module.add_global("__bh_shared", module.types().int(8).array(0), space::LOCAL);
    shared.set_alignment(ALIGNMENT as u32);
    let scratch = module.function("__bh_group_scratch");
    scratch.into_iter().flat_map(calls::to).for_each(|call| call.replace_with(shared));
    let mut local_bytes = scratch.map_or(0, |_| SCRATCH_BYTES);
    if signature.local_bytes > MOST_STATIC_BYTES {
        local_bytes = make_variables_dynamic(module, shared, local_bytes);
    }

    let function = declare(module, signature);
    let builder = Builder::at_end(function.append_block("entry"));
    let mut arguments = Vec::new();
    for ((slot, wanted), argument) in (0..).zip(kernel.parameters()).zip(&signature.arguments) {
        let (given, place) = (function.parameter(slot + 1), Place::Parameter(slot + 1));
        let value = match argument.kind {
            ArgumentKind::Value if !wanted.is_parameter_with(STRUCT) => {
                builder.load_aligned(wanted.ty(), given, alignment_of(argument.bytes.max(1).into()) as u32)
            }
            ArgumentKind::Local => local_argument(&builder, shared, local_bytes, given),
            _ => given,
        };
        if matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant) {
            if pointers.exclusive.contains(slot) {
                function.add_attribute(place, "align", ALIGNMENT as u64);
            }
            if kernel.has_attribute(Place::Parameter(slot), "noalias") {
                function.add_attribute(place, "noalias", 0);
            }
        }
        arguments.push(calls::cast(&builder, value, wanted.ty()));
    }
    match is_coarse {
        true => coarsen::call(module, &builder, function.parameter(0), kernel, &arguments),
        false => _ = builder.call(kernel, &arguments),
    }
    builder.ret(None);
    aliasing::drop_restrict(kernel);
    kernel.internalise();
    kernel.add_attribute(Place::Function, "alwaysinline", 0);
    Ok(Entry { function, local_bytes })
}

/// Lays the `local` variables out in the dynamic shared memory from `end` on, and gives its new end.
fn make_variables_dynamic(module: &Module, shared: Value, mut end: u64) -> u64 {
    let (layout, constants) = (module.layout(), Builder::new(module.types()));
    for variable in module.globals().into_iter().filter(|at| is_local_variable(*at) && *at != shared) {
        let ty = variable.value_type();
        let start = end.next_multiple_of(variable.alignment().max(layout.alignment(ty)).into());
        variable.replace_uses_with(constants.offset_by(shared, start as i64));
        shared.set_alignment(shared.alignment().max(variable.alignment()));
        variable.delete_global();
        end = start + layout.size(ty);
    }
    end.next_multiple_of(ALIGNMENT as u64)
}

/// The mask changes nothing, but tells the optimiser how small and how well aligned the offset is.
fn local_argument(builder: &Builder, shared: Value, before: u64, offset: Value) -> Value {
    let offset = builder.and(offset, builder.types.i64((1 << 24) - ALIGNMENT as i64));
    builder.offset(builder.offset_by(shared, before as i64), offset)
}
