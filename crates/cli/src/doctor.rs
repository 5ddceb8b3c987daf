//! `bulkhead doctor`: each link of the chain from an application to a kernel's code.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bulkhead_builder::cache::Store;
use bulkhead_builder::{Builder, Source};
use bulkhead_cuda::{Examined, Obstacle};
use bulkhead_protocol::code::{Isa, Processor, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_settings::names::isa_name;
use bulkhead_settings::{DeviceChoice, Settings};
use serde_json::json;

use crate::outcome::{Outcome, Status};
use crate::program::driver_isa;
use crate::{cache, devices, reduce, variables};

const LIBRARY: &str = "libbulkhead.so";
const LOADER: &str = "libOpenCL.so.1";
const VENDORS: &str = "/etc/OpenCL/vendors";
const TRIAL: &[u8] =
    b"kernel void trial(global float *v) { v[get_global_id(0)] = exp(v[get_global_id(0)]); }";

/// What was found, or else what is wrong and how to mend it.
type Finding = Result<String, (String, String)>;

/// The driver that belongs to this command.
pub fn library() -> PathBuf {
    env::current_exe().unwrap_or_default().with_file_name(LIBRARY)
}

pub fn run(settings: &Settings) -> Outcome {
    let library = library();
    // Name, whether kernels can run without it, and the finding.
    let checks = [
        ("processor", false, processor(settings)),
        (
            "library",
            false,
            open(&library, "Keep it beside this command; `cargo build --release` makes both."),
        ),
        ("devices", false, list_devices(&library, settings)),
        ("compiler", false, compiler(settings)),
        ("loader", false, open(Path::new(LOADER), "On Debian: apt-get install ocl-icd-libopencl1")),
        ("registration", false, registration(&library)),
        ("settings", false, complaints(settings)),
        ("cache", true, cache(settings)),
        ("source reducer", true, reducer(reduce::C_VISE)),
        ("IR reducer", true, reducer(reduce::LLVM_REDUCE)),
    ];
    // Without a GPU there is still the CPU.
    let checks = checks.into_iter().chain(gpus(settings).into_iter().map(|finding| ("GPU", true, finding)));
    let mut outcome = Outcome::success(String::new(), json!({}));
    let mut rows = Vec::new();
    for (name, is_optional, finding) in checks {
        let (verdict, detail, remedy) = match finding {
            Ok(detail) => ("ok", detail, None),
            Err((detail, remedy)) => (if is_optional { "warning" } else { "failed" }, detail, Some(remedy)),
        };
        if verdict == "failed" {
            outcome.status = Status::Invalid;
        }
        outcome.text += &format!("{verdict:8} {name}: {detail}\n");
        outcome.text.extend(remedy.iter().map(|remedy| format!("{:8} {remedy}\n", "")));
        rows.push(json!({ "name": name, "verdict": verdict, "detail": detail, "remedy": remedy }));
    }
    outcome.json["checks"] = rows.into();
    outcome
}

fn processor(settings: &Settings) -> Finding {
    let missing =
        || ("it lacks SSE4.2".into(), "In a virtual machine, pass the host's CPU model through.".into());
    driver_isa(settings).map(|isa| format!("kernels use {}", isa_name(isa))).ok_or_else(missing)
}

fn open(library: &Path, remedy: &str) -> Finding {
    // SAFETY: the driver and the ICD loader are made to be loaded into any process.
    let loaded = unsafe { libloading::Library::new(library) };
    loaded.map(|_| library.display().to_string()).map_err(|error| (error.to_string(), remedy.into()))
}

fn list_devices(library: &Path, settings: &Settings) -> Finding {
    let hidden = if shows_gpus(settings) { "" } else { "; BULKHEAD_GPU or BULKHEAD_DEVICES hides any GPU" };
    match devices::describe(library).unwrap_or_default() {
        devices if devices.is_empty() => Err((
            format!("there are none{hidden}"),
            "The CPU device needs the two checks above to pass, and a place in BULKHEAD_DEVICES.".into(),
        )),
        devices => Ok(devices.join("; ") + hidden),
    }
}

fn shows_gpus(settings: &Settings) -> bool {
    settings.devices.iter().any(|choice| *choice != DeviceChoice::Cpu)
}

fn strict_builder(settings: &Settings) -> Builder {
    let mut settings = settings.clone();
    (settings.cache, settings.strict) = (false, true);
    Builder::new(settings)
}

/// The error is the first line of the log.
fn build_trial(builder: &Builder, processor: Processor) -> Result<(), String> {
    let entry = EntryPoint::Kernel("trial".into());
    let built = builder.build(Source::new(TRIAL), b"");
    let made = built
        .and_then(|built| builder.generate_afresh(&built.binary, &entry, processor, &Variant::default()));
    made.map(drop).map_err(|error| error.log.lines().next().unwrap_or_default().into())
}

fn compiler(settings: &Settings) -> Finding {
    let builder = strict_builder(settings);
    let remedy = "Keep the bulkhead-compiler of the same build beside the library, and check BULKHEAD_*.";
    build_trial(&builder, Processor::Cpu(driver_isa(settings).unwrap_or(Isa::Sse42)))
        .map(|()| format!("{} builds a kernel", builder.compiler().display()))
        .map_err(|why| (why, remedy.into()))
}

/// One for each of NVIDIA's GPUs, or for what hides them all.
fn gpus(settings: &Settings) -> Vec<Finding> {
    let builder = strict_builder(settings);
    let judge = |examined: Result<Examined, Obstacle>| {
        let Examined { name, capability } = examined.map_err(|it| (it.why, it.remedy.into()))?;
        let assembler = builder.assembler().map(|found| found.path.display().to_string()).unwrap_or_default();
        let remedy = "Reinstall NVIDIA's driver, so that the assembler and libcuda are of one release.";
        build_trial(&builder, Processor::Gpu(capability))
            .map(|()| format!("{name}, for which {assembler} assembles a kernel"))
            .map_err(|why| (format!("{name}: {why}"), remedy.into()))
    };
    let examined = if shows_gpus(settings) { bulkhead_cuda::examine(&builder) } else { Vec::new() };
    examined.into_iter().map(judge).collect()
}

/// Follows ocl-icd: the variable may name a directory of `.icd` files, one such file, or a library.
fn registration(library: &Path) -> Finding {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let directory = variable("OPENCL_VENDOR_PATH").unwrap_or_else(|| VENDORS.into());
    let chosen = variable("OCL_ICD_VENDORS");
    let place = chosen.as_ref().unwrap_or(&directory);
    let files = match fs::read_dir(place) {
        Ok(listing) => listing.flatten().map(|found| found.path()).filter(|path| is_icd(path)).collect(),
        Err(_) => vec![place.clone(), directory.join(place)],
    };
    let names_us = |file: &&PathBuf| {
        let named = if is_icd(file) {
            fs::read_to_string(file).unwrap_or_default().trim().into()
        } else {
            (*file).clone()
        };
        named.canonicalize().is_ok_and(|named| library.canonicalize().is_ok_and(|library| named == library))
    };
    // The wheel puts both where PyOpenCL's own loader looks.
    let beside =
        Some(library.with_file_name("bulkhead.icd")).filter(|file| chosen.is_none() && file.exists());
    let found = files.iter().find(names_us).map(|file| file.display().to_string());
    found.or(beside.map(|file| format!("{}, for PyOpenCL only", file.display()))).ok_or_else(|| {
        let library = library.display();
        let lasting = format!(", or write that path into {}", directory.join("bulkhead.icd").display());
        let remedy = format!(
            "Set OCL_ICD_VENDORS to {library}{}; `bulkhead run` needs no set-up",
            if chosen.is_some() { "" } else { &lasting }
        );
        (format!("{} does not name this library", place.display()), remedy)
    })
}

fn is_icd(path: &Path) -> bool {
    path.extension() == Some(OsStr::new("icd"))
}

fn complaints(settings: &Settings) -> Finding {
    match &[settings.complaints.clone(), variables::unknown()].concat()[..] {
        [] => Ok("all understood".into()),
        complaints => Err((complaints.join("; "), "Correct or unset the variable.".into())),
    }
}

fn cache(settings: &Settings) -> Finding {
    if !settings.cache {
        return Ok("switched off".into());
    }
    let remedy =
        "Every run will compile afresh. Set BULKHEAD_CACHE_DIR to a directory that only you can write to.";
    let store = Store::new(settings).ok_or_else(|| (cache::NO_DIRECTORY.into(), remedy.into()))?;
    let directory = store.directory().display();
    store
        .prepare()
        .map(|()| directory.to_string())
        .map_err(|error| (format!("{directory}: {error}"), remedy.into()))
}

fn reducer((names, package): (&[&str], &str)) -> Finding {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places =
        names.iter().flat_map(|name| env::split_paths(&path).map(move |directory| directory.join(name)));
    places.find(|place| place.is_file()).map(|place| place.display().to_string()).ok_or_else(|| {
        let remedy = format!("Only `bulkhead reduce` needs it. On Debian: apt-get install {package}");
        (format!("{} is not installed", names[0]), remedy)
    })
}
