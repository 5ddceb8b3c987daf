//! From arguments and a range to a launch that is ready to run.

use std::fmt;
use std::sync::Arc;

use bulkhead_protocol::signature::KernelSignature;
use bulkhead_settings::trace::{Detail, Details};
use opencl_sys::*;
use smallvec::SmallVec;

use super::arguments::Arguments;
use super::pointers::Reach;
use super::relocation::{self, Relocated, Uses};
use crate::device::{Description, Device, Failure, Launch, LaunchRequest, NdRange, Prepared};
use crate::enqueuer::Enqueuer;
use crate::memory::{Place, Usage};
use crate::program::Executable;
use crate::stream::Stream;
use crate::{Error, Memory, Queue, Result, require};

/// A range as the application gives it. All its lists have the same length, from 1 to 3.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub offset: Option<&'a [usize]>,
    pub global: &'a [usize],
    pub local: Option<&'a [usize]>,
}

fn padded(values: &[usize], filler: u64) -> [u64; 3] {
    [0, 1, 2].map(|axis| values.get(axis).map_or(filler, |value| *value as u64))
}

impl Shape<'_> {
    /// Gives `None` if there are no work-items.
    pub(super) fn range(&self) -> Result<Option<NdRange>> {
        let (size, offset) = (padded(self.global, 1), padded(self.offset.unwrap_or_default(), 0));
        if size.contains(&0) {
            return Ok(None);
        }
        require(
            size.into_iter().try_fold(1, u64::checked_mul).is_some(),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the number of work-items does not fit 64 bits",
        )?;
        require(
            (0..3).all(|axis| size[axis].checked_add(offset[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "an offset plus its size does not fit 64 bits",
        )?;
        Ok(Some(NdRange { dimensions: self.global.len() as u32, size, offset }))
    }

    pub(super) fn local_size(
        &self,
        signature: &KernelSignature,
        range: &NdRange,
        device: &Description,
    ) -> Result<Option<[u64; 3]>> {
        let required = signature.required_local_size.map(|size| size.map(u64::from));
        let width = signature.sub_group_size(device.sub_group_sizes);
        let width = u64::from(width.map_err(|why| Error::new(CL_INVALID_WORK_GROUP_SIZE, why))?);
        let sub_groups = signature.required_sub_groups.map(u64::from);
        let implied = required.or(sub_groups.map(|count| [count * width, 1, 1]));
        let Some(local) = self.local.map(|local| padded(local, 1)).or(implied) else { return Ok(None) };
        let items = local.into_iter().fold(1, u64::saturating_mul);
        let check = |holds: bool, fault: fmt::Arguments<'_>| {
            require(holds, CL_INVALID_WORK_GROUP_SIZE, format_args!("the local size {local:?} {fault}"))
        };
        check(items != 0, format_args!("is empty"))?;
        if let Some(required) = required {
            check(required == local, format_args!("is not the required {required:?}"))?;
        }
        if let Some(count) = sub_groups {
            check(
                count == items.div_ceil(width),
                format_args!("does not give the required {count} sub-groups"),
            )?;
        }
        let fits_range = local[self.global.len()..].iter().all(|size| *size == 1);
        check(fits_range, format_args!("has more dimensions than the range"))?;
        let divides = || (0..3).all(|axis| range.size[axis].is_multiple_of(local[axis]));
        check(
            !signature.uniform_groups || divides(),
            format_args!(
                "does not divide the global size {:?}, and the kernel needs uniform groups",
                range.size
            ),
        )?;
        let fits = local.into_iter().zip(device.max_local_size).all(|(size, most)| size <= most as u64);
        require(
            fits,
            CL_INVALID_WORK_ITEM_SIZE,
            format_args!("the local size {local:?} passes the limits {:?}", device.max_local_size),
        )?;
        require(
            items <= device.max_group_size as u64,
            CL_INVALID_WORK_GROUP_SIZE,
            format_args!("a group of {items} work-items passes the limit of {}", device.max_group_size),
        )?;
        Ok(Some(local))
    }
}

pub(super) fn check_local_memory(
    signature: &KernelSignature,
    arguments: &Arguments,
    device: &Description,
) -> std::result::Result<(), Failure> {
    let (variables, given, most) = (signature.local_bytes, arguments.local_bytes, device.local_memory_bytes);
    if variables.saturating_add(given) <= most {
        return Ok(());
    }
    Err(Failure(format!(
        "error: kernel {} needs {variables} bytes of local memory for its variables and {given} for its arguments, \
         but the device has {most} (CL_DEVICE_LOCAL_MEM_SIZE)",
        signature.name
    )))
}

pub(super) struct KernelLaunch {
    prepared: Prepared,
    range: NdRange,
    arguments: Arc<Arguments>,
    memory: SmallVec<[Arc<Memory>; 8]>,
    _addressed: Vec<Arc<Memory>>,
    /// One for each object, or none if the context has no GPU.
    uses: Uses,
    relocated: Option<Relocated>,
}

impl KernelLaunch {
    /// Gets the code, which may take a compile. An empty range gives no work.
    pub(super) fn new(
        queue: &Queue,
        (executable, kernel): (&Executable, usize),
        arguments: Arc<Arguments>,
        shape: Shape,
        refuse: impl Fn(Failure) -> Error + Copy,
    ) -> Result<Option<(Self, Usage)>> {
        let signature = &executable.built.signature.kernels[kernel];
        let mut reach = Reach::default();
        reach.fill(queue, signature, &arguments)?;
        let Some(range) = shape.range()? else { return Ok(None) };
        let local_size = shape.local_size(signature, &range, queue.device.description())?;
        check_local_memory(signature, &arguments, queue.device.description()).map_err(refuse)?;
        let (mut uses, mut relocated) = Default::default();
        if queue.context.streams().next().is_some() {
            uses = relocation::uses(signature, &arguments, &reach.objects);
        }
        if let Some(pipeline) = &queue.pipeline {
            let relocate =
                |stream: &dyn Stream| relocation::relocate(stream, signature, &arguments, &reach.objects);
            relocated = Some(pipeline.with_room(queue, relocate)?);
        }
        let request = LaunchRequest {
            kernel,
            range,
            local_size,
            arguments: arguments.block(),
            pointers: &reach.pointers,
            extents: &super::extents::of(&queue.context, signature, &arguments),
            image_formats: &reach.image_formats,
        };
        let prepared = executable.loaded.prepare(&request).map_err(refuse)?;
        Ok(Some((
            Self {
                _addressed: reach.addressed,
                prepared,
                range,
                arguments,
                memory: reach.objects,
                uses,
                relocated,
            },
            reach.usage,
        )))
    }

    pub(super) fn run(
        &self,
        device: &dyn Device,
        enqueuer: Option<&dyn Enqueuer>,
    ) -> std::result::Result<(), Failure> {
        if !self.uses.is_empty() {
            self.bring_memory(Place::of(device.stream()))?;
        }
        let launch = Launch {
            device,
            range: self.range,
            local_size: self.prepared.local_size,
            arguments: self.relocated.as_ref().map_or(self.arguments.block(), |relocated| &relocated.block),
            local_argument_bytes: self.arguments.padded_local_bytes,
            enqueuer,
        };
        // SAFETY: the code was prepared for this range and these arguments, whose objects `memory` holds.
        unsafe { self.prepared.code.run(&launch) }
    }

    pub(super) fn bring_memory(&self, place: Place) -> std::result::Result<(), Failure> {
        self.uses
            .iter()
            .zip(&self.memory)
            .try_for_each(|(how, memory)| memory.bring(place, memory.addresses(), *how))
    }

    pub(super) fn is_brief(&self) -> bool {
        self.prepared.brief
    }

    pub(super) fn details(&self) -> Details {
        let used = |sizes: [u64; 3]| Detail::Numbers(sizes[..self.range.dimensions as usize].to_vec());
        vec![("global size", used(self.range.size)), ("local size", used(self.prepared.local_size))]
    }
}
