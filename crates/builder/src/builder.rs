//! What the runtime and the command ask for.

use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::job::ModuleKind;
use bulkhead_protocol::memory::{self, OutOfMemory};
use bulkhead_protocol::signature::ProgramSignature;
use bulkhead_settings::Settings;
use bulkhead_settings::log::{Milliseconds, Topic};
use bulkhead_settings::trace::Span;

use crate::assembler::{self, Assembler};
use crate::cache::Cache;
use crate::input::{Form, Origin, Unit, copy_headers};
use crate::options::Options;
use crate::report::Report;
use crate::strikes::Strikes;
use crate::worker::{Pool, Stop};
use crate::{Binary, Error, ErrorKind, Listing};

/// Builds programs and kernels, for any number of threads at once.
pub struct Builder {
    pub(crate) settings: Settings,
    pub(crate) pool: Pool,
    pub(crate) cache: Option<Cache>,
    pub(crate) strikes: Strikes,
    assembler: OnceLock<Option<Assembler>>,
}

/// OpenCL C, as the application passed it.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub text: &'a [u8],
    /// Embedded headers, by the name under which they are included.
    pub headers: &'a [(String, Vec<u8>)],
    /// Those of the device that it is built for.
    pub capabilities: Capabilities,
}

impl<'a> Source<'a> {
    /// Without headers, for the CPU.
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, headers: &[], capabilities: Capabilities::CPU }
    }
}

/// A SPIR-V module.
#[derive(Clone, Copy, Debug)]
pub struct Il<'a> {
    pub module: &'a [u8],
    /// The values of specialisation constants, by their ids.
    pub constants: &'a [(u32, Vec<u8>)],
    pub capabilities: Capabilities,
}

/// The result of a build, a compile or a link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    pub binary: Binary,
    /// Empty unless the binary is an executable.
    pub signature: ProgramSignature,
    /// Warnings.
    pub log: String,
    pub is_cached: bool,
    /// Empty unless the settings ask for them.
    pub listings: Vec<Listing>,
    /// The program's variables are not laid out as in the binary that it was built from.
    pub(crate) moves_constants: bool,
}

impl Builder {
    /// Starts no thread or process, and touches no file.
    pub fn new(settings: Settings) -> Self {
        let pool = Pool::new(&settings);
        Self {
            pool,
            cache: Cache::new(&settings),
            strikes: Strikes::default(),
            assembler: OnceLock::new(),
            settings,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The builder of this process, which has [`Settings::get`]. It stays usable in a forked child.
    pub fn get() -> &'static Self {
        static BUILDER: OnceLock<Builder> = OnceLock::new();
        BUILDER.get_or_init(|| Self::new(Settings::get().clone()))
    }

    /// The worker's executable.
    pub fn compiler(&self) -> &Path {
        self.pool.program()
    }

    /// It is looked for once, which should be after CUDA has started.
    pub fn assembler(&self) -> Option<&Assembler> {
        self.assembler.get_or_init(|| assembler::find(&self.settings)).as_ref()
    }

    /// Starts a worker ahead of the first build if the cache cannot have its result, and does not wait for it.
    pub fn warm_up(&self) {
        if self.cache.as_ref().is_none_or(Cache::is_new) {
            self.pool.warm_up();
        }
    }

    /// `clBuildProgram` on source: gives an executable.
    pub fn build(&self, source: Source<'_>, options: &[u8]) -> Result<Built, Error> {
        self.make("build", self.source_unit(source, options)?, ModuleKind::Executable)
    }

    /// `clCompileProgram` on source: gives an object.
    pub fn compile(&self, source: Source<'_>, options: &[u8]) -> Result<Built, Error> {
        self.make("compile", self.source_unit(source, options)?, ModuleKind::Object)
    }

    /// `clCreateProgramWithIL`: validates SPIR-V, and gives each specialisation constant's id and size.
    pub fn inspect_il(&self, module: &[u8]) -> Result<Vec<(u32, u32)>, Error> {
        self.inspect(module).or_else(|stop| {
            let origin = Origin::of_unit(
                self.il_unit(Il { module, constants: &[], capabilities: Capabilities::CPU }, b"")?,
            );
            Err(self.explain("validation", stop, origin, ModuleKind::Object))
        })
    }

    /// `clBuildProgram` on SPIR-V: gives an executable.
    pub fn build_il(&self, il: Il<'_>, options: &[u8]) -> Result<Built, Error> {
        self.make("build", self.il_unit(il, options)?, ModuleKind::Executable)
    }

    /// `clCompileProgram` on SPIR-V: gives an object.
    pub fn compile_il(&self, il: Il<'_>, options: &[u8]) -> Result<Built, Error> {
        self.make("compile", self.il_unit(il, options)?, ModuleKind::Object)
    }

    /// `clBuildProgram` on a binary of any kind, or on SPIR: gives an executable.
    pub fn build_binary(&self, binary: &Binary, options: &[u8]) -> Result<Built, Error> {
        let build = || self.remake("build", binary, options, ModuleKind::Executable);
        let mut built = self.build_or_take_stored(binary, &self.with_extra(options)?, build)?;
        // The same bytes keep the kernels that the cache has for them.
        if binary.kind() == ModuleKind::Executable
            && binary.flags() == built.binary.flags()
            && !built.moves_constants
        {
            built.binary = binary.clone();
        }
        Ok(built)
    }

    /// `clCompileProgram` on SPIR: gives an object.
    pub fn compile_binary(&self, binary: &Binary, options: &[u8]) -> Result<Built, Error> {
        self.remake("compile", binary, options, ModuleKind::Object)
    }

    /// `clLinkProgram`: gives an executable, or a library if the options ask for one.
    pub fn link(&self, inputs: &[&Binary], options: &[u8]) -> Result<Built, Error> {
        let started = Instant::now();
        let parsed = Options::for_link(options);
        let is_library = parsed.as_ref().is_ok_and(|parsed| parsed.create_library);
        let output = if is_library { ModuleKind::Library } else { ModuleKind::Executable };
        let outcome =
            parsed.map_err(Stop::from).and_then(|parsed| self.combine(inputs, parsed.flags, output));
        self.finish("link", started, outcome, Origin::of_link(inputs, options)?, output)
    }

    fn with_extra(&self, options: &[u8]) -> Result<Vec<u8>, OutOfMemory> {
        match &self.settings.extra_options[..] {
            [] => memory::copy(options),
            extra => memory::concat(&[options, b" ", extra]),
        }
    }

    fn source_unit(&self, source: Source<'_>, options: &[u8]) -> Result<Unit, OutOfMemory> {
        Ok(Unit {
            bytes: memory::copy(source.text)?,
            options: self.with_extra(options)?,
            headers: copy_headers(source.headers)?,
            capabilities: source.capabilities,
            // A directory that has been removed holds no headers.
            directory: std::env::current_dir().unwrap_or_default().into_os_string().into_vec(),
            ..Unit::default()
        })
    }

    fn il_unit(&self, il: Il<'_>, options: &[u8]) -> Result<Unit, OutOfMemory> {
        let (bytes, constants) = (memory::copy(il.module)?, il.constants.to_vec());
        Ok(Unit {
            form: Form::SpirV,
            bytes,
            options: self.with_extra(options)?,
            constants,
            capabilities: il.capabilities,
            ..Unit::default()
        })
    }

    fn make(&self, step: &str, mut unit: Unit, output: ModuleKind) -> Result<Built, Error> {
        let started = Instant::now();
        let outcome = self.translate(&mut unit, output);
        self.finish(step, started, outcome, Origin::of_unit(unit), output)
    }

    fn remake(
        &self,
        step: &str,
        binary: &Binary,
        options: &[u8],
        output: ModuleKind,
    ) -> Result<Built, Error> {
        let started = Instant::now();
        let options = self.with_extra(options)?;
        let parsed = Options::for_compile(&options).map_err(Stop::from);
        let outcome = parsed.and_then(|parsed| self.combine(&[binary], parsed.flags, output));
        self.finish(step, started, outcome, Origin::of_link(&[binary], &options)?, output)
    }

    fn finish(
        &self,
        step: &str,
        started: Instant,
        outcome: Result<Built, Stop>,
        origin: Origin,
        output: ModuleKind,
    ) -> Result<Built, Error> {
        let is_cached = outcome.as_ref().ok().map(|built| built.is_cached);
        self.settings.trace.record(started, || Span::of_build(format!("{step} program"), is_cached));
        match outcome {
            Ok(mut built) => {
                built.binary.origin = Some(origin);
                let (time, cached) =
                    (Milliseconds(started.elapsed()), if built.is_cached { ", cached" } else { "" });
                self.settings.log.print(Topic::Compile, format_args!("{step} ({time}{cached})"));
                Ok(built)
            }
            Err(stop) => Err(self.explain(step, stop, origin, output)),
        }
    }

    /// Leaves a report if the compiler is at fault.
    fn explain(&self, step: &str, stop: Stop, origin: Origin, output: ModuleKind) -> Error {
        let error = match stop {
            Stop::Refused(error) => error,
            Stop::Failed(failure) if failure.is_over_limit() => Error::new(ErrorKind::Rejected, failure),
            Stop::Failed(failure) => {
                let note =
                    Report::file((&self.settings, self.compiler()), &failure, Ok(origin), output, None);
                Error {
                    kind: ErrorKind::Internal,
                    log: format!("error: {failure}\n{}{note}", failure.detail),
                }
            }
        };
        self.settings.log.print(Topic::Error, format_args!("{step} failed:\n{error}"));
        error
    }
}
