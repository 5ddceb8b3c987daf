//! The one list of what the language offers: the device reports it and the front end enables it.

pub const MAX_WORK_GROUP_SIZE: u32 = 4096;
pub const SUB_GROUP_SIZE: u32 = 8;

/// Extensions of OpenCL C, each with a macro of its name.
pub const LANGUAGE_EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// Optional features of OpenCL C 3.0.
pub const LANGUAGE_FEATURES: &[&str] = &["__opencl_c_fp64", "__opencl_c_int64"];

/// The channel order and channel type, in the API's values, of each image format that kernels can use.
pub const IMAGE_FORMATS: &[[u32; 2]] = &[];
