//! Cuts a huge function into pieces, so that the time to build it grows only as its length does.
//!
//! Many of LLVM's passes take a time that grows with the square of a function's blocks, and its code generator with
//! that of a block's length. One kernel of 3,000 loops kept them busy for minutes. A piece is a run of blocks with one
//! entry, and becomes a function. The scalar passes get pieces that are put back afterwards, so the analyses still see
//! the whole kernel. Emitted code stays in pieces, at the price of a call for some thousands of instructions.

use bulkhead_kernel_ir::graph::reverse_post_order;
use bulkhead_llvm::{Block, Opcode::*, Place, Value};
use rustc_hash::FxHashMap;

/// How a function's size is counted, and when it is cut.
pub struct Measure {
    block: usize,
    instruction: usize,
    access: usize,
    /// A function of up to this size stays whole.
    most: usize,
    piece: usize,
}

/// The scalar passes cope with long blocks.
pub const FOR_SCALAR_PASSES: Measure = Measure { block: 1, instruction: 0, access: 0, most: 800, piece: 200 };
/// The code generator compares the accesses of a block with each other.
pub const FOR_MACHINE_CODE: Measure =
    Measure { block: 4, instruction: 1, access: 4, most: 16_000, piece: 3000 };

/// The register allocator's time grows with the square of a block that has many values alive.
pub const FOR_LONG_BLOCKS: Measure = Measure { block: 4, instruction: 1, access: 1, most: 3000, piece: 800 };

impl Measure {
    pub fn is_mostly_one_long_block(&self, function: Value) -> bool {
        let sizes = || function.blocks().map(|block| self.of_block(block));
        sizes().max().is_some_and(|longest| longest > self.most && 3 * longest > sizes().sum())
    }

    fn of_instruction(&self, instruction: Value) -> usize {
        let touches_memory = self.access > 0 && (instruction.may_read() || instruction.may_write());
        if touches_memory { self.access } else { self.instruction }
    }

    fn of_block(&self, block: Block) -> usize {
        self.block + block.instructions().map(|at| self.of_instruction(at)).sum::<usize>()
    }

    pub fn is_exceeded_by(&self, function: Value) -> bool {
        function.blocks().map(|block| self.of_block(block)).sum::<usize>() > self.most
    }

    /// Returns the pieces, which the function now calls.
    pub fn cut(&self, function: Value) -> Vec<Value> {
        for block in Vec::from_iter(function.blocks()) {
            self.shorten(block);
        }
        let order = with_loops_together(function);
        let sizes: Vec<usize> = order.iter().map(|block| self.of_block(*block)).collect();
        let sources = outermost_predecessors(&order);
        // The entry keeps the variables.
        let (mut pieces, mut start) = (Vec::new(), 1);
        while start < order.len() {
            let (end, size) = self.longest_piece(start, &sizes, &sources);
            if size >= self.piece / 8 {
                pieces.push(order[start..end].to_vec());
            }
            start = end;
        }
        let pieces = function.extract(&pieces);
        for piece in &pieces {
            // It may hold a barrier or a sub-group function.
            piece.add_attribute(Place::Function, "convergent", 0);
            piece.add_attribute(Place::Function, "noduplicate", 0);
        }
        pieces
    }

    fn shorten(&self, block: Block) {
        let (mut starts, mut size) = (Vec::new(), 0);
        for instruction in block.instructions() {
            if instruction.is(LLVMPHI) || instruction.is(LLVMAlloca) {
                starts.clear();
                continue;
            } else if size >= self.piece {
                starts.push(instruction);
                size = 0;
            }
            size += self.of_instruction(instruction);
        }
        // From the end, since a split moves all that follows it.
        starts.into_iter().rev().for_each(|start| _ = start.split_before());
    }

    /// The end and the size of the piece that starts at a block.
    fn longest_piece(&self, start: usize, sizes: &[usize], sources: &[(usize, usize)]) -> (usize, usize) {
        let (mut best, mut size, mut latest_source) = ((start + 1, sizes[start]), sizes[start], start);
        for (block, &(first, last)) in sources.iter().enumerate().skip(start + 1) {
            if first < start || best.1 >= self.piece || size >= 2 * self.piece {
                break;
            }
            (size, latest_source) = (size + sizes[block], latest_source.max(last));
            if latest_source <= block {
                best = (block + 1, size);
            }
        }
        best
    }
}

/// A reverse post-order in which a loop's blocks come before its exits.
fn with_loops_together(function: Value) -> Vec<Block> {
    let depths: FxHashMap<Block, u32> = function.blocks().zip(function.loop_depths()).collect();
    reverse_post_order(function.entry_block(), |from| {
        let mut successors: Vec<Block> = from.successors().collect();
        successors.sort_by_key(|to| std::cmp::Reverse(depths[to]));
        successors
    })
}

/// For each block, the places of the first and the last block that jump to it. One that is never reached is last of all.
fn outermost_predecessors(order: &[Block]) -> Vec<(usize, usize)> {
    let places: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut sources = vec![(usize::MAX, 0); order.len()];
    for from in order[0].function().blocks() {
        let place = places.get(&from).copied().unwrap_or(usize::MAX);
        for to in from.successors().filter_map(|to| places.get(&to)) {
            sources[*to] = (sources[*to].0.min(place), sources[*to].1.max(place));
        }
    }
    sources
}

/// Puts the pieces back into the function that they were cut from.
pub fn join(pieces: Vec<Value>) -> Result<(), String> {
    for piece in pieces {
        if !piece.users().into_iter().all(Value::inline) {
            return Err(format!("cannot put {} back", piece.name()));
        }
        piece.delete_function();
    }
    Ok(())
}
