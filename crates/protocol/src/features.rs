//! The one list of what the language offers: the device reports it and the front end enables it.

use crate::capabilities::{Capabilities, Capability};

pub const MAX_WORK_GROUP_SIZE: u32 = 4096;
/// On a CPU, for a kernel that requires none.
pub const DEFAULT_SUB_GROUP_SIZE: u32 = 8;
/// The size of a `constant` buffer or variable.
pub const MAX_CONSTANT_BYTES: u64 = 16 << 20;

/// Extensions of OpenCL C, each with a macro of its name.
pub fn language_extensions(capabilities: Capabilities) -> impl Iterator<Item = &'static str> {
    COMMON_EXTENSIONS.iter().chain(capabilities.select(FURTHER_EXTENSIONS)).copied()
}

/// Optional features of OpenCL C 3.0.
pub fn language_features(capabilities: Capabilities) -> impl Iterator<Item = &'static str> {
    COMMON_FEATURES.iter().chain(capabilities.select(FURTHER_FEATURES)).copied()
}

const FURTHER_EXTENSIONS: &[(Capability, &[&str])] = &[
    (Capability::FloatAtomics, &["cl_ext_float_atomics"]),
    (
        Capability::IntelSubGroups,
        &[
            "cl_intel_required_subgroup_size",
            "cl_intel_subgroups",
            "cl_intel_subgroups_char",
            "cl_intel_subgroups_long",
            "cl_intel_subgroups_short",
        ],
    ),
    (Capability::KernelClock, &["cl_khr_kernel_clock"]),
    (
        Capability::NvidiaDialect,
        &["cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_pragma_unroll"],
    ),
    (Capability::UniformArithmetic, &["cl_khr_work_group_uniform_arithmetic"]),
];

const FURTHER_FEATURES: &[(Capability, &[&str])] = &[
    (Capability::DeviceEnqueue, &["__opencl_c_device_enqueue"]),
    (Capability::Pipes, &["__opencl_c_pipes"]),
    (
        Capability::KernelClock,
        &[
            "__opencl_c_kernel_clock_scope_device",
            "__opencl_c_kernel_clock_scope_sub_group",
            "__opencl_c_kernel_clock_scope_work_group",
        ],
    ),
    (
        Capability::FloatAtomics,
        &[
            "__opencl_c_ext_fp16_global_atomic_add",
            "__opencl_c_ext_fp16_global_atomic_load_store",
            "__opencl_c_ext_fp16_global_atomic_min_max",
            "__opencl_c_ext_fp16_local_atomic_add",
            "__opencl_c_ext_fp16_local_atomic_load_store",
            "__opencl_c_ext_fp16_local_atomic_min_max",
            "__opencl_c_ext_fp32_global_atomic_add",
            "__opencl_c_ext_fp32_global_atomic_min_max",
            "__opencl_c_ext_fp32_local_atomic_add",
            "__opencl_c_ext_fp32_local_atomic_min_max",
            "__opencl_c_ext_fp64_global_atomic_add",
            "__opencl_c_ext_fp64_global_atomic_min_max",
            "__opencl_c_ext_fp64_local_atomic_add",
            "__opencl_c_ext_fp64_local_atomic_min_max",
        ],
    ),
];

const COMMON_EXTENSIONS: &[&str] = &[
    "cl_ext_cxx_for_opencl",
    "cl_intel_bfloat16_conversions",
    "cl_khr_3d_image_writes",
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_expect_assume",
    "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_spir",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

const COMMON_FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The major and minor number of each version of SPIR-V that the compiler reads.
pub const SPIRV_VERSIONS: &[(u32, u32)] = &[(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

/// The channel order and channel type, in the API's values, of each image format that kernels can use.
pub const IMAGE_FORMATS: &[[u32; 2]] = &formats::ALL;

mod formats {
    const R: u32 = 0x10B0;
    const A: u32 = 0x10B1;
    const RG: u32 = 0x10B2;
    const RA: u32 = 0x10B3;
    const RGB: u32 = 0x10B4;
    const RGBA: u32 = 0x10B5;
    const BGRA: u32 = 0x10B6;
    const ARGB: u32 = 0x10B7;
    const INTENSITY: u32 = 0x10B8;
    const LUMINANCE: u32 = 0x10B9;
    const DEPTH: u32 = 0x10BD;
    const SRGBA: u32 = 0x10C1;
    const SBGRA: u32 = 0x10C2;
    const ABGR: u32 = 0x10C3;

    const SNORM_INT8: u32 = 0x10D0;
    const SNORM_INT16: u32 = 0x10D1;
    const UNORM_INT8: u32 = 0x10D2;
    const UNORM_INT16: u32 = 0x10D3;
    const UNORM_SHORT_565: u32 = 0x10D4;
    const UNORM_SHORT_555: u32 = 0x10D5;
    const UNORM_INT_101010: u32 = 0x10D6;
    const SIGNED_INT8: u32 = 0x10D7;
    const SIGNED_INT16: u32 = 0x10D8;
    const SIGNED_INT32: u32 = 0x10D9;
    const UNSIGNED_INT8: u32 = 0x10DA;
    const UNSIGNED_INT16: u32 = 0x10DB;
    const UNSIGNED_INT32: u32 = 0x10DC;
    const HALF_FLOAT: u32 = 0x10DD;
    const FLOAT: u32 = 0x10DE;
    const UNORM_INT_101010_2: u32 = 0x10E0;

    /// Each of the orders goes with each of the types.
    const FAMILIES: [(&[u32], &[u32]); 8] = [
        (
            &[R, A, RG, RA, RGBA, INTENSITY, LUMINANCE],
            &[UNORM_INT8, UNORM_INT16, SNORM_INT8, SNORM_INT16, HALF_FLOAT, FLOAT],
        ),
        (&[R, A, RG, RA, RGBA], &[UNSIGNED_INT8, UNSIGNED_INT16, UNSIGNED_INT32]),
        (&[R, A, RG, RA, RGBA], &[SIGNED_INT8, SIGNED_INT16, SIGNED_INT32]),
        (&[BGRA, ARGB, ABGR], &[UNORM_INT8, SNORM_INT8, UNSIGNED_INT8, SIGNED_INT8]),
        (&[DEPTH], &[UNORM_INT16, FLOAT]),
        (&[SRGBA, SBGRA], &[UNORM_INT8]),
        (&[RGB], &[UNORM_SHORT_565, UNORM_SHORT_555, UNORM_INT_101010]),
        (&[RGBA], &[UNORM_INT_101010_2]),
    ];

    pub const ALL: [[u32; 2]; 92] = {
        let mut all = [[0; 2]; _];
        let (mut family, mut count) = (0, 0);
        while family < FAMILIES.len() {
            let (orders, types) = FAMILIES[family];
            let mut pair = 0;
            while pair < orders.len() * types.len() {
                all[count + pair] = [orders[pair / types.len()], types[pair % types.len()]];
                pair += 1;
            }
            count += pair;
            family += 1;
        }
        assert!(count == all.len());
        all
    };
}
