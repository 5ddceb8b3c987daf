//! Finding, dividing and counting references to devices.

use std::sync::Arc;

use bulkhead_os::clock;
use bulkhead_runtime::{ComputeDevice, Error, Partition, Platform, Result, require};
use opencl_sys::*;

use super::platform::PLATFORM;
use super::{enumerate, give_all};
use crate::abi::{Array, ArrayMut, handle};

pub fn list(
    _: Option<Arc<Platform>>,
    types: cl_device_type,
    capacity: cl_uint,
    devices: ArrayMut<cl_device_id>,
    count: ArrayMut<cl_uint>,
) -> Result<()> {
    require(
        if devices.is_null() { !count.is_null() } else { capacity != 0 },
        CL_INVALID_VALUE,
        "there is no room for an answer",
    )?;
    // Some applications read the count without looking at the error.
    count.set(0);
    // SAFETY: `capacity` is that of `devices`.
    unsafe { enumerate(PLATFORM.devices(types)?.iter().map(handle::lend), capacity, devices, count) }
}

pub fn divide(
    device: Arc<ComputeDevice>,
    properties: Array<cl_device_partition_property>,
    capacity: cl_uint,
    sub_devices: ArrayMut<cl_device_id>,
    count: ArrayMut<cl_uint>,
) -> Result<()> {
    let units = |count: &isize| {
        u32::try_from(*count)
            .map_err(|_| Error::new(CL_INVALID_DEVICE_PARTITION_COUNT, "a count is negative or too large"))
    };
    // SAFETY: every partition scheme ends with a zero.
    let partition = match unsafe { properties.terminated(1) } {
        [CL_DEVICE_PARTITION_EQUALLY, each, 0] => Partition::Equally(
            units(each).map_err(|_| Error::new(CL_INVALID_VALUE, "the count is negative or too large"))?,
        ),
        [CL_DEVICE_PARTITION_BY_COUNTS, counts @ .., 0] => {
            Partition::ByCounts(counts.iter().map(units).collect::<Result<_>>()?)
        }
        [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain, 0] => Partition::ByDomain(*domain as u64),
        _ => {
            return Err(Error::new(CL_INVALID_VALUE, "the partition is not equal, by counts or by a domain"));
        }
    };
    // SAFETY: `capacity` is that of `sub_devices`.
    unsafe { give_all(device.divide(&partition)?, capacity, sub_devices, count) }
}

/// The properties that ask for a partition.
pub fn spell(partition: &Partition) -> Vec<cl_device_partition_property> {
    match partition {
        Partition::Equally(each) => vec![CL_DEVICE_PARTITION_EQUALLY, *each as isize, 0],
        Partition::ByDomain(domain) => vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, *domain as isize, 0],
        Partition::ByCounts(counts) => {
            let counts = counts.iter().map(|count| *count as isize);
            let end = [CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0];
            [CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).chain(end).collect()
        }
    }
}

/// Only sub-devices are counted.
pub fn retain(device: Arc<ComputeDevice>) -> Result<()> {
    if device.origin.is_some() { handle::retain(device) } else { Ok(()) }
}

pub fn release(device: Arc<ComputeDevice>) -> Result<()> {
    if device.origin.is_some() { handle::release(device) } else { Ok(()) }
}

pub fn timers(
    _: Arc<ComputeDevice>,
    device_time: ArrayMut<cl_ulong>,
    host_time: ArrayMut<cl_ulong>,
) -> Result<()> {
    require(!device_time.is_null() && !host_time.is_null(), CL_INVALID_VALUE, "a place for a time is null")?;
    let now = clock::now();
    device_time.set(now);
    host_time.set(now);
    Ok(())
}

pub fn host_timer(_: Arc<ComputeDevice>, time: ArrayMut<cl_ulong>) -> Result<()> {
    require(!time.is_null(), CL_INVALID_VALUE, "the place for the time is null")?;
    time.set(clock::now());
    Ok(())
}
