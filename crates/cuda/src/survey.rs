//! Which GPUs can be used, and what each says of itself. Nothing here makes a context unasked.

use std::ffi::{CStr, c_int};

use bulkhead_builder::{Builder, assembler};
use bulkhead_protocol::capabilities::{Capabilities, sub_group_sizes};
use bulkhead_protocol::code::Processor;
use bulkhead_protocol::gpu::{MAX_GROUP_SIZE, MAX_LOCAL_SIZE, OLDEST_CAPABILITY, WARP_SIZE};
use bulkhead_runtime::device::{Description, DeviceKind, Failure};

use crate::api::{self, Api, Handle, Obstacle};

/// The runtime has a bit for each.
const MOST_GPUS: i32 = 31;
/// What every GPU gives a block unasked.
const LEAST_LOCAL_BYTES: u32 = 48 << 10;
/// The collectives' scratch, and the padding of `local` arguments.
const LOCAL_OVERHEAD_BYTES: u32 = 3 << 10;
const PROHIBITED: u32 = 2;
const EXCLUSIVE_TO_A_PROCESS: u32 = 3;

mod attribute {
    pub const WARP_SIZE: i32 = 10;
    pub const REGISTERS_PER_BLOCK: i32 = 12;
    pub const KILOHERTZ: i32 = 13;
    pub const TEXTURE_ALIGNMENT: i32 = 14;
    pub const OVERLAPS_COPIES: i32 = 15;
    pub const MULTIPROCESSORS: i32 = 16;
    pub const HAS_TIME_LIMIT: i32 = 17;
    pub const IS_INTEGRATED: i32 = 18;
    pub const COMPUTE_MODE: i32 = 20;
    pub const CORRECTS_ERRORS: i32 = 32;
    pub const PCI_BUS: i32 = 33;
    pub const PCI_DEVICE: i32 = 34;
    pub const L2_BYTES: i32 = 38;
    pub const COPY_ENGINES: i32 = 40;
    pub const PCI_DOMAIN: i32 = 50;
    pub const TEXTURE_PITCH_ALIGNMENT: i32 = 51;
    pub const MAJOR: i32 = 75;
    pub const MINOR: i32 = 76;
    pub const MOST_SHARED_BYTES: i32 = 97;
    pub const MANAGES_ADDRESSES: i32 = 102;
}

/// The queries of `cl_nv_device_attribute_query` are numbered from here, in this order.
const FIRST_QUERY: u32 = 0x4000;
const QUERIED: [i32; 11] = {
    use attribute::*;
    [
        MAJOR,
        MINOR,
        REGISTERS_PER_BLOCK,
        WARP_SIZE,
        OVERLAPS_COPIES,
        HAS_TIME_LIMIT,
        IS_INTEGRATED,
        COPY_ENGINES,
        PCI_BUS,
        PCI_DEVICE,
        PCI_DOMAIN,
    ]
};

pub struct Hardware {
    pub api: &'static Api,
    pub device: c_int,
    pub ordinal: u32,
    /// 90 stands for compute capability 9.0.
    pub capability: u32,
    pub most_shared_bytes: u32,
    /// Of a texture's address, and of its pitch.
    pub texture_alignments: [usize; 2],
    /// Another process may have taken it.
    pub is_exclusive: bool,
    /// It has memory apart from the host's, and lets the driver choose addresses for that.
    pub can_mirror: bool,
    pub uuid: [u8; 16],
    pub description: Description,
}

/// In CUDA's order. It starts CUDA.
pub fn survey(builder: &Builder) -> Vec<Result<Hardware, Obstacle>> {
    match api::start() {
        Ok(None) => Vec::new(),
        Err(obstacle) => vec![Err(obstacle)],
        Ok(Some(_)) if builder.assembler().is_none() => vec![Err(Obstacle {
            why: format!(
                "NVIDIA's assembler, {}, is neither beside libcuda nor on the search path",
                assembler::LIBRARY
            ),
            remedy: "Install all of NVIDIA's driver, or put the assembler's folder in LD_LIBRARY_PATH.",
        })],
        Ok(Some((api, count))) => {
            (0..count.min(MOST_GPUS)).map(|ordinal| Hardware::new(api, ordinal)).collect()
        }
    }
}

impl Hardware {
    fn new(api: &'static Api, ordinal: c_int) -> Result<Self, Obstacle> {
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
            return Err(Obstacle {
                why: format!("{name} is older than Volta"),
                remedy: "Use NVIDIA's own OpenCL for it.",
            });
        }
        if fact(attribute::COMPUTE_MODE)? == PROHIBITED {
            let remedy = "As root, allow it with nvidia-smi --compute-mode=DEFAULT.";
            return Err(Obstacle { why: format!("{name} is set to prohibit computing"), remedy });
        }
        let most_shared_bytes = fact(attribute::MOST_SHARED_BYTES)?;
        let answers = (FIRST_QUERY..).zip(QUERIED).map(|(query, attribute)| Ok((query, fact(attribute)?)));
        let description = Description {
            kind: DeviceKind::Gpu,
            capabilities: Capabilities::GPU,
            name,
            vendor: "NVIDIA Corporation",
            vendor_id: 0x10de,
            compute_units: fact(attribute::MULTIPROCESSORS)?,
            clock_megahertz: fact(attribute::KILOHERTZ)? / 1000,
            vector_bytes: 4,
            memory_bytes: memory_bytes as u64,
            corrects_errors: fact(attribute::CORRECTS_ERRORS)? != 0,
            // Each object has room on the host too.
            max_allocation_bytes: memory_bytes as u64 / 4,
            cache_bytes: fact(attribute::L2_BYTES)?.into(),
            cache_line_bytes: 128,
            local_memory_bytes: most_shared_bytes
                .saturating_sub(LOCAL_OVERHEAD_BYTES)
                .max(LEAST_LOCAL_BYTES)
                .into(),
            printf_buffer_bytes: crate::printf::OFFERED_BYTES,
            max_group_size: MAX_GROUP_SIZE as usize,
            max_local_size: MAX_LOCAL_SIZE.map(|size| size as usize),
            preferred_group_multiple: WARP_SIZE as usize,
            sub_group_sizes: sub_group_sizes(Processor::Gpu(capability)),
            vendor_numbers: answers.collect::<Result<_, Failure>>()?,
        };
        Ok(Self {
            api,
            device,
            ordinal: ordinal.unsigned_abs(),
            capability,
            most_shared_bytes,
            texture_alignments: [
                fact(attribute::TEXTURE_ALIGNMENT)? as usize,
                fact(attribute::TEXTURE_PITCH_ALIGNMENT)? as usize,
            ],
            is_exclusive: fact(attribute::COMPUTE_MODE)? == EXCLUSIVE_TO_A_PROCESS,
            can_mirror: fact(attribute::MANAGES_ADDRESSES)? != 0 && fact(attribute::IS_INTEGRATED)? == 0,
            uuid,
            description,
        })
    }

    pub fn try_a_context(&self) -> Result<(), Failure> {
        let api = self.api;
        // SAFETY: the call gets room for its answer, and the context is let go of again.
        unsafe {
            let status = (api.cuDevicePrimaryCtxRetain)(&mut Handle::default(), self.device);
            api.check(&format!("making a context on {}", self.description.name), status)?;
            api.check("cuDevicePrimaryCtxRelease", (api.cuDevicePrimaryCtxRelease_v2)(self.device))
        }
    }
}
