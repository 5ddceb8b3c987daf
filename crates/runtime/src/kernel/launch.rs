//! From a kernel and a range to work for a queue.

use std::fmt;
use std::sync::Arc;

use bulkhead_protocol::signature::KernelSignature;
use bulkhead_settings::trace::{Detail, Details};
use opencl_sys::*;
use smallvec::SmallVec;

use super::Kernel;
use super::arguments::{Arguments, Binding};
use super::pointers::Reach;
use super::relocation::{self, Relocated, Uses};
use crate::device::{Description, Device, Failure, Launch, LaunchRequest, NdRange, Prepared};
use crate::memory::{Place, Usage};
use crate::program::Executable;
use crate::stream::Stream;
use crate::work::Work;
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
    fn range(&self) -> Result<Option<NdRange>> {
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

    fn local_size(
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

fn check_local_memory(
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

struct KernelLaunch {
    prepared: Prepared,
    range: NdRange,
    arguments: Arc<Arguments>,
    memory: SmallVec<[Arc<Memory>; 8]>,
    /// One for each object, or none if the context has no GPU.
    uses: Uses,
    relocated: Option<Relocated>,
}

impl KernelLaunch {
    fn bring_memory(&self, place: Place) -> std::result::Result<(), Failure> {
        self.uses
            .iter()
            .zip(&self.memory)
            .try_for_each(|(how, memory)| memory.bring(place, memory.addresses(), *how))
    }
}

impl Work for KernelLaunch {
    fn is_brief(&self) -> bool {
        self.prepared.brief
    }

    fn admit(&self, _: &dyn Stream) -> std::result::Result<bool, Failure> {
        Ok(self.prepared.brief)
    }

    fn can_be_recorded(&self, _: &dyn Stream) -> bool {
        self.prepared.brief
    }

    fn gather(&self, stream: &dyn Stream) -> std::result::Result<(), Failure> {
        self.bring_memory(Place::Gpu(stream.gpu()))
    }

    fn details(&self) -> Details {
        let used = |sizes: [u64; 3]| Detail::Numbers(sizes[..self.range.dimensions as usize].to_vec());
        vec![("global size", used(self.range.size)), ("local size", used(self.prepared.local_size))]
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        if !self.uses.is_empty() {
            self.bring_memory(Place::of(device.stream()))?;
        }
        let launch = Launch {
            device,
            range: self.range,
            local_size: self.prepared.local_size,
            arguments: self.relocated.as_ref().map_or(self.arguments.block(), |relocated| &relocated.block),
            local_argument_bytes: self.arguments.padded_local_bytes,
        };
        // SAFETY: the code was prepared for this range and these arguments, whose objects `memory` holds.
        unsafe { self.prepared.code.run(&launch) }
    }
}

impl Kernel {
    fn target_of(&self, queue: &Queue) -> Result<(&Executable, usize)> {
        queue.context.check_same(&self.program().context)?;
        self.target(&queue.device).ok_or_else(|| {
            Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the queue's device")
        })
    }

    /// Captures the arguments and gets the code, which may take a compile. An empty range gives no work.
    pub fn launch(&self, queue: &Queue, shape: Shape) -> Result<Option<(impl Work + use<>, Usage)>> {
        let (executable, kernel) = self.target_of(queue)?;
        let signature = &executable.built.signature.kernels[kernel];
        let arguments = self.arguments.lock().clone();

        let mut reach = Reach::default();
        reach.fill(queue, signature, &arguments)?;
        let Some(range) = shape.range()? else { return Ok(None) };
        let local_size = shape.local_size(signature, &range, queue.device.description())?;
        let refuse = |failure| self.program().refuse(&queue.device, &failure);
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
            KernelLaunch { prepared, range, arguments, memory: reach.objects, uses, relocated },
            reach.usage,
        )))
    }

    /// The local size that a launch of this shape would get.
    pub fn suggest_local_size(&self, queue: &Queue, shape: Shape) -> Result<[u64; 3]> {
        let (executable, kernel) = self.target_of(queue)?;
        let is_set = |binding: &Binding| !matches!(binding, Binding::Unset);
        require(
            self.arguments.lock().bindings.iter().all(is_set),
            CL_INVALID_KERNEL_ARGS,
            "an argument has not been set",
        )?;
        let range =
            shape.range()?.ok_or_else(|| Error::new(CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty"))?;
        let fixed = shape.local_size(
            &executable.built.signature.kernels[kernel],
            &range,
            queue.device.description(),
        )?;
        Ok(fixed.unwrap_or_else(|| executable.loaded.choose_local_size(kernel, &range)))
    }
}
