//! The cores behind a device.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use bulkhead_builder::Builder;
use bulkhead_os::cores;
use bulkhead_os::topology::{self, Core, Domain};
use bulkhead_protocol::code::Isa;
use bulkhead_runtime::device::{Description, Device, DeviceKind};

use crate::host;
use crate::pool::Team;

/// The cores that the process may use, or some of them.
#[derive(Clone)]
pub struct Cpu {
    pub(crate) builder: &'static Builder,
    pub(crate) isa: Isa,
    pub(crate) description: Description,
    /// The compute units of the whole device, of which this may be a sub-device.
    pub(crate) all_threads: usize,
    pub(crate) team: Team,
    /// Read when an application first asks how the device can be divided.
    cores: Arc<OnceLock<Vec<Core>>>,
}

impl Cpu {
    /// `None` on a processor older than x86-64-v2. Starts no thread.
    pub fn new(builder: &'static Builder) -> Option<Self> {
        let settings = builder.settings();
        let isa = host::isa()?.min(settings.isa.unwrap_or(Isa::Avx512));
        let kind = if settings.cpu_as_gpu { DeviceKind::Gpu } else { DeviceKind::Cpu };
        let description = Description { kind, ..host::describe(isa, settings.threads) };
        Some(Self {
            builder,
            isa,
            all_threads: description.compute_units as usize,
            description,
            team: Team::ALL,
            cores: Arc::default(),
        })
    }

    /// The threads of the device that runs a launch.
    pub(crate) fn team_of(device: &dyn Device) -> Team {
        (device as &dyn Any).downcast_ref::<Self>().map_or(Team::ALL, |cpu| cpu.team)
    }

    pub(crate) fn nearest_node(&self) -> Option<u32> {
        let cores = self.cores.get().filter(|_| self.team.is_bound())?;
        cores.iter().map(|core| core.node).reduce(|a, b| a.filter(|_| a == b))?
    }

    /// Each gets its share of the compute units, which a quota or a setting may have made fewer than the cores.
    pub(crate) fn divide(&self, domain: Domain) -> Vec<Self> {
        let describe = |id| Core::describe(&self.builder.settings().system_root, id);
        let all = self.cores.get_or_init(|| cores::list().into_iter().map(describe).collect());
        let groups = topology::group(all, domain);
        let share =
            |group: &Vec<Core>| (self.description.compute_units as usize * group.len() / all.len()) as u32;
        if groups.len() < 2 || groups.iter().any(|group| share(group) == 0) {
            return Vec::new();
        }
        let sub_device = |group: Vec<Core>| Self {
            description: Description { compute_units: share(&group), ..self.description.clone() },
            team: Team::on(group.iter().map(|core| core.id).collect()),
            cores: Arc::new(group.into()),
            ..self.clone()
        };
        groups.into_iter().map(sub_device).collect()
    }
}
