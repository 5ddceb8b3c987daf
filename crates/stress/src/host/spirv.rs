//! Makes SPIR-V with Clang 15 and Khronos's translator.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::runner::Verdict;

const CLANG: &str = "-x cl -target spir64 -w -ffp-contract=off -fno-strict-aliasing \
                     -Xclang -no-opaque-pointers -emit-llvm -c - -o -";

/// Each tool reads all its input before it writes.
fn filter(tool: &str, options: &str, input: &[u8]) -> Result<Vec<u8>, Verdict> {
    let mut command = Command::new(tool);
    command
        .args(options.split_whitespace())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = command.spawn().and_then(|mut child| {
        child.stdin.take().expect("a pipe to the tool").write_all(input)?;
        child.wait_with_output()
    });
    match output {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(Verdict::Invalid(format!("{tool}: {}", String::from_utf8_lossy(&output.stderr)))),
        Err(error) => Err(Verdict::NotBuilt(format!("cannot run {tool}: {error}"))),
    }
}

/// `None` if the translator fails or writes an invalid module. It does so on about one kernel in fifty, as with an
/// integer of three bits or a phi that names a block twice.
pub fn translate(source: &str, level: &str, options: &str) -> Result<Option<Vec<u8>>, Verdict> {
    let bitcode = filter("clang-15", &format!("{CLANG} {level} {options}"), source.as_bytes())?;
    let module = filter("llvm-spirv-15", "--spirv-max-version=1.3 -o -", &bitcode);
    match module.and_then(|module| filter("spirv-val", "-", &module).map(|_| module)) {
        Err(Verdict::Invalid(_)) => Ok(None),
        valid => valid.map(Some),
    }
}
