//! A process's rights, limits, size and end.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};

/// Whether the program has more rights than the user who started it.
pub fn is_privileged() -> bool {
    // SAFETY: this only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The lower of `ulimit -v` and `ulimit -d`, which a child inherits.
pub fn address_space_limit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

/// The memory that a process has, in bytes. It is zero if the system does not tell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub resident: u64,
    /// Without the pages of files, which other processes share and the kernel can take back.
    pub private: u64,
}

impl Footprint {
    pub fn of(process: u32) -> Self {
        Self::parse(&fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default())
    }

    fn parse(sizes: &str) -> Self {
        let pages = |index| sizes.split(' ').nth(index).and_then(|pages| pages.parse().ok()).unwrap_or(0u64);
        let [resident, shared] = [1, 2].map(|index| pages(index) * rustix::param::page_size() as u64);
        Self { resident, private: resident.saturating_sub(shared) }
    }
}

/// Of this process, which must never fork. Without `/proc`, the peak has to stand in for the present size.
pub fn resident_bytes() -> u64 {
    static SIZES: LazyLock<Option<File>> = LazyLock::new(|| File::open("/proc/self/statm").ok());
    let mut text = [0; 128];
    match SIZES.as_ref().and_then(|file| file.read_at(&mut text, 0).ok()) {
        Some(length) => Footprint::parse(str::from_utf8(&text[..length]).unwrap_or_default()).resident,
        // SAFETY: all zeros is a valid `rusage`, and it is writable.
        None => unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage.ru_maxrss as u64 * 1024
        },
    }
}

/// Handlers run in the reverse of the order in which they were given, those of other libraries too.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Runs no handler and no destructor.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
