//! Points in a stream, which are CUDA's events, and their times by the host's clock.

use std::any::Any;
use std::sync::{Arc, Mutex};

use bulkhead_runtime::clock;
use bulkhead_runtime::device::Failure;
use bulkhead_runtime::stream::Mark;

use crate::api::Handle;
use crate::card::{Card, Current, cuda};
use crate::lock;

const DISABLE_TIMING: u32 = 2;
/// CUDA gives intervals as floats, which stay exact to a tenth of a microsecond for this long.
const ANCHOR_LIFE_NANOSECONDS: u64 = 1_000_000_000;

#[derive(Default)]
pub struct Supply {
    /// Events that can be used again: those without a time, and those with one.
    spare: [Mutex<Vec<Handle>>; 2],
    /// A mark whose time the host knows.
    anchor: Mutex<Option<(Arc<CardMark>, u64)>>,
}

pub struct CardMark {
    card: &'static Card,
    pub event: Handle,
    is_timed: bool,
}

impl CardMark {
    pub fn new(card: &'static Card, stream: Handle, is_timed: bool) -> Result<Self, Failure> {
        let current = card.enter()?;
        let spare = lock(&card.marks.spare[usize::from(is_timed)]).pop();
        let mut event = spare.unwrap_or_default();
        if spare.is_none() {
            // SAFETY: the call gets room for its answer.
            unsafe { cuda!(current, cuEventCreate(&mut event, if is_timed { 0 } else { DISABLE_TIMING })) }?;
        }
        let mark = Self { card, event, is_timed };
        // SAFETY: both handles are alive.
        unsafe { cuda!(current, cuEventRecord(event, stream)) }.map(|()| mark)
    }

    pub fn of(mark: &dyn Mark) -> &Self {
        (mark as &dyn Any).downcast_ref().expect("a card's streams get only its own marks")
    }

    /// Negative if `other` came later. The current context's floating-point state is the standard one.
    fn nanoseconds_since(&self, other: &Self, current: &Current) -> Result<i64, Failure> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and the call gets room for its answer.
        unsafe { cuda!(current, cuEventElapsedTime(&mut milliseconds, other.event, self.event)) }?;
        Ok((f64::from(milliseconds) * 1e6) as i64)
    }

    fn anchor(&self, current: &Current) -> Result<(Arc<Self>, u64), Failure> {
        let mut anchor = lock(&self.card.marks.anchor);
        if let Some(fresh) = anchor.clone().filter(|(_, time)| clock::now() - time < ANCHOR_LIFE_NANOSECONDS)
        {
            return Ok(fresh);
        }
        let mark = Self::new(self.card, current.shared_stream, true)?;
        mark.wait()?;
        Ok(anchor.insert((Arc::new(mark), clock::now())).clone())
    }
}

impl Mark for CardMark {
    fn is_reached(&self) -> Result<bool, Failure> {
        let current = self.card.enter()?;
        // SAFETY: the event is alive.
        current.is_ready("cuEventQuery", unsafe { (current.api.cuEventQuery)(self.event) })
    }

    fn wait(&self) -> Result<(), Failure> {
        let current = self.card.enter()?;
        // SAFETY: the event is alive.
        unsafe { cuda!(current, cuEventSynchronize(self.event)) }
    }

    fn times_from(&self, start: &dyn Mark) -> Result<[u64; 2], Failure> {
        let (current, start) = (self.card.enter()?, Self::of(start));
        let (anchor, time) = self.anchor(&current)?;
        let begun = time.saturating_add_signed(start.nanoseconds_since(&anchor, &current)?);
        Ok([begun, begun.saturating_add_signed(self.nanoseconds_since(start, &current)?)])
    }
}

impl Drop for CardMark {
    fn drop(&mut self) {
        lock(&self.card.marks.spare[usize::from(self.is_timed)]).push(self.event);
    }
}
