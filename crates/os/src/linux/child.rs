//! A child process of a host that may reap or ignore its children.

use std::ffi::{CString, c_int};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::ptr::null_mut;

#[cfg(target_os = "linux")]
use libc as spawn;
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgid, kill_process, waitid};

#[cfg(target_os = "android")]
use super::bionic as spawn;
use super::channel::Descriptor;
use super::fork::Generation;
use super::worker::SOCKET;

/// Killed and reaped when it is dropped.
#[derive(Debug)]
pub struct Child {
    id: Pid,
    parent: Generation,
    /// Names this process even if the host reaps it and its id is reused. Old kernels offer none.
    #[cfg(target_os = "linux")]
    handle: Option<Descriptor>,
    ended: bool,
}

fn succeeded(code: c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

/// `Command` will not do: it takes a fork to give a child a descriptor of a set number, and a big host forks slowly.
fn spawn(program: &Path, socket: c_int, output: c_int) -> io::Result<Pid> {
    let program = CString::new(program.as_os_str().as_bytes())?;
    let arguments = [program.as_ptr().cast_mut(), null_mut()];
    let flags = spawn::POSIX_SPAWN_SETPGROUP | spawn::POSIX_SPAWN_SETSIGMASK | spawn::POSIX_SPAWN_SETSIGDEF;
    let mut id = 0;
    // SAFETY: each structure is initialised before its use and destroyed after it, and the argument
    // and environment lists end with a null pointer.
    unsafe {
        let (mut actions, mut attributes, mut none, mut all) = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigfillset(&mut all);
        let prepared = [
            spawn::posix_spawn_file_actions_init(&mut actions),
            spawn::posix_spawn_file_actions_adddup2(&mut actions, output, libc::STDIN_FILENO),
            spawn::posix_spawn_file_actions_adddup2(&mut actions, output, libc::STDOUT_FILENO),
            spawn::posix_spawn_file_actions_adddup2(&mut actions, output, libc::STDERR_FILENO),
            spawn::posix_spawn_file_actions_adddup2(&mut actions, socket, SOCKET),
            spawn::posix_spawnattr_init(&mut attributes),
            spawn::posix_spawnattr_setpgroup(&mut attributes, 0),
            spawn::posix_spawnattr_setsigmask(&mut attributes, &none),
            spawn::posix_spawnattr_setsigdefault(&mut attributes, &all),
            spawn::posix_spawnattr_setflags(&mut attributes, flags as libc::c_short),
        ];
        let spawned = prepared.into_iter().try_for_each(succeeded).and_then(|()| {
            let (arguments, environment) = (arguments.as_ptr(), arguments[1..].as_ptr());
            succeeded(spawn::posix_spawn(
                &mut id,
                program.as_ptr(),
                &actions,
                &attributes,
                arguments,
                environment,
            ))
        });
        spawn::posix_spawnattr_destroy(&mut attributes);
        spawn::posix_spawn_file_actions_destroy(&mut actions);
        spawned?;
    }
    Pid::from_raw(id).ok_or_else(|| Errno::SRCH.into())
}

impl Child {
    /// Starts a program in its own process group, with an empty environment and default signal handling. It has to
    /// [take its socket](super::worker::take_socket) first.
    pub fn spawn(program: &Path, socket: &Descriptor, output: &Descriptor) -> io::Result<Self> {
        let id = spawn(program, socket.as_fd().as_raw_fd(), output.as_fd().as_raw_fd())?;
        Ok(Self {
            id,
            parent: Generation::current(),
            #[cfg(target_os = "linux")]
            handle: rustix::process::pidfd_open(id, rustix::process::PidfdFlags::empty())
                .ok()
                .and_then(|handle| Descriptor::new(handle).ok()),
            ended: false,
        })
    }

    pub fn id(&self) -> u32 {
        self.id.as_raw_nonzero().get().unsigned_abs()
    }

    /// Kills the process if it lives, and reaps it. `None` if the host took its status first.
    pub fn end(&mut self) -> Option<ExitStatus> {
        if std::mem::replace(&mut self.ended, true) || !self.parent.is_current() {
            return None;
        }
        #[cfg(target_os = "linux")]
        if let Some(handle) = self.handle.as_ref().filter(|handle| handle.is_ours()) {
            _ = rustix::process::pidfd_send_signal(handle, Signal::KILL);
            match reap(|| WaitId::PidFd(handle.as_fd())) {
                Err(Errno::INVAL) => {}
                reaped => return reaped.ok(),
            }
        }
        // An id is not reused while it names an unreaped child of ours that leads its own group.
        waitid(WaitId::Pid(self.id), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT)
            .ok()?;
        getpgid(Some(self.id)).ok().filter(|leader| *leader == self.id)?;
        _ = kill_process(self.id, Signal::KILL);
        reap(|| WaitId::Pid(self.id)).ok()
    }
}

fn reap<'a>(which: impl Fn() -> WaitId<'a>) -> Result<ExitStatus, Errno> {
    let ending = retry_on_intr(|| waitid(which(), WaitIdOptions::EXITED))?.ok_or(Errno::CHILD)?;
    let raw = ending.terminating_signal().or(ending.exit_status().map(|code| code << 8));
    raw.map(ExitStatus::from_raw).ok_or(Errno::CHILD)
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}
