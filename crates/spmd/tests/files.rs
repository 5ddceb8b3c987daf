//! Each file in `tests/files` is a kernel `@k` in IR, with its expectations in comments:
//!
//! - `; isa:` is `sse42`, `avx2` (the default) or `avx512`; `; rung:` is `full` (the default) or `narrow`;
//! - `; facts:` lists `none`, `2d`, `large`, `disjoint` or a local size such as `16x4`, to change those of an ordinary launch;
//! - `; has: TEXT`, `; lacks: TEXT` and `; count N: TEXT` look at the IR that comes out;
//! - `; summary: TEXT` must be part of the line that is logged, and `; tallies: [1, 2]` lists those arguments.

use std::fs;

use bulkhead_llvm::{Context, TargetMachine, Value};
use bulkhead_protocol::code::{Isa, KernelCode, Rung, Variant};
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};
use bulkhead_protocol::tuning::Tuning;
use bulkhead_spmd::{Job, compile};

const DECLARATIONS: &str = "
declare i64 @__bh_global_id_x()
declare i64 @__bh_global_id_y()
declare i64 @__bh_global_size_x()
declare i64 @__bh_local_id_x()
declare i64 @__bh_local_id_y()
declare i64 @__bh_group_id_x()
declare void @llvm.memcpy.p3.p1.i64(ptr addrspace(3), ptr addrspace(1), i64, i1)
declare void @__bh_barrier() convergent
declare i32 @__bh_sub_group_ballot(i32) convergent
";

fn signature(kernel: Value) -> KernelSignature {
    let argument = |(index, parameter): (u32, Value)| {
        let kind = match parameter.ty().is_pointer().then(|| parameter.ty().address_space()) {
            Some(3) => ArgumentKind::Local,
            Some(_) => ArgumentKind::Global,
            None => ArgumentKind::Value,
        };
        Argument { kind, offset: 8 * index, bytes: 8, info: None }
    };
    KernelSignature {
        arguments: (0..).zip(kernel.parameters()).map(argument).collect(),
        ..Default::default()
    }
}

fn variant(facts: &str) -> Variant {
    let mut variant =
        Variant { zero_offset: true, narrow_ids: true, small_buffers: true, ..Variant::default() };

    for fact in facts.split_whitespace() {
        match (fact, fact.split_once('x')) {
            ("none", _) => variant = Variant::default(),
            ("2d", _) => variant.extents = Some([64, 64, 1]),
            ("large", _) => variant.is_large = true,
            ("disjoint", _) => variant.disjoint_buffers = true,

            (_, Some((x, y))) => variant.local_size = Some([x.parse().unwrap(), y.parse().unwrap(), 1]),
            _ => panic!("unknown fact {fact}"),
        }
    }
    variant
}

fn check(text: &str) {
    let directives: Vec<(&str, &str)> =
        text.lines().filter_map(|line| line.strip_prefix("; ")?.split_once(": ")).collect();
    let setting = |key: &str| {
        directives.iter().find(|directive| directive.0 == key).map_or("", |directive| directive.1)
    };
    let (isa, cpu) = match setting("isa") {
        "sse42" => (Isa::Sse42, "x86-64-v2"),
        "avx512" => (Isa::Avx512, "x86-64-v4"),
        _ => (Isa::Avx2, "x86-64-v3"),
    };
    let machine = TargetMachine::new("x86_64-unknown-linux-gnu", cpu, "", true).unwrap();
    let module = Context::default().parse_text(&format!("{text}{DECLARATIONS}")).unwrap();
    machine.claim(&module);
    let kernel = module.function("k").unwrap();
    let rung = if setting("rung") == "narrow" { Rung::Narrow } else { Rung::Full };
    let job = Job {
        kernel,
        signature: &signature(kernel),
        isa,
        variant: &variant(setting("facts")),
        tuning: Tuning::default().on(rung),
    };
    let KernelCode { summary, tallies, .. } =
        compile(&module, &machine, &job, &mut |_| module.verify().unwrap()).unwrap().code;

    let output = module.to_text();
    let lines_with = |words: &str| {
        output.lines().filter(|line| !line.starts_with("declare") && line.contains(words)).count()
    };
    let mut checks = 0;
    for (key, words) in &directives {
        let holds = match (*key, key.strip_prefix("count ")) {
            ("has", _) => lines_with(words) > 0,
            ("lacks", _) => lines_with(words) == 0,
            ("tallies", _) => format!("{tallies:?}") == *words,
            ("summary", _) => summary.contains(words),
            (_, Some(count)) => lines_with(words) == count.parse().unwrap(),
            _ => continue,
        };
        assert!(holds, "{key}: {words}\n{summary}\n{output}");
        checks += 1;
    }
    assert!(checks > 0, "the file expects nothing");
}

#[test]
fn every_file_meets_its_expectations() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let fails = |path: &std::path::PathBuf| {
        std::panic::catch_unwind(|| check(&fs::read_to_string(path).unwrap())).is_err()
    };
    let failed: Vec<_> = files.filter(fails).collect();
    assert!(failed.is_empty(), "{failed:#?}");
}
