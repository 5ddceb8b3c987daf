//! The maps that are open. No two for writing may overlap, even if one is of a sub-buffer and one of its parent.

use std::ptr;
use std::sync::{Arc, Weak};

use bulkhead_os::sync::MutexGuard;
use opencl_sys::*;

use super::{Memory, View, unset};
use crate::{Error, Result, require};

#[derive(Clone)]
pub struct Map {
    owner: Weak<Memory>,
    /// It does not keep the owner alive.
    bytes: View,
    writes: bool,
}

impl Map {
    pub fn new(owner: &Arc<Memory>, mapped: &View, writes: bool) -> Self {
        Self { owner: Arc::downgrade(owner), bytes: mapped.outline(), writes }
    }

    pub fn address(&self) -> usize {
        self.bytes.address()
    }

    /// The bytes from its address on that the application may change.
    pub fn writable_bytes(&self) -> usize {
        if self.writes { self.bytes.span() } else { 0 }
    }

    fn note_writes(&self) {
        unset::note_set(self.address()..self.address() + self.writable_bytes());
    }

    fn is_of(&self, memory: &Memory) -> bool {
        ptr::eq(self.owner.as_ptr(), memory)
    }

    /// A sub-buffer may have been released with its map still open.
    fn clashes_with(&self, new: &Self) -> bool {
        self.writes && self.bytes.overlaps(&new.bytes) && self.owner.strong_count() != 0
    }
}

impl Memory {
    fn maps(&self) -> MutexGuard<'_, Vec<Map>> {
        self.parent().map_or_else(|| self.maps.lock(), |parent| parent.maps())
    }

    pub fn open_map(&self, map: Map) -> Result<()> {
        let mut maps = self.maps();
        let clashes = map.writes && maps.iter().any(|open| open.clashes_with(&map));
        require(!clashes, CL_INVALID_OPERATION, "a part of the region is mapped for writing already")?;
        map.note_writes();
        maps.push(map);
        Ok(())
    }

    pub fn close_map(&self, address: usize) -> Result<Map> {
        let mut maps = self.maps();
        let index = maps.iter().rposition(|open| open.address() == address && open.is_of(self));
        let unknown =
            || Error::new(CL_INVALID_VALUE, "the pointer is not that of an open map of this object");
        let map = maps.swap_remove(index.ok_or_else(unknown)?);
        // A copy that was still queued when the map was opened may have made it unset again.
        map.note_writes();
        Ok(map)
    }

    pub fn map_count(&self) -> usize {
        self.maps().iter().filter(|open| open.is_of(self)).count()
    }
}
