//! `bulkhead build`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bulkhead_builder::{Built, Generated, Listing};
use bulkhead_settings::Settings;
use bulkhead_settings::names::isa_name;
use serde_json::json;

use crate::outcome::{Outcome, Result, Status, write};
use crate::program;

/// What `--emit` can give that is not text.
const FILES: [&str; 3] = ["binary", "bitcode", "object"];

const NO_SPIR_V: &str = "Bulkhead reads SPIR-V, but does not write it
note: Clang does, with llvm-spirv installed: clang --target=spirv64 -c kernel.cl -o kernel.spv
note: for a program binary, which clCreateProgramWithBinary takes, use another name or add `--emit binary`";
const NO_PTX: &str = "code for a GPU is made only at a launch
note: a program binary serves a GPU too; use another name for it, or add `--emit binary`";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    program: program::Arguments,
    /// binary (for clCreateProgramWithBinary), bitcode, object, ir, asm, a stage's name, all, or stages for their names
    #[arg(long, value_name = "WHAT", requires_ifs = FILES.map(|what| (what, "output")))]
    emit: Option<String>,
    /// Where to write what is emitted, by default a program binary
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result {
    let Arguments { program, emit, output } = arguments;
    if let Some(output) =
        output.as_ref().filter(|output| program.files.iter().any(|file| is_same(file, output)))
    {
        return Err(Outcome::error(Status::Usage, format_args!("{} is also an input", output.display())));
    }
    if output.as_deref() == Some(Path::new("-")) {
        let message =
            "-o takes a file's name; without it, `--emit ir` or `--emit asm` writes to standard output";
        return Err(Outcome::error(Status::Usage, message));
    }
    let warning = match (emit.as_deref(), output) {
        (Some("spirv" | "spir-v" | "spv"), _) => return Err(Outcome::error(Status::Usage, NO_SPIR_V)),
        (Some("ptx" | "cubin"), _) => return Err(Outcome::error(Status::Usage, NO_PTX)),
        (None, Some(output)) => check_name(output)?,
        _ => String::new(),
    };
    let emit = emit.as_deref().or(output.as_ref().map(|_| "binary"));
    let builder = program::builder(settings, emit.is_some_and(|what| !FILES.contains(&what)));
    let built = program.build(&builder)?;
    let isa = program.isa(settings);
    // Whoever asks for an early stage may be looking for the cause of a failure in a later one.
    let is_early =
        |what| what == "ir" || what == "bitcode" || built.listings.iter().any(|made| made.stage == what);
    let kernels =
        if emit.is_some_and(is_early) { Vec::new() } else { program.generate(&builder, &built, isa)? };

    let summary =
        |(name, kernel): &(String, Generated)| json!({ "name": name, "summary": kernel.code.summary });
    let mut json =
        json!({ "target": isa_name(isa), "kernels": kernels.iter().map(summary).collect::<Vec<_>>() });
    let mut text: String =
        kernels.iter().map(|(name, kernel)| format!("{name}: {}\n", kernel.code.summary)).collect();
    if let Some(what) = emit {
        let bytes = match what {
            "binary" => program.binary(&builder, &built, &kernels)?.export().to_vec(),
            _ => emitted(what, &built, &kernels)?,
        };
        if let Some(output) = output {
            write(output, &bytes)?;
        } else {
            text = String::from_utf8_lossy(&bytes).into_owned();
            json["output"] = text.clone().into();
        }
    }
    let log = kernels.iter().fold(warning + &built.log, |log, (_, kernel)| log + &kernel.log);
    Ok(Outcome { log, ..Outcome::success(text, json) })
}

/// Refuses a name for a program binary that promises something else, or gives a warning.
fn check_name(output: &Path) -> Result<String> {
    let refusal = |message| Err(Outcome::error(Status::Usage, message));
    let (format, what) = match output.extension().and_then(|extension| extension.to_str()) {
        Some("spv" | "spirv" | "spvasm") => return refusal(NO_SPIR_V),
        Some("ptx" | "cubin") => return refusal(NO_PTX),
        Some("cl" | "clcpp") => {
            return refusal("-o takes the name of a program binary to write, not of a source");
        }
        Some("ll") => ("LLVM's IR", "ir"),
        Some("bc" | "spir") => ("bitcode", "bitcode"),
        Some("s" | "S" | "asm") => ("assembly", "asm"),
        Some("o") => ("an ELF object", "object"),
        _ => return Ok(String::new()),
    };
    Ok(format!("warning: {} is a program binary; add `--emit {what}` for {format}\n", output.display()))
}

fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|status| (status.dev(), status.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

fn emitted(what: &str, built: &Built, kernels: &[(String, Generated)]) -> Result<Vec<u8>> {
    let all = || built.listings.iter().chain(kernels.iter().flat_map(|(_, kernel)| &kernel.listings));
    let text_of = |listing: &Listing| listing.text.clone();
    let mut stages: Vec<&str> = Vec::new();
    for Listing { stage, .. } in all() {
        stages.extend((!stages.contains(&&stage[..])).then_some(&stage[..]));
    }
    let text: String = match (what, kernels) {
        ("bitcode", _) => return Ok(built.binary.module().to_vec()),
        ("object", [(_, kernel)]) => return Ok(kernel.code.object.clone()),
        ("object", _) => {
            return Err(Outcome::error(Status::Usage, "an object holds one kernel: name it with --kernel"));
        }
        ("ir", _) => built.listings.last().map(text_of).unwrap_or_default(),
        ("asm", _) => all().filter(|listing| listing.stage == "emit").map(text_of).collect(),
        ("stages", _) => stages.iter().map(|stage| format!("{stage}\n")).collect(),
        ("all", _) => all().map(|Listing { stage, text }| format!("; ---- {stage}\n{text}\n")).collect(),
        _ if stages.contains(&what) => all().filter(|listing| listing.stage == what).map(text_of).collect(),
        _ => {
            let known = [&FILES[..], &["ir", "asm", "all", "stages"], &stages].concat().join(", ");
            return Err(Outcome::error(
                Status::Usage,
                format_args!("cannot emit '{what}'; there are: {known}"),
            ));
        }
    };
    Ok(text.into())
}
