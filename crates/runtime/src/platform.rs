//! The platform, its devices and their sub-devices.

use std::ffi::c_void;
use std::iter;
use std::sync::{Arc, OnceLock};

use bulkhead_builder::Builder;
use bulkhead_os::topology::Domain;
use bulkhead_protocol::capabilities::{Capabilities, Capability};
use bulkhead_settings::DeviceChoice;
use opencl_sys::*;

use crate::device::{Description, Device, DeviceKind};
use crate::object::object;
use crate::{Error, Header, Result, require};

#[repr(C)]
pub struct Platform {
    header: Header,
    pub(crate) builder: &'static Builder,
    devices: Vec<Arc<ComputeDevice>>,
    /// Looking for them starts their vendor's driver, so it waits until the application asks.
    gpus: OnceLock<Vec<Arc<ComputeDevice>>>,
    find_gpus: FindGpus,
}
object!(Platform, CL_INVALID_PLATFORM);

type FindGpus = Box<dyn Fn() -> Vec<Arc<dyn Device>> + Send + Sync>;

impl Platform {
    /// The back ends are those of the CPU. `dispatch` is stored at the start of every object.
    pub fn new(
        dispatch: *const c_void,
        builder: &'static Builder,
        back_ends: Vec<Arc<dyn Device>>,
        find_gpus: FindGpus,
    ) -> Arc<Self> {
        let header = Header::new::<Self>(dispatch);
        let devices = back_ends.into_iter().map(|back_end| ComputeDevice::new(&header, back_end, None));
        Arc::new(Self { devices: devices.collect(), header, builder, gpus: OnceLock::new(), find_gpus })
    }

    fn gpus(&self) -> &[Arc<ComputeDevice>] {
        let adopt = |back_end| ComputeDevice::new(&self.header, back_end, None);
        self.gpus.get_or_init(|| (self.find_gpus)().into_iter().map(adopt).collect())
    }

    /// In the order that the user has chosen, and none twice.
    fn chosen<'a>(&'a self, gpus: &'a [Arc<ComputeDevice>]) -> Vec<&'a Arc<ComputeDevice>> {
        let mut chosen: Vec<&Arc<ComputeDevice>> = Vec::new();
        for choice in &self.builder.settings().devices {
            for device in self.devices.iter().chain(gpus).filter(|device| device.is(*choice)) {
                chosen.extend((!chosen.iter().any(|known| Arc::ptr_eq(known, device))).then_some(device));
            }
        }
        chosen
    }

    /// What all the devices found so far have. The loader asks in every process, so this looks for no GPU.
    pub fn capabilities(&self) -> Capabilities {
        let found = self.chosen(self.gpus.get().map_or(&[], Vec::as_slice));
        let each = found.into_iter().map(|device| device.description().capabilities);
        each.reduce(Capabilities::shared_with).unwrap_or_default()
    }

    /// The devices of these types, at least one.
    pub fn devices(&self, types: cl_device_type) -> Result<Vec<Arc<ComputeDevice>>> {
        const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        require(
            [CL_DEVICE_TYPE_ALL, cl_device_type::MAX].contains(&types) || (types != 0 && types & !KNOWN == 0),
            CL_INVALID_DEVICE_TYPE,
            format_args!("the device type {types:#x} is unknown"),
        )?;
        let defaults = iter::once(CL_DEVICE_TYPE_DEFAULT).chain(iter::repeat(0));
        let choices = &self.builder.settings().devices;
        let asked = if types & CL_DEVICE_TYPE_GPU != 0 {
            choices.len()
        } else {
            (types & CL_DEVICE_TYPE_DEFAULT != 0).into()
        };
        let needs_gpus = choices.iter().take(asked).any(|choice| *choice != DeviceChoice::Cpu);
        let matching = iter::zip(self.chosen(if needs_gpus { self.gpus() } else { &[] }), defaults)
            .filter(|(device, default)| types & (device.device_type() | default) != 0);
        let found: Vec<_> = matching.map(|(device, _)| device.clone()).collect();
        require(!found.is_empty(), CL_DEVICE_NOT_FOUND, "no device is of that type")?;
        Ok(found)
    }
}

/// A back end as the application sees it.
#[repr(C)]
pub struct ComputeDevice {
    header: Header,
    pub(crate) back_end: Arc<dyn Device>,
    pub origin: Option<Origin>,
}
object!(ComputeDevice, CL_INVALID_DEVICE);

/// Where a sub-device comes from.
pub struct Origin {
    pub parent: Arc<ComputeDevice>,
    pub partition: Partition,
}

/// A way to divide compute units among sub-devices.
#[derive(Clone)]
pub enum Partition {
    Equally(u32),
    ByCounts(Vec<u32>),
    ByDomain(cl_device_affinity_domain),
}

/// From the widest.
const DOMAINS: [(cl_device_affinity_domain, Domain); 5] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, Domain::Node),
    (CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, Domain::Cache(4)),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, Domain::Cache(3)),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, Domain::Cache(2)),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, Domain::Cache(1)),
];

impl ComputeDevice {
    fn new(relative: &Header, back_end: Arc<dyn Device>, origin: Option<Origin>) -> Arc<Self> {
        Arc::new(Self { header: relative.child::<Self>(), back_end, origin })
    }

    pub fn description(&self) -> &Description {
        self.back_end.description()
    }

    fn is(&self, choice: DeviceChoice) -> bool {
        match (choice, self.back_end.stream()) {
            (DeviceChoice::Gpu(number), Some(stream)) => number.is_none_or(|number| number == stream.gpu()),
            (choice, stream) => choice == DeviceChoice::Cpu && stream.is_none(),
        }
    }

    pub fn check_availability(&self) -> Result<()> {
        self.back_end.check_availability().map_err(|failure| Error::new(CL_DEVICE_NOT_AVAILABLE, failure.0))
    }

    /// The same in every process, and after a restart. A sub-device has that of its device.
    pub fn uuid(&self) -> [u8; 16] {
        const FNV_BASIS: u128 = 0x6c62272e07bb014262b821756295c58d;
        const FNV_PRIME: u128 = (1 << 88) + 0x13b;
        let mix = |hash: u128, byte: u8| (hash ^ u128::from(byte)).wrapping_mul(FNV_PRIME);
        self.back_end
            .uuid()
            .unwrap_or_else(|| self.description().name.bytes().fold(FNV_BASIS, mix).to_be_bytes())
    }

    pub fn device_type(&self) -> cl_device_type {
        match self.description().kind {
            DeviceKind::Cpu => CL_DEVICE_TYPE_CPU,
            DeviceKind::Gpu => CL_DEVICE_TYPE_GPU,
        }
    }

    /// This device, then its parent, and so on.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |device| device.origin.as_ref().map(|origin| &*origin.parent))
    }

    /// 0 if the device cannot be divided.
    pub fn max_sub_devices(&self) -> u32 {
        let description = self.description();
        Some(description.compute_units)
            .filter(|units| *units > 1 && description.has(Capability::SubDevices))
            .unwrap_or(0)
    }

    /// Each domain that divides the device, with the back ends that it gives.
    fn divisions(&self) -> impl Iterator<Item = (cl_device_affinity_domain, Vec<Arc<dyn Device>>)> {
        let all = DOMAINS.into_iter().map(|(bit, domain)| (bit, self.back_end.sub_devices_by(domain)));
        all.filter(|(_, back_ends)| !back_ends.is_empty())
    }

    pub fn affinity_domains(&self) -> cl_device_affinity_domain {
        self.divisions().fold(0, |bits, (bit, _)| bits | bit | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
    }

    fn divide_by(self: &Arc<Self>, asked: cl_device_affinity_domain) -> Result<Vec<Arc<Self>>> {
        let found = self
            .divisions()
            .find(|(bit, _)| [*bit, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE].contains(&asked));
        let (bit, back_ends) = found.ok_or_else(|| {
            Error::new(CL_INVALID_VALUE, "the domain is not in CL_DEVICE_PARTITION_AFFINITY_DOMAIN")
        })?;
        let origin = || Some(Origin { parent: self.clone(), partition: Partition::ByDomain(bit) });
        Ok(back_ends.into_iter().map(|back_end| Self::new(&self.header, back_end, origin())).collect())
    }

    pub fn divide(self: &Arc<Self>, partition: &Partition) -> Result<Vec<Arc<Self>>> {
        let units = self.max_sub_devices();
        require(units != 0, CL_INVALID_VALUE, "the device cannot be divided")?;
        let counts = match partition {
            Partition::Equally(0) => {
                return Err(Error::new(CL_INVALID_VALUE, "a sub-device needs a compute unit"));
            }
            Partition::Equally(each) if *each == units => {
                return Err(Error::new(
                    CL_DEVICE_PARTITION_FAILED,
                    "one sub-device would be the whole device",
                ));
            }
            Partition::Equally(each) => vec![*each; (units / each) as usize],
            Partition::ByCounts(counts) => counts.clone(),
            Partition::ByDomain(domain) => return self.divide_by(*domain),
        };
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        require(
            (1..=units.into()).contains(&total) && !counts.contains(&0),
            CL_INVALID_DEVICE_PARTITION_COUNT,
            format_args!("the counts include 0, or their sum is not from 1 to {units}"),
        )?;
        let mut end = 0;
        let sub_devices = counts.iter().map(|count| {
            end += count;
            let origin = Origin { parent: self.clone(), partition: partition.clone() };
            Self::new(&self.header, self.back_end.sub_device(end - count..end), Some(origin))
        });
        Ok(sub_devices.collect())
    }
}
