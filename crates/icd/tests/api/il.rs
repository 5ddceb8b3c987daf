use crate::support::*;

/// `kernel void k(global uint *v) { *v = CONSTANT; }`, where the constant has the id 7 and defaults to 5.
#[rustfmt::skip]
const MODULE: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 9, 0,
    0x2_0011, 4,                // OpCapability Addresses
    0x2_0011, 6,                // OpCapability Kernel
    0x3_000e, 2, 2,             // OpMemoryModel Physical64 OpenCL
    0x4_000f, 6, 1, 0x6b,       // OpEntryPoint Kernel %1 "k"
    0x4_0047, 2, 1, 7,          // OpDecorate %2 SpecId 7
    0x2_0013, 3,                // %3 = OpTypeVoid
    0x4_0015, 4, 32, 0,         // %4 = OpTypeInt 32 0
    0x4_0020, 5, 5, 4,          // %5 = OpTypePointer CrossWorkgroup %4
    0x4_0021, 6, 3, 5,          // %6 = OpTypeFunction %3 %5
    0x4_0032, 4, 2, 5,          // %2 = OpSpecConstant %4 5
    0x5_0036, 3, 1, 0, 6,       // %1 = OpFunction %3 None %6
    0x3_0037, 5, 7,             // %7 = OpFunctionParameter %5
    0x2_00f8, 8,                // %8 = OpLabel
    0x3_003e, 7, 2,             // OpStore %7 %2
    0x1_00fd,                   // OpReturn
    0x1_0038,                   // OpFunctionEnd
];

fn load(device: &Device, words: &[u32]) -> Result<Raw, cl_int> {
    create!(clCreateProgramWithIL(device.context(), input(words), size_of_val(words)))
}

#[test]
fn a_specialisation_constant_takes_effect_at_the_next_build() {
    let device = Device::open();
    let (program, value) = (load(&device, MODULE).unwrap(), device.buffer(&[0]));
    let build_and_run = || {
        ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        ok!(clSetKernelArg(kernel, 0, 8, input(&value.raw())));
        after!([], clEnqueueTask(device.queue(), kernel));
        ok!(clReleaseKernel(kernel));
        value.read()
    };
    assert_eq!(build_and_run(), [5]);
    let set = |id, bytes| cl!(clSetProgramSpecializationConstant(program, id, bytes, input(&42u64)));
    assert_eq!([set(8, 4), set(7, 8), set(7, 4)], [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!(build_and_run(), [42]);
    assert_eq!(list!(u32, clGetProgramInfo(program, CL_PROGRAM_IL)), MODULE);
}

#[test]
fn a_malformed_module_is_refused_at_once() {
    let device = Device::open();
    let changed = |index: usize, word: u32| [&MODULE[..index], &[word], &MODULE[index + 1..]].concat();
    let (later_version, empty_instruction) = (changed(1, 0x0001_0700), changed(5, 0x11));
    let cut = [3, 5, 10, MODULE.len() - 4, MODULE.len() - 1].map(|length| &MODULE[..length]);
    for words in cut.into_iter().chain([&MODULE[1..], &later_version, &empty_instruction]) {
        assert_eq!(load(&device, words), Err(CL_INVALID_VALUE), "{words:x?}");
    }
}

#[test]
fn a_module_that_breaks_a_rule_is_refused_by_its_build_with_a_log() {
    let (device, mut words) = (Device::open(), MODULE.to_vec());
    // The store's value.
    words[MODULE.len() - 3] = 4;
    let broken = load(&device, &words).unwrap();
    assert_eq!(cl!(clBuildProgram(broken, 0, null(), null(), None, null_mut())), CL_BUILD_PROGRAM_FAILURE);
    let log = text!(clGetProgramBuildInfo(broken, device.id(), CL_PROGRAM_BUILD_LOG));
    assert!(log.contains("invalid SPIR-V at instruction"), "{log}");
}

/// `kernel void k(global float *v, global ulong *time)`, which rounds `*v` to a bfloat16 and reads the clock.
#[rustfmt::skip]
const YOUNG_EXTENSIONS: &[u32] = &[
    0x0723_0203, 0x0001_0000, 0, 20, 0,
    0x2_0011, 4, 0x2_0011, 6,           // OpCapability Addresses, Kernel
    0x2_0011, 11, 0x2_0011, 22,         // OpCapability Int64, Int16
    0x2_0011, 5055, 0x2_0011, 6115,     // OpCapability ShaderClockKHR, BFloat16ConversionINTEL
    0x7_000a, 0x5f56_5053, 0x5f52_484b, 0x6461_6873, 0x635f_7265, 0x6b63_6f6c, 0, // "SPV_KHR_shader_clock"
    0x3_000e, 2, 2,                     // OpMemoryModel Physical64 OpenCL
    0x4_000f, 6, 1, 0x6b,               // OpEntryPoint Kernel %1 "k"
    0x2_0013, 2,                        // %2 = OpTypeVoid
    0x3_0016, 3, 32,                    // %3 = OpTypeFloat 32
    0x4_0015, 4, 16, 0,                 // %4 = OpTypeInt 16 0
    0x4_0015, 5, 32, 0,                 // %5 = OpTypeInt 32 0
    0x4_0015, 6, 64, 0,                 // %6 = OpTypeInt 64 0
    0x4_0020, 7, 5, 3,                  // %7 = OpTypePointer CrossWorkgroup %3
    0x4_0020, 8, 5, 6,                  // %8 = OpTypePointer CrossWorkgroup %6
    0x5_0021, 9, 2, 7, 8,               // %9 = OpTypeFunction %2 %7 %8
    0x4_002b, 5, 10, 2,                 // %10 = OpConstant %5 Workgroup
    0x5_0036, 2, 1, 0, 9,               // %1 = OpFunction %2 None %9
    0x3_0037, 7, 11, 0x3_0037, 8, 12,   // %11, %12 = OpFunctionParameter
    0x2_00f8, 13,                       // %13 = OpLabel
    0x4_003d, 3, 14, 11,                // %14 = OpLoad %3 %11
    0x4_17e4, 4, 15, 14,                // %15 = OpConvertFToBF16INTEL %4 %14
    0x4_17e5, 3, 16, 15,                // %16 = OpConvertBF16ToFINTEL %3 %15
    0x3_003e, 11, 16,                   // OpStore %11 %16
    0x4_13c0, 6, 17, 10,                // %17 = OpReadClockKHR %6 %10
    0x3_003e, 12, 17,                   // OpStore %12 %17
    0x1_00fd, 0x1_0038,                 // OpReturn, OpFunctionEnd
];

#[test]
fn bfloat16_and_the_clock_are_read_from_spir_v() {
    let device = Device::open();
    let built =
        device.build_il(&Vec::from_iter(YOUNG_EXTENSIONS.iter().flat_map(|word| word.to_le_bytes())), "");
    if !device.text_info(CL_DEVICE_EXTENSIONS).contains("cl_khr_kernel_clock") {
        return assert!(built.err().unwrap().to_string().contains("OpReadClockKHR"));
    }
    let (value, time) = (device.buffer(&[1.006f32]), device.buffer(&[0u64]));
    built.unwrap().launch("k", &[1], &[], &[&value, &time]).unwrap();
    assert!(value.read() == [1.0 + 1.0 / 128.0] && time.read() != [0], "{:?}", value.read());
}
