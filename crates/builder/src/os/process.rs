//! A child process of a host that may reap or ignore its children.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::ptr::null_mut;

use bulkhead_protocol::job::WORKER_DESCRIPTOR;

use super::{Descriptor, checked};

/// Killed and reaped when it is dropped.
#[derive(Debug)]
pub struct Process {
    id: libc::pid_t,
    parent: u32,
    /// Names this process even if the host reaps it and its id is reused. Old kernels offer none.
    handle: Option<Descriptor>,
    ended: bool,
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
        let sizes = std::fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
        // SAFETY: this only reads a constant of the system.
        let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.unsigned_abs();
        let field = |index| {
            sizes.split(' ').nth(index).and_then(|pages| pages.parse().ok()).unwrap_or(0) * page_bytes
        };
        Self { resident: field(1), private: field(1).saturating_sub(field(2)) }
    }
}

fn succeeded(code: libc::c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

impl Process {
    /// Starts a program in its own process group, with an empty environment, default signal handling,
    /// and no descriptors but `socket` and `output`.
    pub fn spawn(program: &Path, socket: &Descriptor, output: &Descriptor) -> io::Result<Self> {
        let program = CString::new(program.as_os_str().as_bytes())?;
        let arguments = [program.as_ptr().cast_mut(), null_mut()];
        let flags = libc::POSIX_SPAWN_SETPGROUP | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
        let mut id = 0;
        // SAFETY: each structure is initialised before its use and destroyed after it, and the argument
        // and environment lists end with a null pointer.
        unsafe {
            let mut actions = std::mem::zeroed();
            let mut attributes = std::mem::zeroed();
            let (mut none, mut all) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigemptyset(&mut none);
            libc::sigfillset(&mut all);
            let prepared = [
                libc::posix_spawn_file_actions_init(&mut actions),
                libc::posix_spawn_file_actions_adddup2(&mut actions, output.as_raw_fd(), libc::STDIN_FILENO),
                libc::posix_spawn_file_actions_adddup2(&mut actions, output.as_raw_fd(), libc::STDOUT_FILENO),
                libc::posix_spawn_file_actions_adddup2(&mut actions, output.as_raw_fd(), libc::STDERR_FILENO),
                libc::posix_spawn_file_actions_adddup2(&mut actions, socket.as_raw_fd(), WORKER_DESCRIPTOR),
                libc::posix_spawn_file_actions_addclosefrom_np(&mut actions, WORKER_DESCRIPTOR + 1),
                libc::posix_spawn_file_actions_addchdir_np(&mut actions, c"/".as_ptr()),
                libc::posix_spawnattr_init(&mut attributes),
                libc::posix_spawnattr_setpgroup(&mut attributes, 0),
                libc::posix_spawnattr_setsigmask(&mut attributes, &none),
                libc::posix_spawnattr_setsigdefault(&mut attributes, &all),
                libc::posix_spawnattr_setflags(&mut attributes, flags as libc::c_short),
            ];
            let spawned = prepared.into_iter().try_for_each(succeeded).and_then(|()| {
                let (arguments, environment) = (arguments.as_ptr(), arguments[1..].as_ptr());
                succeeded(libc::posix_spawn(
                    &mut id,
                    program.as_ptr(),
                    &actions,
                    &attributes,
                    arguments,
                    environment,
                ))
            });
            libc::posix_spawnattr_destroy(&mut attributes);
            libc::posix_spawn_file_actions_destroy(&mut actions);
            spawned?;
        }
        // SAFETY: a successful `pidfd_open` gives a descriptor that nothing else owns.
        let handle = unsafe {
            checked(libc::syscall(libc::SYS_pidfd_open, id, 0))
                .map(|number| OwnedFd::from_raw_fd(number as i32))
        };
        Ok(Self {
            id,
            parent: std::process::id(),
            handle: handle.and_then(Descriptor::new).ok(),
            ended: false,
        })
    }

    pub fn id(&self) -> u32 {
        self.id.unsigned_abs()
    }

    /// Kills the process if it lives, and reaps it. `None` if the host took its status first.
    pub fn end(&mut self) -> Option<ExitStatus> {
        if std::mem::replace(&mut self.ended, true) || self.parent != std::process::id() {
            return None;
        }
        if let Some(handle) = self.handle.as_ref().filter(|handle| handle.is_ours()) {
            let number = handle.as_raw_fd();
            // SAFETY: the call takes no memory, and reaches only the process behind the handle.
            unsafe { libc::syscall(libc::SYS_pidfd_send_signal, number, libc::SIGKILL, null_mut::<u8>(), 0) };
            match wait(libc::P_PIDFD, number, 0) {
                Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {}
                waited => return waited.ok(),
            }
        }
        // An id is not reused while it names an unreaped child of ours that leads its own group.
        wait(libc::P_PID, self.id, libc::WNOHANG | libc::WNOWAIT).ok()?;
        // SAFETY: neither call takes memory.
        unsafe {
            if libc::getpgid(self.id) != self.id {
                return None;
            }
            libc::kill(self.id, libc::SIGKILL);
        }
        wait(libc::P_PID, self.id, 0).ok()
    }
}

fn wait(kind: libc::idtype_t, which: i32, flags: i32) -> io::Result<ExitStatus> {
    loop {
        // SAFETY: zero is valid for all of `siginfo_t`, and `waitid` writes only there.
        let (waited, code, status) = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let waited = checked(libc::waitid(kind, which.unsigned_abs(), &mut info, libc::WEXITED | flags));
            (waited, info.si_code, info.si_status())
        };
        match waited {
            Ok(_) => {
                return Ok(ExitStatus::from_raw(if code == libc::CLD_EXITED { status << 8 } else { status }));
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
