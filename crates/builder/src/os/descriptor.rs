//! File descriptors that are kept inside somebody else's program.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use super::checked;

/// Clear of the standard streams, which the host may have closed, and of the numbers that a worker is given.
const LOWEST: RawFd = 10;

/// One descriptor that a forked child has to close. 0 marks a free slot.
struct Slot {
    number: AtomicI32,
    identity: AtomicU64,
}

static SLOTS: [Slot; 512] = [const { Slot { number: AtomicI32::new(0), identity: AtomicU64::new(0) } }; 512];

/// A descriptor that forked children do not keep, and that notices when the host has closed it.
#[derive(Debug)]
pub struct Descriptor {
    number: RawFd,
    identity: u64,
    process: u32,
    slot: Option<usize>,
}

/// Tells the file behind a number from one that took the number later.
fn identity(number: RawFd) -> Option<u64> {
    // SAFETY: zero is valid for all of `stat`, and `fstat` writes only there.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::fstat(number, &mut status) == 0).then(|| status.st_ino ^ status.st_dev.rotate_left(40))
    }
}

extern "C" fn close_inherited() {
    for slot in &SLOTS {
        let number = slot.number.swap(0, SeqCst);
        if number != 0 && identity(number) == Some(slot.identity.load(SeqCst)) {
            // SAFETY: the descriptor is ours, and its owner leaves it alone in a forked child.
            unsafe { libc::close(number) };
        }
    }
}

impl Descriptor {
    pub fn new(mut owned: OwnedFd) -> io::Result<Self> {
        static HANDLER: Once = Once::new();
        // SAFETY: the handler makes only async-signal-safe calls, and glibc forgets it when we are unloaded.
        HANDLER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(close_inherited)) });
        if owned.as_raw_fd() < LOWEST {
            // SAFETY: a successful duplication gives a descriptor that nothing else owns.
            owned = unsafe {
                OwnedFd::from_raw_fd(checked(libc::fcntl(owned.as_raw_fd(), libc::F_DUPFD_CLOEXEC, LOWEST))?)
            };
        }
        let identity = identity(owned.as_raw_fd()).ok_or_else(io::Error::last_os_error)?;
        let number = owned.into_raw_fd();
        let slot =
            SLOTS.iter().position(|slot| slot.number.compare_exchange(0, number, SeqCst, SeqCst).is_ok());
        if let Some(slot) = slot {
            SLOTS[slot].identity.store(identity, SeqCst);
        }
        Ok(Self { number, identity, process: std::process::id(), slot })
    }

    pub fn socket_pair() -> io::Result<(Self, Self)> {
        let (one, other) = std::os::unix::net::UnixStream::pair()?;
        Ok((Self::new(one.into())?, Self::new(other.into())?))
    }

    /// False in a forked child, and after the host has closed descriptors that it did not open.
    pub fn is_ours(&self) -> bool {
        self.process == std::process::id() && identity(self.number) == Some(self.identity)
    }

    pub fn with_file<T>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        if !self.is_ours() {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        // SAFETY: the descriptor is open, and the `File` is only lent and never closes it.
        work(&ManuallyDrop::new(unsafe { File::from_raw_fd(self.number) }))
    }

    /// Never blocks, and never raises `SIGPIPE`.
    pub fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        let flags = libc::MSG_NOSIGNAL | libc::MSG_DONTWAIT;
        // SAFETY: the pointer and the length are those of one slice.
        checked(unsafe { libc::send(self.number, bytes.as_ptr().cast(), bytes.len(), flags) })
            .map(isize::unsigned_abs)
    }

    /// Never blocks.
    pub fn receive(&self, into: &mut [u8]) -> io::Result<usize> {
        // SAFETY: the pointer and the length are those of one slice.
        checked(unsafe { libc::recv(self.number, into.as_mut_ptr().cast(), into.len(), libc::MSG_DONTWAIT) })
            .map(isize::unsigned_abs)
    }
}

impl AsRawFd for Descriptor {
    fn as_raw_fd(&self) -> RawFd {
        self.number
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return;
        }
        if let Some(slot) = self.slot {
            SLOTS[slot].number.store(0, SeqCst);
        }
        if self.is_ours() {
            // SAFETY: the number still stands for the file that this value owns.
            unsafe { libc::close(self.number) };
        }
    }
}

/// Waits until one of the descriptors has one of its `POLL*` events or is hung up, and says which.
/// A signal ends the wait early.
pub fn wait_for<const N: usize>(wanted: [Option<(&Descriptor, i16)>; N], at_most: Duration) -> [bool; N] {
    let mut polled = wanted.map(|wanted| {
        let (fd, events) = wanted.map_or((-1, 0), |(descriptor, events)| (descriptor.number, events));
        libc::pollfd { fd, events, revents: 0 }
    });
    let milliseconds = at_most.as_micros().div_ceil(1000).try_into().unwrap_or(i32::MAX);
    // SAFETY: the pointer and the count are those of one array.
    unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, milliseconds) };
    polled.map(|polled| polled.revents != 0)
}
