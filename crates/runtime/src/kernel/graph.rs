//! The commands and events of one [family](super::family): what waits for what, and when each is complete.

use std::mem;

use crate::device_queue::MOST_EVENTS;
use crate::enqueuer::{EventCall, Refusal};

pub(super) type NodeId = u32;

/// A command or a user event. Its place is used again once it is complete and no kernel holds it.
struct Node<C> {
    /// Tells it from the others that have had its place. It is odd, so that no handle is 0.
    serial: u32,
    /// Those of kernels.
    references: u32,
    is_user_event: bool,
    parent: Option<NodeId>,
    /// Until it starts. A marker has none.
    command: Option<C>,
    /// The queue, and what it takes of that until it starts.
    charge: Option<(usize, usize)>,
    /// The events of its wait list that are not complete.
    blockers: usize,
    /// Itself, and its children that are not complete.
    unfinished: usize,
    has_failed: bool,
    dependents: Vec<NodeId>,
    /// Its start, its end, and that of its last descendant.
    times: [u64; 3],
    captures: Vec<Box<dyn FnOnce([u64; 2]) + Send>>,
}

pub(super) struct Graph<C> {
    nodes: Vec<Node<C>>,
    free: Vec<NodeId>,
    ready: Vec<NodeId>,
    /// The bytes that each queue has left.
    room: Vec<usize>,
    held_events: u32,
    waiting_commands: usize,
    has_terminated: bool,
}

impl<C> Node<C> {
    fn new(serial: u32) -> Self {
        Self {
            serial,
            references: 0,
            is_user_event: false,
            parent: None,
            command: None,
            charge: None,
            blockers: 0,
            unfinished: 1,
            has_failed: false,
            dependents: Vec::new(),
            times: [0; 3],
            captures: Vec::new(),
        }
    }

    fn durations(&self) -> [u64; 2] {
        [self.times[1], self.times[2]].map(|end| end.saturating_sub(self.times[0]))
    }
}

impl<C> Graph<C> {
    pub fn new(queue_bytes: Vec<usize>) -> Self {
        let (nodes, free, ready) = Default::default();
        Self {
            nodes,
            free,
            ready,
            room: queue_bytes,
            held_events: 0,
            waiting_commands: 0,
            has_terminated: false,
        }
    }

    fn node(&mut self, id: NodeId) -> &mut Node<C> {
        &mut self.nodes[id as usize]
    }

    fn find(&self, event: u64) -> Option<NodeId> {
        let node = self.nodes.get(event as NodeId as usize)?;
        (u64::from(node.serial) == event >> 32 && node.references > 0).then_some(event as NodeId)
    }

    /// With its event's handle, which is positive, or 0 if none is wanted.
    fn add(&mut self, wants_event: bool) -> Result<(NodeId, u64), Refusal> {
        if wants_event && self.held_events == MOST_EVENTS {
            return Err(Refusal::EventAllocationFailure);
        }
        let id = match self.free.pop() {
            Some(id) => id,
            None => {
                self.nodes.try_reserve(1).or(Err(Refusal::OutOfResources))?;
                self.nodes.push(Node::new(1));
                NodeId::try_from(self.nodes.len() - 1).or(Err(Refusal::OutOfResources))?
            }
        };
        self.held_events += u32::from(wants_event);
        let node = self.node(id);
        *node = Node { references: wants_event.into(), ..Node::new((node.serial + 2) & i32::MAX as u32) };
        Ok((id, if wants_event { u64::from(node.serial) << 32 | u64::from(id) } else { 0 }))
    }

    pub fn add_user_event(&mut self) -> Result<u64, Refusal> {
        let (id, event) = self.add(true)?;
        self.node(id).is_user_event = true;
        Ok(event)
    }

    pub fn add_command(
        &mut self,
        parent: Option<NodeId>,
        command: Option<C>,
        (queue, bytes): (usize, usize),
        wait_list: &[u64],
        wants_event: bool,
    ) -> Result<u64, Refusal> {
        let earlier: Option<Vec<NodeId>> = wait_list.iter().map(|event| self.find(*event)).collect();
        let earlier = earlier.ok_or(Refusal::InvalidWaitList)?;
        let room = self.room[queue].checked_sub(bytes).ok_or(Refusal::QueueFull)?;
        let (id, event) = self.add(wants_event)?;
        (self.room[queue], self.waiting_commands) = (room, self.waiting_commands + 1);
        parent.into_iter().for_each(|parent| self.node(parent).unfinished += 1);
        let (mut blockers, mut has_failed) = (0, false);
        for earlier in earlier {
            match self.node(earlier) {
                complete @ Node { unfinished: 0, .. } => has_failed |= complete.has_failed,
                pending => {
                    pending.dependents.push(id);
                    blockers += 1;
                }
            }
        }
        let node = self.node(id);
        (node.parent, node.command, node.charge) = (parent, command, Some((queue, bytes)));
        (node.blockers, node.has_failed) = (blockers, has_failed);
        self.ready.extend((blockers == 0).then_some(id));
        Ok(event)
    }

    /// The latest commands that nothing blocks. Markers, and commands after a failed event, end here.
    pub fn take_ready(&mut self, most: usize) -> Vec<(NodeId, C)> {
        let mut taken = Vec::new();
        while taken.len() < most
            && let Some(id) = self.ready.pop()
        {
            let node = self.node(id);
            let (command, charge, has_failed) = (node.command.take(), node.charge.take(), node.has_failed);
            charge.into_iter().for_each(|(queue, bytes)| self.room[queue] += bytes);
            self.waiting_commands -= 1;
            self.has_terminated |= has_failed;
            match command.filter(|_| !has_failed) {
                Some(command) => taken.push((id, command)),
                None => self.count_off(id),
            }
        }
        taken.reverse();
        taken
    }

    pub fn end_run(&mut self, id: NodeId, [start, end]: [u64; 2], succeeded: bool) {
        let node = self.node(id);
        node.times = [start, end, end.max(node.times[2])];
        node.has_failed |= !succeeded;
        self.count_off(id);
    }

    /// The node itself or one of its children has ended. A loop, since blocks may nest to any depth.
    fn count_off(&mut self, mut id: NodeId) {
        loop {
            let node = self.node(id);
            node.unfinished -= 1;
            if node.unfinished > 0 {
                return;
            }
            let (parent, has_failed, end, is_held) =
                (node.parent, node.has_failed, node.times[2], node.references > 0);
            mem::take(&mut node.captures).into_iter().for_each(|capture| capture(node.durations()));
            for later in mem::take(&mut node.dependents) {
                let node = self.node(later);
                (node.blockers, node.has_failed) = (node.blockers - 1, node.has_failed || has_failed);
                let is_ready = node.blockers == 0;
                self.ready.extend(is_ready.then_some(later));
            }
            self.free.extend((!is_held).then_some(id));
            let Some(parent) = parent else { return };
            let node = self.node(parent);
            (node.has_failed, node.times[2]) = (node.has_failed || has_failed, node.times[2].max(end));
            id = parent;
        }
    }

    pub fn on_event(&mut self, event: u64, call: EventCall) -> bool {
        let Some(id) = self.find(event) else { return false };
        let node = self.node(id);
        let is_complete = node.unfinished == 0;
        match call {
            EventCall::IsValid => {}
            EventCall::Retain => node.references = node.references.saturating_add(1),
            EventCall::Release => {
                node.references -= 1;
                if node.references == 0 {
                    self.held_events -= 1;
                    self.free.extend(is_complete.then_some(id));
                }
            }
            EventCall::SetStatus(status @ ..=0) if node.is_user_event && !is_complete => {
                node.has_failed = status < 0;
                self.count_off(id);
            }
            EventCall::SetStatus(_) => {}
            EventCall::CaptureTimes(capture) if is_complete => capture(node.durations()),
            EventCall::CaptureTimes(capture) => node.captures.push(capture),
        }
        true
    }

    /// Why the family has failed, once nothing is ready or running.
    pub fn fault(&self) -> Option<&'static str> {
        if self.waiting_commands > 0 {
            return Some(
                "a block that a kernel enqueued waits for an event that nothing is left to complete",
            );
        }
        self.has_terminated.then_some(
            "a block that a kernel enqueued was dropped, since an event of its wait list has failed",
        )
    }
}
