//! The extensions of SPIR-V that Intel's SYCL compiler writes, assembled here without it.

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::job::{IlOptions, Job, ModuleKind};
use bulkhead_testkit::Device;

use crate::client::{Answer, Worker};
use crate::filter;

#[derive(Default)]
struct Parts<'a> {
    /// Capabilities, then extensions.
    preamble: &'a str,
    /// Execution modes, then decorations.
    notes: &'a str,
    declarations: &'a str,
    /// Of a function that the kernel `k` calls with its `global int *%out`. It has the work-item's `%id`,
    /// which is `%number` as an `int`, and the address `%own` of its element.
    body: &'a str,
}

fn spirv(Parts { preamble, notes, declarations, body }: Parts) -> Vec<u8> {
    let numbers: String = (0..8).map(|n| format!("%n{n} = OpConstant %int {n}\n")).collect();
    let text = format!(
        "OpCapability Addresses  OpCapability Kernel  OpCapability Int64  OpCapability Groups  OpCapability SubgroupDispatch
        {preamble}
        OpMemoryModel Physical64 OpenCL  OpEntryPoint Kernel %k \"k\" %ids  {notes}
        OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 0  %long = OpTypeInt 64 0  %float = OpTypeFloat 32
        %int2 = OpTypeVector %int 2  %long3 = OpTypeVector %long 3  %input = OpTypePointer Input %long3
        %address = OpTypePointer CrossWorkgroup %int  %signature = OpTypeFunction %void %address
        %ids = OpVariable %input Input  {numbers} {declarations}
        %inner = OpFunction %void None %signature  %out = OpFunctionParameter %address  %start = OpLabel
        %all = OpLoad %long3 %ids  %id = OpCompositeExtract %long %all 0  %number = OpUConvert %int %id
        %own = OpPtrAccessChain %address %out %id  {body}  OpReturn OpFunctionEnd
        %k = OpFunction %void None %signature  %given = OpFunctionParameter %address  %entry = OpLabel
        %call = OpFunctionCall %void %inner %given  OpReturn OpFunctionEnd"
    );
    filter("spirv-as --target-env spv1.4 - -o -", text.as_bytes())
}

/// One group of `items`, on twice as many elements that count up from 0.
fn run(parts: Parts, items: usize) -> Vec<i32> {
    let device = Device::open();
    let out = device.buffer(&Vec::from_iter(0..2 * items as i32));
    device.build_il(&spirv(parts), "").unwrap().launch("k", &[items], &[items], &[&out]).unwrap();
    out.read()
}

fn translate(il: Vec<u8>, capabilities: Capabilities) -> Answer {
    let options = IlOptions { capabilities, ..IlOptions::default() };
    Worker::start().run(Job::Translate { il, constants: Vec::new(), options, output: ModuleKind::Executable })
}

const SUB_GROUPS: &str = "OpCapability SubgroupShuffleINTEL  OpCapability SubgroupBufferBlockIOINTEL  OpExtension \"SPV_INTEL_subgroups\"";

#[test]
fn hints_change_nothing() {
    let parts = || Parts {
        preamble:
            "OpCapability MemoryAccessAliasingINTEL  OpCapability FPFastMathModeINTEL  OpCapability !6146
            OpExtension \"SPV_INTEL_memory_access_aliasing\"  OpExtension \"SPV_INTEL_fp_fast_math_mode\"
            OpExtension \"SPV_INTEL_global_variable_decorations\"",
        notes: "OpDecorate %variable !6147 !2 \"counter\"  OpDecorate %variable !6148 !0  OpDecorate %sum FPFastMathMode !0x3001f",
        declarations: "%variable = OpVariable %address CrossWorkgroup %n5  %domain = OpAliasDomainDeclINTEL
            %scope = OpAliasScopeDeclINTEL %domain  %scopes = OpAliasScopeListDeclINTEL %scope",
        body: "%a = OpLoad %int %variable !0x30002 !4 %scopes %scopes  %x = OpConvertSToF %float %a
            %sum = OpFAdd %float %x %x  %b = OpConvertFToS %int %sum  OpStore %own %b !0x20000 %scopes",
    };
    assert_eq!(run(parts(), 1), [10, 1]);
    let module = translate(spirv(parts()), Capabilities::CPU).module();
    assert_eq!(
        Vec::from_iter(module.signature.variables.iter().map(|at| (&at.name[..], at.bytes))),
        [("counter", 4)]
    );
}

#[test]
fn shuffles_and_blocks_follow_the_required_size() {
    for size in [8, 16, 32] {
        let notes = &format!("OpExecutionMode %k SubgroupSize {size}");
        let body = "%pair = OpSubgroupBlockReadINTEL %int2 %out  %a = OpCompositeExtract %int %pair 0
            %b = OpCompositeExtract %int %pair 1  %down = OpSubgroupShuffleDownINTEL %int %a %b %n3
            %swapped = OpSubgroupShuffleXorINTEL %int2 %pair %n1  %new = OpCompositeInsert %int2 %down %swapped 0
            OpSubgroupBlockWriteINTEL %out %new";
        let expected = (0..size).map(|lane| lane + 3).chain((size..2 * size).map(|at| at ^ 1));
        let parts = Parts { preamble: SUB_GROUPS, notes, body, ..Parts::default() };
        assert_eq!(run(parts, size as usize), Vec::from_iter(expected));
    }
}

#[test]
fn groups_and_sub_groups_multiply_and_combine_truth_values() {
    let preamble =
        "OpCapability GroupUniformArithmeticKHR  OpExtension \"SPV_KHR_uniform_group_instructions\"";
    let body = "%product = OpGroupIMulKHR %int %n2 InclusiveScan %n2  %is_third = OpIEqual %bool %number %n2
        %was = OpGroupLogicalOrKHR %bool %n3 ExclusiveScan %is_third  %bits = OpGroupBitwiseXorKHR %int %n3 Reduce %number
        %chosen = OpSelect %int %was %product %bits  OpStore %own %chosen";
    let expected = [0, 0, 0, 16, 32, 64, 128, 256, 1, 1];
    assert_eq!(run(Parts { preamble, body, ..Parts::default() }, 10)[..10], expected);
}

#[test]
fn floats_have_atomics() {
    let parts = Parts {
        preamble: "OpCapability AtomicFloat32AddEXT  OpCapability AtomicFloat32MinMaxEXT
            OpExtension \"SPV_EXT_shader_atomic_float_add\"  OpExtension \"SPV_EXT_shader_atomic_float_min_max\"",
        declarations: "%floats = OpTypePointer CrossWorkgroup %float",
        body: "%sum = OpBitcast %floats %out  %most = OpPtrAccessChain %floats %sum %n1  %x = OpConvertUToF %float %number
            %a = OpAtomicFAddEXT %float %sum %n1 %n0 %x  %b = OpAtomicFMaxEXT %float %most %n1 %n0 %x",
        ..Parts::default()
    };
    assert_eq!(run(parts, 20)[..2], [190f32, 19.0].map(|sum| sum.to_bits() as i32));
}

#[test]
fn integers_may_have_any_width() {
    let parts = Parts {
        preamble: "OpCapability ArbitraryPrecisionIntegersINTEL  OpExtension \"SPV_INTEL_arbitrary_precision_integers\"",
        declarations: "%tiny = OpTypeInt 3 0",
        body: "%cut = OpUConvert %tiny %number  %back = OpSConvert %int %cut  OpStore %own %back",
        ..Parts::default()
    };
    assert_eq!(run(parts, 9)[..9], [0, 1, 2, 3, -4, -3, -2, -1, 0]);
}

#[test]
fn the_log_names_a_missing_instruction_and_its_kernel() {
    let shuffle = Parts {
        preamble: SUB_GROUPS,
        body: "%x = OpSubgroupShuffleINTEL %int %number %n1",
        ..Parts::default()
    };
    // The validator knows the first extension, and not the second.
    let media = Parts {
        preamble: "OpCapability IntegerFunctions2INTEL  OpExtension \"SPV_INTEL_shader_integer_functions2\"",
        body: "%x = OpUCountLeadingZerosINTEL %int %number",
        ..Parts::default()
    };
    let unknown =
        Parts { preamble: "OpCapability !6220", body: "OpNop !0x0002184d %own", ..Parts::default() };
    for (parts, name) in [
        (shuffle, "OpSubgroupShuffleINTEL"),
        (media, "OpUCountLeadingZerosINTEL"),
        (unknown, "OpSubgroupBlockPrefetchINTEL"),
    ] {
        let log = translate(spirv(parts), Capabilities::COMMON).rejection();
        assert!(log.contains(name) && log.contains("is not supported, in kernel 'k'"), "{log}");
    }
}
