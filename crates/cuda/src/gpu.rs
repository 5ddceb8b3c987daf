//! One GPU: its context, and what its streams share.

use std::sync::{Arc, OnceLock};

use bulkhead_backend::FloatState;
use bulkhead_builder::Builder;
use bulkhead_os::sync::Mutex;
use bulkhead_runtime::device::{Device, Failure};

use crate::api::{Api, Handle, NOT_READY, Status};
use crate::lifetime::{self, Visit};
use crate::spares::Spares;
use crate::survey::Hardware;

/// The errors after which CUDA fails every call of the process: faults of a kernel, and of the hardware.
const FATAL: [Status; 12] = [214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719];
/// A stream that does not wait for the default one.
pub const INDEPENDENT_STREAM: u32 = 1;

pub struct Gpu {
    pub hardware: Hardware,
    pub builder: &'static Builder,
    pub host: Arc<dyn Device>,
    /// It takes a tenth of a second and some memory of the GPU, so it is made when it is first needed.
    session: OnceLock<Session>,
    opening: Mutex<()>,
    lost: OnceLock<Failure>,
    pub spares: Spares,
}

#[derive(Clone, Copy)]
struct Session {
    context: Handle,
    /// For migrations and other work of no queue.
    stream: Handle,
}

/// Makes a GPU's context current for as long as it lives. The application's own comes back afterwards.
pub struct Current {
    pub api: &'static Api,
    pub shared_stream: Handle,
    gpu: &'static Gpu,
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

impl Gpu {
    pub fn new(hardware: Hardware, builder: &'static Builder, host: Arc<dyn Device>) -> Self {
        Self {
            hardware,
            builder,
            host,
            session: OnceLock::new(),
            opening: Mutex::default(),
            lost: OnceLock::new(),
            spares: Spares::default(),
        }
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
        let api = self.hardware.api;
        // SAFETY: the context is never released.
        api.check("cuCtxPushCurrent", unsafe { (api.cuCtxPushCurrent_v2)(session.context) })?;
        Ok(Current { api, shared_stream: session.stream, gpu: self, _state: state, _visit: visit })
    }

    /// A failure is not kept: the GPU may have room for a context later.
    fn open(&self) -> Result<Session, Failure> {
        let (_alone, api) = (self.opening.lock(), self.hardware.api);
        if let Some(session) = self.session.get() {
            return Ok(*session);
        }
        let (mut context, mut stream) = Default::default();
        // SAFETY: each call gets room for its answer, and the context is popped again.
        unsafe {
            api.check(
                "cuDevicePrimaryCtxRetain",
                (api.cuDevicePrimaryCtxRetain)(&mut context, self.hardware.device),
            )?;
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
                self.gpu.lost.get_or_init(|| Failure(why)).clone()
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
