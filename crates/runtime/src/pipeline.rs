//! The commands of a queue that have been issued to its stream, and have yet to end.
//!
//! A thread that waits for one ends it, and one that issues many ends some now and then. A watcher ends the rest.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use bulkhead_os::sync::Mutex;
use opencl_sys::*;

use crate::device::{Device, Failure};
use crate::stream::{Mark, Stream};
use crate::work::Work;
use crate::{Error, Event, Queue, schedule};

/// A mark costs the GPU time, so commands without an event get one only this often.
const MARK_INTERVAL: u64 = 64;
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(2);
const DOZE: Duration = Duration::from_millis(20);
/// The watcher leaves when the stream has been empty for this long.
const PATIENCE: Duration = Duration::from_secs(5);
/// Ample for another thread to free memory.
const PATIENCE_FOR_ROOM: Duration = Duration::from_secs(1);

pub(crate) struct Pipeline {
    /// The queue's device, with a stream of its own.
    pub device: Arc<dyn Device>,
    flight: Mutex<Flight>,
    /// When the latest timed command ended.
    latest_end: AtomicU64,
    /// The commands that have left the flight, and whose work has yet to be dropped.
    landing: AtomicUsize,
}

#[derive(Default)]
struct Flight {
    /// In the order of the stream.
    commands: VecDeque<Issued>,
    /// The position of the first of them.
    first: u64,
    /// The position after the latest command whose event the application has.
    public_end: u64,
    is_watched: bool,
    /// The watcher, while it has no such command to look after.
    dozer: Option<Thread>,
}

impl Flight {
    fn end(&self) -> u64 {
        self.first + self.commands.len() as u64
    }
}

struct Issued {
    event: Option<Arc<Event>>,
    /// It keeps alive what the stream uses.
    work: Box<dyn Work>,
    start: Option<Arc<dyn Mark>>,
    end: Option<Arc<dyn Mark>>,
    /// The application may release it first.
    _queue: Arc<Queue>,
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
        Self { device, flight: Mutex::default(), latest_end: 0.into(), landing: 0.into() }
    }

    pub fn stream(&self) -> &dyn Stream {
        self.device.stream().expect("a pipeline's device has a stream")
    }

    /// Runs the part of an enqueue that allocates on the GPU. If that is full, earlier commands may be holding
    /// objects which the application has released, so it waits for them and tries again.
    pub fn with_room<T>(
        &self,
        queue: &Queue,
        allocate: impl Fn(&dyn Stream) -> Result<T, Failure>,
    ) -> crate::Result<T> {
        let stream = self.stream();
        let outcome = stream.check().and_then(|()| {
            allocate(stream).or_else(|_| {
                schedule::land_within_enqueue(queue, self, &self.wait_for_all());
                let since = Instant::now();
                while self.landing.load(Relaxed) != 0 && since.elapsed() < PATIENCE_FOR_ROOM {
                    thread::sleep(SHORTEST_NAP);
                }
                allocate(stream)
            })
        });
        outcome.map_err(|Failure(why)| {
            queue.context.report(&why);
            Error::new(
                if stream.check().is_ok() { CL_MEM_OBJECT_ALLOCATION_FAILURE } else { CL_OUT_OF_RESOURCES },
                why,
            )
        })
    }

    /// A command that nothing can wait for needs no event.
    pub fn issue(
        &self,
        queue: &Arc<Queue>,
        event: Option<&Arc<Event>>,
        mut work: Box<dyn Work>,
    ) -> Result<Ticket, Failure> {
        let (stream, is_public) = (self.stream(), event.is_some_and(|event| event.is_public));
        let started = event.map_or(Ok(None), |event| self.start(event, &*work));
        let issued = started.and_then(|start| work.run(&*self.device).map(|()| start));
        // What was issued before a failure may be using the work's memory.
        let start = issued.inspect_err(|_| drop(stream.finish()))?;
        let mut flight = self.flight.lock();
        let position = flight.end();
        let end = (is_public || is_milestone(position)).then(|| stream.mark(start.is_some())).transpose()?;
        if !flight.is_watched {
            let queue = Arc::downgrade(queue);
            flight.is_watched = stream.start_thread(Box::new(move || watch(&queue))).is_ok();
        }
        if is_public {
            flight.public_end = position + 1;
            flight.dozer.take().inspect(|watcher| watcher.unpark());
        }
        flight.commands.push_back(Issued {
            event: event.cloned(),
            work,
            start,
            end: end.clone(),
            _queue: queue.clone(),
        });
        Ok(Ticket { position, mark: end })
    }

    /// Issues what comes before an event's work, and gives the mark there if it is timed.
    fn start(&self, event: &Event, work: &dyn Work) -> Result<Option<Arc<dyn Mark>>, Failure> {
        let stream = self.stream();
        event.take_awaited_marks().iter().try_for_each(|mark| stream.follow(&**mark))?;
        let timed = || work.gather(stream).and_then(|()| stream.mark(true));
        (event.is_public && event.is_timed()).then(timed).transpose()
    }

    pub fn wait_for(&self, ticket: &Ticket) -> Progress {
        match &ticket.mark {
            Some(mark) => Progress { end: ticket.position + 1, outcome: mark.wait() },
            None => self.wait_for_all(),
        }
    }

    pub fn wait_for_all(&self) -> Progress {
        let flight = self.flight.lock();
        let (end, is_empty) = (flight.end(), flight.commands.is_empty());
        drop(flight);
        Progress { end, outcome: if is_empty { Ok(()) } else { self.stream().finish() } }
    }

    /// Whether the stream has passed its first milestone, unless that has only just been issued.
    pub fn poll_milestone(&self) -> Option<Progress> {
        let flight = self.flight.lock();
        let end = (flight.first + 1).next_multiple_of(MARK_INTERVAL);
        let milestone =
            flight.commands.get((end - 1 - flight.first) as usize).filter(|_| end < flight.end())?;
        let mark = milestone.end.clone()?;
        drop(flight);
        Progress::of(end, mark.is_reached())
    }

    /// Whether the stream has passed its first mark, or else its last command.
    fn poll(&self) -> Option<Progress> {
        let flight = self.flight.lock();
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

    /// Drops the work of the commands that are over, up to the next that has an event, which it gives with the
    /// status that it ends with.
    pub fn land(&self, queue: &Queue, progress: &Progress) -> Option<(Arc<Event>, cl_int)> {
        loop {
            let mut flight = self.flight.lock();
            let is_over = flight.first < progress.end;
            let Issued { event, work, start, end, .. } = flight.commands.pop_front_if(|_| is_over)?;
            flight.first += 1;
            self.landing.fetch_add(1, Relaxed);
            drop(flight);
            drop(work);
            self.landing.fetch_sub(1, Relaxed);
            let outcome = progress.outcome.clone().and_then(|()| match (&event, start, end) {
                (Some(event), Some(start), Some(end)) => {
                    end.times_from(&*start).map(|times| self.record(event, times))
                }
                _ => Ok(()),
            });
            let status = schedule::status_after(queue, outcome);
            if let Some(event) = event {
                return Some((event, status));
            }
        }
    }

    /// The GPU's clock is only known to some microseconds, which must not turn the order of things round.
    fn record(&self, event: &Event, [start, end]: [u64; 2]) {
        let end = event.set_times(start.max(self.latest_end.load(Relaxed)), end.saturating_sub(start));
        self.latest_end.fetch_max(end, Relaxed);
    }
}

/// Tells a watcher what other threads have done since it last looked.
#[derive(Clone, Copy, Default)]
struct Sighting {
    first: u64,
    end: u64,
}

fn watch(queue: &Weak<Queue>) {
    let (mut seen, mut since, mut nap) = (Sighting::default(), Instant::now(), Duration::ZERO);
    loop {
        thread::park_timeout(nap);
        let Some(queue) = queue.upgrade() else { return };
        let Some(pipeline) = &queue.pipeline else { return };
        let mut flight = pipeline.flight.lock();
        let now = Sighting { first: flight.first, end: flight.end() };
        let (is_landing, is_issuing) = (now.first != seen.first, now.end != seen.end);
        if is_landing || (is_issuing && seen.first == seen.end) {
            since = Instant::now();
        }
        // Nobody can tell how soon a command without an event ends.
        let is_urgent = flight.public_end > seen.first;
        flight.dozer = (!is_urgent).then(thread::current);
        nap = if is_urgent { (since.elapsed() / 16).clamp(SHORTEST_NAP, LONGEST_NAP) } else { DOZE };
        seen = now;
        // While other threads are at work on the queue, asking the GPU would only get in their way.
        if is_landing || (is_issuing && since.elapsed() < LONGEST_NAP) {
            continue;
        }
        if flight.commands.is_empty() && since.elapsed() > PATIENCE {
            (flight.is_watched, flight.dozer) = (false, None);
            return;
        }
        drop(flight);
        while let Some(progress) = pipeline.poll() {
            schedule::land(&queue, pipeline, &progress);
        }
    }
}
