//! The commands of a queue that have been issued to its stream, and have yet to end.
//!
//! A thread that waits for one ends it, and one that issues many ends some now and then. A watcher ends the rest.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use opencl_sys::*;

use crate::device::{Device, Failure};
use crate::object::lock;
use crate::stream::{Mark, Stream};
use crate::work::Work;
use crate::{Event, Queue, schedule};

/// A mark costs the card time, so commands without an event get one only this often.
const MARK_INTERVAL: u64 = 64;
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(2);
/// The watcher leaves when the stream has been empty for this long.
const PATIENCE: Duration = Duration::from_millis(100);

pub(crate) struct Pipeline {
    /// The queue's device, with a stream of its own.
    pub device: Arc<dyn Device>,
    flight: Mutex<Flight>,
    /// When the latest timed command ended.
    latest_end: AtomicU64,
}

#[derive(Default)]
struct Flight {
    /// In the order of the stream.
    commands: VecDeque<Issued>,
    /// The position of the first of them.
    first: u64,
    is_watched: bool,
}

impl Flight {
    fn end(&self) -> u64 {
        self.first + self.commands.len() as u64
    }
}

struct Issued {
    event: Arc<Event>,
    /// It keeps alive what the stream uses.
    work: Box<dyn Work>,
    start: Option<Arc<dyn Mark>>,
    end: Option<Arc<dyn Mark>>,
}

/// Where a command is in its stream.
#[derive(Clone)]
pub(crate) struct Ticket {
    position: u64,
    /// Present if the application has the command's event.
    pub mark: Option<Arc<dyn Mark>>,
}

impl Ticket {
    /// Such a command always has a mark.
    pub fn is_milestone(&self) -> bool {
        is_milestone(self.position)
    }
}

fn is_milestone(position: u64) -> bool {
    position % MARK_INTERVAL == MARK_INTERVAL - 1
}

/// The commands before `end` are over, all in the same way.
pub(crate) struct Progress {
    end: u64,
    outcome: Result<(), Failure>,
}

impl Progress {
    fn of(end: u64, is_over: Result<bool, Failure>) -> Option<Self> {
        (!matches!(is_over, Ok(false))).then(|| Self { end, outcome: is_over.map(drop) })
    }
}

impl Pipeline {
    pub fn new(device: Arc<dyn Device>) -> Self {
        Self { device, flight: Mutex::default(), latest_end: 0.into() }
    }

    pub fn stream(&self) -> &dyn Stream {
        self.device.stream().expect("a pipeline's device has a stream")
    }

    pub fn issue(&self, event: &Arc<Event>, mut work: Box<dyn Work>) -> Result<Ticket, Failure> {
        let stream = self.stream();
        let started = self.start(event, &mut *work);
        // What was issued before a failure may be using the work's memory.
        let start = started.inspect_err(|_| drop(stream.finish()))?;
        let mut flight = lock(&self.flight);
        let position = flight.end();
        let is_marked = event.is_public || is_milestone(position);
        let end = is_marked.then(|| stream.mark(start.is_some())).transpose()?;
        if !flight.is_watched {
            let queue = event.queue.as_ref().map_or_else(Weak::new, Arc::downgrade);
            flight.is_watched = stream.start_thread(Box::new(move || watch(&queue))).is_ok();
        }
        flight.commands.push_back(Issued { event: event.clone(), work, start, end: end.clone() });
        Ok(Ticket { position, mark: end })
    }

    /// Gives the mark before the work, if it is timed.
    fn start(&self, event: &Event, work: &mut dyn Work) -> Result<Option<Arc<dyn Mark>>, Failure> {
        let stream = self.stream();
        event.take_awaited_marks().iter().try_for_each(|mark| stream.follow(&**mark))?;
        let timed = || work.gather(stream).and_then(|()| stream.mark(true));
        let start = (event.is_public && event.is_timed()).then(timed).transpose()?;
        work.run(&*self.device)?;
        Ok(start)
    }

    pub fn wait_for(&self, ticket: &Ticket) -> Progress {
        match &ticket.mark {
            Some(mark) => Progress { end: ticket.position + 1, outcome: mark.wait() },
            None => {
                let end = lock(&self.flight).end();
                Progress { end, outcome: self.stream().finish() }
            }
        }
    }

    /// Whether the stream has passed its first milestone, unless that has only just been issued.
    pub fn poll_milestone(&self) -> Option<Progress> {
        let flight = lock(&self.flight);
        let end = (flight.first + 1).next_multiple_of(MARK_INTERVAL);
        let milestone =
            flight.commands.get((end - 1 - flight.first) as usize).filter(|_| end < flight.end())?;
        let mark = milestone.end.clone()?;
        drop(flight);
        Progress::of(end, mark.is_reached())
    }

    /// Whether the stream has passed its first mark, or else its last command.
    fn poll(&self) -> Option<Progress> {
        let flight = lock(&self.flight);
        flight.commands.front()?;
        let mut marks = (flight.first + 1..).zip(&flight.commands);
        let (marked, last) =
            (marks.find_map(|(end, command)| Some((end, command.end.clone()?))), flight.end());
        drop(flight);
        match marked {
            Some((end, mark)) => Progress::of(end, mark.is_reached()),
            None => Progress::of(last, self.stream().is_idle()),
        }
    }

    /// Takes the next command that is over, drops its work, and gives the status with which it ends.
    pub fn land(&self, queue: &Queue, progress: &Progress) -> Option<(Arc<Event>, cl_int)> {
        let mut flight = lock(&self.flight);
        let is_over = flight.first < progress.end;
        let Issued { event, work, start, end } = flight.commands.pop_front_if(|_| is_over)?;
        flight.first += 1;
        drop(flight);
        drop(work);
        let outcome = progress.outcome.clone().and_then(|()| match start.zip(end) {
            Some((start, end)) => end.times_from(&*start).map(|times| self.record(&event, times)),
            None => Ok(()),
        });
        Some((event, schedule::status_after(queue, outcome)))
    }

    /// The card's clock is only known to some microseconds, which must not turn the order of things round.
    fn record(&self, event: &Event, [start, end]: [u64; 2]) {
        let end = event.set_times(start.max(self.latest_end.load(Relaxed)), end.saturating_sub(start));
        self.latest_end.fetch_max(end, Relaxed);
    }
}

fn watch(queue: &Weak<Queue>) {
    let (mut first, mut end, mut since) = (0, 0, Instant::now());
    loop {
        thread::sleep((since.elapsed() / 16).clamp(SHORTEST_NAP, LONGEST_NAP));
        let Some(queue) = queue.upgrade() else { return };
        let Some(pipeline) = &queue.pipeline else { return };
        let mut flight = lock(&pipeline.flight);
        let (is_landing, is_issuing) = (flight.first != first, flight.end() != end);
        if is_landing || (is_issuing && first == end) {
            since = Instant::now();
        }
        (first, end) = (flight.first, flight.end());
        // While other threads are at work on the queue, asking the card would only get in their way.
        if is_landing || (is_issuing && since.elapsed() < LONGEST_NAP) {
            continue;
        }
        if flight.commands.is_empty() && since.elapsed() > PATIENCE {
            flight.is_watched = false;
            return;
        }
        drop(flight);
        while let Some(progress) = pipeline.poll() {
            schedule::land(&queue, pipeline, &progress);
        }
    }
}
