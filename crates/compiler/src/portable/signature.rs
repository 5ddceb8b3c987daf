//! Reads a kernel's signature from its parameters and metadata.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Layout, Module, Place, Type, TypeKind, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::gpu::nvidia_options;
use bulkhead_protocol::signature::{
    Access, Argument, ArgumentInfo, ArgumentKind, ImageKind, KernelSignature,
};

use super::references::References;
use super::{blocks, globals};
use crate::progress::{Result, Stop};

const HANDLE_BYTES: u64 = 8;
/// The nodes of a kernel that hold two of SPIR-V's execution modes.
pub const SUB_GROUP_SIZE: &str = "reqd_sub_group_size";
pub const SUB_GROUPS: &str = "reqd_num_sub_groups";
/// What Clang makes of the attribute of this name.
const INTEL_SUB_GROUP_SIZE: &str = "intel_reqd_sub_group_size";

pub fn of(module: &Module, kernel: Value, references: &References) -> Result<KernelSignature> {
    let name = kernel.name();
    let refuse = |why: &str| Stop::rejected(format!("kernel '{name}' {why}"));
    let (arguments, argument_bytes) = arguments(kernel, module.layout()).map_err(|why| refuse(&why))?;
    if name.is_empty() || kernel.value_type().is_variadic() || !kernel.value_type().return_type().is_void() {
        return Err(refuse("needs a name, a fixed list of parameters and the return type void"));
    }
    let (mut local_bytes, mut private_bytes, mut enqueues) = (0, 0u64, false);
    for symbol in references.reached_from(kernel) {
        enqueues |= blocks::needs_an_enqueuer(symbol);
        private_bytes = private_bytes.saturating_add(references.of(symbol).frame_bytes);
        if symbol.is_global_variable() && symbol.ty().address_space() == space::LOCAL {
            globals::reserve(&mut local_bytes, symbol, module.layout());
        }
    }
    Ok(KernelSignature {
        fields: super::fields::of(kernel, &arguments, module.layout()),
        arguments,
        argument_bytes,
        required_local_size: size_attribute(kernel, "reqd_work_group_size"),
        required_sub_group_size: size_attribute(kernel, SUB_GROUP_SIZE)
            .or_else(|| size_attribute(kernel, INTEL_SUB_GROUP_SIZE))
            .map(|[size, ..]| size),
        required_sub_groups: size_attribute(kernel, SUB_GROUPS).map(|[count, ..]| count),
        attributes: attributes(kernel),
        local_bytes,
        private_bytes,
        uniform_groups: kernel.text_attribute("uniform-work-group-size").is_none_or(|value| value != "false"),
        flushes_denormals: kernel
            .text_attribute("denormal-fp-math-f32")
            .is_some_and(|mode| mode.starts_with("preserve-sign")),
        brings_assembly: false,
        is_verbose: kernel.text_attribute(nvidia_options::VERBOSE).is_some(),
        enqueues,
        block_number: kernel.text_attribute(blocks::BLOCK_NUMBER).and_then(|number| number.parse().ok()),
        name,
    })
}

fn arguments(kernel: Value, layout: Layout) -> std::result::Result<(Vec<Argument>, u32), String> {
    let [names, type_names, base_types, qualifiers, accesses] =
        ["name", "type", "base_type", "type_qual", "access_qual"].map(|column| {
            let items = kernel.attachment(&format!("kernel_arg_{column}")).unwrap_or_default();
            items.into_iter().map(|item| item.as_node_string().unwrap_or_default()).collect::<Vec<_>>()
        });
    let mut arguments = Vec::new();
    let mut end = 0u32;
    for (index, parameter) in kernel.parameters().enumerate() {
        let text = |column: &[String]| column.get(index).cloned().unwrap_or_default();
        let qualified = |word| text(&qualifiers).split(' ').any(|qualifier| qualifier == word);
        let by_value = kernel.attribute_type(Place::Parameter(index as u32), "byval");
        let base_type = text(if base_types.is_empty() { &type_names } else { &base_types });
        let kind = match by_value {
            Some(_) => Some(ArgumentKind::Value),
            None if qualified("pipe") => Some(ArgumentKind::Pipe(if text(&accesses) == "write_only" {
                Access::Write
            } else {
                Access::Read
            }))
            .filter(|_| is_handle(parameter.ty())),
            None => kind_of(parameter.ty(), &base_type, &text(&accesses)),
        };
        let kind =
            kind.ok_or_else(|| format!("has a parameter, number {index}, of a type that is not supported"))?;
        let ty = by_value.unwrap_or(parameter.ty());
        let (bytes, alignment) = match kind {
            ArgumentKind::Value => {
                let declared = by_value.and(kernel.attribute_number(Place::Parameter(index as u32), "align"));
                (layout.size(ty), declared.unwrap_or(1).max(layout.alignment(ty).into()))
            }
            _ => (HANDLE_BYTES, HANDLE_BYTES),
        };
        let offset = u64::from(end).next_multiple_of(alignment.min(ALIGNMENT as u64));
        end = u32::try_from(offset.saturating_add(bytes)).map_err(|_| "has parameters of more than 4 GiB")?;
        let info = (index < names.len()).then(|| ArgumentInfo {
            name: text(&names),
            type_name: text(&type_names),
            is_const: qualified("const"),
            is_restrict: qualified("restrict"),
            is_volatile: qualified("volatile"),
        });
        arguments.push(Argument { kind, offset: offset as u32, bytes: bytes as u32, info });
    }
    Ok((arguments, end))
}

fn is_handle(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Target | TypeKind::Pointer)
}

fn kind_of(ty: Type, base_type: &str, access: &str) -> Option<ArgumentKind> {
    let is_handle = is_handle(ty);
    if base_type == "queue_t" && is_handle {
        return Some(ArgumentKind::Queue);
    }
    if let Some(image) = image_kind(base_type).filter(|_| is_handle) {
        let access = match access {
            "write_only" => Access::Write,
            "read_write" => Access::ReadWrite,
            _ => Access::Read,
        };
        return Some(ArgumentKind::Image(image, access));
    }
    if base_type == "sampler_t" && (is_handle || ty.is_integer()) {
        return Some(ArgumentKind::Sampler);
    }
    match ty.kind() {
        TypeKind::Pointer => match ty.address_space() {
            space::GLOBAL => Some(ArgumentKind::Global),
            space::CONSTANT => Some(ArgumentKind::Constant),
            space::LOCAL => Some(ArgumentKind::Local),
            _ => None,
        },
        TypeKind::Target | TypeKind::Other => None,
        _ => ty.is_sized().then_some(ArgumentKind::Value),
    }
}

fn image_kind(type_name: &str) -> Option<ImageKind> {
    Some(match type_name {
        "image1d_t" => ImageKind::Line,
        "image1d_array_t" => ImageKind::LineArray,
        "image1d_buffer_t" => ImageKind::LineBuffer,
        "image2d_t" => ImageKind::Plane,
        "image2d_array_t" => ImageKind::PlaneArray,
        "image2d_depth_t" => ImageKind::DepthPlane,
        "image2d_array_depth_t" => ImageKind::DepthPlaneArray,
        "image3d_t" => ImageKind::Volume,
        _ => return None,
    })
}

fn size_attribute(kernel: Value, name: &str) -> Option<[u32; 3]> {
    let sizes = kernel.attachment(name)?;
    let size =
        |dimension: usize| sizes.get(dimension).map_or(Some(1), |size| size.as_uint()?.try_into().ok());
    Some([size(0)?, size(1)?, size(2)?]).filter(|size| !size.contains(&0))
}

fn attributes(kernel: Value) -> String {
    let sizes = ["reqd_work_group_size", "work_group_size_hint"]
        .into_iter()
        .filter_map(|name| size_attribute(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    let sub_group = size_attribute(kernel, INTEL_SUB_GROUP_SIZE)
        .map(|[size, ..]| format!("{INTEL_SUB_GROUP_SIZE}({size})"));
    sizes.chain(type_hint(kernel)).chain(sub_group).collect::<Vec<_>>().join(" ")
}

fn type_hint(kernel: Value) -> Option<String> {
    let [sample, signed] = kernel.attachment("vec_type_hint")?[..] else { return None };
    let (element, lanes) = (sample.ty().scalar(), sample.ty().lanes());
    let name = if element.is_integer() {
        let name = ["char", "short", "int", "long"].get((element.bits() / 8).checked_ilog2()? as usize)?;
        format!("{}{name}", if signed.as_uint() == Some(0) { "u" } else { "" })
    } else {
        format!("{element:?}")
    };
    Some(if lanes == 1 { format!("vec_type_hint({name})") } else { format!("vec_type_hint({name}{lanes})") })
}
