//! Every environment variable that Bulkhead reads. `docs/settings.md` describes them.
//!
//! This crate uses no floating point, because the application may have unmasked its traps.

#![forbid(unsafe_code)]

pub mod board;
pub mod fault;
pub mod log;
pub mod names;
pub mod trace;

use std::cell::RefCell;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use bulkhead_os::process;
use bulkhead_protocol::check::Level;
use bulkhead_protocol::code::{Isa, Rung};
use bulkhead_protocol::job::SourceBounds;
use bulkhead_protocol::tuning::{Optimisations, Tuning};

use crate::board::Board;
use crate::fault::Injection;
use crate::log::{Log, Topic};
use crate::names::{parse_isa, parse_rung};
use crate::trace::Trace;

#[derive(Clone, Debug)]
pub struct Settings {
    pub log: Log,
    /// A fallback is an error.
    pub strict: bool,
    /// Kernels on the CPU are checked.
    pub check: Option<Level>,
    /// Present under `bulkhead run`.
    pub board: Option<Board>,
    pub trace: Trace,
    /// Where the ladder begins.
    pub first_rung: Rung,
    pub tuning: Tuning,
    /// The widest instruction set that the CPU device may use.
    pub isa: Option<Isa>,
    /// The number of threads that run kernels, in place of the number of usable cores.
    pub threads: Option<usize>,
    /// The platform's devices, in order.
    pub devices: Vec<DeviceChoice>,
    /// The CPU device gives its type as GPU.
    pub cpu_as_gpu: bool,
    /// Those of `LD_LIBRARY_PATH`.
    pub library_directories: Vec<PathBuf>,
    /// Name kernels in perf's map file.
    pub perf_map: bool,
    /// The worker's executable, in place of the one beside the library.
    pub compiler: Option<PathBuf>,
    /// Follow the application's options in every build and compile.
    pub extra_options: Vec<u8>,
    pub limits: BuildLimits,
    /// Whether builds use the cache.
    pub cache: bool,
    /// Holds the cache and kept temporaries. `None` in a set-user-id program.
    pub cache_directory: Option<PathBuf>,
    pub cache_bytes: u64,
    /// The places for a crash report, in the order in which they are tried.
    pub report_directories: Vec<PathBuf>,
    /// Write each stage's input and output to files.
    pub keep_temps: bool,
    /// Return each stage's output with the result. Only the command sets this.
    pub listings: bool,
    /// Holds the `proc` and `sys` that tell of the process's cgroup and of the cores' caches and nodes.
    pub system_root: PathBuf,
    pub injection: Injection,
    /// One line for each variable that was ignored because its value makes no sense.
    pub complaints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    Cpu,
    /// The one with this number in CUDA's order, or else all.
    Gpu(Option<u32>),
}

impl DeviceChoice {
    pub const EXPECTED: &str = "a list of cpu, gpu, gpu0, gpu1 and so on, with commas";

    pub fn parse_list(text: &str) -> Option<Vec<Self>> {
        let choice = |name: &str| match name.trim() {
            "cpu" => Some(Self::Cpu),
            "gpu" => Some(Self::Gpu(None)),
            other => Some(Self::Gpu(Some(other.strip_prefix("gpu")?.parse().ok()?))),
        };
        text.to_ascii_lowercase().split(',').map(choice).collect()
    }
}

/// What one step of a build may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuildLimits {
    pub cpu_time: Duration,
    /// Catches a worker that sleeps. It is long, so that a busy machine causes no refusal.
    pub wall_time: Duration,
    pub memory_bytes: u64,
    /// A program's source and embedded headers together.
    pub source_bytes: u64,
    pub bounds: SourceBounds,
}

impl Settings {
    /// The settings of this process, read from its environment on the first call.
    pub fn get() -> &'static Self {
        static SETTINGS: OnceLock<Settings> = OnceLock::new();
        SETTINGS.get_or_init(|| {
            // A set-user-id program must not let its caller choose what it runs or where it writes.
            let trusted = !process::is_privileged();
            let settings = Self::read(|name| std::env::var_os(name).filter(|_| trusted));
            for complaint in &settings.complaints {
                Log::ALL.print(Topic::Error, format_args!("{complaint}"));
            }
            settings
        })
    }

    /// The name of every variable that [`Self::read`] asks for.
    pub fn variables() -> Vec<String> {
        let names = RefCell::new(Vec::new());
        // With none set, the alternatives to each are asked for too.
        Self::read(|name| {
            names.borrow_mut().push(name.into());
            None
        });
        names.into_inner()
    }

    /// The settings that an environment with these variables gives.
    pub fn read(lookup: impl Fn(&str) -> Option<OsString>) -> Self {
        let mut variables = Variables { lookup: &lookup, complaints: Vec::new() };
        let cpu_time = variables.parsed("BULKHEAD_LIMIT_TIME", DURATION).unwrap_or(Duration::from_secs(30));
        let wall_time = variables.parsed("BULKHEAD_LIMIT_WALL_TIME", DURATION);
        let cache_directory =
            variables.path("BULKHEAD_CACHE_DIR").or_else(|| variables.default_cache_directory());
        let cache = variables.parsed("BULKHEAD_CACHE", SWITCH);
        let keep_temps = variables.parsed("BULKHEAD_KEEP_TEMPS", SWITCH);
        let log =
            variables.parsed("BULKHEAD_LOG", TOPICS).or_else(|| variables.pocl_log()).unwrap_or_default();
        Self {
            cache: cache.or_else(|| variables.pocl_switch("POCL_KERNEL_CACHE")).unwrap_or(true),
            cache_bytes: variables.parsed("BULKHEAD_CACHE_SIZE", SIZE).unwrap_or(1 << 30),
            report_directories: variables.report_directories(cache_directory.as_deref()),
            cache_directory,
            keep_temps: keep_temps
                .or_else(|| variables.pocl_switch("POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES"))
                .unwrap_or(false),
            listings: false,
            system_root: variables.path("BULKHEAD_SYSTEM_ROOT").unwrap_or("/".into()),
            injection: variables.parsed("BULKHEAD_INJECT_FAULT", FAULTS).unwrap_or_default(),
            log,
            strict: variables.parsed("BULKHEAD_STRICT", SWITCH).unwrap_or(false),
            check: variables.parsed("BULKHEAD_CHECK", CHECK).flatten(),
            board: variables.path(board::VARIABLE).and_then(|path| Board::open(&path)),
            trace: Trace { file: variables.path("BULKHEAD_TRACE") },
            first_rung: variables.parsed("BULKHEAD_RUNG", RUNG).unwrap_or(Rung::Full),
            tuning: variables.tuning(),
            isa: variables.parsed("BULKHEAD_ISA", ISA),
            threads: variables.parsed("BULKHEAD_THREADS", COUNT).map(|count| count as usize),
            devices: variables.devices(),
            cpu_as_gpu: variables.parsed("BULKHEAD_CPU_AS_GPU", SWITCH).unwrap_or(false),
            library_directories: variables.directories("LD_LIBRARY_PATH"),
            perf_map: variables.parsed("BULKHEAD_PERF_MAP", SWITCH).unwrap_or(false),
            compiler: variables.path("BULKHEAD_COMPILER"),
            extra_options: variables.raw("BULKHEAD_BUILD_OPTIONS").unwrap_or_default().into_vec(),
            limits: BuildLimits {
                cpu_time,
                wall_time: wall_time.unwrap_or(cpu_time.saturating_mul(20).max(Duration::from_secs(60))),
                memory_bytes: variables.parsed("BULKHEAD_LIMIT_MEMORY", SIZE).unwrap_or(3 << 30),
                source_bytes: variables.parsed("BULKHEAD_LIMIT_SOURCE", SIZE).unwrap_or(256 << 20),
                bounds: variables.source_bounds(),
            },
            complaints: variables.complaints,
        }
    }
}

/// How to read a value, and how to say what was expected.
type Syntax<T> = (fn(&str) -> Option<T>, &'static str);

const SWITCH: Syntax<bool> = (switch, "0 or 1");
const CHECK: Syntax<Option<Level>> = (check_level, "0, 1 or all");
const COUNT: Syntax<u32> = (|text| up_to(text, u32::MAX), "a positive whole number");
const DEPTH: Syntax<u32> =
    (|text| up_to(text, SourceBounds::DEFAULT.include_depth), "a number from 1 to 190");
/// Clang counts in 16 bits.
const NESTING: Syntax<u32> = (|text| up_to(text, 65000), "a number from 1 to 65000");
const DEVICES: Syntax<Vec<DeviceChoice>> = (DeviceChoice::parse_list, DeviceChoice::EXPECTED);
const SIZE: Syntax<u64> = (size, "a size such as 512M or 3G");
const DURATION: Syntax<Duration> = (duration, "a time such as 30s or 500ms");
const FAULTS: Syntax<Injection> = (Injection::parse, "a fault such as crash@emit,rung=full");
const RUNG: Syntax<Rung> = (parse_rung, "full, narrow or plain");
const ISA: Syntax<Isa> = match cfg!(target_arch = "aarch64") {
    true => (|name| parse_isa(name).filter(|isa| *isa == Isa::Neon), "aarch64"),
    false => (|name| parse_isa(name).filter(|isa| *isa != Isa::Neon), "sse4.2, avx2 or avx512"),
};
const TOPICS: Syntax<Log> = (Log::parse, "all, or a list of api, cache, compile, error, optimise and worker");
const OPTIMISATIONS: Syntax<Optimisations> =
    (Optimisations::parse, "all, or a list of the names in docs/optimisations.md");
const WIDTH: Syntax<u32> = (|text| one_of(text, &Tuning::WIDTHS), "1, 2, 4, 8 or 16");
const PARTS: Syntax<u32> = (|text| one_of(text, &Tuning::PARTS), "1, 2 or 4");
const ANY_ISA: Syntax<Isa> = (parse_isa, "sse4.2, avx2, avx512 or aarch64");

struct Variables<'a> {
    lookup: &'a dyn Fn(&str) -> Option<OsString>,
    complaints: Vec<String>,
}

impl Variables<'_> {
    fn raw(&self, name: &str) -> Option<OsString> {
        (self.lookup)(name).filter(|value| !value.is_empty())
    }

    /// Absolute, because the application may change its directory later.
    fn path(&self, name: &str) -> Option<PathBuf> {
        std::path::absolute(self.raw(name)?).ok()
    }

    fn directories(&self, name: &str) -> Vec<PathBuf> {
        let list = self.raw(name).unwrap_or_default();
        std::env::split_paths(&list).filter_map(|directory| std::path::absolute(directory).ok()).collect()
    }

    fn parsed<T>(&mut self, name: &str, (parse, expected): Syntax<T>) -> Option<T> {
        let text = self.raw(name)?;
        let value = text.to_str().and_then(|text| parse(text.trim()));
        if value.is_none() {
            self.complaints.push(format!("{name}={text:?} is ignored: expected {expected}"));
        }
        value
    }

    fn devices(&mut self) -> Vec<DeviceChoice> {
        let listed = self.parsed("BULKHEAD_DEVICES", DEVICES);
        let mut devices = listed.unwrap_or_else(|| vec![DeviceChoice::Cpu, DeviceChoice::Gpu(None)]);
        let allows_gpus = self.parsed("BULKHEAD_GPU", SWITCH).unwrap_or(true);
        devices.retain(|choice| allows_gpus || *choice == DeviceChoice::Cpu);
        devices
    }

    fn tuning(&mut self) -> Tuning {
        Tuning {
            disabled: self.parsed("BULKHEAD_DISABLE", OPTIMISATIONS).unwrap_or_default(),
            width: self.parsed("BULKHEAD_WIDTH", WIDTH),
            parts: self.parsed("BULKHEAD_PARTS", PARTS),
            plan_for: self.parsed("BULKHEAD_PLAN_FOR", ANY_ISA),
            audit: self.parsed("BULKHEAD_AUDIT", SWITCH).unwrap_or(false),
        }
    }

    fn source_bounds(&mut self) -> SourceBounds {
        let default = SourceBounds::DEFAULT;
        SourceBounds {
            include_depth: self
                .parsed("BULKHEAD_LIMIT_INCLUDE_DEPTH", DEPTH)
                .unwrap_or(default.include_depth),
            nesting: self.parsed("BULKHEAD_LIMIT_NESTING", NESTING).unwrap_or(default.nesting),
            tokens: self.parsed("BULKHEAD_LIMIT_TOKENS", COUNT).unwrap_or(default.tokens),
        }
    }

    /// The XDG specification has relative paths ignored.
    fn default_cache_directory(&self) -> Option<PathBuf> {
        let absolute = |name| self.raw(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        home.map(|home| home.join("bulkhead"))
            .or_else(|| (!process::is_privileged()).then(|| self.temporary("cache")))
    }

    fn temporary(&self, purpose: &str) -> PathBuf {
        self.path("TMPDIR")
            .unwrap_or_else(|| "/tmp".into())
            .join(format!("bulkhead-{purpose}-{}", process::user()))
    }

    fn report_directories(&self, cache_directory: Option<&Path>) -> Vec<PathBuf> {
        let chosen = self.path("BULKHEAD_REPORT_DIR").or_else(|| Some(cache_directory?.join("reports")));
        chosen.into_iter().chain([self.temporary("reports")]).collect()
    }

    fn pocl_switch(&self, name: &str) -> Option<bool> {
        switch(self.raw(name)?.to_str()?)
    }

    fn pocl_log(&self) -> Option<Log> {
        let list = self.raw("POCL_DEBUG")?.into_string().ok()?;
        Some(list.split(',').fold(Log::default(), |log, name| match name {
            "0" => log,
            "1" | "all" => Log::ALL,
            "llvm" => log.with(Topic::Compile),
            "cache" => log.with(Topic::Cache),
            _ => log.with(Topic::Api),
        }))
    }
}

fn switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn check_level(text: &str) -> Option<Option<Level>> {
    match text.eq_ignore_ascii_case("all") {
        true => Some(Some(Level::All)),
        false => switch(text).map(|is_on| is_on.then_some(Level::Basic)),
    }
}

fn up_to(text: &str, most: u32) -> Option<u32> {
    text.parse().ok().filter(|count| (1..=most).contains(count))
}

fn one_of(text: &str, choices: &[u32]) -> Option<u32> {
    text.parse().ok().filter(|count| choices.contains(count))
}

/// A positive number, scaled by the unit that follows it.
fn quantity(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = units.iter().find(|known| known.0.eq_ignore_ascii_case(unit))?.1;
    digits.parse::<u64>().ok()?.checked_mul(scale).filter(|amount| *amount > 0)
}

fn size(text: &str) -> Option<u64> {
    quantity(text, &[("", 1), ("K", 1 << 10), ("M", 1 << 20), ("G", 1 << 30)])
}

fn duration(text: &str) -> Option<Duration> {
    quantity(text, &[("", 1000), ("s", 1000), ("ms", 1)]).map(Duration::from_millis)
}
