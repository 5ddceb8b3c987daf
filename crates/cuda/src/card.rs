//! One GPU: its description, its context, and what its streams share.

use std::ffi::{CStr, c_int};
use std::sync::{Arc, Mutex, OnceLock};

use bulkhead_backend::FloatState;
use bulkhead_builder::Builder;
use bulkhead_protocol::capabilities::{Capabilities, sub_group_sizes};
use bulkhead_protocol::code::Processor;
use bulkhead_protocol::gpu::{
    LOCAL_MEMORY_BYTES, MAX_GROUP_SIZE, MAX_LOCAL_SIZE, OLDEST_CAPABILITY, WARP_SIZE,
};
use bulkhead_runtime::device::{Description, Device, DeviceKind, Failure};

use crate::api::{Api, Handle, NOT_READY, Status};
use crate::lifetime::{self, Visit};
use crate::{bell, lock, mark, memory, staging};

/// The errors after which CUDA fails every call of the process: faults of a kernel, and of the hardware.
const FATAL: [Status; 12] = [214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719];
/// A stream that does not wait for the default one.
pub const INDEPENDENT_STREAM: u32 = 1;

mod attribute {
    pub const KILOHERTZ: i32 = 13;
    pub const MULTIPROCESSORS: i32 = 16;
    pub const L2_BYTES: i32 = 38;
    pub const MAJOR: i32 = 75;
    pub const MINOR: i32 = 76;
    pub const MOST_SHARED_BYTES: i32 = 97;
}

pub struct Card {
    api: &'static Api,
    device: c_int,
    pub ordinal: u32,
    /// 90 stands for compute capability 9.0.
    pub capability: u32,
    pub most_shared_bytes: u32,
    pub uuid: [u8; 16],
    pub description: Description,
    pub builder: &'static Builder,
    pub host: Arc<dyn Device>,
    /// It takes a tenth of a second and some memory of the card, so it is made when it is first needed.
    session: OnceLock<Session>,
    opening: Mutex<()>,
    lost: OnceLock<Failure>,
    pub spare_memory: Mutex<memory::Spare>,
    pub spare_stages: Mutex<Vec<staging::Stage>>,
    pub spare_bells: Mutex<Vec<bell::Word>>,
    pub marks: mark::Supply,
}

#[derive(Clone, Copy)]
struct Session {
    context: Handle,
    /// For migrations and other work of no queue.
    stream: Handle,
}

/// Makes a card's context current for as long as it lives. The application's own comes back afterwards.
pub struct Current {
    pub api: &'static Api,
    pub shared_stream: Handle,
    card: &'static Card,
    _state: FloatState,
    _visit: Visit,
}

/// Calls a function of the API in a [`Current`] context, and checks its status.
macro_rules! cuda {
    ($current:expr, $name:ident($($argument:expr),*)) => {
        $current.check(stringify!($name), ($current.api.$name)($($argument),*))
    };
}
pub(crate) use cuda;

impl Card {
    pub fn new(
        api: &'static Api,
        ordinal: c_int,
        builder: &'static Builder,
        host: Arc<dyn Device>,
    ) -> Result<Self, Failure> {
        let (mut device, mut name, mut uuid, mut memory_bytes) = (0, [0; 128], [0; 16], 0);
        // SAFETY: each call gets room for its answer, and the name keeps a NUL at its end.
        unsafe {
            api.check("cuDeviceGet", (api.cuDeviceGet)(&mut device, ordinal))?;
            api.check("cuDeviceGetName", (api.cuDeviceGetName)(name.as_mut_ptr(), 127, device))?;
            api.check("cuDeviceGetUuid", (api.cuDeviceGetUuid_v2)(&mut uuid, device))?;
            api.check("cuDeviceTotalMem", (api.cuDeviceTotalMem_v2)(&mut memory_bytes, device))?;
        }
        let fact = |attribute| {
            let mut value = 0;
            // SAFETY: the call gets room for its answer.
            let status = unsafe { (api.cuDeviceGetAttribute)(&mut value, attribute, device) };
            api.check("cuDeviceGetAttribute", status).map(|()| value.unsigned_abs())
        };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().replace('/', " ");
        let capability = fact(attribute::MAJOR)? * 10 + fact(attribute::MINOR)?;
        if capability < OLDEST_CAPABILITY {
            return Err(Failure(format!("{name} is older than Volta")));
        }
        let description = Description {
            kind: DeviceKind::Gpu,
            capabilities: Capabilities::GPU,
            name,
            vendor_id: 0x10de,
            compute_units: fact(attribute::MULTIPROCESSORS)?,
            clock_megahertz: fact(attribute::KILOHERTZ)? / 1000,
            vector_bytes: 4,
            memory_bytes: memory_bytes as u64,
            // Each object has room on the host too.
            max_allocation_bytes: memory_bytes as u64 / 4,
            cache_bytes: fact(attribute::L2_BYTES)?.into(),
            cache_line_bytes: 128,
            local_memory_bytes: LOCAL_MEMORY_BYTES,
            printf_buffer_bytes: crate::printf::OFFERED_BYTES,
            max_group_size: MAX_GROUP_SIZE as usize,
            max_local_size: MAX_LOCAL_SIZE.map(|size| size as usize),
            preferred_group_multiple: WARP_SIZE as usize,
            sub_group_sizes: sub_group_sizes(Processor::Gpu(capability)),
        };
        Ok(Self {
            api,
            device,
            ordinal: ordinal.unsigned_abs(),
            capability,
            most_shared_bytes: fact(attribute::MOST_SHARED_BYTES)?,
            uuid,
            description,
            builder,
            host,
            session: OnceLock::new(),
            opening: Mutex::default(),
            lost: OnceLock::new(),
            spare_memory: Mutex::default(),
            spare_stages: Mutex::default(),
            spare_bells: Mutex::default(),
            marks: mark::Supply::default(),
        })
    }

    pub fn check(&self) -> Result<(), Failure> {
        lifetime::check()?;
        self.lost.get().cloned().map_or(Ok(()), Err)
    }

    pub fn enter(&'static self) -> Result<Current, Failure> {
        let visit = Visit::begin()?;
        self.check()?;
        let state = FloatState::enter(false);
        let session = self.session.get().copied().map_or_else(|| self.open(), Ok)?;
        // SAFETY: the context is never released.
        self.api.check("cuCtxPushCurrent", unsafe { (self.api.cuCtxPushCurrent_v2)(session.context) })?;
        Ok(Current { api: self.api, shared_stream: session.stream, card: self, _state: state, _visit: visit })
    }

    /// A failure is not kept: the card may have room for a context later.
    fn open(&self) -> Result<Session, Failure> {
        let (_alone, api) = (lock(&self.opening), self.api);
        if let Some(session) = self.session.get() {
            return Ok(*session);
        }
        let (mut context, mut stream) = Default::default();
        // SAFETY: each call gets room for its answer, and the context is popped again.
        unsafe {
            api.check("cuDevicePrimaryCtxRetain", (api.cuDevicePrimaryCtxRetain)(&mut context, self.device))?;
            api.check("cuCtxPushCurrent", (api.cuCtxPushCurrent_v2)(context))?;
            let created = (api.cuStreamCreate)(&mut stream, INDEPENDENT_STREAM);
            (api.cuCtxPopCurrent_v2)(&mut Handle::default());
            api.check("cuStreamCreate", created)?;
        }
        Ok(*self.session.get_or_init(|| Session { context, stream }))
    }
}

impl Current {
    pub fn check(&self, call: &str, status: Status) -> Result<(), Failure> {
        self.api.check(call, status).map_err(|Failure(why)| match FATAL.contains(&status) {
            true => {
                let why = format!("{why}; after such a fault, this process cannot use the GPU again");
                self.card.lost.get_or_init(|| Failure(why)).clone()
            }
            false => Failure(why),
        })
    }

    /// For the status of a query.
    pub fn is_ready(&self, call: &str, status: Status) -> Result<bool, Failure> {
        if status == NOT_READY { Ok(false) } else { self.check(call, status).map(|()| true) }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: `enter` pushed a context on this thread.
        unsafe { (self.api.cuCtxPopCurrent_v2)(&mut Handle::default()) };
    }
}
