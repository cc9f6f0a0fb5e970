//! Samplers.

use opencl_sys::*;
use spirl::runtime::{self, Addressing, Filter};

use crate::context::Context;
use crate::ffi::answer::*;
use crate::ffi::*;

pub struct Sampler {
    pub context: Ref<Context>,
    pub sampler: runtime::Sampler,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
}

impl Class for Sampler {
    const KIND: Kind = Kind::Sampler;
}

impl Sampler {
    fn new(context: Handle<Context>, [normalized, addressing, filter]: [u32; 3]) -> Result<Self> {
        let context = context.get()?.share();
        require(normalized <= CL_TRUE, CL_INVALID_VALUE)?;
        let between = match filter {
            CL_FILTER_NEAREST => Filter::Nearest,
            CL_FILTER_LINEAR => Filter::Linear,
            _ => return Err(CL_INVALID_VALUE),
        };
        let outside = match addressing {
            CL_ADDRESS_NONE => Addressing::None,
            CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
            CL_ADDRESS_CLAMP => Addressing::Clamp,
            CL_ADDRESS_REPEAT => Addressing::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Addressing::Mirror,
            _ => return Err(CL_INVALID_VALUE),
        };
        let sampler = runtime::Sampler::new(between, outside, normalized == CL_TRUE);
        Ok(Self { context, sampler, addressing, filter, properties: Vec::new() })
    }
}

pub extern "C" fn with_modes(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    code: Out<cl_int>,
) -> Handle<Sampler> {
    create(code, || Sampler::new(context, [normalized, addressing, filter]))
}

pub extern "C" fn with_properties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
    code: Out<cl_int>,
) -> Handle<Sampler> {
    create(code, || {
        let names =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let (mut modes, mut is_given) =
            ([CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST], [false; 3]);
        let properties = properties.properties();
        for &[name, value] in properties.as_chunks().0 {
            let index = names.iter().position(|&known| name == u64::from(known));
            let index = index.filter(|&index| !is_given[index]).ok_or(CL_INVALID_VALUE)?;
            modes[index] = value.try_into().or(Err(CL_INVALID_VALUE))?;
            is_given[index] = true;
        }
        Ok(Sampler { properties: properties.to_vec(), ..Sampler::new(context, modes)? })
    })
}

pub extern "C" fn info(
    sampler: Handle<Sampler>,
    name: cl_sampler_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let sampler = sampler.get()?;
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => uint(sampler.references()),
            CL_SAMPLER_CONTEXT => handle(&sampler.context),
            CL_SAMPLER_NORMALIZED_COORDS => boolean(sampler.sampler.normalized),
            CL_SAMPLER_ADDRESSING_MODE => uint(sampler.addressing),
            CL_SAMPLER_FILTER_MODE => uint(sampler.filter),
            CL_SAMPLER_PROPERTIES => list(&sampler.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
