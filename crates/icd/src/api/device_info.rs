//! What a device says of itself. All that concerns the language follows from `protocol::features`.

#![expect(non_upper_case_globals, reason = "the specification names the queries")]

use std::sync::Arc;

use bulkhead_os::clock;
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::capabilities::Capability::*;
use bulkhead_protocol::features::{MAX_CONSTANT_BYTES, SPIRV_VERSIONS, language_features};
use bulkhead_runtime::device::Description;
use bulkhead_runtime::limits::*;
use bulkhead_runtime::{ComputeDevice, Error, QUEUE_MODES, Result};
use opencl_sys::*;

use super::device::spell;
use super::platform::{self, PLATFORM, extensions, with_version};
use super::{command_buffer, device_queue, pipe, spirv_info, usm};
use crate::abi::Info;

const FP_BASICS: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF
    | CL_FP_FMA;

const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Loads and stores, sums, and minima and maxima, in global memory and then in local.
const FP_ATOMICS: cl_bitfield = 0b111 | 0b111 << 16;

/// Of each kind that has a limit. They leave room for a few others in `CL_DEVICE_MAX_PARAMETER_SIZE`.
pub const MOST_ARGUMENTS: cl_uint = 480;

pub fn info(device: Arc<ComputeDevice>, name: cl_device_info) -> Result<Info> {
    let groups = [identity, hardware, partitions, execution, numbers, language, images];
    let core = groups.iter().find_map(|group| group(&device, name));
    core.or_else(|| spirv_info::device_info(device.description().capabilities, name))
        .or_else(|| command_buffer::device_info(device.description(), name))
        .or_else(|| pipe::device_info(device.description(), name))
        .or_else(|| device_queue::device_info(device.description(), name))
        .or_else(|| usm::device_info(device.description(), name))
        .ok_or_else(|| Error::unknown_query(name))
}

/// `value` if the language offers the feature, and otherwise zero.
fn with<T: Default>(feature: &str, value: T) -> T {
    if offers(feature) { value } else { T::default() }
}

pub fn max_sub_groups(description: &Description) -> usize {
    with("__opencl_c_subgroups", description.max_group_size / description.sub_group_sizes[0] as usize)
}

fn identity(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_TYPE => Info::of(device.device_type()),
        CL_DEVICE_NAME => Info::text(&device.description().name),
        CL_DEVICE_VENDOR => Info::text(device.description().vendor),
        CL_DEVICE_VENDOR_ID => Info::of::<cl_uint>(device.description().vendor_id),
        CL_DEVICE_PLATFORM => Info::handle(&PLATFORM),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        CL_DEVICE_VERSION => Info::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => Info::of(platform::NUMERIC_VERSION),
        CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_UUID => Info::list(device.uuid()),
        CL_DRIVER_UUID => {
            let release = concat!("Bulkhead", env!("CARGO_PKG_VERSION")).bytes();
            Info::list(release.chain(std::iter::repeat(0)).take(CL_UUID_SIZE as usize))
        }
        // Only Windows has these ids.
        CL_DEVICE_LUID_VALID => Info::flag(false),
        CL_DEVICE_LUID => Info::list([0u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK => Info::of::<cl_uint>(0),
        CL_DEVICE_EXTENSIONS => {
            Info::text(Vec::from_iter(extensions(device.description().capabilities)).join(" "))
        }
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Info::versions(extensions(device.description().capabilities).map(with_version))
        }
        // The form is prescribed. No version has been submitted to Khronos.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE => Info::flag(device.check_availability().is_ok()),
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => Info::flag(true),
        _ => return None,
    })
}

fn hardware(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    let description = device.description();
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::of::<cl_uint>(description.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::of::<cl_uint>(description.clock_megahertz),
        CL_DEVICE_ADDRESS_BITS => Info::of::<cl_uint>(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE => Info::flag(true),
        CL_DEVICE_HOST_UNIFIED_MEMORY => Info::flag(description.has(HostMemory)),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => Info::flag(description.corrects_errors),
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::of::<cl_ulong>(description.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => Info::of::<cl_ulong>(description.max_allocation_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::of(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::of::<cl_ulong>(description.cache_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::of::<cl_uint>(description.cache_line_bytes),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::of(if description.has(HostMemory) { CL_GLOBAL } else { CL_LOCAL }),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::of::<cl_ulong>(description.local_memory_bytes),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::of(8 * ALIGNMENT as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::of(ALIGNMENT as cl_uint),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::of(clock::resolution() as usize),
        CL_DEVICE_SVM_CAPABILITIES if !description.has(HostMemory) => {
            Info::of(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
        }
        CL_DEVICE_SVM_CAPABILITIES => Info::of(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | with("__opencl_c_atomic_scope_all_devices", CL_DEVICE_SVM_ATOMICS),
        ),
        _ => Info::of(description.vendor_numbers.iter().find(|(query, _)| *query == name)?.1),
    })
}

fn partitions(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    let origin = device.origin.as_ref();
    Some(match name {
        CL_DEVICE_PARENT_DEVICE => Info::handle_or_null(origin.map(|origin| &origin.parent)),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Info::of::<cl_uint>(device.max_sub_devices()),
        CL_DEVICE_PARTITION_PROPERTIES if device.max_sub_devices() == 0 => {
            Info::of::<cl_device_partition_property>(0)
        }
        CL_DEVICE_PARTITION_PROPERTIES => {
            let by_domain =
                (device.affinity_domains() != 0).then_some(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
            Info::list(
                [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(by_domain),
            )
        }
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::of(device.affinity_domains()),
        CL_DEVICE_PARTITION_TYPE => Info::list(origin.map_or(vec![0], |origin| spell(&origin.partition))),
        CL_DEVICE_REFERENCE_COUNT if origin.is_none() => Info::of::<cl_uint>(1),
        CL_DEVICE_REFERENCE_COUNT => Info::reference_count(device),
        _ => return None,
    })
}

/// The limits on arguments and constants are promises of what works. Larger ones are not refused.
fn execution(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_EXECUTION_CAPABILITIES if !device.description().has(NativeKernels) => {
            Info::of(CL_EXEC_KERNEL)
        }
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::of(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::of(QUEUE_MODES),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::of::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(device.description().max_local_size),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::of(device.description().max_group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            Info::of(device.description().preferred_group_multiple)
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Info::of(max_sub_groups(device.description()) as cl_uint),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if device.description().has(IntelSubGroups) => {
            Info::list(device.description().sub_group_sizes.iter().map(|size| *size as usize))
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::flag(false),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::of::<usize>(4096),
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::of(MOST_ARGUMENTS),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR if device.description().has(KernelClock) => Info::of(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Info::of::<cl_ulong>(MAX_CONSTANT_BYTES),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of(device.description().printf_buffer_bytes as usize),
        CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::versions([]),
        _ => return None,
    })
}

fn numbers(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    let lanes = |bytes: cl_uint| (device.description().vector_bytes / bytes).max(1);
    Some(match name {
        // Work-items are the lanes, so kernels need no vectors of their own.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => Info::of::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => Info::of::<cl_uint>(with("cl_khr_fp64", 1)),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => Info::of::<cl_uint>(with("cl_khr_fp16", 1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => Info::of(lanes(1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => Info::of(lanes(2)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => Info::of(lanes(4)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => Info::of(lanes(8)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => Info::of(with("cl_khr_fp64", lanes(8))),
        // Halves are computed as floats.
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => Info::of(with("cl_khr_fp16", lanes(4))),
        CL_DEVICE_SINGLE_FP_CONFIG => Info::of(FP_BASICS | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => Info::of(with("cl_khr_fp64", FP_BASICS)),
        CL_DEVICE_HALF_FP_CONFIG => Info::of(with("cl_khr_fp16", FP_BASICS)),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT..=CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT
            if device.description().has(FloatAtomics) =>
        {
            Info::of(FP_ATOMICS)
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Info::of(
            with("__opencl_c_integer_dot_product_input_4x8bit", CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT)
                | with(
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                ),
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => Info::list([CL_FALSE; 6]),
        _ => return None,
    })
}

fn language(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | with("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
        | with("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
        | with("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
        | with("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
    let has_all_of_2_0 = device.description().has(Pipes) && device.description().has(DeviceEnqueue);
    let (major, minor) = if has_all_of_2_0 { (2, 0) } else { (1, 2) };
    Some(match name {
        // A 3.x device names here the latest version that has no optional features.
        CL_DEVICE_OPENCL_C_VERSION => Info::text(format!("OpenCL C {major}.{minor} Bulkhead")),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versions(
            [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)]
                .into_iter()
                .filter(|version| version.0 != 2 || major == 2)
                .map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => Info::versions(
            language_features(device.description().capabilities)
                .map(|feature| (feature, make_version(3, 0, 0))),
        ),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => Info::of(make_version(major, minor, 0)),
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT if offers("cl_ext_cxx_for_opencl") => {
            Info::of(make_version(1, 0, 0))
        }
        CL_DEVICE_SPIR_VERSIONS if offers("cl_khr_spir") => Info::text("1.2"),
        CL_DEVICE_IL_VERSION => {
            let names = SPIRV_VERSIONS.iter().map(|(major, minor)| format!("SPIR-V_{major}.{minor}"));
            Info::text(Vec::from_iter(names).join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => Info::versions(
            SPIRV_VERSIONS.iter().map(|&(major, minor)| ("SPIR-V", make_version(major, minor, 0))),
        ),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::of(atomics),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            Info::of(atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        // 0 stands for the type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::of::<cl_uint>(0),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::flag(offers("__opencl_c_generic_address_space")),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            Info::flag(offers("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            Info::of::<usize>(with("__opencl_c_program_scope_global_variables", 1 << 20))
        }
        _ => return None,
    })
}

fn images(device: &ComputeDevice, name: cl_device_info) -> Option<Info> {
    let size = |value: usize| Info::of(with("__opencl_c_images", value));
    let count = |feature, value: cl_uint| Info::of(with(feature, value));
    // A GPU gets each image's whole description among its parameters.
    let [read, written] = if device.description().has(HostMemory) { [MOST_ARGUMENTS; 2] } else { [128, 64] };
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Info::flag(has_images()),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(MAX_PLANE_EXTENT),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            size(MAX_VOLUME_EXTENT)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(MAX_BUFFER_PIXELS),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(MAX_IMAGE_LAYERS),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => count("__opencl_c_images", read),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => count("__opencl_c_images", written),
        CL_DEVICE_MAX_SAMPLERS => count("__opencl_c_images", MOST_ARGUMENTS),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => count("__opencl_c_read_write_images", written),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            count("cl_khr_image2d_from_buffer", 1)
        }
        _ => return None,
    })
}
