//! From the files on a command line to a built program and its kernels' code.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bulkhead_builder::{Binary, Builder, Built, Generated, Il, Listing, Source, quote_option};
use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::code::{Isa, LONG_EXTENT, MANY_GROUPS, Variant};
use bulkhead_protocol::features::MAX_WORK_GROUP_SIZE;
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::pointers::PointerFacts;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_settings::Settings;
use bulkhead_settings::names::parse_isa;
use serde_json::json;

use crate::outcome::{Outcome, Result, Status, read};

/// The name under which the compiler knows a program's source.
pub const SOURCE_NAME: &str = "program.cl";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const OPTIONS_NOTE: &str = "note: the options are OpenCL's, such as -cl-std=CL1.2, CL2.0, CL3.0 or CLC++; \
    `bulkhead build --emit` chooses the output\n";
const MODULES: &str = "SPIR, SPIR-V or a program binary";

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// OpenCL C, SPIR (bitcode, or text in a .ll file), SPIR-V or a program binary; several are linked
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// Build options, as an application would pass them; each may also stand by itself, as in -cl-std=CL3.0
    #[arg(long, allow_hyphen_values = true)]
    options: Vec<OsString>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<OsString>,
    /// Look for headers here, before each file's own directory
    #[arg(short = 'I', value_name = "DIRECTORY")]
    includes: Vec<PathBuf>,
    /// sse4.2, avx2, avx512 or aarch64; a program binary then holds machine code for it [default: what the driver would use here]
    #[arg(long, value_parser = parse_target)]
    target: Option<Isa>,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Specialise on this work-group size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_local_size)]
    local_size: Option<[u32; 3]>,
    /// Make the code for any launch, not for one with no offset and separate buffers under 2 GiB
    #[arg(long, conflicts_with = "local_size")]
    generic: bool,
}

fn parse_target(name: &str) -> std::result::Result<Isa, &'static str> {
    parse_isa(name).ok_or("expected sse4.2, avx2, avx512 or aarch64; code for a GPU is made only at a launch")
}

fn parse_local_size(text: &str) -> std::result::Result<[u32; 3], String> {
    let mut sizes = text.split(',').map(str::parse::<u32>);
    let size = [(); 3].map(|()| sizes.next().unwrap_or(Ok(1)).unwrap_or(0));
    let items = size.into_iter().fold(1, u32::saturating_mul);
    match sizes.next() {
        None if (1..=MAX_WORK_GROUP_SIZE).contains(&items) => Ok(size),
        _ => {
            Err(format!("expected up to three positive sizes whose product is at most {MAX_WORK_GROUP_SIZE}"))
        }
    }
}

enum Input {
    Source(Vec<u8>),
    SpirV(Vec<u8>),
    Binary(Binary),
}

impl Input {
    /// Goes by the name too, so that a damaged module is refused as a module.
    fn read(path: &Path) -> Result<Self> {
        let bytes = read(path)?;
        let extension = path.extension().unwrap_or_default();
        let is_spir_v = matches!(bytes[..], [3, 2, 0x23, 7, ..] | [7, 0x23, 2, 3, ..]);
        Ok(match Binary::import(&bytes) {
            Ok(binary) => Self::Binary(binary),
            Err(error) if bytes.starts_with(b"BULKHEAD") && bytes.contains(&0) => return Err(error.into()),
            Err(_) if is_spir_v || extension == "spv" => Self::SpirV(bytes),
            Err(_) if extension == "ll" || extension == "bc" => Self::Binary(Binary::from_spir(&bytes)?),
            Err(_) => Self::Source(bytes),
        })
    }

    /// Sources all have one name, which would not tell them apart after a link.
    fn name_after(&mut self, path: &Path) {
        if let Self::Source(text) = self {
            let name: String =
                path.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
            let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
            *text = [format!("#line 1 \"{name}\"\n").as_bytes(), body].concat();
        }
    }

    /// The compiler would quote a file that is not text, at great length.
    fn refusal(&self, path: &Path, error: Outcome) -> Outcome {
        match self {
            Self::Source(text) if error.status == Status::Invalid && is_data(text) => {
                let message = format!("{} is not OpenCL C in UTF-8, {MODULES}", path.display());
                Outcome::error(Status::Invalid, message)
            }
            _ if error.status == Status::Usage => Outcome { log: error.log + OPTIONS_NOTE, ..error },
            _ => Outcome { log: renamed(&error.log, path), ..error },
        }
    }

    fn build(&self, builder: &Builder, options: &[u8], is_whole: bool) -> Result<Built> {
        Ok(match (self, is_whole) {
            (Self::Source(text), true) => builder.build(Source::new(text), options),
            (Self::Source(text), false) => builder.compile(Source::new(text), options),
            (Self::SpirV(module), true) => {
                builder.build_il(Il { module, constants: &[], capabilities: Capabilities::CPU }, options)
            }
            (Self::SpirV(module), false) => {
                builder.compile_il(Il { module, constants: &[], capabilities: Capabilities::CPU }, options)
            }
            (Self::Binary(binary), true) => builder.build_binary(binary, options),
            (Self::Binary(binary), false) => builder.compile_binary(binary, options),
        }?)
    }
}

/// The compiler puts up with a stray NUL, and with Latin-1.
pub fn is_data(bytes: &[u8]) -> bool {
    bytes.contains(&0) && str::from_utf8(bytes).is_err()
}

/// Gives diagnostics the name of the user's file.
fn renamed(log: &str, path: &Path) -> String {
    let line = |line: &str| {
        let (lead, rest) = line
            .split_at(line.strip_prefix("In file included from ").map_or(0, |rest| line.len() - rest.len()));
        match rest.strip_prefix(SOURCE_NAME).filter(|rest| rest.starts_with(':')) {
            Some(rest) => format!("{lead}{}{rest}", path.display()),
            None => line.to_owned(),
        }
    };
    log.split_inclusive('\n').map(line).collect()
}

impl Arguments {
    fn options_for(&self, file: &Path) -> Vec<u8> {
        let own = file.parent().filter(|directory| !directory.as_os_str().is_empty());
        let includes =
            self.includes.iter().map(PathBuf::as_path).chain(own).map(|path| (" -I ", path.as_os_str()));
        let macros = self.macros.iter().map(|definition| (" -D ", definition.as_os_str()));
        let words = macros
            .chain(includes)
            .flat_map(|(option, value)| [option.into(), quote_option(value.as_bytes())]);
        [self.options.join(" ".as_ref()).into_vec()].into_iter().chain(words).flatten().collect()
    }

    /// An executable, with the logs and the listings of all its steps.
    pub fn build(&self, builder: &Builder) -> Result<Built> {
        let (mut log, mut listings, mut objects) = (String::new(), Vec::<Listing>::new(), Vec::new());
        for file in &self.files {
            let mut input = Input::read(file)?;
            if self.files.len() > 1 {
                input.name_after(file);
            }
            let built = input.build(builder, &self.options_for(file), self.files.len() == 1);
            let mut built = built.map_err(|error| input.refusal(file, error))?;
            log += &renamed(&built.log, file);
            listings.append(&mut built.listings);
            objects.push(built);
        }
        let mut built = if objects.len() == 1 {
            objects.remove(0)
        } else {
            let linked =
                builder.link(&objects.iter().map(|object| &object.binary).collect::<Vec<_>>(), b"")?;
            log += &linked.log;
            linked
        };
        listings.append(&mut built.listings);
        if built.signature.kernels.is_empty() {
            log += "warning: the program has no kernel\n";
        }
        (built.log, built.listings) = (log, listings);
        Ok(built)
    }

    pub fn isa(&self, settings: &Settings) -> Isa {
        self.target.unwrap_or_else(|| driver_isa(settings).unwrap_or(Isa::Sse42))
    }

    /// The code of each chosen kernel, with its name.
    pub fn generate(&self, builder: &Builder, built: &Built, isa: Isa) -> Result<Vec<(String, Generated)>> {
        let all = &built.signature.kernels;
        let chosen: Vec<_> =
            all.iter().filter(|kernel| self.kernel.iter().all(|name| *name == kernel.name)).collect();
        if let (Some(name), []) = (&self.kernel, &chosen[..]) {
            let names = all.iter().map(|kernel| &kernel.name[..]).collect::<Vec<_>>().join(", ");
            let others = if all.is_empty() { ", or any other".into() } else { format!(" among: {names}") };
            return Err(Outcome::error(Status::Invalid, format_args!("there is no kernel '{name}'{others}")));
        }
        let generate = |kernel: &KernelSignature| {
            let entry = EntryPoint::Kernel(kernel.name.clone());
            Ok((kernel.name.clone(), builder.generate(&built.binary, &entry, isa, &self.variant(kernel)?)?))
        };
        chosen.into_iter().map(generate).collect()
    }

    /// The program binary. For a named target, it holds these kernels' code and all else that any launch needs.
    pub fn binary(
        &self,
        builder: &Builder,
        built: &Built,
        kernels: &[(String, Generated)],
    ) -> Result<Binary> {
        let Some(isa) = self.target else { return Ok(built.binary.clone()) };
        let entries = kernels.iter().map(|(name, _)| EntryPoint::Kernel(name.clone()));
        let mut code: Vec<_> =
            entries.clone().zip(kernels.iter().map(|(_, made)| made.code.clone())).collect();
        for entry in entries.chain((built.signature.globals_bytes > 0).then_some(EntryPoint::Initialiser)) {
            let generic = builder.generate(&built.binary, &entry, isa, &Variant::default())?;
            code.push((entry, generic.code));
        }
        Ok(built.with_machine_code(isa, code)?)
    }

    fn variant(&self, kernel: &KernelSignature) -> Result<Variant> {
        if self.generic {
            return Ok(Variant::default());
        }
        if let Some((asked, required)) = self.local_size.zip(kernel.required_local_size)
            && asked != required
        {
            let message = format!("kernel {} requires the local size {required:?}", kernel.name);
            return Err(Outcome::error(Status::Invalid, message));
        }
        let local_size = self.local_size.or(kernel.required_local_size);
        let extent = |size: u32| if size > 1 { LONG_EXTENT } else { 1 };
        Ok(Variant {
            local_size,
            zero_offset: true,
            narrow_ids: true,
            pointers: PointerFacts::ALL,
            extents: local_size.map(|[_, y, z]| [LONG_EXTENT, extent(y), extent(z)]),
            groups: local_size
                .map(|[_, y, z]| [LONG_EXTENT, extent(y), extent(z)].map(|length| length.min(MANY_GROUPS))),
            ..Variant::default()
        })
    }
}

/// `None` if the driver cannot run on this processor.
pub fn driver_isa(settings: &Settings) -> Option<Isa> {
    bulkhead_cpu::host_isa().map(|widest| widest.min(settings.isa.unwrap_or(widest)))
}

/// A builder whose results carry each stage's output, if that is wanted.
pub fn builder(settings: &Settings, listings: bool) -> Builder {
    let mut settings = settings.clone();
    settings.listings = listings;
    Builder::new(settings)
}

/// A module need not be a whole program to be valid.
pub fn verify(file: &Path, settings: &Settings) -> Result {
    let input = Input::read(file)?;
    let format = match &input {
        Input::SpirV(_) => "SPIR-V",
        Input::Binary(binary) if binary.is_spir() => "SPIR",
        Input::Binary(_) => "program binary",
        Input::Source(_) => {
            let message = format!("{} is not {MODULES}", file.display());
            return Err(Outcome::error(Status::Invalid, message));
        }
    };
    let log = input.build(&builder(settings, false), b"", false)?.log;
    Ok(Outcome {
        log,
        ..Outcome::success(format!("{}: valid {format}\n", file.display()), json!({ "format": format }))
    })
}
