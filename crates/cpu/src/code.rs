//! One variant of a kernel, in memory, and how a launch of it is shared out.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{array, ptr, thread};

use bulkhead_backend::FloatState;
use bulkhead_backend::printf::Sink;
use bulkhead_backend::variants::Loaded;
use bulkhead_os::threads;
use bulkhead_protocol::abi;
use bulkhead_protocol::code::{KernelCode, Schedule, Variant};
use bulkhead_runtime::device::{Code, Description, Failure, Launch, NdRange, VariableBlock};
use bulkhead_settings::board::Label;

use crate::contest::Contest;
use crate::copies::Copies;
use crate::cores::Cpu;
use crate::loader::Image;
use crate::pool::Order;
use crate::scratch::Layout;
use crate::stack;
use crate::tiling::Tiling;

/// A launch of at most this many scalar instructions is over sooner than it could be handed to a helper.
const BRIEF_INSTRUCTIONS: u64 = 1 << 16;
/// More chunks balance the threads better, and fewer cost less to hand out.
const CHUNKS_PER_THREAD: Range<u64> = 4..64;
const SHORTEST_CHUNK: Duration = Duration::from_micros(1);

const UNMEASURED: u64 = u64::MAX;

type RunTile<'a> = &'a dyn Fn(&abi::Tile);

pub struct LoadedCode {
    /// Without its object, which `image` has replaced.
    pub about: KernelCode,
    pub object_bytes: usize,
    pub is_cached: bool,
    pub requested: Variant,
    pub flushes_denormals: bool,
    /// Present under `bulkhead run`, which names the kernel after a crash.
    pub label: Option<Label>,
    /// What one thread recently took for a work-item, erring on the long side.
    picoseconds_per_item: AtomicU64,
    /// Processor time that launches have taken since [`Loaded::forget_use`].
    nanoseconds: AtomicU64,
    image: Image,
    /// Set once a rival has been asked for, and empty if there is none to be had.
    pub contest: OnceLock<Option<Box<Contest<Self>>>>,
    /// Kept alive for as long as the code can reach them.
    pub variables: Option<Arc<dyn VariableBlock>>,
}

impl LoadedCode {
    /// `image` holds the code that `about` describes.
    pub fn new(about: KernelCode, requested: Variant, image: Image) -> Self {
        Self {
            object_bytes: about.object.len(),
            about: KernelCode { object: Vec::new(), ..about },
            is_cached: false,
            requested,
            flushes_denormals: false,
            label: None,
            picoseconds_per_item: UNMEASURED.into(),
            nanoseconds: 0.into(),
            image,
            contest: OnceLock::new(),
            variables: None,
        }
    }

    /// How long one thread would take, going by earlier launches.
    pub fn expected_time(&self, range: &NdRange) -> Option<Duration> {
        let rate = self.picoseconds_per_item.load(Relaxed);
        (rate != UNMEASURED).then(|| Duration::from_nanos(rate.saturating_mul(range.items()) / 1000))
    }

    pub fn time_taken(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }

    /// The scratch memory of each thread, if the device has that much for all of them.
    pub fn layout(
        &self,
        local_size: [u64; 3],
        local_argument_bytes: u64,
        device: &Description,
    ) -> Result<Layout, Failure> {
        let limit = device.memory_bytes / u64::from(device.compute_units);
        let local_bytes = self.about.local_bytes.saturating_add(local_argument_bytes);
        let private_bytes = self.about.private_bytes(local_size).unwrap_or(u64::MAX);
        Layout::new(local_bytes, private_bytes, limit).ok_or_else(|| {
            Failure(format!(
                "a work-group needs {private_bytes} bytes of private memory and {local_bytes} of local memory, \
                 and a thread may have {limit}"
            ))
        })
    }

    fn record(&self, range: &NdRange, time: Duration) {
        let nanoseconds = time.as_nanos() as u64;
        self.nanoseconds.fetch_add(nanoseconds, Relaxed);
        let rate = nanoseconds.saturating_mul(1000) / range.items().max(1);
        // Where long and short launches alternate, the long ones must not be taken for brief.
        let remembered = Some(self.picoseconds_per_item.load(Relaxed)).filter(|old| *old != UNMEASURED);
        self.picoseconds_per_item.store(rate.max(remembered.unwrap_or(0) / 2), Relaxed);
    }

    /// Each cell of a kernel that waits is a chunk, and threads would fight over single work-items.
    /// So they take whole groups, unless those are so few that each work-item may be meant to have a thread.
    fn cell_of_items(&self, launch: &abi::Launch, threads: u32) -> [u64; 3] {
        let step = self.about.step.map(u64::from);
        let groups = || launch.num_groups.into_iter().fold(1, u64::saturating_mul);
        if self.about.waits && groups() >= u64::from(threads) * CHUNKS_PER_THREAD.start {
            return array::from_fn(|axis| launch.local_size[axis].next_multiple_of(step[axis]));
        }
        step
    }

    /// The number of chunks to cut a launch into, and their order.
    fn plan(&self, range: &NdRange, threads: u32) -> (u32, Order) {
        if self.about.waits {
            return (u32::MAX, Order::Ascending);
        }
        let time = self.expected_time(range).unwrap_or(Duration::MAX);
        let affordable =
            u64::try_from((time / threads).as_nanos() / SHORTEST_CHUNK.as_nanos()).unwrap_or(u64::MAX);
        let chunks = threads * affordable.clamp(CHUNKS_PER_THREAD.start, CHUNKS_PER_THREAD.end) as u32;
        (chunks, Order::AnyWithin(time))
    }

    /// # Safety
    /// As for [`Code::run`], and the calling thread's stack has room.
    unsafe fn run_from_here(&self, launch: &Launch<'_>, copies: Option<&Copies<'_>>) -> Result<(), Failure> {
        let (device, range) = (launch.device.description(), &launch.range);
        let layout_of = |code: &Self| code.layout(launch.local_size, launch.local_argument_bytes, device);
        let own = (self, layout_of(self)?);
        // A wider plan needs more private memory, which the device may not have.
        let contest = self
            .contest
            .get()
            .and_then(Option::as_deref)
            .and_then(|at| Some((at, layout_of(&at.rival).ok()?)));
        let (sides, contest) = match contest.map(|(contest, layout)| (contest, (&contest.rival, layout))) {
            Some((contest, rival)) if contest.rival_has_won().is_none() => ([own, rival], Some(contest)),
            Some((contest, rival)) if contest.rival_has_won() == Some(true) => ([rival; 2], None),
            _ => ([own; 2], None),
        };
        let sink = Sink::default();
        let shared = SharedLaunch(abi::Launch {
            work_dim: range.dimensions.into(),
            global_size: range.size,
            global_offset: range.offset,
            local_size: launch.local_size,
            num_groups: array::from_fn(|axis| range.size[axis].div_ceil(launch.local_size[axis])),
            arguments: launch.arguments.as_ptr(),
            printf_sink: ptr::from_ref(&sink).cast(),
            owns_tallies: 0,
            enqueuer: ptr::from_ref(&launch.enqueuer).cast(),
        });
        let (extent, cell) = match self.about.schedule {
            Schedule::Groups => (shared.0.num_groups, [1; 3]),
            Schedule::AcrossGroups => (shared.0.num_groups, self.about.step.map(u64::from)),
            Schedule::Items => {
                // Steps are powers of two, so the longer is a multiple of both.
                let [a, b] = sides.map(|(code, _)| code.cell_of_items(shared.get(), device.compute_units));
                (range.size, array::from_fn(|axis| a[axis].max(b[axis])))
            }
        };
        let run_chunks = |(code, layout): (&Self, Layout), tiles: &dyn Fn(RunTile<'_>)| {
            // SAFETY: the entry of an object has this type.
            let entry = unsafe { std::mem::transmute::<usize, abi::Entry>(code.image.entry) };
            let _state = FloatState::enter(self.flushes_denormals);
            let run = |launch: &abi::Launch, scratch: &abi::Scratch| {
                // SAFETY: the caller answers for the launch, the scratch memory fits it, and tiles lie within it.
                tiles(&|tile| unsafe { entry(launch, scratch, tile) });
            };
            let own = |arguments| abi::Launch { arguments, owns_tallies: 1, ..*shared.get() };
            let result = layout.with_scratch(|scratch| match copies {
                Some(copies) => copies.lend(|arguments| run(&own(arguments), scratch)),
                None => run(shared.get(), scratch),
            });
            result.is_ok()
        };

        let succeeded = if self.is_brief(range) {
            run_chunks(sides[0], &|call| call(&abi::Tile { begin: [0; 3], end: extent }))
        } else {
            let (chunks, order) = self.plan(range, device.compute_units);
            let tiling =
                Tiling::new(extent, cell, chunks).ok_or_else(|| Failure("too many work-items".into()))?;
            let run = |side: usize, chunks: Range<u32>| {
                run_chunks(sides[side], &|call| tiling.for_each_tile(chunks.clone(), call))
            };
            let (turn, nanoseconds) = (contest.map(Contest::turn), [0, 0].map(AtomicU64::new));
            let timed = |side: usize, chunk: u32| {
                let (start, succeeded) = (Instant::now(), run(side, chunk..chunk + 1));
                nanoseconds[side].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
                succeeded
            };
            let work = |mut chunks: Range<u32>| match turn {
                Some(turn) => chunks.all(|chunk| timed((chunk ^ turn) as usize % 2, chunk)),
                None => run(0, chunks),
            };
            let time =
                Cpu::team_of(launch.device).run(tiling.chunks(), device.compute_units as usize, order, &work);
            if let Some(contest) = contest {
                contest
                    .record(tiling.chunks(), nanoseconds.map(|time| Duration::from_nanos(time.into_inner())));
            }
            time.inspect(|time| self.record(range, *time)).is_some()
        };
        succeeded
            .then_some(())
            .ok_or_else(|| Failure("no memory is left for a work-group's variables".into()))
    }

    /// # Safety
    /// As for [`Code::run`], and any `copies` are those of this launch.
    pub unsafe fn run_with(&self, launch: &Launch<'_>, copies: Option<&Copies<'_>>) -> Result<(), Failure> {
        let _running = self.label.as_ref().and_then(Label::show);
        // SAFETY: the caller's promise, and each path below sees to the stack.
        let run = || unsafe { self.run_from_here(launch, copies) };
        if stack::has_room_for_a_kernel() {
            return run();
        }
        thread::scope(|scope| {
            let deputy = threads::spawn_with("bulkhead-cpu", |thread| thread.spawn_scoped(scope, run));
            let deputy = deputy.map_err(|error| Failure(format!("cannot start a thread: {error}")))?;
            deputy.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

impl Loaded for LoadedCode {
    fn about(&self) -> &KernelCode {
        &self.about
    }

    fn requested(&self) -> &Variant {
        &self.requested
    }

    fn is_brief(&self, range: &NdRange) -> bool {
        let bound = self.about.item_cost.map(|cost| cost.max(1).saturating_mul(range.items()));
        !self.about.waits && bound.is_some_and(|instructions| instructions <= BRIEF_INSTRUCTIONS)
    }

    fn awaits_a_challenge(&self) -> bool {
        self.about.has_rival && self.contest.get().is_none()
    }

    fn forget_use(&self) {
        self.nanoseconds.store(0, Relaxed);
    }
}

impl Code for LoadedCode {
    unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Failure> {
        // SAFETY: the caller's promise.
        unsafe { self.run_with(launch, None) }
    }
}

struct SharedLaunch(abi::Launch);

// SAFETY: the arguments are only read, and the sink and the enqueuer have locks.
unsafe impl Sync for SharedLaunch {}

impl SharedLaunch {
    fn get(&self) -> &abi::Launch {
        &self.0
    }
}
