//! Valid SPIR that makes no sense, as a reducer leaves it, must still become machine code.
//!
//! `SENSELESS_MODULES=2000 cargo test -p bulkhead-compiler senseless` is the long run.

use std::fmt::Write;

use bulkhead_protocol::check::Level;
use bulkhead_protocol::code::Isa;
use bulkhead_protocol::job::*;

use crate::client::{Worker, generate};

const INTEGERS: &[&str] = &[
    "i1",
    "i8",
    "i16",
    "i32",
    "i64",
    "i33",
    "i128",
    "<2 x i1>",
    "<16 x i1>",
    "<3 x i8>",
    "<5 x i24>",
    "<3 x i32>",
    "<1 x i64>",
    "<16 x i64>",
];
const REALS: &[&str] =
    &["half", "float", "double", "<3 x half>", "<2 x float>", "<7 x float>", "<16 x double>"];
const POINTERS: &[&str] = &["ptr", "ptr addrspace(1)", "ptr addrspace(3)"];
/// Each with the type of its second member.
const AGGREGATES: &[(&str, &str)] = &[
    ("{ i64, i1 }", "i1"),
    ("<{ i8, <3 x i32> }>", "<3 x i32>"),
    ("[3 x float]", "float"),
    ("{ {}, { i64, i1 }, [0 x i8] }", "{ i64, i1 }"),
    ("[2 x ptr addrspace(1)]", "ptr addrspace(1)"),
];

struct Writer {
    state: u64,
    text: String,
    /// The values that dominate what is written next, with their types.
    values: Vec<(String, String)>,
    /// Each finished function, with the type that it takes and gives.
    callees: Vec<(usize, &'static str)>,
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn any_type(&mut self) -> &'static str {
        let aggregate = [self.pick(AGGREGATES).0];
        let family = self.pick(&[INTEGERS, INTEGERS, REALS, POINTERS, &aggregate]);
        self.pick(family)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn define(&mut self, ty: &str, operation: String) -> String {
        let name = format!("%v{}", self.text.len());
        self.line(format!("  {name} = {operation}"));
        self.values.push((ty.to_owned(), name.clone()));
        name
    }

    /// Mostly a value that varies, or else little would be left to compile.
    fn value(&mut self, ty: &str) -> String {
        let known: Vec<String> = self.values.iter().filter(|it| it.0 == ty).map(|it| it.1.clone()).collect();
        match self.below(24) {
            0 => "undef".into(),
            1 if !ty.starts_with("ptr") => "zeroinitializer".into(),
            chance if chance < 18 && !known.is_empty() => known[self.below(known.len())].clone(),
            _ => {
                let address = self.address(ty);
                self.define(ty, format!("load {ty}, {address}"))
            }
        }
    }

    fn address(&mut self, ty: &str) -> String {
        let (space, base) = self.pick(&[(1, "%buffer"), (1, "%buffer"), (3, "@shared"), (0, "%private")]);
        let (pointer, index) = (format!("ptr addrspace({space})"), self.pick(&["%id", "%id", "0", "1"]));
        format!(
            "{pointer} {}",
            self.define(&pointer, format!("getelementptr {ty}, {pointer} {base}, i64 {index}"))
        )
    }

    fn instruction(&mut self) {
        let (int, real, any, (aggregate, member)) =
            (self.pick(INTEGERS), self.pick(REALS), self.any_type(), self.pick(AGGREGATES));
        let truth =
            |ty: &str| ty.split_once(" x ").map_or("i1".into(), |(lanes, _)| format!("{lanes} x i1>"));
        let (ty, operation) = match self.below(13) {
            0 | 1 => {
                let op = self
                    .pick(&["add nsw", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "ashr", "xor"]);
                (int.into(), format!("{op} {int} {}, {}", self.value(int), self.value(int)))
            }
            2 => {
                let op = self.pick(&["fadd", "fmul", "fdiv", "frem"]);
                (real.into(), format!("{op} {real} {}, {}", self.value(real), self.value(real)))
            }
            3 => (truth(int), format!("icmp ult {int} {}, {}", self.value(int), self.value(int))),
            4 => (truth(real), format!("fcmp uge {real} {}, {}", self.value(real), self.value(real))),
            5 => (
                any.into(),
                format!(
                    "select i1 {}, {any} {}, {any} {}",
                    self.value("i1"),
                    self.value(any),
                    self.value(any)
                ),
            ),
            6 => (member.into(), format!("extractvalue {aggregate} {}, 1", self.value(aggregate))),
            7 => (
                aggregate.into(),
                format!(
                    "insertvalue {aggregate} {}, {member} {}, 1",
                    self.value(aggregate),
                    self.value(member)
                ),
            ),
            8 => {
                let (op, from, to) = self.pick(&[
                    ("bitcast", "<16 x i1>", "i16"),
                    ("bitcast", "i64", "<2 x float>"),
                    ("sext", "<16 x i1>", "<16 x i64>"),
                    ("trunc", "i128", "i33"),
                    ("fptoui", "<3 x half>", "<3 x i8>"),
                    ("sitofp", "<16 x i64>", "<16 x double>"),
                    ("uitofp", "i1", "half"),
                    ("ptrtoint", "ptr", "i8"),
                    ("inttoptr", "i33", "ptr addrspace(1)"),
                ]);
                (to.into(), format!("{op} {from} {} to {to}", self.value(from)))
            }
            9 => (
                "i8".into(),
                format!("extractelement <3 x i8> {}, i32 {}", self.value("<3 x i8>"), self.value("i32")),
            ),
            10 => {
                let [left, right] = ["i64"; 2].map(|ty| self.value(ty));
                (
                    "{ i64, i1 }".into(),
                    format!("call {{ i64, i1 }} @llvm.umul.with.overflow.i64(i64 {left}, i64 {right})"),
                )
            }
            11 if !self.callees.is_empty() => {
                let (number, ty) = self.pick(&self.callees.clone());
                (ty.into(), format!("call {ty} @{number}(ptr addrspace(1) %buffer, {ty} {})", self.value(ty)))
            }
            _ => {
                let pointer = self.pick(POINTERS);
                (any.into(), format!("load {any}, {pointer} {}", self.value(pointer)))
            }
        };
        let result = self.define(&ty, operation);
        if self.below(2) == 0 {
            let address = self.address(&ty);
            self.line(format!("  store {ty} {result}, {address}"));
        }
    }

    /// Blocks jump anywhere, so there are loops with several entries, loops without exits, and dead blocks.
    fn function(&mut self, head: String, parameter: &str, result: &str) {
        self.values = vec![(parameter.into(), "%given".into()), ("i64".into(), "%id".into())];
        self.line(format!("define {head}(ptr addrspace(1) %buffer, {parameter} %given) {{"));
        self.line("  %private = alloca [64 x i64]\n  %id = call i64 @_Z13get_global_idj(i32 0)".into());
        (0..3).for_each(|_| self.instruction());
        self.line("  br label %b0".into());
        let (in_entry, blocks) = (self.values.len(), 1 + self.below(6));
        for block in 0..blocks {
            self.values.truncate(in_entry);
            self.line(format!("b{block}:"));
            (0..self.below(5)).for_each(|_| self.instruction());
            let [a, b, c] = [(); 3].map(|()| format!("label %b{}", self.below(blocks)));
            let end = match if block + 1 == blocks { 0 } else { self.below(16) } {
                0 | 1 if result == "void" => "ret void".into(),
                0 | 1 => format!("ret {result} {}", self.value(result)),
                2 => "unreachable".into(),
                3 => format!("br {a}"),
                4 | 5 => format!("switch i8 {}, {a} [i8 0, {b} i8 7, {c}]", self.value("i8")),
                6 => format!("call void @_Z7barrierj(i32 1)\n  br label %b{}", block + 1),
                _ => format!("br i1 {}, {a}, label %b{}", self.value("i1"), block + 1),
            };
            self.line(format!("  {end}"));
        }
        self.line("}".into());
    }
}

fn module(seed: u64) -> String {
    let text = "target triple = \"spir64-unknown-unknown\"
@shared = internal addrspace(3) global [64 x i64] undef
declare i64 @_Z13get_global_idj(i32)
declare void @_Z7barrierj(i32)
";
    let mut writer = Writer { state: seed, text: text.into(), values: Vec::new(), callees: Vec::new() };
    for number in 0..writer.below(3) {
        let ty = writer.any_type();
        writer.function(format!("{ty} @{number}"), ty, ty);
        writer.callees.push((number, ty));
    }
    let aggregate = [writer.pick(AGGREGATES).0];
    let parameter = writer.pick(&[INTEGERS, REALS, &aggregate]);
    let parameter = writer.pick(parameter);
    writer.function("spir_kernel void @k".into(), parameter, "void");
    writer.text
}

#[test]
fn senseless_modules_become_machine_code() {
    let count = std::env::var("SENSELESS_MODULES").map_or(30, |count| count.parse().unwrap());
    let (mut worker, mut failures) = (Worker::start(), 0);
    for seed in 0..count {
        let text = module(seed);
        let modules = vec![Bitcode(text.clone().into())];
        let linked = worker.run(Job::Link { modules, output: ModuleKind::Executable }).module();
        let isa = [Isa::Sse42, Isa::Avx2, Isa::Avx512][seed as usize % 3];
        let checked = [Level::Basic, Level::All].map(|level| EntryPoint::Checked("k".into(), level));
        let entries = [EntryPoint::Kernel("k".into())].into_iter().chain(checked);
        let mut replies = entries.map(|entry| worker.run(generate(&linked, entry, isa)).reply);
        if let Some(reply) = replies.find(|reply| !matches!(reply, Some(Reply::Code(_)))) {
            let (_, said) = std::mem::replace(&mut worker, Worker::start()).hang_up();
            let path = format!("{}/senseless-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
            println!("{path} for {isa:?}: {reply:?} {}", said.lines().next().unwrap_or_default());
            std::fs::write(path, text).unwrap();
            failures += 1;
        }
    }
    assert_eq!(failures, 0);
}
