//! The process's helper threads, which run tasks and share in jobs.
//!
//! The thread that owns a job works on it too, and could finish it alone. So helpers that are asleep,
//! busy or impossible to start cost a job speed, never progress.

mod crew;
mod idle;
mod job;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bulkhead_os::PerProcess;
use bulkhead_os::cores::Binding;
use bulkhead_os::sync::Mutex;
use bulkhead_runtime::device::Task;

use crew::Crew;
use job::Job;

/// Work shorter than this is over before a helper could take a useful chunk of it.
const BRIEF: Duration = Duration::from_micros(5);
/// What each thread that shares in a job adds to its time, by fighting over the same cache lines.
const SEAT_COST: Duration = Duration::from_micros(1);

/// Runs some chunks and tells whether that succeeded.
pub type Work<'a> = dyn Fn(Range<u32>) -> bool + Sync + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Any,
    /// In any order, and expected to take one thread this long. More help is called if it takes much longer.
    AnyWithin(Duration),
    /// One chunk at a time, none before all lower ones have been started. The work may wait for the host.
    Ascending,
}

/// The helpers of the whole device, or those of some of its cores.
#[derive(Clone, Copy)]
pub struct Team(Option<&'static Bound>);

struct Bound {
    cores: Vec<usize>,
    crew: PerProcess<Crew>,
}

impl Team {
    pub const ALL: Self = Self(None);

    /// The same for the same cores, since helpers never end. Whoever runs a job of this team is bound meanwhile too.
    pub fn on(cores: Vec<usize>) -> Self {
        static KNOWN: PerProcess<Mutex<Vec<&'static Bound>>> = PerProcess::new();
        let mut known = KNOWN.get().lock();
        let found = known.iter().copied().find(|bound| bound.cores == cores);
        Self(found.or_else(|| {
            known.push(Box::leak(Box::new(Bound { cores, crew: PerProcess::new() })));
            known.last().copied()
        }))
    }

    pub fn is_bound(self) -> bool {
        self.0.is_some()
    }

    /// This process's, allowed at least `capacity` helpers. It takes no lock that a fork could copy.
    fn crew(self, capacity: usize) -> &'static Crew {
        static UNBOUND: PerProcess<Crew> = PerProcess::new();
        let crew = self.0.map_or(&UNBOUND, |bound| &bound.crew).get();
        crew.equip(capacity, self.0.map(|bound| &bound.cores[..]));
        crew
    }

    /// Runs chunks `0..chunks` on at most `threads` threads, this one included.
    ///
    /// If all succeed, returns an estimate of the time that one thread would have taken.
    pub fn run(self, chunks: u32, threads: usize, order: Order, work: &Work<'_>) -> Option<Duration> {
        let _binding = self.0.map(|bound| Binding::to(&bound.cores));
        let start = Instant::now();
        let scaled = |time: Duration, done: u32| time.saturating_mul(chunks) / done.max(1);
        let mut done = 0;
        let mut alone = chunks <= 1 || threads <= 1;
        let mut expected = if let Order::AnyWithin(time) = order { time } else { Duration::MAX };
        if !alone && expected < BRIEF {
            // A small sample shows a wrong guess before much is lost.
            done = chunks.div_ceil(8);
            work(0..done).then_some(())?;
            expected = scaled(start.elapsed(), done);
            alone = expected < 4 * BRIEF;
        }
        if alone {
            return work(done..chunks).then(|| start.elapsed());
        }
        let crew = self.crew(threads);
        let most = threads.min((chunks - done) as usize);
        let threads = useful_threads(expected).min(most);
        // SAFETY: nothing below unwinds or returns before `wait`.
        let job = Arc::new(unsafe { Job::new(work, done..chunks, threads, order) });
        crew.offer(&job, threads - 1);
        let start = Instant::now();
        let mut reserve = most - threads;
        let own_chunks = job.take_part(|| {
            if reserve > 0 && start.elapsed() > expected.saturating_mul(2) {
                crew.offer(&job, std::mem::take(&mut reserve));
            }
        });
        let own_time = start.elapsed();
        crew.withdraw(&job);
        job.wait().then(|| if own_chunks > 0 { scaled(own_time, own_chunks) } else { start.elapsed() })
    }

    /// Has a helper run `task`. The pool grows to `threads` helpers if tasks keep that many busy.
    pub fn spawn(self, threads: usize, task: Task) {
        // Even on one core, a task that waits must not hold up every other.
        self.crew(threads.max(2)).spawn(task);
    }

    /// Has the calling thread share in a job, if one has room and any core will do. Tells whether it did.
    pub fn assist(self) -> bool {
        !self.is_bound() && self.crew(0).assist()
    }
}

/// The number for which `time / threads + threads * SEAT_COST` is least.
fn useful_threads(time: Duration) -> usize {
    usize::try_from((time.as_nanos() / SEAT_COST.as_nanos()).isqrt()).unwrap_or(usize::MAX).max(2)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
    use std::sync::{Barrier, mpsc};
    use std::thread;

    use super::*;

    fn each_chunk_runs_once(chunks: u32, threads: usize, order: Order) -> bool {
        let runs: Vec<_> = (0..chunks).map(|_| AtomicU32::new(0)).collect();
        let count = |chunks: Range<u32>| {
            chunks.into_iter().all(|chunk| runs[chunk as usize].fetch_add(1, Relaxed) == 0)
        };
        Team::ALL.run(chunks, threads, order, &count).is_some()
            && runs.iter().all(|runs| runs.load(Relaxed) == 1)
    }

    /// Returns only if `threads` threads are inside the job at the same time.
    fn meet(threads: usize, order: Order) -> bool {
        // Tests that run side by side must not hold each other's helpers.
        Team::ALL.crew(32);
        let barrier = Barrier::new(threads);
        Team::ALL
            .run(threads as u32, threads, order, &|chunks| {
                barrier.wait();
                chunks.len() == 1
            })
            .is_some()
    }

    #[test]
    fn jobs_from_several_threads_run_each_chunk_once() {
        thread::scope(|scope| {
            for order in
                [Order::Any, Order::AnyWithin(Duration::ZERO), Order::AnyWithin(2 * BRIEF), Order::Ascending]
            {
                scope.spawn(move || {
                    for chunks in 0..300 {
                        assert!(each_chunk_runs_once(chunks, 1 + chunks as usize % 7, order));
                    }
                });
            }
        });
    }

    #[test]
    fn sleeping_helpers_all_come_back() {
        for order in [Order::Any, Order::Ascending] {
            assert!(meet(7, order));
            thread::sleep(20 * idle::SPIN);
        }
    }

    #[test]
    fn a_job_that_outlasts_its_estimate_gets_every_thread() {
        Team::ALL.crew(32);
        let seen = std::sync::Mutex::new(std::collections::HashSet::new());
        let count = |also| {
            let mut seen = seen.lock().unwrap();
            seen.insert(also);
            seen.len()
        };
        // Chunks are slow until six threads have come, and far too many to run out before.
        let work = |_| {
            if count(thread::current().id()) < 6 {
                thread::sleep(Duration::from_millis(1));
            }
            true
        };
        assert_eq!(useful_threads(2 * BRIEF), 3);
        assert!(Team::ALL.run(1 << 19, 6, Order::AnyWithin(2 * BRIEF), &work).is_some());
        assert!(count(thread::current().id()) >= 6);
    }

    #[test]
    fn an_ascending_chunk_may_wait_for_the_one_before() {
        let next = AtomicU32::new(0);
        assert!(
            Team::ALL
                .run(50, 3, Order::Ascending, &|chunks| {
                    while next.load(Acquire) != chunks.start {
                        thread::yield_now();
                    }
                    next.swap(chunks.end, AcqRel) == chunks.start
                })
                .is_some()
        );
    }

    #[test]
    fn a_failure_or_panic_in_any_chunk_is_reported() {
        assert_eq!(Team::ALL.run(64, 3, Order::Any, &|chunks| !chunks.contains(&63)), None);
        assert_eq!(
            Team::ALL.run(64, 3, Order::Any, &|chunks| !chunks.contains(&40) || panic!("expected")),
            None
        );
    }

    #[test]
    fn tasks_overlap_and_may_share_their_work() {
        let (barrier, (sender, results)) = (std::sync::Arc::new(Barrier::new(2)), mpsc::channel());
        for _ in 0..2 {
            let (barrier, sender) = (barrier.clone(), sender.clone());
            let task = move || {
                barrier.wait();
                sender.send(each_chunk_runs_once(100, 2, Order::Any)).unwrap();
            };
            Team::ALL.spawn(2, Box::new(task));
        }
        assert_eq!(results.iter().take(2).collect::<Vec<_>>(), [true, true]);
    }

    #[test]
    fn a_forked_child_gets_helpers_of_its_own() {
        assert!(meet(3, Order::Any));
        let mut status = -1;
        // SAFETY: the child leaves through `_exit`, and an alarm ends it if it hangs.
        unsafe {
            match libc::fork() {
                0 => {
                    libc::alarm(60);
                    libc::_exit(i32::from(!meet(3, Order::Any)))
                }
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        assert_eq!(status, 0);
    }
}
