//! Moving blocks out into functions of their own, and back.

use crate::kind::Kind;
use crate::{Block, Value, shim};

impl Value {
    /// How many loops are around each block of a function, in the order of [`Self::blocks`].
    pub fn loop_depths(self) -> Vec<u32> {
        let mut depths = vec![0; self.blocks().count()];
        llvm!(shim::bh_loop_depths(self.raw_as(Kind::Function), depths.as_mut_ptr()));
        depths
    }

    /// Replaces each list of this function's blocks by a call. Only its first block may be entered from outside it.
    /// Returns the new functions; a list that LLVM cannot move stays where it is.
    pub fn extract(self, pieces: &[Vec<Block>]) -> Vec<Value> {
        let blocks: Vec<_> = pieces.iter().flatten().map(|block| block.raw()).collect();
        let lengths: Vec<usize> = pieces.iter().map(Vec::len).collect();
        let mut made = vec![std::ptr::null_mut(); pieces.len()];
        llvm!(shim::bh_extract(
            self.raw_as(Kind::Function),
            blocks.as_ptr(),
            lengths.as_ptr(),
            pieces.len(),
            made.as_mut_ptr()
        ));
        made.into_iter().filter_map(Self::new).collect()
    }

    /// Replaces a call by a copy of its callee, and says whether that could be done.
    pub fn inline(self) -> bool {
        llvm!(shim::bh_inline(self.raw_as(Kind::CALL)))
    }
}
