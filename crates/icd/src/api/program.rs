//! Programs.

use std::ffi::{CStr, c_char, c_void};
use std::iter::zip;
use std::slice;
use std::sync::Arc;

use bulkhead_builder::Binary;
use bulkhead_protocol::features::SPIRV_VERSIONS;
use bulkhead_protocol::job::ModuleKind;
use bulkhead_protocol::memory::OutOfMemory;
use bulkhead_runtime::{ComputeDevice, Content, Context, Error, Program, Result, callbacks, require};
use opencl_sys::*;

use super::Notify;
use crate::abi::handle::{self, Handle};
use crate::abi::{Array, ArrayMut, Info, Text, UserData};
use crate::reserve;

/// A length of 0 means that the string ends in a NUL.
///
/// # Safety
/// `text` is null or such a string.
unsafe fn string<'a>(text: *const c_char, length: usize) -> Result<&'a [u8]> {
    require(
        !text.is_null() && length <= isize::MAX as usize,
        CL_INVALID_VALUE,
        "a string or binary is null, or its length is impossible",
    )?;
    // SAFETY: the caller's promise.
    Ok(unsafe {
        if length == 0 { CStr::from_ptr(text).to_bytes() } else { slice::from_raw_parts(text.cast(), length) }
    })
}

pub fn create_with_source(
    context: Arc<Context>,
    count: cl_uint,
    strings: ArrayMut<*const c_char>,
    lengths: Array<usize>,
) -> Result<Arc<Program>> {
    let strings = strings.as_const();
    // SAFETY: `count` is that of both lists.
    let (strings, lengths) = unsafe { (strings.required(count)?, lengths.slice(count as usize)) };
    let mut source = Vec::new();
    for (index, text) in strings.iter().enumerate() {
        // SAFETY: the length is the one that the application gave for this string.
        let mut text = unsafe { string(*text, lengths.map_or(0, |lengths| lengths[index])) }?;
        // Many applications count the terminator.
        while let [rest @ .., 0] = text {
            text = rest;
        }
        source.try_reserve(text.len()).map_err(|_| OutOfMemory)?;
        source.extend_from_slice(text);
    }
    Ok(Program::from_source(context, source))
}

pub fn create_with_il(context: Arc<Context>, module: Array<c_void>, bytes: usize) -> Result<Arc<Program>> {
    // SAFETY: `bytes` is the size of `module`.
    Program::from_il(context, unsafe { module.bytes(bytes) }.unwrap_or_default())
}

pub fn specialise(program: Arc<Program>, id: cl_uint, bytes: usize, value: Array<c_void>) -> Result<()> {
    require(!SPIRV_VERSIONS.is_empty(), CL_INVALID_OPERATION, "no device takes SPIR-V")?;
    // SAFETY: `bytes` is the size of `value`.
    program.specialise(id, unsafe { value.bytes(bytes) }.unwrap_or_default())
}

pub fn create_with_binary(
    context: Arc<Context>,
    count: cl_uint,
    devices: Array<cl_device_id>,
    lengths: Array<usize>,
    binaries: ArrayMut<*const u8>,
    statuses: ArrayMut<cl_int>,
) -> Result<Arc<Program>> {
    let binaries = binaries.as_const();
    // SAFETY: `count` is that of all the lists.
    let (devices, lengths, binaries) =
        unsafe { (devices.objects(count)?, lengths.required(count)?, binaries.required(count)?) };
    let imported = Vec::from_iter(zip(binaries, lengths).map(|(binary, length)| {
        require(*length != 0, CL_INVALID_VALUE, "a binary has the length 0")?;
        // SAFETY: the length is the one that the application gave for this binary.
        Binary::import(unsafe { string(binary.cast(), *length) }?)
            .map_err(|error| Error::of_build(&error, CL_INVALID_BINARY))
    }));
    // SAFETY: there is one status for each binary.
    unsafe {
        statuses.fill(
            imported.iter().map(|binary| binary.as_ref().map_or_else(|error| error.code(), |_| CL_SUCCESS)),
        )
    };
    Program::from_binaries(context, devices.into_vec(), imported.into_iter().collect::<Result<_>>()?)
}

/// No device has any, so every name is wrong.
pub fn create_with_built_in_kernels(
    context: Arc<Context>,
    count: cl_uint,
    devices: Array<cl_device_id>,
    _: Text,
) -> Result<Arc<Program>> {
    // SAFETY: `count` is that of `devices`.
    unsafe { devices.objects::<ComputeDevice>(count) }?
        .iter()
        .try_for_each(|device| context.check_device(device))?;
    Err(Error::new(CL_INVALID_VALUE, "no device has built-in kernels"))
}

/// The callback of a build, a compile or a link. These end before they return, so it is posted last.
struct Completion(Notify, UserData);

impl Completion {
    fn new(notify: Notify, data: UserData) -> Result<Self> {
        require(
            notify.is_some() || data.get().is_null(),
            CL_INVALID_VALUE,
            "there is user data but no callback",
        )?;
        notify.map(|_| callbacks::prepare()).transpose()?;
        Ok(Self(notify, data))
    }

    fn announce(self, program: Arc<Program>) {
        if let Self(Some(notify), data) = self {
            // SAFETY: the application gave the function for this call.
            callbacks::post(move || unsafe { notify(handle::lend(&program), data.get()) });
        }
    }
}

pub fn build(
    program: Arc<Program>,
    count: cl_uint,
    devices: Array<cl_device_id>,
    options: Text,
    notify: Notify,
    data: UserData,
) -> Result<()> {
    reserve::check()?;
    let completion = Completion::new(notify, data)?;
    // SAFETY: `count` is that of `devices`.
    let outcome = program.build(&unsafe { devices.objects(count) }?, options.bytes().unwrap_or_default())?;
    completion.announce(program);
    outcome
}

pub fn compile(
    program: Arc<Program>,
    count: cl_uint,
    devices: Array<cl_device_id>,
    options: Text,
    header_count: cl_uint,
    headers: Array<cl_program>,
    names: ArrayMut<*const c_char>,
    notify: Notify,
    data: UserData,
) -> Result<()> {
    reserve::check()?;
    let (completion, names) = (Completion::new(notify, data)?, names.as_const());
    require(
        names.is_null() == (header_count == 0),
        CL_INVALID_VALUE,
        "the count of headers disagrees with their names",
    )?;
    // SAFETY: `count` is that of `devices`, and `header_count` that of the other two.
    let (devices, headers, names) = unsafe {
        (devices.objects(count)?, headers.objects(header_count)?, names.slice(header_count as usize))
    };
    let named = zip(names.unwrap_or_default(), headers).map(|(name, header)| {
        // SAFETY: the names are C strings.
        Ok((String::from_utf8_lossy(unsafe { string(*name, 0) }?).into_owned(), header))
    });
    let named = named.collect::<Result<Vec<_>>>()?;
    let outcome = program.compile(&devices, options.bytes().unwrap_or_default(), &named)?;
    completion.announce(program);
    outcome
}

pub fn link(
    context: Arc<Context>,
    count: cl_uint,
    devices: Array<cl_device_id>,
    options: Text,
    input_count: cl_uint,
    inputs: Array<cl_program>,
    notify: Notify,
    data: UserData,
) -> Result<(Handle, Result<()>)> {
    let completion = Completion::new(notify, data)?;
    require(input_count != 0, CL_INVALID_VALUE, "there is nothing to link")?;
    // SAFETY: `count` is that of `devices`, and `input_count` that of `inputs`.
    let (devices, inputs) = unsafe { (devices.objects(count)?, inputs.objects(input_count)?) };
    let (program, outcome) =
        Program::link(context, devices.into_vec(), options.bytes().unwrap_or_default(), &inputs)?;
    let handle = handle::give(program.clone());
    completion.announce(program);
    Ok((handle, outcome))
}

pub fn info(
    program: Arc<Program>,
    name: cl_program_info,
    capacity: usize,
    value: ArrayMut<c_void>,
    size: ArrayMut<usize>,
) -> Result<()> {
    if name != CL_PROGRAM_BINARIES {
        // SAFETY: `capacity` is that of `value`.
        return unsafe { plain_info(&program, name)?.deliver(capacity, value, size) };
    }
    // Here the value is an input: a place for each device's binary.
    let (binaries, places) = (program.binaries(), value.as_const());
    let bytes = binaries.len() * size_of::<*mut u8>();
    require(
        places.is_null() || capacity >= bytes,
        CL_INVALID_VALUE,
        "the value needs room for a pointer for each device",
    )?;
    size.set(bytes);
    if !places.is_null() {
        program.expect_binaries_back();
    }
    // SAFETY: the capacity was checked above.
    let places = unsafe { places.values::<*mut u8>(binaries.len()) };
    for (place, binary) in zip(places.unwrap_or_default(), &binaries) {
        if let (false, Some(binary)) = (place.is_null(), binary.as_ref().map(Binary::export)) {
            // SAFETY: the application has made the place as big as `CL_PROGRAM_BINARY_SIZES` said.
            unsafe { place.copy_from_nonoverlapping(binary.as_ptr(), binary.len()) };
        }
    }
    Ok(())
}

fn plain_info(program: &Program, name: cl_program_info) -> Result<Info> {
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::reference_count(program),
        CL_PROGRAM_CONTEXT => Info::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Info::of(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => Info::handles(&program.devices),
        CL_PROGRAM_SOURCE => Info::joined(&[program.source().unwrap_or_default(), &[0]])?,
        CL_PROGRAM_IL => match &program.content {
            Content::Il(module) => Info::joined(&[&module.bytes])?,
            _ => Info::list::<u8>([]),
        },
        CL_PROGRAM_BINARY_SIZES => Info::list(
            program.binaries().iter().map(|binary| binary.as_ref().map_or(0, |it| it.export().len())),
        ),
        CL_PROGRAM_NUM_KERNELS => Info::of(program.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => Info::text(program.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            // Only an executable has an answer.
            program.kernel_names()?;
            Info::flag(false)
        }
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn build_info(
    program: Arc<Program>,
    device: Arc<ComputeDevice>,
    name: cl_program_build_info,
) -> Result<Info> {
    let state = program.state(&device)?;
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::of(state.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::joined(&[&state.options, &[0]])?,
        CL_PROGRAM_BUILD_LOG => Info::joined(&[&state.log()?, &[0]])?,
        CL_PROGRAM_BINARY_TYPE if state.binary.as_ref().is_some_and(Binary::is_spir) => {
            Info::of(CL_PROGRAM_BINARY_TYPE_INTERMEDIATE)
        }
        CL_PROGRAM_BINARY_TYPE => Info::of(match state.binary.as_ref().map(Binary::kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(ModuleKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(ModuleKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(ModuleKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Info::of(state.globals_bytes() as usize),
        _ => return Err(Error::unknown_query(name)),
    })
}
