//! Runs one work-item until it ends or has to meet others.
//!
//! Nothing interrupts it. So an atomic is a load and a store, a lock is always free, and a work-item may wait
//! for any that comes before it.

use super::Result;
use super::code::{Meeting, Program, Query, Step};
use super::group::Group;
use super::memory::Heap;

/// Far more than any generated kernel makes.
const MOST_JUMPS: u32 = 1 << 20;

#[derive(Clone, Copy, Default)]
pub enum State {
    #[default]
    Ready,
    Waiting(Meeting),
    Done,
}

#[derive(Clone, Default)]
pub struct Item {
    pub registers: Vec<u64>,
    /// The linear local id.
    pub id: usize,
    pub next_step: usize,
    pub state: State,
    pub jumps: u32,
}

impl Item {
    pub fn run(&mut self, program: &Program, group: &Group, heap: &mut Heap) -> Result<()> {
        let values = &mut self.registers[..];
        self.state = loop {
            let step = &program.steps[self.next_step];
            self.next_step += 1;
            match *step {
                Step::Constant { to, bits } => values[to] = bits,
                Step::Move { to, from } => values[to] = values[from],
                Step::Binary { to, a, b, operation, ty } => {
                    let (a, b) = (values[a], values[b]);
                    let undefined = || format!("{operation:?} of {} and {} is undefined", a as i64, b as i64);
                    values[to] = operation.apply(ty, a, b).ok_or_else(undefined)?;
                }
                Step::Convert { to, from, source, target } => {
                    values[to] =
                        source.convert(values[from], target).ok_or("a float does not fit an integer")?;
                }
                Step::Reinterpret { to, from, ty } => values[to] = ty.wrap(values[from]),
                Step::Select { to, condition, then, otherwise } => {
                    values[to] = values[if values[condition] != 0 { then } else { otherwise }];
                }
                Step::Offset { to, pointer, index, scale } => {
                    let bytes = i128::from(values[index] as i64) * i128::from(scale);
                    values[to] = heap.offset(values[pointer], bytes)?;
                }
                Step::Load { to, ref access } => {
                    values[to] = heap.load(values[access.pointer], access, self.id)?
                }
                Step::Store { from, ref access } => {
                    heap.store(values[access.pointer], access, self.id, values[from])?;
                }
                Step::JumpIf { condition, is, .. } if (values[condition] != 0) != is => {}
                Step::Jump(target) | Step::JumpIf { target, .. } => {
                    (self.next_step, self.jumps) = (program.labels[target], self.jumps + 1);
                    if self.jumps > MOST_JUMPS {
                        return Err("a work-item does not end".into());
                    }
                }
                Step::Call { target, link } => {
                    (values[link], self.next_step) = (self.next_step as u64, program.labels[target]);
                }
                Step::Return { link } => self.next_step = values[link] as usize,
                Step::Query { to, query, dimension } => {
                    values[to] = answer(query, (values[dimension] as usize).min(3), group, self.id)? as u64;
                }
                Step::Meet(meeting) => break State::Waiting(meeting),
                Step::End => break State::Done,
            }
        };
        Ok(())
    }
}

fn answer(query: Query, dimension: usize, group: &Group, id: usize) -> Result<usize> {
    let Some(axis) = group.axes.get(dimension) else {
        return Ok(matches!(query, Query::GlobalSize | Query::LocalSize | Query::Groups).into());
    };
    let local_id = || group.axes[..dimension].iter().fold(id, |id, inner| id / inner.size) % axis.size;
    Ok(match query {
        Query::GlobalId => axis.offset + axis.group * axis.full_size + local_id(),
        Query::GlobalSize => axis.global_size,
        Query::GlobalOffset => axis.offset,
        _ if !group.is_given => return Err("the kernel asks about groups, but has no local size".into()),
        Query::LocalId => local_id(),
        Query::LocalSize => axis.size,
        Query::GroupId => axis.group,
        Query::Groups => axis.groups(),
        Query::LocalLinearId => id,
        Query::SubGroupLocalId => id % group.sub_group_size,
        Query::SubGroupId => id / group.sub_group_size,
        Query::SubGroupSize => {
            group.sub_group_size.min(group.items() - id / group.sub_group_size * group.sub_group_size)
        }
        Query::SubGroups => group.items().div_ceil(group.sub_group_size),
    })
}
