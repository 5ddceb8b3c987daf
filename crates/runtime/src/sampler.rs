//! Samplers.

use std::sync::Arc;

use bulkhead_protocol::abi::sampler::*;
use opencl_sys::*;

use crate::object::object;
use crate::{Context, Error, Header, Result, limits, require};

#[repr(C)]
pub struct Sampler {
    header: Header,
    pub context: Arc<Context>,
    pub modes: SamplerModes,
    /// As the application gave them.
    pub properties: Vec<cl_sampler_properties>,
    /// What a kernel gets.
    pub(crate) bits: u64,
}
object!(Sampler, CL_INVALID_SAMPLER);

#[derive(Clone, Copy)]
pub struct SamplerModes {
    pub normalized: cl_bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

impl Sampler {
    pub fn new(context: Arc<Context>, modes: SamplerModes, properties: Vec<u64>) -> Result<Arc<Self>> {
        require(limits::has_images(), CL_INVALID_OPERATION, "no device has images")?;
        let invalid = |what| Err(Error::new(CL_INVALID_VALUE, format_args!("the {what} is unknown")));
        let normalized = match modes.normalized {
            CL_FALSE => 0,
            CL_TRUE => NORMALIZED_COORDS,
            _ => return invalid("choice of normalised coordinates"),
        };
        let addressing = match modes.addressing {
            CL_ADDRESS_NONE => ADDRESS_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => ADDRESS_CLAMP_TO_EDGE,
            CL_ADDRESS_CLAMP => ADDRESS_CLAMP,
            CL_ADDRESS_REPEAT => ADDRESS_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => ADDRESS_MIRRORED_REPEAT,
            _ => return invalid("addressing mode"),
        };
        let filter = match modes.filter {
            CL_FILTER_NEAREST => FILTER_NEAREST,
            CL_FILTER_LINEAR => FILTER_LINEAR,
            _ => return invalid("filter mode"),
        };
        let header = crate::Object::header(&*context).child::<Self>();
        Ok(Arc::new(Self { header, context, modes, properties, bits: normalized | addressing | filter }))
    }
}
