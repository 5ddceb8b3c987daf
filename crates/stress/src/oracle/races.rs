//! Finds data races, from a record of who last touched each byte, and when.
//!
//! Only barriers order accesses, whatever their fences, so what a lock protects has to be volatile.

/// Stands for several work-items that nothing orders.
const SEVERAL: u32 = u32::MAX;

/// A local id and a time. Time 0 is before the launch.
type Touch = [u32; 2];

/// A byte's last plain write, plain read and atomic access. As an array, it can be allocated as zero pages.
pub type History = [Touch; 3];

/// Time passes when a group starts, and at each barrier.
#[derive(Default)]
pub struct Clock {
    now: u32,
    group_start: u32,
    barrier: u32,
    sub_group_size: usize,
    sub_group_barriers: Vec<u32>,
}

impl Clock {
    pub fn start_group(&mut self, items: usize, sub_group_size: usize) {
        self.sub_group_size = sub_group_size;
        self.pass_barrier();
        self.group_start = self.now;
        self.sub_group_barriers.resize(items.div_ceil(self.sub_group_size), 0);
    }

    pub fn pass_barrier(&mut self) {
        self.now += 1;
        self.barrier = self.now;
    }

    pub fn pass_sub_group_barrier(&mut self, sub_group: usize) {
        self.now += 1;
        self.sub_group_barriers[sub_group] = self.now;
    }

    pub fn group_start(&self) -> u32 {
        self.group_start
    }

    /// Forgets what earlier groups did to a byte of local memory, and says whether this one has set it.
    pub fn renew(&self, history: &mut History) -> bool {
        history.iter_mut().filter(|[_, time]| *time < self.group_start).for_each(|touch| *touch = [0; 2]);
        history[0][1] != 0 || history[2][1] != 0
    }

    fn is_before(&self, [other, time]: Touch, item: usize) -> bool {
        let (other, sub_group) = (other as usize, |item: usize| item / self.sub_group_size);
        time == 0
            || time >= self.group_start
                && (other == item
                    || time < self.barrier
                    || sub_group(other) == sub_group(item) && time < self.sub_group_barriers[sub_group(item)])
    }

    /// Records an access by the work-item with this local id, and says whether it races with an earlier one.
    pub fn races(&self, history: &mut History, item: usize, writes: bool, is_atomic: bool) -> bool {
        let kind = if is_atomic { 2 } else { usize::from(!writes) };
        let is_ordered = history.map(|touch| self.is_before(touch, item));
        history[kind] = match history[kind] {
            _ if is_ordered[kind] => [item as u32, self.now],
            [_, time] => [SEVERAL, time],
        };
        (0..3).any(|earlier| !is_ordered[earlier] && (earlier != kind || kind == 0))
    }
}
