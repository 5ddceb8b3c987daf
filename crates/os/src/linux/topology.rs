//! Which cores share a node of memory, or a cache.

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Node,
    /// The data cache of this level.
    Cache(u32),
}

#[derive(Clone, Debug)]
pub struct Core {
    pub id: usize,
    pub node: Option<u32>,
    /// Each level, with a text that is the same for all the cores that share that cache.
    caches: Vec<(u32, String)>,
}

impl Core {
    /// `root` holds `sys`.
    pub fn describe(root: &Path, id: usize) -> Self {
        let folder = root.join(format!("sys/devices/system/cpu/cpu{id}"));
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let node =
            entries(&folder).find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok());
        let caches = entries(&folder.join("cache")).filter_map(|cache| {
            let read = |name| fs::read_to_string(cache.path().join(name)).ok();
            read("type").filter(|kind| kind.trim() != "Instruction")?;
            Some((read("level")?.trim().parse().ok()?, read("shared_cpu_list")?))
        });
        Self { id, node, caches: caches.collect() }
    }

    fn place_in(&self, domain: Domain) -> Option<String> {
        match domain {
            Domain::Node => self.node.map(|node| node.to_string()),
            Domain::Cache(level) => {
                self.caches.iter().find(|cache| cache.0 == level).map(|cache| cache.1.clone())
            }
        }
    }
}

/// In the order of their first cores. Empty if the system does not tell of every core.
pub fn group(cores: &[Core], domain: Domain) -> Vec<Vec<Core>> {
    let (mut places, mut groups) = (Vec::new(), Vec::<Vec<Core>>::new());
    for core in cores {
        let Some(place) = core.place_in(domain) else { return Vec::new() };
        let index = places.iter().position(|known| *known == place).unwrap_or_else(|| {
            places.push(place);
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(core.clone());
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two nodes, each with two L3 caches of two cores. Core `n + 8` is the second thread of core `n`.
    #[test]
    fn cores_are_grouped_by_what_they_share() {
        let root = tempfile::tempdir().unwrap();
        for id in 0..16 {
            let (folder, core) = (root.path().join(format!("sys/devices/system/cpu/cpu{id}")), id % 8);
            fs::create_dir_all(folder.join(format!("node{}", core / 4))).unwrap();
            for (index, (level, kind, sharers)) in
                [(1, "Instruction", 0), (1, "Data", core), (3, "Unified", core / 2)].into_iter().enumerate()
            {
                let cache = folder.join(format!("cache/index{index}"));
                fs::create_dir_all(&cache).unwrap();
                for (name, text) in [
                    ("level", level.to_string()),
                    ("type", kind.into()),
                    ("shared_cpu_list", sharers.to_string()),
                ] {
                    fs::write(cache.join(name), text + "\n").unwrap();
                }
            }
        }
        let cores = [0, 1, 2, 5, 8, 13].map(|id| Core::describe(root.path(), id));
        let ids = |domain| {
            Vec::from_iter(
                group(&cores, domain).iter().map(|group| Vec::from_iter(group.iter().map(|core| core.id))),
            )
        };
        assert_eq!(ids(Domain::Node), [&[0, 1, 2, 8][..], &[5, 13]]);
        assert_eq!(ids(Domain::Cache(3)), [&[0, 1, 8][..], &[2], &[5, 13]]);
        assert_eq!(ids(Domain::Cache(1)), [&[0, 8][..], &[1], &[2], &[5, 13]]);
        assert!(ids(Domain::Cache(2)).is_empty());
    }
}
