//! Matches helpers with tasks and with seats in jobs, and starts or wakes no more of them than are needed.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bulkhead_os::cores::Binding;
use bulkhead_os::sync::Mutex;
use bulkhead_os::threads;
use bulkhead_runtime::device::Task;

use super::Order;
use super::idle::{self, spin_until};
use super::job::Job;
use crate::stack;

/// How many helpers one thread rouses. Each of those rouses more, so nobody pays for all the system calls.
const FAN_OUT: usize = 2;
/// How long a waiting thread of the application gets to take a seat, before a sleeper is woken for it.
const ASSISTANT_GRACE: Duration = Duration::from_micros(1);

#[derive(Default)]
struct Board {
    tasks: VecDeque<Task>,
    /// Jobs with free seats, and the number of those.
    jobs: Vec<(Arc<Job>, usize)>,
}

impl Board {
    fn take_seat(&mut self, suits: impl Fn(&Job) -> bool) -> Option<Arc<Job>> {
        let index = self.jobs.iter().position(|(job, _)| suits(job))?;
        let (job, seats) = &mut self.jobs[index];
        *seats -= 1;
        Some(if *seats == 0 { self.jobs.remove(index).0 } else { Arc::clone(job) })
    }
}

#[derive(Default)]
pub struct Crew {
    board: Mutex<Board>,
    /// What the board holds, for those who look without the lock.
    open_tasks: AtomicUsize,
    open_seats: AtomicUsize,
    /// Changes whenever sleepers are to look at the board again.
    bell: AtomicU32,
    cores: OnceLock<&'static [usize]>,
    capacity: AtomicUsize,
    helpers: AtomicUsize,
    /// Helpers that will look at the board without being woken.
    watchers: AtomicUsize,
    sleepers: AtomicUsize,
    /// A thread of the application has offered help since the last job.
    assistant_near: AtomicBool,
}

impl Crew {
    /// Allows it at least `capacity` helpers, which keep to `cores`.
    pub fn equip(&self, capacity: usize, cores: Option<&'static [usize]>) {
        cores.into_iter().for_each(|cores| _ = self.cores.set(cores));
        if self.capacity.load(Relaxed) < capacity {
            self.capacity.fetch_max(capacity, Relaxed);
        }
    }

    pub fn spawn(&'static self, task: Task) {
        self.edit(|board| board.tasks.push_back(task));
        self.rouse();
    }

    pub fn offer(&'static self, job: &Arc<Job>, seats: usize) {
        if seats == 0 {
            return;
        }
        self.edit(|board| board.jobs.push((Arc::clone(job), seats)));
        if self.shortage() > 0 && self.assistant_near.swap(false, Relaxed) {
            spin_until(ASSISTANT_GRACE, || self.shortage() == 0);
        }
        self.rouse();
    }

    pub fn withdraw(&self, job: &Arc<Job>) {
        if self.open_seats.load(SeqCst) > 0 {
            self.edit(|board| board.jobs.retain(|(other, _)| !Arc::ptr_eq(other, job)));
        }
    }

    pub fn assist(&self) -> bool {
        if self.open_seats.load(Relaxed) == 0 {
            if !self.assistant_near.load(Relaxed) {
                self.assistant_near.store(true, Relaxed);
            }
            return false;
        }
        let seat = || self.edit(|board| board.take_seat(|job| job.order != Order::Ascending));
        stack::has_room_for_a_kernel().then(seat).flatten().is_some_and(|job| job.take_part(|| ()) > 0)
    }

    fn edit<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        let mut board = self.board.lock();
        let result = change(&mut board);
        self.open_tasks.store(board.tasks.len(), SeqCst);
        self.open_seats.store(board.jobs.iter().map(|(_, seats)| seats).sum(), SeqCst);
        result
    }

    fn demand(&self) -> usize {
        self.open_tasks.load(SeqCst) + self.open_seats.load(SeqCst)
    }

    fn shortage(&self) -> usize {
        self.demand().saturating_sub(self.watchers.load(SeqCst))
    }

    /// Whoever adds to the board or takes from it calls this, so demand never waits while a helper sleeps.
    fn rouse(&'static self) {
        let wanted = self.shortage().min(FAN_OUT);
        if wanted == 0 {
            return;
        }
        let sleepers = self.sleepers.load(SeqCst).min(wanted);
        if sleepers > 0 {
            self.bell.fetch_add(1, SeqCst);
            (0..sleepers).for_each(|_| atomic_wait::wake_one(&self.bell));
        }
        for _ in sleepers..wanted {
            let one_more = |helpers| (helpers < self.capacity.load(Relaxed)).then_some(helpers + 1);
            if self.helpers.fetch_update(Relaxed, Relaxed, one_more).is_err() {
                return;
            }
            self.watchers.fetch_add(1, SeqCst);
            if threads::spawn_with("bulkhead-cpu", |thread| thread.spawn(move || self.help())).is_err() {
                self.watchers.fetch_sub(1, SeqCst);
                self.helpers.fetch_sub(1, Relaxed);
            }
        }
    }

    /// The life of a helper, which starts as a watcher.
    fn help(&'static self) -> ! {
        let _binding = self.cores.get().map(|cores| Binding::to(cores));
        // One that was woken for nothing is one too many for the cores, and does not spin.
        let mut patience = Duration::ZERO;
        loop {
            if !spin_until(patience, || self.demand() > 0) {
                self.sleep();
                patience = Duration::ZERO;
                continue;
            }
            let (task, job) = self.edit(|board| match board.tasks.pop_front() {
                None => (None, board.take_seat(|_| true)),
                task => (task, None),
            });
            if task.is_none() && job.is_none() {
                continue;
            }
            self.watchers.fetch_sub(1, SeqCst);
            self.rouse();
            if let Some(task) = task {
                task();
            } else if let Some(job) = job {
                job.take_part(|| ());
            }
            self.watchers.fetch_add(1, SeqCst);
            patience = idle::SPIN;
        }
    }

    fn sleep(&self) {
        let rung = self.bell.load(SeqCst);
        self.sleepers.fetch_add(1, SeqCst);
        self.watchers.fetch_sub(1, SeqCst);
        if self.demand() == 0 {
            atomic_wait::wait(&self.bell, rung);
        }
        self.watchers.fetch_add(1, SeqCst);
        self.sleepers.fetch_sub(1, SeqCst);
    }
}
