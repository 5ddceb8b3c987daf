//! Requests to the worker, and its replies. Each request gets `Stage`s and `Listing`s, then one other reply.

use crate::capabilities::Capabilities;
use serde::{Deserialize, Serialize};

use crate::code::{KernelCode, Processor, Rung, Variant};
use crate::signature::ProgramSignature;
use crate::tuning::Tuning;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub job: Job,
    pub limits: Limits,
    pub fault: Option<Fault>,
    /// Send a [`Reply::Listing`] after each stage.
    pub listings: bool,
}

/// A failure on purpose, which the worker commits right after it has announced the stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub stage: String,
    pub kind: FaultKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    /// A fatal signal.
    Crash,
    /// Sleeps for ever.
    Hang,
    /// Computes for ever.
    Spin,
    /// Allocates and touches memory for ever.
    Memory,
    /// Writes bytes that are no message to the socket.
    Garbage,
}

/// Past one of these, the worker replies [`Reply::OverLimit`] and exits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub cpu_milliseconds: u64,
    pub memory_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Source to a module.
    Compile(Compile),
    /// SPIR-V to a module. Constants are given by their `SpecId`.
    Translate { il: Vec<u8>, constants: Vec<(u32, Vec<u8>)>, options: IlOptions, output: ModuleKind },
    /// Validates SPIR-V, and replies [`Reply::Constants`].
    Inspect { il: Vec<u8> },
    /// Modules to one module. With a single module, this checks it and recovers its signature.
    /// A module may also be SPIR 1.2, or LLVM's text form.
    Link { modules: Vec<Bitcode>, output: ModuleKind },
    /// One entry of an executable module to machine code.
    Generate(Generate),
}

/// The device, and the build options that change what SPIR-V means.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct IlOptions {
    pub capabilities: Capabilities,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`
    pub rounds_correctly: bool,
    /// `-cl-uniform-work-group-size`
    pub uniform_groups: bool,
}

/// A portable spir64 module: the front end's output, before any pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bitcode(#[serde(with = "crate::memory::bytes")] pub Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ModuleKind {
    Object,
    Library,
    /// Checked for undefined symbols and recursion.
    Executable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compile {
    #[serde(with = "crate::memory::bytes")]
    pub source: Vec<u8>,
    /// Embedded headers, by the name under which they are included.
    pub headers: Vec<(String, Vec<u8>)>,
    /// Arguments for Clang's `-cc1`, which the driver has made from the application's checked options.
    pub arguments: Vec<Vec<u8>>,
    /// The application's working directory, against which relative paths are resolved.
    pub directory: Vec<u8>,
    pub bounds: SourceBounds,
    pub capabilities: Capabilities,
    /// Files by their absolute paths, which stand in for the whole disk when a crash report is replayed.
    pub disk: Option<Vec<(Vec<u8>, Vec<u8>)>>,
    pub output: ModuleKind,
}

/// A source that passes one of these is rejected. The Clang shim reads them too.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceBounds {
    pub include_depth: u32,
    /// The deepest parentheses, brackets or braces.
    pub nesting: u32,
    /// After macros have been expanded.
    pub tokens: u32,
}

impl SourceBounds {
    /// The include depth is just below a limit that is built into Clang.
    pub const DEFAULT: Self = Self { include_depth: 190, nesting: 2048, tokens: 10_000_000 };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generate {
    pub module: Bitcode,
    pub entry: EntryPoint,
    pub processor: Processor,
    /// For a GPU, the library that holds NVIDIA's assembler.
    pub assembler: Vec<u8>,
    pub variant: Variant,
    pub rung: Rung,
    /// The user's switches, to which the rung adds its own.
    pub tuning: Tuning,
    /// Keep debug information in the object.
    pub debug: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EntryPoint {
    Kernel(String),
    /// Gives the program's variables their first values. It is run once, as a single work-item.
    Initialiser,
    /// A kernel with the tests of the checked mode, and the launch ABI of [`crate::check`].
    Checked(String, crate::check::Level),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "a reply is read and taken apart, never stored")]
pub enum Reply {
    /// Names the stage that begins, so that the driver can say where a worker died.
    Stage(String),
    /// What the last announced stage made: LLVM IR as text, or assembly.
    Listing(String),
    /// The absolute path of a file that the build is about to use, for a report should it fail.
    Reading(Vec<u8>),
    Module(Module),
    /// The `SpecId` and the size in bytes of each specialisation constant.
    Constants(Vec<(u32, u32)>),
    Code(KernelCode),
    /// The input is at fault.
    Rejected {
        log: String,
    },
    /// The compiler is at fault.
    Failed {
        log: String,
    },
    OverLimit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    CpuTime,
    Memory,
    Tokens,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    pub bitcode: Bitcode,
    /// Empty unless the module is an executable.
    pub signature: ProgramSignature,
    /// Warnings.
    pub log: String,
    /// The files that the build read or looked for.
    pub files: Vec<FileUse>,
    /// The source used `__DATE__`, `__TIME__` or `__TIMESTAMP__`, so the result must not be cached.
    pub uses_clock: bool,
    /// Constants have joined the program's variables, so code that was made from the input does not fit.
    pub moves_constants: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileUse {
    /// Absolute.
    pub path: Vec<u8>,
    /// The BLAKE3 hash of what was read; `None` if there was no such file.
    pub hash: Option<[u8; 32]>,
}
