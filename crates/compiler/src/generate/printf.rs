//! Turns `printf` into a call to the device, with an array that describes the arguments.

use std::mem::offset_of;

use bulkhead_kernel_ir::{calls, space};
use bulkhead_llvm::{Builder, Module, Place, TypeKind, Value};
use bulkhead_protocol::abi::{PRINTF_SYMBOL, PrintfArgument};

use crate::portable::PRINTF;
use crate::progress::{Result, Stop};

pub fn lower(module: &Module) -> Result<()> {
    let Some(printf) = module.function(PRINTF) else { return Ok(()) };
    let types = module.types();
    let (pointer, launch, int) = (types.pointer(space::PRIVATE), types.pointer(space::GLOBAL), types.int(32));
    let get_launch = module.declare("__bh_launch", launch.function(&[]));
    let print =
        module.declare(PRINTF_SYMBOL, int.function(&[launch, types.pointer(space::CONSTANT), pointer, int]));
    [get_launch, print].iter().for_each(|function| function.add_attribute(Place::Function, "nounwind", 0));
    get_launch.add_attribute(Place::Function, "memory", 0);

    for call in calls::to(printf) {
        let arguments: Vec<Value> = call.arguments().collect();
        let (format, values) = arguments
            .split_first()
            .filter(|(format, _)| format.ty().is_pointer() && (call.ty() == int || !call.is_used()))
            .ok_or_else(|| Stop::rejected("printf is declared with the wrong types"))?;
        let builder = Builder::before(call);
        let entry_bytes = size_of::<PrintfArgument>();
        let list = builder.variable(types.int(64).array((values.len().max(1) * entry_bytes / 8) as u64));
        for (index, value) in values.iter().enumerate() {
            describe(module, &builder, *value, builder.offset_by(list, (index * entry_bytes) as i64));
        }
        let format = calls::cast(&builder, *format, types.pointer(space::CONSTANT));
        let result = builder
            .call(print, &[builder.call(get_launch, &[]), format, list, types.i32(values.len() as i64)]);
        if call.is_used() {
            call.replace_uses_with(result);
        }
        call.erase();
    }
    Ok(())
}

fn describe(module: &Module, builder: &Builder, value: Value, entry: Value) {
    let (types, ty) = (builder.types, value.ty());
    let value = match ty.is_integer() && ty.bits() < 8 {
        true => builder.resize(value, types.int(32), false),
        false => value,
    };
    let (element, data) = (value.ty().scalar(), builder.variable(value.ty()));
    builder.store(value, data);
    let kind = match element.kind() {
        TypeKind::Float => PrintfArgument::FLOAT,
        TypeKind::Pointer => PrintfArgument::POINTER,
        _ => PrintfArgument::INTEGER,
    };
    let fields = [
        (offset_of!(PrintfArgument, data), data),
        (offset_of!(PrintfArgument, kind), types.int(16).constant(kind.into())),
        (
            offset_of!(PrintfArgument, element_bytes),
            types.int(16).constant(module.layout().size(element) as i64),
        ),
        (offset_of!(PrintfArgument, lanes), types.i32(ty.lanes().into())),
    ];
    for (offset, field) in fields {
        builder.store(field, builder.offset_by(entry, offset as i64));
    }
}
