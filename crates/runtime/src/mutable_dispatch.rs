//! Recorded launches that the application may change. A change prepares the launch anew, as an enqueue would.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Weak};

use bulkhead_os::sync::Mutex;
use opencl_sys::*;

use crate::command_buffer::Command;
use crate::object::object;
use crate::work::{Nothing, Work};
use crate::{CommandBuffer, Header, Kernel, Memory, Result, Shape, require};

/// The arguments and the range. All the lists have the same length.
pub struct Dispatch {
    /// A copy that holds only this launch's arguments.
    pub kernel: Arc<Kernel>,
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    /// No command holds them while other arguments are missing.
    objects: Vec<Arc<Memory>>,
}

impl Dispatch {
    fn new(kernel: &Kernel, shape: Shape) -> Result<Self> {
        Ok(Self {
            kernel: kernel.duplicate()?,
            offset: shape.offset.map_or_else(|| vec![0; shape.global.len()], <[_]>::to_vec),
            global: shape.global.to_vec(),
            local: shape.local.map(<[_]>::to_vec),
            objects: kernel.memory_objects(),
        })
    }

    fn shape(&self) -> Shape<'_> {
        Shape { offset: Some(&self.offset), global: &self.global, local: self.local.as_deref() }
    }

    /// `None` if an argument is missing and `may_wait`.
    fn prepare(&mut self, buffer: &CommandBuffer, may_wait: bool) -> Result<Option<Arc<Command>>> {
        self.objects = self.kernel.memory_objects();
        if may_wait && !self.kernel.has_all_arguments() {
            return buffer.queue.context.check_same(&self.kernel.program().context).map(|()| None);
        }
        let (work, usage): (Box<dyn Work>, _) = match self.kernel.launch(&buffer.queue, self.shape())? {
            Some((work, usage)) => (Box::new(work), usage),
            None => (Box::new(Nothing), Default::default()),
        };
        let name = Some(&self.kernel.signature().name[..]);
        Ok(Some(Command::new(buffer.queue.timed(CL_COMMAND_NDRANGE_KERNEL, name, work), usage)))
    }
}

#[repr(C)]
pub struct MutableDispatch {
    header: Header,
    pub buffer: Weak<CommandBuffer>,
    pub point: cl_sync_point_khr,
    /// The application's.
    pub kernel: Arc<Kernel>,
    /// As the application gave them.
    pub properties: Vec<cl_command_properties_khr>,
    /// What may change.
    pub fields: cl_mutable_dispatch_fields_khr,
    pub dispatch: Mutex<Dispatch>,
}
object!(MutableDispatch, CL_INVALID_MUTABLE_COMMAND_KHR);

impl MutableDispatch {
    /// The result lives as long as the buffer.
    pub fn record(
        buffer: &Arc<CommandBuffer>,
        kernel: Arc<Kernel>,
        shape: Shape,
        properties: Vec<cl_command_properties_khr>,
        fields: cl_mutable_dispatch_fields_khr,
    ) -> Result<Arc<Self>> {
        let mut dispatch = Dispatch::new(&kernel, shape)?;
        let may_wait = buffer.is_mutable && fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        let point = buffer.push(dispatch.prepare(buffer, may_wait)?)?;
        let (header, dispatch) = (crate::Object::header(&**buffer).child::<Self>(), Mutex::new(dispatch));
        let made = Arc::new(Self {
            header,
            buffer: Arc::downgrade(buffer),
            point,
            kernel,
            properties,
            fields,
            dispatch,
        });
        buffer.keep(made.clone());
        Ok(made)
    }

    /// Makes all the changes or none. Replays that have been enqueued are not affected.
    pub fn update<F: FnOnce(&mut Dispatch) -> Result<()>>(
        buffer: &Arc<CommandBuffer>,
        changes: Vec<(Arc<Self>, F)>,
    ) -> Result<()> {
        require(
            buffer.is_mutable && buffer.state() != CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            CL_INVALID_OPERATION,
            "the command buffer lacks CL_COMMAND_BUFFER_MUTABLE_KHR, or has not been finalised",
        )?;
        let mut drafts = BTreeMap::new();
        for (command, change) in changes {
            let is_own = command.buffer.as_ptr() == Arc::as_ptr(buffer);
            require(is_own, CL_INVALID_MUTABLE_COMMAND_KHR, "a command belongs to another command buffer")?;
            let (_, draft) = match drafts.entry(command.point) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    let current = command.dispatch.lock();
                    place.insert((command.clone(), Dispatch::new(&current.kernel, current.shape())?))
                }
            };
            change(draft)?;
        }
        let prepared =
            drafts.iter_mut().map(|(point, (_, draft))| Ok((*point, draft.prepare(buffer, true)?)));
        buffer.replace(prepared.collect::<Result<_>>()?);
        drafts.into_values().for_each(|(command, draft)| *command.dispatch.lock() = draft);
        Ok(())
    }
}
