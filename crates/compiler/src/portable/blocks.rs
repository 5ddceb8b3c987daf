//! Makes a kernel of each block that a program enqueues, and lets the enqueue name it by a number.
//!
//! The kernel takes the block's literal as a struct, so what the block captures becomes fields, and a launch has
//! the same facts about them as about any other kernel's. No function's address is taken afterwards.

use bulkhead_kernel_ir::{calls, space};
use bulkhead_llvm::{Builder, Linkage, Module, Opcode, Place, Type, TypeKind, Value};
use bulkhead_protocol::features::MAX_WORK_GROUP_SIZE;

use super::KERNEL_CONVENTION;
use crate::progress::{Result, Stop};

/// The attribute of such a kernel that holds its number.
pub const BLOCK_NUMBER: &str = "bulkhead-block";
/// SPIR-V's form. It has the operands of Clang's longest, and then the literal's size and alignment.
pub const ENQUEUE_SIZED: &str = "__enqueue_kernel_sized";
const ENQUEUE: &str = "__bh_enqueue_block";
/// A multiple of what every instruction set prefers.
const PREFERRED_GROUP_MULTIPLE: u32 = 64;
const FUNCTION_CONVENTION: u32 = 75;

/// Each form, and whether it has events and `local` arguments.
const FORMS: [(&str, bool, bool); 5] = [
    ("__enqueue_kernel_basic", false, false),
    ("__enqueue_kernel_basic_events", true, false),
    ("__enqueue_kernel_varargs", false, true),
    ("__enqueue_kernel_events_varargs", true, true),
    (ENQUEUE_SIZED, true, true),
];
pub const GROUP_SIZE_QUERY: &str = "__get_kernel_work_group_size_impl";
pub const GROUP_MULTIPLE_QUERY: &str = "__get_kernel_preferred_work_group_size_multiple_impl";
/// Clang's names, with the library's.
pub const SUB_GROUP_QUERIES: [(&str, &str); 2] = [
    ("__get_kernel_sub_group_count_for_ndrange_impl", "__bh_block_sub_groups"),
    ("__get_kernel_max_sub_group_size_for_ndrange_impl", "__bh_block_sub_group_size"),
];

/// Whether a function that the program declares needs the device to keep commands or events.
pub fn needs_an_enqueuer(function: Value) -> bool {
    let name = function.name();
    let is_ours = name == ENQUEUE || SUB_GROUP_QUERIES.iter().any(|(_, own)| *own == name);
    function.is_declaration()
        && (is_ours
            || ["ocl_clkevent", "_Z17create_user_event", "_Z17get_default_queue"]
                .iter()
                .any(|word| name.contains(word)))
}

pub fn lower(module: &Module) -> Result<()> {
    let types = module.types();
    let (int, generic) = (types.int(32), types.pointer(space::GENERIC));
    let calls_of =
        |name| module.function(name).filter(|at| at.is_declaration()).map(calls::to).unwrap_or_default();
    let misdeclared = |name| Stop::rejected(format!("'{name}' is declared with the wrong types"));
    let mut blocks = Vec::new();
    for (name, has_events, has_locals) in FORMS {
        for call in calls_of(name) {
            let (builder, mut operands) = (Builder::before(call), call.arguments());
            let mut next = |is_passed: bool, ty: Type| match is_passed {
                true => {
                    operands.next().filter(|at| at.ty().kind() == ty.kind()).ok_or_else(|| misdeclared(name))
                }
                false => Ok(ty.zero()),
            };
            let queue = next(true, call.operand(0).ty())?;
            let (_flags, range) = (next(true, int)?, next(true, generic)?);
            let (wait_count, wait_list, event) =
                (next(has_events, int)?, next(has_events, generic)?, next(has_events, generic)?);
            let (function, literal) = (without_casts(next(true, generic)?), next(true, generic)?);
            let (local_count, local_bytes) = (next(has_locals, int)?, next(has_locals, generic)?);
            let stated =
                [next(name == ENQUEUE_SIZED, int)?, next(name == ENQUEUE_SIZED, int)?].map(Value::as_uint);
            let block = (function, literal_of(module, literal, stated)?);
            let number = blocks.iter().position(|known| *known == block).unwrap_or_else(|| {
                blocks.push(block);
                blocks.len() - 1
            });
            let arguments = [
                queue,
                types.i32(number as i64),
                range,
                literal,
                local_count,
                local_bytes,
                wait_count,
                wait_list,
                event,
            ];
            let wanted = [queue.ty(), int, generic, generic, int, generic, int, generic, generic];
            let arguments = Vec::from_iter(
                arguments.into_iter().zip(wanted).map(|(at, ty)| calls::cast(&builder, at, ty)),
            );
            let result = builder.call(module.declare(ENQUEUE, int.function(&wanted)), &arguments);
            (call.ty() == int).then(|| call.replace_with(result)).ok_or_else(|| misdeclared(name))?;
        }
    }
    for (name, answer) in
        [(GROUP_SIZE_QUERY, MAX_WORK_GROUP_SIZE), (GROUP_MULTIPLE_QUERY, PREFERRED_GROUP_MULTIPLE)]
    {
        for call in calls_of(name) {
            (call.ty() == int)
                .then(|| call.replace_with(int.constant(answer.into())))
                .ok_or_else(|| misdeclared(name))?;
        }
    }
    for (name, own) in SUB_GROUP_QUERIES {
        for call in calls_of(name) {
            let range = call.arguments().next().filter(|range| range.ty().is_pointer() && call.ty() == int);
            let builder = Builder::before(call);
            let range = calls::cast(&builder, range.ok_or_else(|| misdeclared(name))?, generic);
            call.replace_with(builder.call(module.declare(own, int.function(&[generic])), &[range]));
        }
    }
    for function in module.functions().into_iter().filter(|function| is_from_a_block(*function)) {
        function.set_calling_convention(FUNCTION_CONVENTION);
        // A literal holds its function's address, though Clang calls that function by name.
        let addresses = function
            .users()
            .into_iter()
            .filter(|user| user.is_constant() && user.ty() == generic && !user.is_global_variable());
        addresses.for_each(|address| address.replace_uses_with(generic.zero()));
    }
    (0..)
        .zip(blocks)
        .try_for_each(|(number, (function, literal))| add_kernel(module, number, function, literal))
}

fn is_from_a_block(function: Value) -> bool {
    let takes_a_literal = |first: Value| first.ty() == first.ty().types().pointer(space::GENERIC);
    function.name().contains("_block_invoke") && function.parameters().next().is_some_and(takes_a_literal)
}

fn without_casts(mut pointer: Value) -> Value {
    let is_cast = |at: Value| match at.opcode() {
        Some(opcode) => matches!(opcode, Opcode::LLVMAddrSpaceCast | Opcode::LLVMBitCast),
        None => at.is_constant() && !at.is_function() && !at.is_global_variable() && at.operand_count() == 1,
    };
    while is_cast(pointer) {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The type and the alignment of a literal. Its size and alignment are `stated` as 0 where the call does not tell.
fn literal_of(module: &Module, address: Value, stated: [Option<u64>; 2]) -> Result<(Type, u32)> {
    let (types, variable) = (module.types(), without_casts(address));
    let declared = match variable.is(Opcode::LLVMAlloca) {
        true => Some(variable.allocated_type()),
        false => variable.is_global_variable().then(|| variable.value_type()),
    };
    match (declared, stated) {
        (Some(ty), [Some(bytes), _]) if bytes == 0 || bytes == module.layout().size(ty) => {
            Ok((ty, variable.alignment().max(1)))
        }
        (_, [Some(bytes @ 1..), Some(alignment)]) if alignment.is_power_of_two() => {
            Ok((types.int(8).array(bytes), alignment as u32))
        }
        _ => Err(Stop::rejected("the size of an enqueued block is not known when the program is built")),
    }
}

fn add_kernel(
    module: &Module,
    number: u32,
    function: Value,
    (literal, alignment): (Type, u32),
) -> Result<()> {
    let types = module.types();
    let own: Vec<Type> =
        if function.is_function() { function.parameters().map(Value::ty).collect() } else { Vec::new() };
    let is_block = own.split_first().is_some_and(|(first, rest)| {
        *first == types.pointer(space::GENERIC) && rest.iter().all(|ty| *ty == types.pointer(space::LOCAL))
    });
    if !is_block {
        return Err(Stop::rejected("what is enqueued is not a block with only local pointers as parameters"));
    }
    let name = function.name();
    let name = format!("{}.{number}", name.trim_start_matches('_').trim_end_matches("_kernel"));
    let kernel = module
        .add_function(&name, types.void().function(&[&[types.pointer(space::PRIVATE)], &own[1..]].concat()));
    kernel.set_calling_convention(KERNEL_CONVENTION);
    kernel.set_linkage(Linkage::LLVMExternalLinkage);
    kernel.add_text_attribute(Place::Function, BLOCK_NUMBER, &number.to_string());
    kernel.add_type_attribute(Place::Parameter(0), "byval", without_handles(literal, module));
    kernel.add_attribute(Place::Parameter(0), "align", alignment.into());
    ["convergent", "nounwind"].into_iter().for_each(|name| kernel.add_attribute(Place::Function, name, 0));
    // The program's options show only on its kernels.
    for option in ["uniform-work-group-size", "denormal-fp-math-f32"] {
        if let Some(value) = module.functions().into_iter().find_map(|other| other.text_attribute(option)) {
            kernel.add_text_attribute(Place::Function, option, &value);
        }
    }
    let builder = Builder::at_end(kernel.append_block(""));
    let passed = kernel.parameters().zip(own).map(|(parameter, ty)| calls::cast(&builder, parameter, ty));
    builder.call(function, &Vec::from_iter(passed)).set_calling_convention(function.calling_convention());
    builder.ret(None);
    Ok(())
}

/// Clang's literals are packed, and hold a captured image, pipe, queue or event as a member.
fn without_handles(literal: Type, module: &Module) -> Type {
    let count = if literal.kind() == TypeKind::Struct { literal.member_count() as u32 } else { 0 };
    let members = Vec::from_iter((0..count).map(|index| literal.member(index)));
    if !members.iter().any(|member| member.kind() == TypeKind::Target) {
        return literal;
    }
    let plain = |member: Type| {
        if member.kind() == TypeKind::Target { module.types().pointer(space::PRIVATE) } else { member }
    };
    module.types().structure(&Vec::from_iter(members.into_iter().map(plain)), true)
}
