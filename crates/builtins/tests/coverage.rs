//! Every overload of what the device advertises is defined, under the name that the front end gives it.
//!
//! Clang's header lists the overloads. The front end declares them from a table of its own, whose
//! types differ in places, so the names come from compiling a call to each.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::features::{language_extensions, language_features};

fn clang(language: &[&str], arguments: &[&str], source: &str) -> String {
    let enabled: String = language_extensions(Capabilities::CPU)
        .chain(language_features(Capabilities::CPU))
        .flat_map(|name| [",+", name])
        .collect();
    let mut child = Command::new(bulkhead_toolchain::clang())
        .args(["-cc1", "-triple=spir64", "-w", "-finclude-default-header", &format!("-cl-ext=-all{enabled}")])
        .args(language.iter().chain(arguments))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// A function that calls the one that a line of Clang's syntax tree declares.
fn caller(number: usize, line: &str) -> Option<String> {
    let (before, signature) = line.get(2..)?.strip_prefix("FunctionDecl")?.split_once(" '")?;
    let name = before.rsplit(' ').next()?;
    let parameters = signature.split_once('(')?.1.split_once(')')?.0;
    let types: Vec<_> = parameters.split(", ").filter(|of| !["", "void"].contains(of)).collect();
    let arguments: Vec<_> = (0..types.len()).map(|place| format!("a{place}")).collect();
    let parameters: Vec<_> = types.iter().zip(&arguments).map(|(of, name)| format!("{of} {name}")).collect();
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    // `printf` is the compiler's, and the front end's table lacks this one of the header's overloads.
    let is_ours = name != "printf" && !(name == "atomic_xchg" && signature.contains("__generic float"));
    // The header also has a few block writes for images that are read-only.
    let is_ours = is_ours && !(name.contains("block_write") && signature.contains("__read_only"));
    is_ours.then(|| format!("void call{number}({parameters}) {{ {name}({arguments}); }}\n"))
}

fn check(language: &[&str]) {
    let tree = clang(language, &["-ast-dump"], "");
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    source.push_str(bulkhead_builtins::FURTHER_DECLARATIONS);
    source.extend(tree.lines().enumerate().filter_map(|(number, line)| caller(number, line)));
    let module =
        clang(language, &["-fdeclare-opencl-builtins", "-emit-llvm", "-disable-llvm-passes"], &source);
    let called: BTreeSet<_> = module
        .lines()
        .filter_map(|line| Some(line.strip_prefix("declare")?.split_once('@')?.1.split_once('(')?.0))
        .filter(|name| !name.starts_with("llvm."))
        .collect();
    assert!(called.len() > 9_000, "only {} functions are called", called.len());
    let missing: Vec<_> = called.into_iter().filter(|name| bulkhead_builtins::find(name).is_none()).collect();
    assert!(missing.is_empty(), "{} are not defined: {missing:?}", missing.len());
}

#[test]
fn opencl_c_1_2() {
    check(&["-x", "cl", "-cl-std=CL1.2"]);
}

#[test]
fn opencl_c_3_0() {
    check(&["-x", "cl", "-cl-std=CL3.0"]);
}

#[test]
fn cpp_for_opencl() {
    check(&["-x", "clcpp", "-cl-std=CLC++2021"]);
}
