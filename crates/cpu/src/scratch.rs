//! Each thread's local and private memory, kept from one launch to the next.

use std::cell::Cell;
use std::io;

use bulkhead_os::pages::Mapping;
use bulkhead_os::threads;
use bulkhead_protocol::abi::{ALIGNMENT, Scratch};

/// Follows each block, so that a kernel that reads a little too far, as GPUs let it, harms nothing.
const SLACK_BYTES: usize = 4096;
const FIRST_ARENA_BYTES: usize = 256 << 10;
/// A bigger arena goes back to the system as soon as it has been used.
const KEPT_ARENA_BYTES: usize = 256 << 20;

thread_local!(static ARENA: Cell<Option<Mapping>> = const { Cell::new(None) });

/// Where the two blocks lie in an arena.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    local_bytes: usize,
    private_offset: usize,
    private_bytes: usize,
    total_bytes: usize,
}

impl Layout {
    /// `None` if one thread would need more than `limit` bytes.
    pub fn new(local_bytes: u64, private_bytes: u64, limit: u64) -> Option<Self> {
        local_bytes.checked_add(private_bytes).filter(|bytes| *bytes <= limit.min(1 << 46))?;
        let (local_bytes, private_bytes) = (local_bytes as usize, private_bytes as usize);
        let private_offset = SLACK_BYTES + local_bytes.next_multiple_of(ALIGNMENT) + SLACK_BYTES;
        let total_bytes = private_offset + private_bytes + SLACK_BYTES;
        Some(Self { local_bytes, private_offset, private_bytes, total_bytes })
    }

    /// Lends this thread's arena, grown to fit.
    pub fn with_scratch(&self, run: impl FnOnce(&Scratch)) -> io::Result<()> {
        // The thread's storage is gone when a launch comes from one of the application's exit handlers.
        let kept = ARENA.try_with(Cell::take).ok().flatten();
        let arena = match kept.filter(|arena| arena.bytes() >= self.total_bytes) {
            Some(arena) => arena,
            None => Mapping::new(self.total_bytes.max(FIRST_ARENA_BYTES))?,
        };
        let stack = threads::stack();
        run(&Scratch {
            local: arena.start().wrapping_add(SLACK_BYTES),
            local_bytes: self.local_bytes as u64,
            private: arena.start().wrapping_add(self.private_offset),
            private_bytes: self.private_bytes as u64,
            stack: stack.start as *const u8,
            stack_bytes: stack.len() as u64,
        });
        if arena.bytes() <= KEPT_ARENA_BYTES {
            _ = ARENA.try_with(|slot| slot.set(Some(arena)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_apart_and_the_arena_grows() {
        for private_bytes in [0, 77, 3 << 20] {
            let layout = Layout::new(1001, private_bytes, u64::MAX).unwrap();
            let check = |scratch: &Scratch| {
                assert_eq!((scratch.local.addr() % ALIGNMENT, scratch.private.addr() % ALIGNMENT), (0, 0));
                assert!(scratch.private.addr() >= scratch.local.addr() + 1001 + SLACK_BYTES);
                // SAFETY: the block and its slack were lent to us.
                unsafe { scratch.private.write_bytes(1, private_bytes as usize + SLACK_BYTES) };
            };
            layout.with_scratch(check).unwrap();
        }
    }

    #[test]
    fn needs_past_the_limit_are_refused() {
        assert!(Layout::new(1, 1 << 20, 1 << 20).is_none());
        assert!(Layout::new(u64::MAX, 1, u64::MAX).is_none());
    }
}
