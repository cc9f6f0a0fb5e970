//! Programs: where they come from, and what can be asked of them.

mod binary;
pub mod build;
mod options;

use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use spirl::{Module, Specialization};

use crate::context::Context;
use crate::device::{self, DEVICE, Device};
use crate::ffi::answer::*;
use crate::ffi::*;
use crate::lock;
use binary::Binary;
pub use build::Executable;

pub struct Program {
    pub context: Ref<Context>,
    origin: Origin,
    state: Mutex<State>,
}

enum Origin {
    Source(Vec<u8>),
    Il { bytes: Vec<u8>, module: Arc<Module> },
    Binary(Binary),
    Link,
}

/// The outcome of the latest build, and the constants for the next.
#[derive(Default)]
struct State {
    status: cl_build_status,
    options: Vec<u8>,
    log: String,
    binary: Option<Binary>,
    /// Each kernel object holds a share.
    executable: Option<Arc<Executable>>,
    specialization: Specialization,
}

impl Class for Program {
    const KIND: Kind = Kind::Program;
}

impl Program {
    fn new(context: &Object<Context>, origin: Origin) -> Self {
        let binary = if let Origin::Binary(binary) = &origin { Some(binary.clone()) } else { None };
        let state = State { status: CL_BUILD_NONE, binary, ..State::default() }.into();
        Self { context: context.share(), origin, state }
    }

    pub fn executable(&self) -> Result<Arc<Executable>> {
        lock(&self.state).executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(source) = &self.origin { Some(source) } else { None }
    }

    fn encoded(&self) -> Vec<u8> {
        lock(&self.state).binary.as_ref().map(Binary::encode).unwrap_or_default()
    }
}

pub extern "C" fn with_source(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<c_char>>,
    lengths: In<usize>,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(code, || {
        let (context, mut source) = (context.get()?, Vec::new());
        for (index, string) in strings.items(count)?.iter().enumerate() {
            let bytes = string.cast();
            let piece = match lengths.slice(count as usize).map_or(0, |lengths| lengths[index]) {
                0 => string.text(),
                length => bytes.slice(length),
            };
            // Applications often count a string's terminator in its length.
            let piece = piece.ok_or(CL_INVALID_VALUE)?;
            source.extend(piece.strip_suffix(b"\0").unwrap_or(piece));
        }
        Ok(Program::new(context, Origin::Source(source)))
    })
}

pub extern "C" fn with_il(
    context: Handle<Context>,
    il: In<u8>,
    length: usize,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(code, || {
        let (context, bytes) = (context.get()?, il.slice(length).ok_or(CL_INVALID_VALUE)?);
        let module =
            Module::parse(bytes).map_err(|error| context.explain(CL_INVALID_VALUE, error))?;
        Ok(Program::new(context, Origin::Il { bytes: bytes.to_vec(), module: module.into() }))
    })
}

pub extern "C" fn with_binary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
    code: Out<cl_int>,
) -> Handle<Program> {
    create(code, || {
        let context = context.get()?;
        device::check_all(devices.items(count)?)?;
        let decode = |(bytes, &length): (&In<u8>, &usize)| {
            let bytes = bytes.slice(length).filter(|_| length != 0).ok_or(CL_INVALID_VALUE)?;
            Binary::decode(bytes).map_err(|problem| context.explain(CL_INVALID_BINARY, problem))
        };
        let decoded: Vec<_> =
            binaries.items(count)?.iter().zip(lengths.items(count)?).map(decode).collect();
        let codes = decoded.iter().map(|each| each.as_ref().err().copied().unwrap_or(CL_SUCCESS));
        statuses.write_all(&codes.collect::<Vec<_>>());
        let first = decoded.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
        Ok(Program::new(context, Origin::Binary(first)))
    })
}

pub extern "C" fn specialize(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    status(|| {
        let program = program.get()?;
        let Origin::Il { module, .. } = &program.origin else { return Err(CL_INVALID_PROGRAM) };
        let constants = module.reflect().spec_constants;
        let constant =
            constants.iter().find(|constant| constant.id == id).ok_or(CL_INVALID_SPEC_ID)?;
        require(size as u64 == constant.bytes && size <= 8, CL_INVALID_VALUE)?;
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(value.slice(size).ok_or(CL_INVALID_VALUE)?);
        lock(&program.state).specialization.set_bits(id, u64::from_le_bytes(bits));
        Ok(())
    })
}

pub extern "C" fn info(
    program: Handle<Program>,
    name: cl_program_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let program = program.get()?;
        Ok(match name {
            CL_PROGRAM_REFERENCE_COUNT => uint(program.references()),
            CL_PROGRAM_CONTEXT => handle(&program.context),
            CL_PROGRAM_NUM_DEVICES => uint(1),
            CL_PROGRAM_DEVICES => handle(&DEVICE),
            CL_PROGRAM_SOURCE => text(program.source().unwrap_or_default()),
            CL_PROGRAM_IL => match &program.origin {
                Origin::Il { bytes, .. } => list(bytes),
                _ => Answer::default(),
            },
            CL_PROGRAM_BINARY_SIZES => size(program.encoded().len()),
            // The answer is the application's own list of places for the binaries.
            CL_PROGRAM_BINARIES => {
                require(value.is_null() || room >= size_of::<Out<u8>>(), CL_INVALID_VALUE)?;
                let place = value.incoming().read().unwrap_or(Out::<u8>::NULL);
                place.write_all(&program.encoded());
                list(&[place])
            }
            CL_PROGRAM_NUM_KERNELS => size(program.executable()?.names().count()),
            CL_PROGRAM_KERNEL_NAMES => {
                text(program.executable()?.names().collect::<Vec<_>>().join(";"))
            }
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                boolean(false)
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    room: usize,
    value: Out<u8>,
    written: Out<usize>,
) -> cl_int {
    query(room, value, written, || {
        let state = lock(&program.get()?.state);
        device.get()?;
        let binary = state.binary.as_ref();
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => int(state.status),
            CL_PROGRAM_BUILD_OPTIONS => text(&state.options),
            CL_PROGRAM_BUILD_LOG => text(&state.log),
            CL_PROGRAM_BINARY_TYPE => {
                uint(binary.map_or(CL_PROGRAM_BINARY_TYPE_NONE, |binary| binary.kind))
            }
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                size(binary.map_or(0, |binary| binary.module.reflect().global_bytes as usize))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
