//! Commands that move content without changing it: maps, unmaps and migrations.

use std::sync::Arc;

use super::residence::{Place, Use};
use super::{Memory, Rectangle, Transfer, View};
use crate::Result;
use crate::device::{Device, Failure};
use crate::stream::Stream;
use crate::work::Work;

/// Where all memory is the host's, it only takes its turn.
#[derive(Default)]
pub struct Migration {
    /// Only those that can move.
    views: Vec<(View, Use)>,
    /// Otherwise to the queue's device.
    is_to_host: bool,
    /// Between SVM on a GPU and its mirror.
    mirroring: Option<Transfer>,
}

impl Migration {
    pub fn to_host(view: Option<View>, how: Use) -> Self {
        let views = Vec::from_iter(view.filter(View::can_move).map(|view| (view, how)));
        Self { views, is_to_host: true, mirroring: None }
    }

    pub fn of_objects(objects: &[Arc<Memory>], is_to_host: bool, how: Use) -> Result<Self> {
        let movable = objects.iter().filter(|memory| memory.residence.is_some());
        let views =
            movable.map(|memory| Ok((memory.view(&Rectangle::line(0, memory.addresses.len()))?, how)));
        Ok(Self { views: views.collect::<Result<_>>()?, is_to_host, mirroring: None })
    }

    pub(super) fn to_mirror(on_gpu: View) -> Self {
        let mirror = on_gpu.outline();
        Self { mirroring: Some(Transfer::new(on_gpu, mirror)), ..Self::default() }
    }

    pub(super) fn from_mirror(on_gpu: View) -> Self {
        Self { mirroring: Some(Transfer::new(on_gpu.outline(), on_gpu)), ..Self::default() }
    }

    fn waits_for_the_gpu(&self) -> bool {
        self.is_to_host && !self.views.is_empty()
    }
}

impl Work for Migration {
    fn is_brief(&self) -> bool {
        self.views.is_empty() && self.mirroring.is_none()
    }

    fn admit(&self, stream: &dyn Stream) -> std::result::Result<bool, Failure> {
        if !self.is_to_host {
            self.views.iter().try_for_each(|(view, _)| view.reserve(stream))?;
        }
        Ok(self.is_brief())
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        if self.waits_for_the_gpu() {
            device.catch_up()?;
        }
        let place = if self.is_to_host { Place::Host } else { Place::of(device.stream()) };
        self.views.iter().try_for_each(|(view, how)| view.bring(place, *how))?;
        self.mirroring.as_mut().map_or(Ok(()), |transfer| transfer.run(device))
    }
}
