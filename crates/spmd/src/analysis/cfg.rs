//! The control-flow graph, numbered in the order in which masked code runs.
//!
//! The function must be reducible, and its loops simple: a preheader, one latch, and exits of their own.
//! The order is topological but for back edges, and both loops and dominated regions are ranges of it.

use bulkhead_kernel_ir::graph::reverse_post_order;
use bulkhead_llvm::{Block, Value};
use rustc_hash::FxHashMap;

pub struct Loop {
    pub header: usize,
    /// The last of its blocks.
    pub latch: usize,
    pub outer: Option<usize>,
    pub depth: u32,
    pub exits: Vec<usize>,
}

impl Loop {
    pub fn contains(&self, block: usize) -> bool {
        (self.header..=self.latch).contains(&block)
    }
}

pub struct Cfg {
    pub blocks: Vec<Block>,
    pub number: FxHashMap<Block, usize>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// The nearest dominator that is in no loop which the block is outside of. The entry is its own.
    pub parent: Vec<usize>,
    /// Whether every work-item that runs the parent goes on to run the block.
    pub follows_parent: Vec<bool>,
    pub loops: Vec<Loop>,
    /// The innermost loop around each block.
    pub loop_of: Vec<Option<usize>>,
}

impl Cfg {
    pub fn new(function: Value) -> Self {
        Self::assuming(function, &FxHashMap::default())
    }

    /// The graph that is left if each of some blocks always goes to one given successor.
    pub fn assuming(function: Value, taken: &FxHashMap<Block, Block>) -> Self {
        let edges =
            |from: Block| taken.get(&from).map_or_else(|| from.successors().collect(), |to| vec![*to]);
        let rough = Self::in_order(reverse_post_order(function.entry_block(), edges), edges);
        let mut children = vec![Vec::new(); rough.blocks.len()];
        for block in 1..rough.blocks.len() {
            children[rough.parent[block]].push(block);
        }
        let (mut order, mut stack) = (Vec::new(), vec![0]);
        while let Some(block) = stack.pop() {
            order.push(rough.blocks[block]);
            stack.extend(children[block].iter().rev());
        }
        let mut cfg = Self::in_order(order, edges);
        cfg.find_exits();
        cfg.find_followers();
        cfg
    }

    /// Needs only that forward edges go up in number.
    fn in_order(blocks: Vec<Block>, edges: impl Fn(Block) -> Vec<Block>) -> Self {
        let count = blocks.len();
        let number: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<usize>> =
            blocks.iter().map(|block| edges(*block).iter().map(|to| number[to]).collect()).collect();
        let mut predecessors = vec![Vec::new(); count];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|to| predecessors[*to].push(from));
        }
        let mut cfg = Self {
            blocks,
            number,
            successors,
            predecessors,
            parent: vec![0; count],
            follows_parent: vec![false; count],
            loops: Vec::new(),
            loop_of: vec![None; count],
        };
        cfg.find_loops();
        cfg.find_parents();
        cfg
    }

    /// Outer loops come first, so inner ones overwrite their claim on a block.
    fn find_loops(&mut self) {
        for header in 0..self.blocks.len() {
            let Some(&latch) = self.predecessors[header].iter().find(|from| **from >= header) else {
                continue;
            };
            let (index, outer) = (Some(self.loops.len()), self.loop_of[header]);
            let depth = outer.map_or(1, |outer| self.loops[outer].depth + 1);
            self.loops.push(Loop { header, latch, outer, depth, exits: Vec::new() });
            self.loop_of[header] = index;
            let mut waiting = vec![latch];
            while let Some(block) = waiting.pop() {
                if std::mem::replace(&mut self.loop_of[block], index) != index {
                    waiting.extend(&self.predecessors[block]);
                }
            }
        }
    }

    fn find_parents(&mut self) {
        for block in 1..self.blocks.len() {
            let forward = self.predecessors[block].iter().copied().filter(|from| *from < block);
            let mut parent = forward.reduce(|a, b| self.common_ancestor(a, b)).expect("blocks are reachable");
            while let Some(inner) =
                self.loop_of[parent].filter(|inner| !self.loops_around(block).any(|l| l == *inner))
            {
                parent = self.parent[self.loops[inner].header];
            }
            self.parent[block] = parent;
        }
    }

    fn common_ancestor(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = if a > b { (self.parent[a], b) } else { (a, self.parent[b]) };
        }
        a
    }

    fn find_exits(&mut self) {
        for from in 0..self.blocks.len() {
            for to in self.successors[from].clone() {
                for left in self.loops_left(from, to).collect::<Vec<_>>() {
                    if !self.loops[left].exits.contains(&to) {
                        self.loops[left].exits.push(to);
                    }
                }
            }
        }
    }

    /// A block follows its parent if no edge from the blocks between them jumps over it.
    fn find_followers(&mut self) {
        let end = self.blocks.len();
        let own: Vec<usize> =
            self.successors.iter().map(|to| to.iter().copied().max().unwrap_or(end)).collect();
        let mut farthest_in_subtree = own.clone();
        for block in (1..end).rev() {
            let parent = self.parent[block];
            farthest_in_subtree[parent] = farthest_in_subtree[parent].max(farthest_in_subtree[block]);
        }
        let mut farthest_so_far = own;
        for (block, farthest) in farthest_in_subtree.into_iter().enumerate().skip(1) {
            let parent = self.parent[block];
            self.follows_parent[block] = farthest_so_far[parent] <= block;
            farthest_so_far[parent] = farthest_so_far[parent].max(farthest);
        }
    }

    /// From the innermost outwards.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.loop_of[block], |inner| self.loops[*inner].outer)
    }

    pub fn loops_left(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        self.loops_around(from).take_while(move |around| !self.loops[*around].contains(to))
    }

    /// The loop of which this block is the header.
    pub fn headed_by(&self, block: usize) -> Option<usize> {
        self.loop_of[block].filter(|around| self.loops[*around].header == block)
    }

    pub fn depth(&self, block: usize) -> u32 {
        self.loop_of[block].map_or(0, |around| self.loops[around].depth)
    }

    /// The condition of a block that has two ways out.
    pub fn condition(&self, block: usize) -> Option<Value> {
        self.blocks[block].terminator().condition().filter(|_| self.successors[block].len() == 2)
    }

    /// The defined values that may reach a phi of this block.
    pub fn incoming(&self, block: usize, phi: Value) -> impl Iterator<Item = Value> {
        let is_edge = move |from: Block| {
            self.number.get(&from).is_some_and(|from| self.successors[*from].contains(&block))
        };
        phi.incoming()
            .filter(move |(value, from)| !value.is_undefined() && is_edge(*from))
            .map(|(value, _)| value)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// Whether the one branch that leads here is marked as hardly ever doing so.
    pub fn is_rare(&self, block: usize) -> bool {
        let [from] = self.predecessors[block][..] else { return false };
        let weights = self.condition(from).and_then(|_| self.blocks[from].terminator().branch_weights());
        let Some([then, otherwise]) = weights else { return false };
        if self.successors[from][0] == block { 50 * then < otherwise } else { 50 * otherwise < then }
    }

    pub fn has_children(&self, block: usize) -> bool {
        self.parent.get(block + 1) == Some(&block)
    }

    /// The number of the block that holds an instruction.
    pub fn place_of(&self, value: Value) -> Option<usize> {
        value.is_instruction().then(|| self.number.get(&value.block()).copied()).flatten()
    }

    pub fn defines(&self, around: &Loop, value: Value) -> bool {
        self.place_of(value).is_some_and(|block| around.contains(block))
    }
}
