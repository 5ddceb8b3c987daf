//! Samplers.

use std::sync::Arc;

use bulkhead_runtime::{Context, Error, Result, Sampler, SamplerModes};
use opencl_sys::*;

use super::properties::Properties;
use crate::abi::{Array, Info};

pub fn create(
    context: Arc<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Arc<Sampler>> {
    Sampler::new(context, SamplerModes { normalized, addressing, filter }, Vec::new())
}

pub fn create_with_properties(
    context: Arc<Context>,
    properties: Array<cl_sampler_properties>,
) -> Result<Arc<Sampler>> {
    let known = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    // SAFETY: it is a property list.
    let properties = unsafe { Properties::read(properties, &known.map(u64::from), CL_INVALID_VALUE) }?;
    let mode = |name: cl_sampler_info, default: cl_uint| {
        properties
            .get(name.into())
            .map_or(Ok(default), cl_uint::try_from)
            .map_err(|_| Error::new(CL_INVALID_VALUE, "a mode is unknown"))
    };
    let modes = SamplerModes {
        normalized: mode(CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE)?,
        addressing: mode(CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP)?,
        filter: mode(CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST)?,
    };
    Sampler::new(context, modes, properties.0)
}

pub fn info(sampler: Arc<Sampler>, name: cl_sampler_info) -> Result<Info> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::reference_count(&*sampler),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Info::of(sampler.modes.normalized),
        CL_SAMPLER_ADDRESSING_MODE => Info::of(sampler.modes.addressing),
        CL_SAMPLER_FILTER_MODE => Info::of(sampler.modes.filter),
        CL_SAMPLER_PROPERTIES => Info::list(sampler.properties.iter().copied()),
        _ => return Err(Error::unknown_query(name)),
    })
}
