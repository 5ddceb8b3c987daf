//! The entry point, which unpacks the launch ABI, and the loop over groups.

use std::mem::offset_of;

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_kernel_ir::is_local_variable;
use bulkhead_kernel_ir::pointers::Fact;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, Linkage, Module, Place, Type, Value};
use bulkhead_protocol::abi::{ALIGNMENT, ENTRY_SYMBOL, Launch, Scratch, Tile};
use bulkhead_protocol::code::{Schedule, Variant};
use bulkhead_protocol::features::MAX_WORK_GROUP_SIZE;
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use super::TileContext;
use super::calls::Forms;
use super::tile::{count, run_region};
use crate::options::Options;
use crate::plan::lowering::blends_local_memory;
use crate::plan::{RegionPlan, Version};
use crate::prepare::private::Frame;
use crate::regions::NEXT_REGION_SLOT;
use crate::verify;

pub struct Kernel<'a> {
    pub function: Value,
    pub signature: &'a KernelSignature,
    pub options: &'a Options,
    pub variant: &'a Variant,
    pub schedule: Schedule,
    /// Position 0 counts linear local ids, and the others are unused.
    pub linear: bool,
    /// Other threads may write what it reads.
    pub has_atomics: bool,
    pub regions: &'a [RegionPlan],
    pub carried: &'a [Type],
    /// Some items may return while others go on to a barrier.
    pub may_lose_items: bool,
    pub private_bytes: u64,
}

impl Kernel<'_> {
    /// That spares masked accesses where they are slow, but such memory must not be called `noalias`.
    fn rewrites_local_memory(&self) -> bool {
        blends_local_memory(self.options) && self.regions[0].spread().width > 1
    }
}

/// The parameters that come before the kernel's own.
const LAUNCH: u32 = 0;
const SCRATCH: u32 = 1;
const TILE: u32 = 2;
const ARENA: u32 = 3;
const GROUP_SCRATCH: u32 = 4;
const FIRST_ARGUMENT: u32 = 5;

pub struct Emitted {
    /// The function that runs a tile.
    pub run: Value,
    /// The vector forms of the functions that it calls.
    pub callees: Vec<Value>,
    /// What each of those was made from.
    pub forms: Vec<Version>,
    /// The size of the kernel's own local memory.
    pub local_bytes: u64,
}

/// The function that runs a tile takes each block of memory as a parameter, since only parameters can be `noalias`.
pub fn emit(module: &Module, kernel: &Kernel) -> Result<Emitted, String> {
    let (types, layout) = (module.types(), module.layout());
    let (pointer, long) = (types.pointer(space::PRIVATE), types.int(64));
    let entry = module.add_function(ENTRY_SYMBOL, types.void().function(&[pointer; 3]));
    let builder = Builder::at_end(entry.append_block(""));
    let field = |ty, parameter, offset: usize| {
        builder.load(ty, builder.offset_by(entry.parameter(parameter), offset as i64))
    };
    let local = field(types.pointer(space::LOCAL), SCRATCH, offset_of!(Scratch, local));
    let block = field(pointer, LAUNCH, offset_of!(Launch, arguments));

    let mut frame = Frame::default();
    let mut reserve =
        |bytes: u64, alignment: u32| builder.offset_by(local, frame.reserve(bytes, alignment.into()) as i64);
    let uses_group_scratch =
        intrinsics::calls(module).iter().any(|(kind, _)| *kind == Intrinsic::GroupScratch);
    let group_scratch =
        reserve(if uses_group_scratch { 8 * (u64::from(MAX_WORK_GROUP_SIZE) + 16) } else { 0 }, 64);
    let variables: Vec<Value> =
        module.globals().into_iter().filter(|at| is_local_variable(*at) && at.is_used()).collect();
    let place = |variable: &Value| {
        let bytes = layout.size(variable.value_type());
        reserve(bytes, variable.alignment().max(if bytes >= 64 { 64 } else { 8 }))
    };
    let places: Vec<Value> = variables.iter().map(place).collect();
    let local_bytes = frame.bytes.next_multiple_of(ALIGNMENT as u64);

    let mut values: Vec<Value> = entry.parameters().collect();
    values.extend([field(pointer, SCRATCH, offset_of!(Scratch, private)), group_scratch]);
    let mut exclusive = vec![true; values.len()];
    for (parameter, argument) in kernel.function.parameters().zip(&kernel.signature.arguments) {
        let (ty, slot) = (parameter.ty(), builder.offset_by(block, argument.offset.into()));
        values.push(match argument.kind {
            ArgumentKind::Value if ty.is_pointer() => builder.in_space(slot, ty),
            ArgumentKind::Local => {
                builder.offset(builder.offset_by(local, local_bytes as i64), builder.load(long, slot))
            }
            _ => builder.load_aligned(ty, slot, 1),
        });
        let is_buffer = matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant);
        exclusive
            .push(ty.is_pointer() && (!is_buffer || Fact::Apart.holds_of(parameter) && !kernel.has_atomics));
    }
    exclusive.extend(places.iter().map(|_| true));
    values.extend(&places);

    let parameters: Vec<Type> = values.iter().map(|value| value.ty()).collect();
    let run = module.add_function("run", types.void().function(&parameters));
    run.set_linkage(Linkage::LLVMInternalLinkage);
    let is_rewritten = |ty: Type| kernel.rewrites_local_memory() && ty == local.ty();
    for (index, (ty, exclusive)) in (0..).zip(parameters.into_iter().zip(exclusive)) {
        if exclusive && !is_rewritten(ty) {
            run.add_attribute(Place::Parameter(index), "noalias", 0);
        }
    }
    for (index, bytes) in
        [(LAUNCH, size_of::<Launch>()), (SCRATCH, size_of::<Scratch>()), (TILE, size_of::<Tile>())]
    {
        run.add_attribute(Place::Parameter(index), "dereferenceable", bytes as u64);
        run.add_attribute(Place::Parameter(index), "align", 8);
        run.add_attribute(Place::Parameter(index), "readonly", 0);
    }
    for function in [entry, run] {
        function.add_attribute(Place::Function, "nounwind", 0);
    }
    builder.call(run, &values);
    builder.ret(None);

    builder.go_to_end(run.append_block(""));
    let forms = Forms::new(module);
    run_tile(module, &builder, &forms, run, kernel, variables);
    builder.ret(None);
    let (callees, forms) = forms.finish();
    forms.iter().try_for_each(|form| verify::normal_form(&form.cfg).and_then(|()| verify::version(form)))?;
    Ok(Emitted { run, callees, forms, local_bytes })
}

fn run_tile(
    module: &Module,
    builder: &Builder,
    forms: &Forms,
    run: Value,
    kernel: &Kernel,
    local_variables: Vec<Value>,
) {
    let (types, long) = (builder.types, builder.types.int(64));
    let triple = |parameter, offset: usize| {
        [0, 8, 16]
            .map(|at| builder.load(long, builder.offset_by(run.parameter(parameter), offset as i64 + at)))
    };
    let (begin, end) = (triple(TILE, offset_of!(Tile, begin)), triple(TILE, offset_of!(Tile, end)));
    let offset = match kernel.variant.zero_offset {
        true => [long.zero(); 3],
        false => triple(LAUNCH, offset_of!(Launch, global_offset)),
    };
    let enqueued = triple(LAUNCH, offset_of!(Launch, local_size));
    let mut inputs = run.parameters().skip(FIRST_ARGUMENT as usize);
    let mut tile = TileContext {
        builder,
        forms,
        module,
        options: kernel.options,
        launch: run.parameter(LAUNCH),
        scratch: run.parameter(SCRATCH),
        arena: run.parameter(ARENA),
        group_scratch: run.parameter(GROUP_SCRATCH),
        arguments: inputs.by_ref().take(kernel.signature.arguments.len()).collect(),
        local_variables: local_variables.into_iter().zip(inputs).collect(),
        carried: kernel.carried.iter().map(|ty| [builder.variable(*ty), builder.variable(*ty)]).collect(),
        keeps_private_memory: kernel.regions.len() > 1,
        prefetches_groups: kernel.variant.is_large,
        may_lose_items: kernel.may_lose_items,
        private_bytes: kernel.private_bytes,
        group_id: [long.zero(); 3],
        local_size: enqueued,
        item_in_groups: [long.zero(); 3].into(),
        origin: offset,
        extent: end,
        spares: Default::default(),
    };
    if tile.is_audited() {
        tile.audit_range(kernel.variant);
    }
    let known = kernel.variant.local_size.map(|size| size.map(|size| long.constant(size.into())));
    if kernel.schedule == Schedule::AcrossGroups {
        (tile.local_size, tile.prefetches_groups) = (known.expect("the plan relies on it"), false);
    }
    if kernel.schedule != Schedule::Groups {
        let position =
            |value| builder.resize(value, types.int(if kernel.variant.narrow_ids { 32 } else { 64 }), false);
        tile.extent = end.map(position);
        return run_region(&tile, &kernel.regions[0], begin.map(position));
    }

    let global_size = triple(LAUNCH, offset_of!(Launch, global_size));
    let mut run_group = |group_id: [Value; 3]| {
        for dimension in 0..3 {
            let size = known.unwrap_or(enqueued)[dimension];
            let first = builder.mul(group_id[dimension], size);
            tile.origin[dimension] = tile.advance(first, offset[dimension]);
            tile.local_size[dimension] = match known {
                Some(_) => size,
                None => {
                    builder.intrinsic("llvm.umin", long, &[size, builder.sub(global_size[dimension], first)])
                }
            };
        }
        let [x, y, z] = tile.local_size.map(|size| builder.resize(size, types.int(32), false));
        tile.extent = if kernel.linear {
            [builder.mul(builder.mul(x, y), z), types.i32(1), types.i32(1)]
        } else {
            [x, y, z]
        };
        tile.group_id = group_id;
        run_regions(&tile, kernel.regions);
    };
    count(builder, begin[2], end[2], 1, |z| {
        count(builder, begin[1], end[1], 1, |y| {
            count(builder, begin[0], end[0], 1, |x| run_group([x, y, z]))
        });
    });
}

/// Each region runs for the whole group, and names the next.
fn run_regions(tile: &TileContext, regions: &[RegionPlan]) {
    let (builder, types) = (tile.builder, tile.builder.types);
    let Some([_, next]) = tile.carried.get(NEXT_REGION_SLOT).copied() else {
        return run_region(tile, &regions[0], [types.i32(0); 3]);
    };
    let done = builder.new_block("done");
    let mut starts: Vec<_> = regions.iter().map(|_| builder.new_block("region")).collect();
    starts.reverse();
    for [_, written] in &tile.carried {
        builder.store(written.allocated_type().poison(), *written);
    }
    builder.jump(starts[0]);
    for (region, start) in regions.iter().zip(&starts) {
        builder.go_to_end(*start);
        for [read, written] in region.carried_in.iter().map(|slot| tile.carried[*slot]) {
            builder.store(builder.load(written.allocated_type(), written), read);
        }
        builder.store(types.i32(0), next);
        run_region(tile, region, [types.i32(0); 3]);
        let successors: Vec<_> = region.successors.iter().map(|to| (*to as i64, starts[*to])).collect();
        builder.switch(builder.load(types.int(32), next), done, &successors);
    }
    builder.go_to_end(done);
}
