//! What today's compilers do not write: rare SPIR-V, the old spelling of SPIR, and invalid modules.

use bulkhead_protocol::job::{IlOptions, Job, ModuleKind, Reply};
use bulkhead_testkit::{Device, output_of};

use crate::client::{Worker, request};
use crate::filter;

/// A kernel `k(global int *out)`, in which `%at0` to `%at3` are the addresses of the first results.
/// Decorations come before the other declarations, with a `|` between.
fn spirv(declarations: &str, body: &str) -> Vec<u8> {
    let (decorations, declarations) = declarations.split_once('|').unwrap_or(("", declarations));
    // Variables come first in a function.
    let variables_end = body.rfind("OpVariable").map_or(0, |last| last + body[last..].find('\n').unwrap());
    let (variables, body) = body.split_at(variables_end);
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
        %entry = OpLabel {variables} {addresses} {body} OpReturn OpFunctionEnd"
    );
    filter("spirv-as --target-env spv1.4 - -o -", text.as_bytes())
}

fn translation(il: Vec<u8>, constants: Vec<(u32, Vec<u8>)>, rounds_correctly: bool) -> Job {
    let options = IlOptions { rounds_correctly, ..IlOptions::default() };
    Job::Translate { il, constants, options, output: ModuleKind::Executable }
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
fn a_specialisation_constant_may_be_a_float_remainder() {
    let constants = "%f = OpSpecConstant %float -7  %g = OpConstant %float 3  %h = OpConstant %float -4
        %two = OpTypeVector %float 2  %ff = OpSpecConstantComposite %two %f %g  %gg = OpConstantComposite %two %g %h
        %r0 = OpSpecConstantOp %float FRem %f %g  %r1 = OpSpecConstantOp %float FMod %f %g
        %both = OpSpecConstantOp %two FMod %ff %gg
        %r2 = OpSpecConstantOp %float CompositeExtract %both 0  %r3 = OpSpecConstantOp %float CompositeExtract %both 1";
    let body: String =
        (0..4).map(|n| format!("%i{n} = OpConvertFToS %int %r{n}  OpStore %at{n} %i{n}\n")).collect();
    assert_eq!(run(&spirv(constants, &body)), [-1, 2, 2, -1]);
}

#[test]
fn an_alignment_may_be_given_by_a_constant() {
    let declarations = "OpDecorateId %own AlignmentId %page  OpDecorateId %table AlignmentId %page |
        %page = OpSpecConstant %int 1024  %private = OpTypePointer Function %int
        %constant = OpTypePointer UniformConstant %int  %table = OpVariable %constant UniformConstant %n1";
    let body = "%own = OpVariable %private Function
        %a = OpConvertPtrToU %int %own  %x = OpUMod %int %a %page  %p = OpIAdd %int %x %n5  OpStore %at0 %p
        %b = OpConvertPtrToU %int %table  %y = OpUMod %int %b %page  %q = OpIAdd %int %y %n6  OpStore %at1 %q";
    assert_eq!(run(&spirv(declarations, body))[..2], [5, 6]);
}

#[test]
fn a_pointer_may_name_one_lane_of_a_vector_of_booleans() {
    let declarations =
        "%bool = OpTypeBool  %flags = OpTypeVector %bool 2  %record = OpTypeStruct %bool %flags
        %yes = OpConstantTrue %bool  %no = OpConstantFalse %bool  %none = OpConstantNull %flags
        %low = OpConstantComposite %flags %yes %no  %first = OpConstantComposite %record %no %low
        %to_bool = OpTypePointer Function %bool  %to_flags = OpTypePointer Function %flags
        %to_record = OpTypePointer Function %record";
    let mut body =
        "%bare = OpVariable %to_flags Function %none  %nested = OpVariable %to_record Function %first
        %lane = OpAccessChain %to_bool %bare %n1  OpStore %lane %yes  %both = OpLoad %flags %bare
        %r0 = OpCompositeExtract %bool %both 1
        %inner = OpAccessChain %to_bool %nested %n1 %n1  %r1 = OpLoad %bool %inner  OpStore %inner %r0
        %whole = OpLoad %record %nested  %part = OpCompositeExtract %flags %whole 1  %r2 = OpAll %bool %part
        %changed = OpCompositeInsert %record %no %whole 1 1  %r3 = OpCompositeExtract %bool %changed 1 1
        "
        .to_string();
    body.extend((0..4).map(|n| format!("%i{n} = OpSelect %int %r{n} %n1 %n2  OpStore %at{n} %i{n}\n")));
    assert_eq!(run(&spirv(declarations, &body)), [1, 2, 1, 2]);
}

#[test]
fn a_null_constant_may_name_the_first_member() {
    let declarations = "%null = OpConstantNull %int  %record = OpTypePointer CrossWorkgroup %pair";
    let body =
        "%whole = OpBitcast %record %at2  %first = OpAccessChain %address %whole %null  OpStore %first %n7";
    assert_eq!(run(&spirv(declarations, body)), [0, 0, 7, 0]);
}

#[test]
fn a_function_may_have_more_parameters_than_every_consumer_takes() {
    let parameters: String = (0..300).map(|n| format!("%p{n} = OpFunctionParameter %int\n")).collect();
    let declarations = format!(
        "%wide = OpTypeFunction %int {}
        %last = OpFunction %int None %wide {parameters} %start = OpLabel  OpReturnValue %p299  OpFunctionEnd",
        "%int ".repeat(300)
    );
    let body = format!("%r = OpFunctionCall %int %last {} %n6  OpStore %at0 %r", "%n1 ".repeat(299));
    assert_eq!(run(&spirv(&declarations, &body))[0], 6);
}

#[test]
fn llvms_own_back_end_may_index_structs_print_and_copy_for_a_group() {
    let source = r#"typedef struct { int first, second; } Pair;
        kernel void k(global Pair *p) {
            local int copy[2];
            p->first = 7;
            p->second = p->first + 1;
            event_t copied = async_work_group_copy(copy, (global int *)p, 2, 0);
            wait_group_events(1, &copied);
            p[1].second = copy[0] * copy[1];
            printf("%d\n", copy[1]);
        }"#;
    for level in ["-O0", "-O2"] {
        let body = || {
            let clang = format!("clang-22 -c --target=spirv64v1.4 -cl-std=CL3.0 {level} -xcl - -o -");
            assert_eq!(run(&filter(&clang, source.as_bytes())), [7, 8, 0, 56]);
        };
        output_of(&[], body, |printed| assert_eq!(printed.stdout, "8\n"));
    }
}

#[test]
fn only_an_option_makes_groups_uniform() {
    let device = Device::open();
    let out = device.buffer(&[0; 4]);
    for (source, options, is_allowed) in [
        ("|", "", true),
        ("OpSource OpenCL_C 102000 |", "", true),
        ("OpSource OpenCL_C 196608 |", "", true),
        ("|", "-cl-uniform-work-group-size", false),
    ] {
        let program = device.build_il(&spirv(source, ""), options).unwrap();
        assert_eq!(program.launch("k", &[10], &[4], &[&out]).is_ok(), is_allowed, "{source} {options}");
    }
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
    ] {
        let program = device.build_il(&spirv(&format!("{mode} |"), ""), "").unwrap();
        let runs = [&[4][..], &[16], &[]].map(|local| program.launch("k", &[32], local, &[&out]).is_ok());
        assert_eq!(runs, allowed, "{mode}");
    }
    let error = device.build_il(&spirv("OpExecutionMode %k SubgroupSize 4 |", ""), "").unwrap_err();
    assert!(error.log.contains("requires sub-groups of 4"), "{error}");
}
