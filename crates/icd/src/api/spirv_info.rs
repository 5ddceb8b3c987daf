//! `cl_khr_spirv_queries`: what a SPIR-V module may ask for.

use std::ffi::CStr;

use opencl_sys::*;
use spirv::Capability;

use crate::abi::Info;

const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

const EXTENSIONS: &[&CStr] = &[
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
        Vector16,
    ]
};

pub fn device_info(name: cl_device_info) -> Option<Info> {
    let addresses = |names: &[&'static CStr]| Info::list(names.iter().map(|name| name.as_ptr() as usize));
    Some(match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => addresses(INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS => addresses(EXTENSIONS),
        CL_DEVICE_SPIRV_CAPABILITIES => {
            Info::list(CAPABILITIES.iter().map(|capability| *capability as cl_uint))
        }
        _ => return None,
    })
}
