//! Times two plans for one kernel against each other, where the cost model cannot know which is faster.
//!
//! A launch cannot be repeated, but both plans compute the same. So they take turns at the chunks of real launches, and
//! change places from one launch to the next, which evens out chunks of different length.

use std::sync::OnceLock;
use std::time::Duration;

use bulkhead_backend::variants::Loaded;
use bulkhead_builder::HotNotes;
use bulkhead_os::sync::Mutex;

/// A verdict needs this many chunks and this much time, in an even number of launches.
const LEAST_CHUNKS: u32 = 16;
const LEAST_TIME: Duration = Duration::from_millis(20);
/// The share of the time within which the rival has to stay. A near tie is noise.
const WINNING_SHARE: f64 = 0.9;

pub struct Contest<C> {
    pub rival: C,
    notes: HotNotes<'static>,
    score: Mutex<Score>,
    rival_has_won: OnceLock<bool>,
}

#[derive(Default)]
struct Score {
    launches: u32,
    chunks: u32,
    /// The first plan's, then the rival's.
    times: [Duration; 2],
}

impl Score {
    /// Whether the rival has won, once that can be said.
    fn add(&mut self, chunks: u32, times: [Duration; 2]) -> Option<bool> {
        (self.launches, self.chunks) = (self.launches + 1, self.chunks.saturating_add(chunks));
        let [first, rival] = [0, 1].map(|side| self.times[side] + times[side]);
        self.times = [first, rival];
        let is_enough =
            self.launches.is_multiple_of(2) && self.chunks >= LEAST_CHUNKS && first + rival >= LEAST_TIME;
        is_enough.then(|| rival < first.mul_f64(WINNING_SHARE))
    }
}

impl<C: Loaded> Contest<C> {
    pub fn new(rival: C, notes: HotNotes<'static>) -> Self {
        Self { rival, notes, score: Mutex::default(), rival_has_won: OnceLock::new() }
    }

    /// `None` while the contest goes on.
    pub fn rival_has_won(&self) -> Option<bool> {
        self.rival_has_won.get().copied()
    }

    /// The rival runs the chunks whose number, plus this, is odd.
    pub fn turn(&self) -> u32 {
        self.score.lock().launches % 2
    }

    pub fn record(&self, chunks: u32, times: [Duration; 2]) {
        let verdict = self.score.lock().add(chunks, times);
        if verdict.is_some_and(|has_won| self.rival_has_won.set(has_won).is_ok() && has_won) {
            self.notes.add(self.rival.requested());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_both_turns_enough_work_and_a_clear_lead() {
        let verdicts = |chunks, launches: &[[u64; 2]]| {
            let mut score = Score::default();
            Vec::from_iter(launches.iter().map(|times| score.add(chunks, times.map(Duration::from_millis))))
        };
        assert_eq!(verdicts(64, &[[90, 10], [10, 60]]), [None, Some(true)]);
        assert_eq!(verdicts(64, &[[90, 10], [10, 85]]), [None, Some(false)]);
        assert_eq!(verdicts(64, &[[5, 1]; 4]), [None, None, None, Some(true)]);
        assert_eq!(verdicts(2, &[[50, 10]; 2]), [None, None]);
    }
}
