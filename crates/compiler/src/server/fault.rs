//! Failures on request, which test the driver's side of the wall.

use std::hint::black_box;
use std::thread;

use bulkhead_os::process;
use bulkhead_protocol::job::FaultKind;

use super::Channel;

pub fn commit(kind: FaultKind, channel: &Channel) -> ! {
    match kind {
        FaultKind::Crash => std::process::abort(),
        FaultKind::Spin => loop {
            black_box(());
        },
        FaultKind::Hang => loop {
            thread::park();
        },
        FaultKind::Memory => loop {
            black_box(vec![1u8; 1 << 20]).leak();
        },
        FaultKind::Garbage => channel.send_bytes(b"\x08\0\0\0\xff\xfe\xfd\xfc\xfb\xfa\xf9\xf8"),
    }
    process::exit_at_once(1)
}
