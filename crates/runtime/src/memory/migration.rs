//! Commands that move content without changing it: maps, unmaps and migrations.

use std::sync::Arc;

use super::residence::{Place, Use};
use super::{Memory, Rectangle, View};
use crate::Result;
use crate::device::{Device, Failure};
use crate::stream::Stream;
use crate::work::Work;

/// Where all memory is the host's, it only takes its turn.
pub struct Migration {
    /// Only those that can move.
    views: Vec<View>,
    /// Otherwise to the queue's device.
    is_to_host: bool,
    how: Use,
}

impl Migration {
    pub fn to_host(view: Option<View>, how: Use) -> Self {
        Self { views: Vec::from_iter(view.filter(View::can_move)), is_to_host: true, how }
    }

    pub fn of_objects(objects: &[Arc<Memory>], is_to_host: bool, how: Use) -> Result<Self> {
        let movable = objects.iter().filter(|memory| memory.residence.is_some());
        let views = movable.map(|memory| memory.view(&Rectangle::line(0, memory.addresses.len())));
        Ok(Self { views: views.collect::<Result<_>>()?, is_to_host, how })
    }

    fn waits_for_the_card(&self) -> bool {
        self.is_to_host && !self.views.is_empty()
    }
}

impl Work for Migration {
    fn is_brief(&self) -> bool {
        self.views.is_empty()
    }

    fn admit(&self, stream: &dyn Stream) -> std::result::Result<bool, Failure> {
        if !self.is_to_host {
            self.views.iter().try_for_each(|view| view.reserve(stream))?;
        }
        Ok(self.is_brief())
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        if self.waits_for_the_card() {
            device.catch_up()?;
        }
        let place = if self.is_to_host { Place::Host } else { Place::of(device.stream()) };
        self.views.iter().try_for_each(|view| view.bring(place, self.how))
    }
}
