//! Sockets and files that are kept open inside somebody else's program.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, close, fcntl_dupfd_cloexec};
use rustix::net::{RecvFlags, SendFlags, recv, send};

use super::fork::{Generation, IN_CHILD};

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
    owner: Generation,
    slot: Option<usize>,
}

/// Tells the file behind a number from one that took the number later.
fn identity(number: RawFd) -> io::Result<u64> {
    // SAFETY: the number is only asked about, which gives an error if it is closed.
    let status = rustix::fs::fstat(unsafe { BorrowedFd::borrow_raw(number) })?;
    Ok(status.st_ino ^ status.st_dev.rotate_left(40))
}

fn close_inherited() {
    for slot in &SLOTS {
        let number = slot.number.swap(0, SeqCst);
        if number != 0 && identity(number).ok() == Some(slot.identity.load(SeqCst)) {
            // SAFETY: the descriptor is ours, and its owner leaves it alone in a forked child.
            unsafe { close(number) };
        }
    }
}

impl Descriptor {
    pub fn new(mut owned: OwnedFd) -> io::Result<Self> {
        let owner = Generation::current();
        IN_CHILD.get_or_init(|| close_inherited);
        if owned.as_raw_fd() < LOWEST {
            owned = fcntl_dupfd_cloexec(&owned, LOWEST)?;
        }
        let (identity, number) = (identity(owned.as_raw_fd())?, owned.into_raw_fd());
        let slot =
            SLOTS.iter().position(|slot| slot.number.compare_exchange(0, number, SeqCst, SeqCst).is_ok());
        if let Some(slot) = slot {
            SLOTS[slot].identity.store(identity, SeqCst);
        }
        Ok(Self { number, identity, owner, slot })
    }

    pub fn socket_pair() -> io::Result<(Self, Self)> {
        let (one, other) = std::os::unix::net::UnixStream::pair()?;
        Ok((Self::new(one.into())?, Self::new(other.into())?))
    }

    /// False in a forked child, and after the host has closed descriptors that it did not open.
    pub fn is_ours(&self) -> bool {
        self.owner.is_current() && identity(self.number).ok() == Some(self.identity)
    }

    pub fn with_file<T>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        if !self.is_ours() {
            return Err(Errno::BADF.into());
        }
        // SAFETY: the descriptor is open, and the `File` is only lent and never closes it.
        work(&ManuallyDrop::new(unsafe { File::from_raw_fd(self.number) }))
    }

    /// Never blocks, and never raises `SIGPIPE`.
    pub fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        Ok(send(self, bytes, SendFlags::NOSIGNAL | SendFlags::DONTWAIT)?)
    }

    /// Never blocks.
    pub fn receive(&self, into: &mut [u8]) -> io::Result<usize> {
        Ok(recv(self, into, RecvFlags::DONTWAIT)?.0)
    }
}

impl AsFd for Descriptor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: it stays open until the drop, unless the host closes it, after which calls on it fail.
        unsafe { BorrowedFd::borrow_raw(self.number) }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if let Some(slot) = self.slot.filter(|_| self.owner.is_current()) {
            SLOTS[slot].number.store(0, SeqCst);
        }
        if self.is_ours() {
            // SAFETY: the number still stands for the file that this value owns.
            unsafe { close(self.number) };
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Readiness {
    Readable,
    Writable,
}

/// Waits until one of the descriptors is ready or hung up, and says which. A signal ends the wait early.
pub fn wait_for<const N: usize>(
    wanted: [Option<(&Descriptor, Readiness)>; N],
    at_most: Duration,
) -> [bool; N] {
    let mut polled =
        Vec::from_iter(wanted.iter().flatten().map(|&(descriptor, readiness)| match readiness {
            Readiness::Readable => PollFd::new(descriptor, PollFlags::IN),
            Readiness::Writable => PollFd::new(descriptor, PollFlags::OUT),
        }));
    _ = poll(&mut polled, at_most.try_into().ok().as_ref());
    let mut answers = polled.iter().map(|polled| !polled.revents().is_empty());
    wanted.map(|wanted| wanted.and_then(|_| answers.next()).unwrap_or(false))
}
