//! Gives the kernel's parameters the meaning that the launch ABI and the variant give them.
//!
//! `constant-arguments`: a sampler, an image's format or a hot kernel's `int n` becomes a constant. Condition: the
//! device runs the variant only for launches with those values.

use std::mem::offset_of;

use bulkhead_llvm::{Builder, Layout, Opcode::*, Place, Type, TypeKind, Value};
use bulkhead_protocol::abi::Image;
use bulkhead_protocol::code::Variant;
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

/// Marks a parameter that is the address of a struct in the argument block.
pub const STRUCT: &str = "bulkhead-struct";

/// Structs and image descriptors become private copies, which the optimiser then takes apart.
/// The formats that the variant fixes become constants, and are recorded in `assumes`.
pub fn bind(
    kernel: Value,
    signature: &KernelSignature,
    variant: &Variant,
    layout: Layout,
    assumes: &mut Variant,
) {
    let builder = Builder::before(kernel.entry_block().first_non_phi());
    let types = builder.types;
    for ((index, parameter), argument) in (0..).zip(kernel.parameters()).zip(&signature.arguments) {
        let place = Place::Parameter(index);
        let by_value = kernel.attribute_type(place, "byval");
        for attribute in ["byval", "noundef", "nonnull"] {
            kernel.remove_attribute(place, attribute);
        }
        if !parameter.is_used() {
            continue;
        }
        if let Some(ty) = by_value {
            copy_privately(&builder, kernel, index, ty, layout);
            kernel.add_text_attribute(place, STRUCT, "");
        } else if let ArgumentKind::Image(..) = argument.kind
            // A block may capture the descriptor's address, and runs when a copy would be gone.
            && !signature.enqueues
        {
            let descriptor = types.int(64).array(size_of::<Image>() as u64 / 8);
            let copy = copy_privately(&builder, kernel, index, descriptor, layout);
            if let Some(known) = variant.image_formats.iter().find(|(known, _)| *known == index) {
                let fields = [offset_of!(Image, channel_order), offset_of!(Image, channel_type)];
                for (field, value) in fields.into_iter().zip(known.1) {
                    builder.store(types.i32(value.into()), builder.offset_by(copy, field as i64));
                }
                assumes.image_formats.push(*known);
            }
        }
    }
}

/// The parameters that the variant fixes become constants, and are recorded in `assumes`.
pub fn bind_constants(kernel: Value, variant: &Variant, layout: Layout, assumes: &mut Variant) {
    let builder = Builder::before(kernel.entry_block().first_non_phi());
    for (index, parameter) in (0..).zip(kernel.parameters()).filter(|(_, parameter)| parameter.is_used()) {
        if let Some(known) = variant.constants.iter().find(|(known, _)| *known == index)
            && !parameter.is_parameter_with(STRUCT)
            && let Some(value) = constant(&builder, parameter.ty(), &known.1, layout)
        {
            parameter.replace_uses_with(value);
            assumes.constants.extend((!assumes.constants.contains(known)).then(|| known.clone()));
        }
    }
}

/// A vector form is passed only the addresses of structs, and makes its own copies.
pub fn copy_structs(function: Value, layout: Layout) {
    let builder = Builder::before(function.entry_block().first_non_phi());
    for index in 0..function.parameters().count() as u32 {
        if let Some(ty) = function.attribute_type(Place::Parameter(index), "byval") {
            function.remove_attribute(Place::Parameter(index), "byval");
            copy_privately(&builder, function, index, ty, layout);
        }
    }
}

fn copy_privately(builder: &Builder, kernel: Value, index: u32, ty: Type, layout: Layout) -> Value {
    let parameter = kernel.parameter(index);
    let copy = builder.variable(ty);
    // The declared alignment is not known here, but it divides the size.
    let size = layout.size(ty);
    copy.set_alignment(1 << size.trailing_zeros().min(7));
    parameter.replace_uses_with(builder.in_space(copy, parameter.ty()));
    builder.copy_memory(copy, parameter, builder.types.i64(size as i64), layout.alignment(ty).min(8));
    let place = Place::Parameter(index);
    for attribute in ["align", "writeonly", "readnone", "writable"] {
        kernel.remove_attribute(place, attribute);
    }
    kernel.add_attribute(place, "noalias", 0);
    kernel.add_attribute(place, "readonly", 0);
    copy
}

/// Scalars only: nothing else shapes addresses or loops.
fn constant(builder: &Builder, ty: Type, bytes: &[u8], layout: Layout) -> Option<Value> {
    let opcode = match ty.kind() {
        TypeKind::Integer | TypeKind::Float => LLVMBitCast,
        TypeKind::Pointer => LLVMIntToPtr,
        _ => return None,
    };
    let mut word = [0; 8];
    word.get_mut(..bytes.len())?.copy_from_slice(bytes);
    let bits = builder.types.int(layout.bits(ty) as u32).constant(i64::from_le_bytes(word));
    Some(builder.cast(opcode, bits, ty))
}
