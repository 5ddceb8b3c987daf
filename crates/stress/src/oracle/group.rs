//! Runs the groups in order, and lets their work-items meet at barriers and collective functions.

use super::Result;
use super::code::{Collective, Meeting, Program};
use super::item::{Item, State};
use super::memory::Heap;
use crate::case::Range;

/// A group's place along one dimension.
pub struct Axis {
    pub global_size: usize,
    pub offset: usize,
    pub group: usize,
    pub full_size: usize,
    /// Less than the full size in a short last group.
    pub size: usize,
}

impl Axis {
    pub fn groups(&self) -> usize {
        self.global_size.div_ceil(self.full_size)
    }
}

pub struct Group {
    pub axes: Vec<Axis>,
    /// The launch has a local size. Otherwise each work-item runs alone.
    pub is_given: bool,
    pub sub_group_size: usize,
}

impl Group {
    fn first(range: &Range, sub_group_size: usize) -> Self {
        let axis = |dimension: usize| {
            let (global_size, offset) = (range.global[dimension], range.offset[dimension]);
            let full_size = range.local.get(dimension).copied().unwrap_or(1);
            Axis { global_size, offset, group: 0, full_size, size: full_size.min(global_size) }
        };
        Self {
            axes: (0..range.global.len()).map(axis).collect(),
            is_given: !range.local.is_empty(),
            sub_group_size,
        }
    }

    /// Becomes the next group, if there is one.
    fn advance(&mut self) -> bool {
        self.axes.iter_mut().any(|axis| {
            axis.group = (axis.group + 1) % axis.groups();
            axis.size = axis.full_size.min(axis.global_size - axis.group * axis.full_size);
            axis.group > 0
        })
    }

    pub fn items(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }
}

pub fn launch(
    program: &Program,
    range: &Range,
    sub_group_size: usize,
    arguments: &[u64],
    heap: &mut Heap,
) -> Result<()> {
    let mut group = Group::first(range, sub_group_size);
    let mut initialiser = Item { registers: vec![0; program.registers], ..Item::default() };
    initialiser.run(program, &group, heap)?;
    let mut all_items = vec![initialiser; group.items()];
    loop {
        let items = &mut all_items[..group.items()];
        for (id, item) in items.iter_mut().enumerate() {
            (item.id, item.next_step, item.state, item.jumps) = (id, program.kernel, State::Ready, 0);
            for ((register, ty), value) in program.parameters.iter().zip(arguments) {
                item.registers[*register] = ty.wrap(*value);
            }
        }
        run_group(program, &group, items, heap)?;
        if !group.advance() {
            return Ok(());
        }
    }
}

fn run_group(program: &Program, group: &Group, items: &mut [Item], heap: &mut Heap) -> Result<()> {
    heap.clock.start_group(items.len(), group.sub_group_size);
    loop {
        for item in items.iter_mut().filter(|item| matches!(item.state, State::Ready)) {
            item.run(program, group, heap)?;
        }
        let mut has_met = false;
        for (index, sub_group) in items.chunks_mut(group.sub_group_size).enumerate() {
            let Some((step, meeting)) = earliest_meeting(sub_group, true) else { continue };
            meet(sub_group, step, meeting)?;
            has_met = true;
            if meeting.collective == Collective::Barrier {
                heap.clock.pass_sub_group_barrier(index);
            }
        }
        if has_met {
            continue;
        }
        let Some((step, meeting)) = earliest_meeting(items, false) else { return Ok(()) };
        if items.iter().any(|item| !matches!(item.state, State::Done) && item.next_step != step) {
            return Err("work-items wait at different barriers".into());
        }
        meet(items, step, meeting)?;
        if meeting.collective == Collective::Barrier {
            heap.clock.pass_barrier();
        }
    }
}

/// Those that are behind go first, so that the arms of a branch join again.
fn earliest_meeting(items: &[Item], is_of_sub_group: bool) -> Option<(usize, Meeting)> {
    let awaited = |item: &Item| match item.state {
        State::Waiting(meeting) if meeting.is_of_sub_group == is_of_sub_group => {
            Some((item.next_step, meeting))
        }
        _ => None,
    };
    items.iter().filter_map(awaited).min_by_key(|(step, _)| *step)
}

fn meet(items: &mut [Item], step: usize, meeting: Meeting) -> Result<()> {
    let is_here = |item: &Item| matches!(item.state, State::Waiting(_)) && item.next_step == step;
    let values: Vec<_> =
        items.iter().map(|item| is_here(item).then(|| item.registers[meeting.value])).collect();
    if values.contains(&None) && !meeting.allows_absence {
        return Err("some work-items miss a collective function".into());
    }
    for (place, item) in items.iter_mut().enumerate().filter(|(place, _)| values[*place].is_some()) {
        let result = result(meeting, &values, place, item.registers[meeting.argument] as usize);
        item.registers[meeting.to] = result.ok_or("a collective function's result is undefined")?;
        item.state = State::Ready;
    }
    Ok(())
}

/// What the work-item at this place gets, from the values of those that are present.
fn result(meeting: Meeting, values: &[Option<u64>], place: usize, argument: usize) -> Option<u64> {
    let combine = |operation: super::arithmetic::Operation, values: &[Option<u64>]| {
        let mut present = values.iter().flatten().copied();
        let first = present.next().unwrap_or(operation.identity(meeting.ty));
        present.try_fold(first, |sum, value| operation.apply(meeting.ty, sum, value))
    };
    match meeting.collective {
        Collective::Barrier => Some(0),
        Collective::Reduce(operation) => combine(operation, values),
        Collective::ReduceCluster(operation) => {
            let cluster = place.checked_div(argument)?;
            combine(operation, values.chunks(argument).nth(cluster)?)
        }
        Collective::Inclusive(operation) => combine(operation, &values[..=place]),
        Collective::Exclusive(operation) => combine(operation, &values[..place]),
        Collective::Pick => *values.get(argument)?,
        Collective::First => values.iter().flatten().next().copied(),
        Collective::Ballot => {
            Some(values.iter().rev().fold(0, |bits, vote| bits << 1 | u64::from(vote.unwrap_or(0) != 0)))
        }
    }
}
