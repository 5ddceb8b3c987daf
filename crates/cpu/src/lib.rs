//! The CPU device: it chooses, loads and runs machine code. It never parses IR.
//!
//! It also does no floating-point arithmetic under the application's modes, whose traps may be unmasked.

mod audit;
mod checks;
mod code;
mod contest;
mod copies;
mod cores;
mod enqueue;
mod host;
mod loader;
mod module;
mod pool;
mod program;
mod scratch;
mod stack;
mod stopgap;
mod tallies;
mod tiling;
mod variants;

use std::ops::Range;
use std::sync::Arc;

use bulkhead_builder::Built;
use bulkhead_os::topology::Domain;
use bulkhead_runtime::device::{Description, Device, Failure, LoadedProgram, Task};

use pool::Order;
use program::Program;

pub use cores::Cpu;
pub use host::isa as host_isa;

impl Device for Cpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn load(&self, executable: &Arc<Built>) -> Result<Arc<dyn LoadedProgram>, Failure> {
        Ok(Arc::new(Program::new(self, executable)))
    }

    fn spawn(&self, task: Task) {
        self.team.spawn(self.all_threads, task);
    }

    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let per_chunk = count.div_ceil(u32::MAX as usize).max(1);
        let first_index = |chunk: u32| count.min(chunk as usize * per_chunk);
        let run_chunks = |chunks: Range<u32>| {
            (first_index(chunks.start)..first_index(chunks.end)).for_each(work);
            true
        };
        let threads = self.description.compute_units as usize;
        let finished = self.team.run(count.div_ceil(per_chunk) as u32, threads, Order::Any, &run_chunks);
        assert!(finished.is_some(), "shared work panicked");
    }

    fn assist(&self) -> bool {
        self.team.assist()
    }

    fn sub_devices_by(&self, domain: Domain) -> Vec<Arc<dyn Device>> {
        self.divide(domain).into_iter().map(|cpu| Arc::new(cpu) as _).collect()
    }

    fn node(&self) -> Option<u32> {
        self.nearest_node()
    }

    fn sub_device(&self, units: Range<u32>) -> Arc<dyn Device> {
        let mut sub_device = self.clone();
        sub_device.description.compute_units = units.len() as u32;
        Arc::new(sub_device)
    }
}
