//! What one device can do and another cannot. All else is in [`crate::features`].

use serde::{Deserialize, Serialize};

use crate::code::Processor;
use crate::gpu::WARP_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// Its memory is the host's, so it has every grain of SVM.
    HostMemory,
    /// `cl_intel_unified_shared_memory`
    UnifiedSharedMemory,
    /// The host reads and writes a program's variables by name.
    HostVariables,
    NativeKernels,
    SubDevices,
    /// A choice of sub-group sizes, and Intel's shuffles and block transfers.
    IntelSubGroups,
    FloatAtomics,
    /// Products, and bitwise and logical operations, across a work-group.
    UniformArithmetic,
    /// What programs for NVIDIA's driver rely on: its extensions, inline PTX, and sums that fuse with the products of
    /// other statements.
    NvidiaDialect,
    Pipes,
    /// Kernels enqueue blocks.
    DeviceEnqueue,
    KernelClock,
}

const NAMES: [(Capability, &str); 12] = [
    (Capability::HostMemory, "host-memory"),
    (Capability::UnifiedSharedMemory, "unified-shared-memory"),
    (Capability::HostVariables, "host-variables"),
    (Capability::NativeKernels, "native-kernels"),
    (Capability::SubDevices, "sub-devices"),
    (Capability::IntelSubGroups, "intel-sub-groups"),
    (Capability::FloatAtomics, "float-atomics"),
    (Capability::UniformArithmetic, "uniform-arithmetic"),
    (Capability::NvidiaDialect, "nvidia-dialect"),
    (Capability::Pipes, "pipes"),
    (Capability::DeviceEnqueue, "device-enqueue"),
    (Capability::KernelClock, "kernel-clock"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Capabilities(u32);

impl Capabilities {
    /// What every device has.
    pub const COMMON: Self = Self(0);
    const ALL: Self = Self((1 << NAMES.len()) - 1);
    pub const CPU: Self = Self::ALL.without(Capability::NvidiaDialect);
    pub const GPU: Self = Self::ALL
        .without(Capability::HostMemory)
        .without(Capability::NativeKernels)
        .without(Capability::SubDevices)
        .without(Capability::Pipes)
        .without(Capability::DeviceEnqueue)
        .without(Capability::KernelClock);

    const fn without(self, capability: Capability) -> Self {
        Self(self.0 & !(1 << capability as u32))
    }

    pub fn of(processor: Processor) -> Self {
        match processor {
            Processor::Cpu(_) => Self::CPU,
            Processor::Gpu(_) => Self::GPU,
        }
    }

    pub fn has(self, capability: Capability) -> bool {
        self.0 & 1 << capability as u32 != 0
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The entries of a table that come with these capabilities.
    pub fn select<T>(self, table: &[(Capability, &'static [T])]) -> impl Iterator<Item = &'static T> {
        table.iter().filter(move |(needed, _)| self.has(*needed)).flat_map(|(_, entries)| *entries)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES.into_iter().filter(move |(capability, _)| self.has(*capability)).map(|(_, name)| name)
    }

    /// Passes over a name that it does not know.
    pub fn from_names(names: &[&str]) -> Self {
        let named = NAMES.into_iter().filter(|(_, name)| names.contains(name));
        Self(named.fold(0, |bits, (capability, _)| bits | 1 << capability as u32))
    }
}

/// The sub-group sizes that a kernel may require of a processor. It gets the first if it requires none.
pub fn sub_group_sizes(processor: Processor) -> &'static [u32] {
    match processor {
        Processor::Cpu(_) => &[crate::features::DEFAULT_SUB_GROUP_SIZE, 16, 32],
        Processor::Gpu(_) => &[WARP_SIZE, 16, 8],
    }
}
