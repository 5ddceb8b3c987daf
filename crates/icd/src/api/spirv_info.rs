//! `cl_khr_spirv_queries`: what a SPIR-V module may ask for.

use std::ffi::CStr;

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::capabilities::Capability::{
    self as Needs, FloatAtomics, IntelSubGroups, UniformArithmetic,
};
use opencl_sys::*;
use spirv::Capability;

use crate::abi::Info;

const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

const EXTENSIONS: &[&CStr] = &[
    c"SPV_INTEL_bfloat16_conversion",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_subgroup_rotate",
];

const CAPABILITIES: &[Capability] = {
    use Capability::*;
    &[
        Addresses,
        BFloat16ConversionINTEL,
        BitInstructions,
        DotProduct,
        DotProductInput4x8Bit,
        DotProductInput4x8BitPacked,
        ExpectAssumeKHR,
        Float16,
        Float16Buffer,
        Float64,
        GenericPointer,
        GroupNonUniform,
        GroupNonUniformArithmetic,
        GroupNonUniformBallot,
        GroupNonUniformClustered,
        GroupNonUniformRotateKHR,
        GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative,
        GroupNonUniformVote,
        Groups,
        Image1D,
        ImageBasic,
        ImageBuffer,
        ImageReadWrite,
        Int16,
        Int64,
        Int64Atomics,
        Int8,
        Kernel,
        Linkage,
        LiteralSampler,
        Sampled1D,
        SampledBuffer,
        SubgroupDispatch,
        UniformDecoration,
        Vector16,
    ]
};

const FURTHER_EXTENSIONS: &[(Needs, &[&CStr])] = &[
    (
        FloatAtomics,
        &[
            c"SPV_EXT_shader_atomic_float16_add",
            c"SPV_EXT_shader_atomic_float_add",
            c"SPV_EXT_shader_atomic_float_min_max",
        ],
    ),
    (IntelSubGroups, &[c"SPV_INTEL_subgroups"]),
    (Needs::KernelClock, &[c"SPV_KHR_shader_clock"]),
    (UniformArithmetic, &[c"SPV_KHR_uniform_group_instructions"]),
];
const FURTHER_CAPABILITIES: &[(Needs, &[Capability])] = {
    use Capability::*;
    &[
        (
            FloatAtomics,
            &[
                AtomicFloat16AddEXT,
                AtomicFloat16MinMaxEXT,
                AtomicFloat32AddEXT,
                AtomicFloat32MinMaxEXT,
                AtomicFloat64AddEXT,
                AtomicFloat64MinMaxEXT,
            ],
        ),
        (IntelSubGroups, &[SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL, SubgroupShuffleINTEL]),
        (Needs::DeviceEnqueue, &[DeviceEnqueue]),
        (Needs::KernelClock, &[ShaderClockKHR]),
        (Needs::Pipes, &[Pipes]),
        (UniformArithmetic, &[GroupUniformArithmeticKHR]),
    ]
};

pub fn device_info(device: Capabilities, name: cl_device_info) -> Option<Info> {
    let address = |name: &&'static CStr| name.as_ptr() as usize;
    Some(match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => Info::list(INSTRUCTION_SETS.iter().map(address)),
        CL_DEVICE_SPIRV_EXTENSIONS => {
            Info::list(EXTENSIONS.iter().chain(device.select(FURTHER_EXTENSIONS)).map(address))
        }
        CL_DEVICE_SPIRV_CAPABILITIES => {
            let all = CAPABILITIES.iter().chain(device.select(FURTHER_CAPABILITIES));
            Info::list(all.map(|capability| *capability as cl_uint))
        }
        _ => return None,
    })
}
