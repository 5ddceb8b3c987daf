//! What today's compilers do not write: rare SPIR-V, the old spelling of SPIR, and invalid modules.

use bulkhead_protocol::job::{Job, ModuleKind, Reply};
use bulkhead_testkit::Device;

use crate::client::{Worker, request};
use crate::filter;

/// A kernel `k(global int *out)`, in which `%at0` to `%at3` are the addresses of the first results.
/// Decorations come before the other declarations, with a `|` between.
fn spirv(declarations: &str, body: &str) -> Vec<u8> {
    let (decorations, declarations) = declarations.split_once('|').unwrap_or(("", declarations));
    let addresses: String =
        (0..4).map(|n| format!("%at{n} = OpPtrAccessChain %address %out %n{n}\n")).collect();
    let numbers: String = (0..8).map(|n| format!("%n{n} = OpConstant %int {n}\n")).collect();
    let text = format!(
        "OpCapability Addresses  OpCapability Kernel  OpCapability SubgroupDispatch
        OpMemoryModel Physical64 OpenCL  OpEntryPoint Kernel %k \"k\" {decorations}
        %void = OpTypeVoid  %int = OpTypeInt 32 0  %float = OpTypeFloat 32  %pair = OpTypeStruct %int %int
        %address = OpTypePointer CrossWorkgroup %int  %kernel = OpTypeFunction %void %address
        {numbers} {declarations}
        %k = OpFunction %void None %kernel  %out = OpFunctionParameter %address
        %entry = OpLabel {addresses} {body} OpReturn OpFunctionEnd"
    );
    filter("spirv-as --target-env spv1.4 - -o -", text.as_bytes())
}

fn translation(il: Vec<u8>, constants: Vec<(u32, Vec<u8>)>, rounds_correctly: bool) -> Job {
    Job::Translate { il, constants, rounds_correctly, output: ModuleKind::Executable }
}

fn run(il: &[u8]) -> Vec<i32> {
    let device = Device::open();
    let out = device.buffer(&[0; 4]);
    device.build_il(il, "").unwrap().launch("k", &[1], &[], &[&out]).unwrap();
    out.read()
}

#[test]
fn a_modulus_has_the_sign_of_its_divisor() {
    let constants =
        "%minus7 = OpSpecConstantOp %int SNegate %n7  %f = OpConstant %float -7  %g = OpConstant %float 3";
    let body = "%a = OpSMod %int %minus7 %n3  OpStore %at0 %a
        %b = OpSRem %int %minus7 %n3  OpStore %at1 %b
        %c = OpFMod %float %f %g  %ci = OpConvertFToS %int %c  OpStore %at2 %ci
        %d = OpFRem %float %f %g  %di = OpConvertFToS %int %d  OpStore %at3 %di";
    assert_eq!(run(&spirv(constants, body)), [2, -1, 2, -1]);
}

#[test]
fn carries_and_high_products_come_second() {
    let operations = ["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"].into_iter().enumerate();
    let body: String = operations
        .map(|(n, op)| format!("%p{n} = Op{op} %pair %n7 %big  %h{n} = OpCompositeExtract %int %p{n} 1  OpStore %at{n} %h{n}\n"))
        .collect();
    assert_eq!(run(&spirv("%big = OpConstant %int 0xfffffffe", &body)), [1, 1, 6, -1]);
}

#[test]
fn a_phi_follows_several_cases_of_one_switch() {
    let body = "%zero = OpLoad %int %at0  OpSwitch %zero %other 0 %join 1 %join
        %other = OpLabel  OpBranch %join
        %join = OpLabel  %which = OpPhi %int %n5 %entry %n6 %other  OpStore %at0 %which";
    assert_eq!(run(&spirv("", body))[0], 5);
}

#[test]
fn specialisation_constants_are_listed_and_replaced() {
    let constants =
        "OpDecorate %a SpecId 9  OpDecorate %b SpecId 4  OpDecorate %c SpecId 5 | %bool = OpTypeBool
        %a = OpSpecConstant %int 100  %b = OpSpecConstantTrue %bool  %c = OpSpecConstant %int 30
        %sum = OpSpecConstantOp %int IAdd %a %c  %chosen = OpSpecConstantOp %int Select %b %n0 %sum";
    let (il, mut worker) = (spirv(constants, "OpStore %at0 %chosen"), Worker::start());
    let listed = worker.run(Job::Inspect { il: il.clone() }).reply;
    assert!(
        matches!(&listed, Some(Reply::Constants(sizes)) if sizes == &[(9, 4), (4, 1), (5, 4)]),
        "{listed:?}"
    );
    let constants = vec![(9, 700u32.to_le_bytes().into()), (4, vec![0])];
    let mut request = request(translation(il, constants, false));
    request.listings = true;
    assert!(worker.ask(&request).listings[0].1.contains("store i32 730"));
}

#[test]
fn a_division_has_the_error_bound_of_source_unless_the_build_forbids_it() {
    let body = "%n = OpLoad %int %at0  %x = OpBitcast %float %n  %q = OpFDiv %float %x %x";
    let mut worker = Worker::start();
    for rounds_correctly in [false, true] {
        let mut request = request(translation(spirv("", body), Vec::new(), rounds_correctly));
        request.listings = true;
        assert_eq!(worker.ask(&request).listings[0].1.contains("!fpmath"), !rounds_correctly);
    }
}

#[test]
fn a_bad_module_is_refused_with_the_rule_and_the_place() {
    let mut worker = Worker::start();
    let mut log = |il: &[u8]| worker.run(translation(il.into(), Vec::new(), false)).rejection();
    let mistyped = log(&spirv("", "%x = OpFAdd %int %n1 %n2"));
    assert!(mistyped.contains("floating") && mistyped.contains("= OpFAdd"), "{mistyped}");
    let good = spirv("", "");
    for length in 0..good.len() {
        assert!(log(&good[..length]).contains("invalid SPIR-V"));
    }
}

#[test]
fn a_built_in_variable_may_be_declared_as_a_constant() {
    let variable = "OpDecorate %dimensions BuiltIn WorkDim | %constant = OpTypePointer UniformConstant %int
        %dimensions = OpVariable %constant UniformConstant";
    assert_eq!(run(&spirv(variable, "%count = OpLoad %int %dimensions  OpStore %at0 %count"))[0], 1);
}

#[test]
fn words_may_be_big_endian() {
    let il = spirv("", "OpStore %at1 %n4");
    let swapped: Vec<u8> = il.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(run(&swapped), [0, 4, 0, 0]);
}

#[test]
fn spir_calls_built_ins_by_their_old_names() {
    for (triple, size, code) in [("spir64", "i64", "m"), ("spir", "i32", "j")] {
        let text = format!(
            "target triple = \"{triple}-unknown-unknown\"
            define void @k(i32 addrspace(1)* %out) {{
                %id = call {size} @_Z15get_global_sizej(i32 0)
                %pair = call <2 x i32> @_Z6vload2{code}PKU3AS1i({size} %id, i32 addrspace(1)* %out)
                %last = extractelement <2 x i32> %pair, i32 1
                call i32 @_Z10atomic_addPVU3AS1ii(i32 addrspace(1)* %out, i32 %last)
                ret void
            }}
            declare {size} @_Z15get_global_sizej(i32)
            declare <2 x i32> @_Z6vload2{code}PKU3AS1i({size}, i32 addrspace(1)*)
            declare i32 @_Z10atomic_addPVU3AS1ii(i32 addrspace(1)*, i32)
            !opencl.kernels = !{{!0}}
            !0 = !{{void (i32 addrspace(1)*)* @k}}"
        );
        let device = Device::open();
        let program = device.build_binary(&filter("llvm-as-22 -o -", text.as_bytes()), "-x spir").unwrap();
        let out = device.buffer(&[1, 2, 3, 40]);
        program.launch("k", &[1], &[], &[&out]).unwrap();
        assert_eq!(out.read()[0], 41, "{triple}");
    }
}

#[test]
fn a_rotation_takes_vectors_and_clusters() {
    let text = "OpCapability Addresses  OpCapability Kernel  OpCapability Int64
        OpCapability GroupNonUniformRotateKHR  OpExtension \"SPV_KHR_subgroup_rotate\"
        OpMemoryModel Physical64 OpenCL  OpEntryPoint Kernel %k \"k\" %ids  OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid  %int = OpTypeInt 32 0  %long = OpTypeInt 64 0  %pair = OpTypeVector %int 2
        %triple = OpTypeVector %long 3  %input = OpTypePointer Input %triple  %ids = OpVariable %input Input
        %address = OpTypePointer CrossWorkgroup %pair  %kernel = OpTypeFunction %void %address
        %one = OpConstant %int 1  %two = OpConstant %int 2  %sub_group = OpConstant %int 3
        %k = OpFunction %void None %kernel  %out = OpFunctionParameter %address  %entry = OpLabel
        %all = OpLoad %triple %ids  %id = OpCompositeExtract %long %all 0  %at = OpPtrAccessChain %address %out %id
        %own = OpLoad %pair %at  %next = OpGroupNonUniformRotateKHR %pair %sub_group %own %one
        %swapped = OpGroupNonUniformRotateKHR %pair %sub_group %next %one %two
        OpStore %at %swapped  OpReturn OpFunctionEnd";
    let device = Device::open();
    let program =
        device.build_il(&filter("spirv-as --target-env spv1.4 - -o -", text.as_bytes()), "").unwrap();
    let pairs = device.buffer(&[0, 1, 2, 3, 4, 5].map(|id| [id, -id]));
    program.launch("k", &[6], &[6], &[&pairs]).unwrap();
    assert_eq!(pairs.read(), [2, 1, 4, 3, 0, 5].map(|id| [id, -id]));
}

#[test]
fn execution_modes_restrict_the_local_size() {
    let device = Device::open();
    let out = device.buffer(&[0; 4]);
    for (mode, allowed) in [
        ("OpExecutionModeId %k LocalSizeId %n4 %n1 %n1", [true, false, true]),
        ("OpExecutionMode %k SubgroupsPerWorkgroup 2", [false, true, true]),
        ("OpExecutionModeId %k SubgroupsPerWorkgroupId %n1", [true, false, true]),
        ("OpExecutionMode %k SubgroupSize 8", [true; 3]),
        ("OpExecutionMode %k SubgroupSize 4", [false; 3]),
    ] {
        let program = device.build_il(&spirv(&format!("{mode} |"), ""), "").unwrap();
        let runs = [&[4][..], &[16], &[]].map(|local| program.launch("k", &[32], local, &[&out]).is_ok());
        assert_eq!(runs, allowed, "{mode}");
    }
}
