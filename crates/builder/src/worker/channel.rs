//! One job's traffic with a worker: it never blocks past the wall time limit, and collects what is printed.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use bulkhead_os::channel::Readiness::{self, Readable, Writable};
use bulkhead_os::channel::{Descriptor, wait_for};

/// Time is counted in slices, so a host that was stopped for an hour loses only one of them.
const SLICE: Duration = Duration::from_millis(250);
const WATCH_PERIOD: Duration = Duration::from_millis(10);
const MAX_OUTPUT_BYTES: usize = 64 << 10;

pub struct Channel<'a> {
    socket: &'a Descriptor,
    /// The worker's standard output and error, until it closes them.
    output: Option<&'a Descriptor>,
    printed: Vec<u8>,
    time_left: Duration,
    counted_until: Instant,
    /// Is asked, every so often, whether the job has to stop.
    watch: Option<(&'a mut dyn FnMut() -> bool, Instant)>,
}

impl<'a> Channel<'a> {
    pub fn new(socket: &'a Descriptor, output: &'a Descriptor, time_left: Duration) -> Self {
        Self {
            socket,
            output: Some(output),
            printed: Vec::new(),
            time_left,
            counted_until: Instant::now(),
            watch: None,
        }
    }

    /// A transfer fails with `QuotaExceeded` once `must_stop` has said so.
    pub fn watch(&mut self, must_stop: &'a mut dyn FnMut() -> bool) {
        self.watch = Some((must_stop, Instant::now()));
    }

    /// The start of what the worker has printed during this job.
    pub fn printed(mut self) -> String {
        while self.printed.len() < MAX_OUTPUT_BYTES && self.collect_output() {}
        String::from_utf8_lossy(&self.printed).into_owned()
    }

    fn collect_output(&mut self) -> bool {
        let mut chunk = vec![0; 16 << 10];
        match self.output.map(|output| output.receive(&mut chunk)) {
            Some(Ok(count @ 1..)) => {
                self.printed.extend(&chunk[..count.min(MAX_OUTPUT_BYTES - self.printed.len())]);
                return true;
            }
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.output = None,
        }
        false
    }

    /// Repeats a transfer until the socket is ready for it.
    fn transfer(
        &mut self,
        event: Readiness,
        mut attempt: impl FnMut() -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            let now = Instant::now();
            let passed = now - std::mem::replace(&mut self.counted_until, now);
            self.time_left = self.time_left.checked_sub(passed.min(SLICE)).ok_or(ErrorKind::TimedOut)?;
            if let Some((must_stop, asked)) =
                self.watch.as_mut().filter(|watch| now - watch.1 >= WATCH_PERIOD)
            {
                *asked = now;
                if must_stop() {
                    return Err(ErrorKind::QuotaExceeded.into());
                }
            }
            match attempt() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                transferred => return transferred,
            }
            let wanted = [Some((self.socket, event)), self.output.map(|output| (output, Readable))];
            let slice = if self.watch.is_some() { WATCH_PERIOD } else { SLICE };
            if let [_, true] = wait_for(wanted, slice.min(self.time_left)) {
                self.collect_output();
            }
        }
    }
}

impl Read for Channel<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let socket = self.socket;
        self.transfer(Readable, || socket.receive(into))
    }
}

impl Write for Channel<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let socket = self.socket;
        self.transfer(Writable, || socket.send(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_in_which_the_host_was_stopped_does_not_count() {
        let (ours, theirs) = Descriptor::socket_pair().unwrap();
        let (output, _their_output) = Descriptor::socket_pair().unwrap();
        let mut channel = Channel::new(&ours, &output, 2 * SLICE);
        channel.counted_until -= 4 * SLICE;
        theirs.send(b"x").unwrap();
        assert_eq!(channel.read(&mut [0]).unwrap(), 1);
        assert_eq!(channel.read(&mut [0]).unwrap_err().kind(), ErrorKind::TimedOut);
    }
}
