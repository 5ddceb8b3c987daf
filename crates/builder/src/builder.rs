//! The first step of a build: from what the application has to a portable module.

use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;
use std::time::Instant;

use bulkhead_protocol::job::{Compile, Job, Limits, ModuleKind, Request};
use bulkhead_protocol::signature::ProgramSignature;

use crate::binary::Flags;
use crate::log::{Milliseconds, Topic};
use crate::options::Options;
use crate::settings::Settings;
use crate::worker::{Answer, Failure, Pool};
use crate::{Binary, Error, ErrorKind};

/// Builds programs and kernels, for any number of threads at once.
pub struct Builder {
    pub(crate) settings: Settings,
    pool: Pool,
}

/// OpenCL C, as the application passed it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source<'a> {
    pub text: &'a [u8],
    /// Embedded headers, by the name under which they are included.
    pub headers: &'a [(String, Vec<u8>)],
}

/// The result of a build, a compile or a link.
#[derive(Clone, Debug)]
pub struct Built {
    pub binary: Binary,
    /// Empty unless the binary is an executable.
    pub signature: ProgramSignature,
    /// Warnings.
    pub log: String,
}

impl Builder {
    /// Starts no thread or process, and touches no file.
    pub fn new(settings: Settings) -> Self {
        Self { pool: Pool::new(settings.compiler.clone(), settings.log), settings }
    }

    /// The builder of this process, which has [`Settings::get`]. It stays usable in a forked child.
    pub fn get() -> &'static Self {
        static BUILDER: OnceLock<Builder> = OnceLock::new();
        BUILDER.get_or_init(|| Self::new(Settings::get().clone()))
    }

    /// `clBuildProgram` on source: gives an executable.
    pub fn build(&self, source: Source<'_>, options: &[u8]) -> Result<Built, Error> {
        self.logged("build", || self.translate(source, options, ModuleKind::Executable))
    }

    /// `clCompileProgram` on source: gives an object.
    pub fn compile(&self, source: Source<'_>, options: &[u8]) -> Result<Built, Error> {
        self.logged("compile", || self.translate(source, options, ModuleKind::Object))
    }

    /// `clBuildProgram` on a binary of any kind: gives an executable.
    pub fn build_binary(&self, binary: &Binary, options: &[u8]) -> Result<Built, Error> {
        self.logged("build from binary", || {
            let options = Options::for_compile(options, &self.settings.extra_options)?;
            self.combine(&[binary], options.flags, ModuleKind::Executable)
        })
    }

    /// `clLinkProgram`: gives an executable, or a library if the options ask for one.
    pub fn link(&self, inputs: &[&Binary], options: &[u8]) -> Result<Built, Error> {
        self.logged("link", || {
            let options = Options::for_link(options)?;
            let output = if options.create_library { ModuleKind::Library } else { ModuleKind::Executable };
            self.combine(inputs, options.flags, output)
        })
    }

    fn translate(&self, source: Source<'_>, options: &[u8], output: ModuleKind) -> Result<Built, Error> {
        let options = Options::for_compile(options, &self.settings.extra_options)?;
        self.check_size(
            source.text.len() + source.headers.iter().map(|header| header.1.len()).sum::<usize>(),
        )?;
        let job = Job::Compile(Compile {
            source: source.text.to_vec(),
            headers: source.headers.to_vec(),
            arguments: options.arguments,
            directory: std::env::current_dir().unwrap_or_else(|_| "/".into()).into_os_string().into_vec(),
            output,
        });
        self.make_module(job, output, options.flags)
    }

    fn combine(&self, inputs: &[&Binary], flags: Flags, output: ModuleKind) -> Result<Built, Error> {
        let job = Job::Link { modules: inputs.iter().map(|input| input.module()).collect(), output };
        self.make_module(job, output, inputs.iter().fold(flags, |flags, input| flags.union(input.flags())))
    }

    fn check_size(&self, bytes: usize) -> Result<(), Error> {
        let limit = self.settings.limits.source_bytes;
        if bytes as u64 <= limit {
            return Ok(());
        }
        let message = format!("{bytes} bytes pass the source size limit of {limit} (BULKHEAD_LIMIT_SOURCE)");
        Err(Error::new(ErrorKind::Rejected, message))
    }

    fn make_module(&self, job: Job, kind: ModuleKind, flags: Flags) -> Result<Built, Error> {
        match self.run(job) {
            Ok(Answer::Module(module)) => Ok(Built {
                binary: Binary::new(kind, flags, &module.bitcode),
                signature: module.signature,
                log: module.log,
            }),
            Ok(Answer::Rejected(log)) => Err(Error { kind: ErrorKind::Rejected, log }),
            Ok(Answer::Code(_)) => Err(Error::new(ErrorKind::Internal, "the compiler sent no module")),
            Err(failure) => {
                let kind = if failure.is_over_limit() { ErrorKind::Rejected } else { ErrorKind::Internal };
                Err(Error { kind, log: format!("error: {failure}\n{}", failure.detail) })
            }
        }
    }

    pub(crate) fn run(&self, job: Job) -> Result<Answer, Failure> {
        let limits = self.settings.limits;
        let cpu_milliseconds = limits.cpu_time.as_millis().try_into().unwrap_or(u64::MAX);
        let request = Request {
            job,
            limits: Limits { cpu_milliseconds, memory_bytes: limits.memory_bytes },
            fault: None,
            listings: false,
        };
        self.pool.run(&request, limits.wall_time)
    }

    fn logged(&self, step: &str, work: impl FnOnce() -> Result<Built, Error>) -> Result<Built, Error> {
        let started = Instant::now();
        let outcome = work();
        let time = Milliseconds(started.elapsed());
        match &outcome {
            Ok(_) => self.settings.log.print(Topic::Compile, format_args!("{step}: {time}")),
            Err(error) => {
                self.settings.log.print(Topic::Error, format_args!("{step} failed in {time}:\n{error}"))
            }
        }
        outcome
    }
}
