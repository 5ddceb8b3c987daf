//! The buffers and variables. A pointer holds the number of its object, so every access is checked.

use super::Result;
use super::code::{Access, Space, Variable};
use super::races::{Clock, History};
use crate::case::Case;

const OFFSET_BITS: u32 = 40;
/// Past this, the search for races would take longer than all the rest.
const MOST_ITEMS_WATCHED: usize = 1 << 14;

/// The start of an object. The case's memories come first, and then the program's variables.
pub fn address(object: usize) -> u64 {
    (object as u64 + 1) << OFFSET_BITS
}

struct Object {
    name: String,
    space: Space,
    size: usize,
    islands: Vec<usize>,
    island_bytes: usize,
    /// One, or for a private variable one for each local id.
    copies: Vec<Storage>,
}

#[derive(Default)]
struct Storage {
    bytes: Vec<u8>,
    /// Of shared memory.
    histories: Vec<History>,
    /// Of private memory: when the group began that last set each byte.
    set_in: Vec<u32>,
}

pub struct Heap {
    objects: Vec<Object>,
    watches_races: bool,
    pub clock: Clock,
}

impl Heap {
    pub fn new(case: &Case, variables: &[Variable]) -> Self {
        let given = case.memories.iter().map(|memory| Object {
            name: memory.name.clone(),
            space: Space::Global,
            size: memory.size,
            islands: memory.islands.clone(),
            island_bytes: memory.bytes,
            copies: vec![Storage { bytes: memory.content(address), ..Storage::default() }],
        });
        let declared = variables.iter().map(|variable| Object {
            name: variable.name.clone(),
            space: variable.space,
            size: variable.size,
            islands: vec![0],
            island_bytes: variable.size,
            copies: Vec::new(),
        });
        let watches_races = case.range.items() <= MOST_ITEMS_WATCHED;
        Self { objects: given.chain(declared).collect(), watches_races, clock: Clock::default() }
    }

    pub fn into_contents(self, count: usize) -> Vec<Vec<u8>> {
        self.objects.into_iter().take(count).map(|mut object| object.copies.remove(0).bytes).collect()
    }

    fn split(&self, pointer: u64) -> Result<(usize, usize)> {
        let object = ((pointer >> OFFSET_BITS) as usize).wrapping_sub(1);
        let offset = (pointer % (1 << OFFSET_BITS)) as usize;
        if object < self.objects.len() { Ok((object, offset)) } else { Err("a pointer to nothing".into()) }
    }

    /// A pointer may not leave its object, even for a while.
    pub fn offset(&self, pointer: u64, bytes: i128) -> Result<u64> {
        let (object, offset) = self.split(pointer)?;
        let Object { name, size, .. } = &self.objects[object];
        match (0..=*size as i128).contains(&(offset as i128 + bytes)) {
            true => Ok(pointer.wrapping_add(bytes as u64)),
            false => Err(format!("a pointer leaves `{name}`")),
        }
    }

    /// `item` is the linear local id.
    pub fn load(&mut self, pointer: u64, access: &Access, item: usize) -> Result<u64> {
        let bytes = self.reach(pointer, access, item, false)?;
        Ok(access.ty.wrap(bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte))))
    }

    pub fn store(&mut self, pointer: u64, access: &Access, item: usize, value: u64) -> Result<()> {
        let bytes = self.reach(pointer, access, item, true)?;
        bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
        Ok(())
    }

    fn reach(&mut self, pointer: u64, access: &Access, item: usize, writes: bool) -> Result<&mut [u8]> {
        let (object, offset) = self.split(pointer + access.offset as u64)?;
        let Object { name, space, islands, island_bytes, copies, .. } = &mut self.objects[object];
        let fault = |what: &str| format!("{what} at byte {offset} of `{name}`");
        let length = access.ty.bytes();
        let holds = |start: &usize| *start <= offset && offset + length <= start + *island_bytes;
        let island = islands.iter().position(holds).ok_or_else(|| fault("a stray access"))?;
        let start = island * *island_bytes + offset - islands[island];
        let span = start..start + length;

        let copy = if *space == Space::Private { item } else { 0 };
        while copies.len() <= copy {
            let set_in = vec![0; if *space == Space::Private { *island_bytes } else { 0 }];
            copies.push(Storage { bytes: vec![0; *island_bytes], set_in, histories: Vec::new() });
        }
        let (storage, clock) = (&mut copies[copy], &self.clock);
        if *space == Space::Private {
            let set_in = &mut storage.set_in[span.clone()];
            if writes {
                set_in.fill(clock.group_start());
            } else if set_in.iter().any(|time| *time != clock.group_start()) {
                return Err(fault("a read of what was never set"));
            }
        } else if self.watches_races {
            if storage.histories.is_empty() {
                storage.histories = vec![History::default(); storage.bytes.len()];
            }
            for history in &mut storage.histories[span.clone()] {
                if *space == Space::Local && !clock.renew(history) && !writes {
                    return Err(fault("a read of what was never set"));
                } else if clock.races(history, item, writes, access.is_atomic) {
                    return Err(fault("a data race"));
                }
            }
        }
        Ok(&mut storage.bytes[span])
    }
}
