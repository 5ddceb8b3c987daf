//! Errors: the specification's code for the application, and the reason for the person who reads the log.

use std::fmt;

use bulkhead_builder::ErrorKind;
use bulkhead_protocol::memory::OutOfMemory;
use opencl_sys::*;

/// One pointer, so that the result of a check that passes fits a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(cl_int, String)>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(code: cl_int, reason: impl fmt::Display) -> Self {
        Self(Box::new((code, reason.to_string())))
    }

    pub fn code(&self) -> cl_int {
        self.0.0
    }

    pub fn unknown_query(name: cl_uint) -> Self {
        Self::new(CL_INVALID_VALUE, format_args!("the query {name:#x} is unknown"))
    }

    /// `code` is the call's own for an input that is refused. The reason is the first error in the log.
    pub fn of_build(error: &bulkhead_builder::Error, code: cl_int) -> Self {
        let code = match error.kind {
            ErrorKind::InvalidBinary => CL_INVALID_BINARY,
            ErrorKind::OutOfMemory => CL_OUT_OF_HOST_MEMORY,
            _ => code,
        };
        let line = error.log.lines().find(|line| line.contains("error: ")).or(error.log.lines().next());
        Self::new(code, format_args!("{:.500}", line.unwrap_or_default().trim_start_matches("error: ")))
    }

    /// The same reason under another code.
    pub fn with_code(self, code: cl_int) -> Self {
        Self::new(code, &self.0.1)
    }
}

impl From<OutOfMemory> for Error {
    fn from(error: OutOfMemory) -> Self {
        Self::new(CL_OUT_OF_HOST_MEMORY, error)
    }
}

/// For example `CL_INVALID_ARG_SIZE (-51): argument 1 takes 4 bytes, not 8`.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = NAMES.iter().find(|known| known.0 == self.code()).map_or("an error", |known| known.1);
        write!(formatter, "{name} ({}): {}", self.code(), self.0.1.trim_end())
    }
}

/// Fails with `code` unless the condition holds. Only then is the reason formatted.
#[inline]
pub fn require(condition: bool, code: cl_int, reason: impl fmt::Display) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::new(code, reason)) }
}

macro_rules! named {
    ($($code:ident)*) => { &[$(($code, stringify!($code))),*] };
}

/// The codes that the driver returns.
const NAMES: &[(cl_int, &str)] = named! {
    CL_DEVICE_NOT_FOUND CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
    CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH CL_IMAGE_FORMAT_NOT_SUPPORTED
    CL_BUILD_PROGRAM_FAILURE CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    CL_COMPILE_PROGRAM_FAILURE CL_LINK_PROGRAM_FAILURE CL_DEVICE_PARTITION_FAILED
    CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_VALUE CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM
    CL_INVALID_DEVICE CL_INVALID_CONTEXT CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE
    CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE
    CL_INVALID_SAMPLER CL_INVALID_BINARY CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM
    CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL
    CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS
    CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET
    CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE
    CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS
    CL_INVALID_LINKER_OPTIONS CL_INVALID_DEVICE_PARTITION_COUNT CL_INVALID_SPEC_ID
    CL_INVALID_COMMAND_BUFFER_KHR CL_INVALID_SYNC_POINT_WAIT_LIST_KHR
};
