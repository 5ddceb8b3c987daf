//! The cores that the process may use.
//!
//! An affinity mask belongs to one thread, and what that thread starts inherits it. So a program that pins its main
//! thread would pin all the driver's too. The process's cores are taken to be those that any of its threads or
//! OpenMP places has when it opens the platform, which still obeys `taskset` and an MPI launcher.

use std::ffi::c_int;
use std::fs;
use std::sync::OnceLock;

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

use super::library;

fn members(cores: CpuSet) -> impl Iterator<Item = usize> {
    (0..CpuSet::MAX_CPU).filter(move |core| cores.is_set(*core))
}

fn of_process() -> Option<CpuSet> {
    let mut cores = sched_getaffinity(None).ok()?;
    // SAFETY: this only reads a constant of the system.
    if i64::from(cores.count()) < unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let ids = threads.filter_map(|thread| Pid::from_raw(thread.file_name().to_str()?.parse().ok()?));
        let others = ids.filter_map(|id| sched_getaffinity(Some(id)).ok()).flat_map(members);
        let places = openmp_cores().unwrap_or_default();
        others.chain(places).filter(|core| *core < CpuSet::MAX_CPU).for_each(|core| cores.set(core));
    }
    Some(cores)
}

/// Under `OMP_PROC_BIND`, GCC's runtime pins the main thread as it loads. Only its places tell of the other cores.
fn openmp_cores() -> Option<Vec<usize>> {
    let (library, mut cores) = (library::if_loaded("libgomp.so.1")?, Vec::new());
    // SAFETY: the functions have the types of OpenMP 4.5, and each list has the room that it needs.
    unsafe {
        let count_places = library.get::<unsafe extern "C" fn() -> c_int>(b"omp_get_num_places").ok()?;
        let count = library.get::<unsafe extern "C" fn(c_int) -> c_int>(b"omp_get_place_num_procs").ok()?;
        let list = library.get::<unsafe extern "C" fn(c_int, *mut c_int)>(b"omp_get_place_proc_ids").ok()?;
        for place in 0..count_places() {
            let mut ids = vec![0; count(place).max(0) as usize];
            list(place, ids.as_mut_ptr());
            cores.extend(ids.into_iter().map(|id| id as usize));
        }
    }
    Some(cores)
}

fn all() -> Option<CpuSet> {
    static ALL: OnceLock<Option<CpuSet>> = OnceLock::new();
    *ALL.get_or_init(of_process)
}

/// Calls `start` while this thread may use all the process's cores, so that a new thread or process inherits them.
pub fn with_all<T>(start: impl FnOnce() -> T) -> T {
    let masks = all().zip(sched_getaffinity(None).ok());
    let Some((all, own)) = masks.filter(|(all, own)| all != own) else { return start() };
    _ = sched_setaffinity(None, &all);
    let started = start();
    _ = sched_setaffinity(None, &own);
    started
}

pub fn list() -> Vec<usize> {
    all().into_iter().flat_map(members).collect()
}

/// Keeps this thread on these cores until it is dropped.
pub struct Binding(Option<CpuSet>);

impl Binding {
    pub fn to(cores: &[usize]) -> Self {
        let (before, mut wanted) = (sched_getaffinity(None).ok(), CpuSet::new());
        cores.iter().for_each(|core| wanted.set(*core));
        Self(before.filter(|before| *before != wanted && sched_setaffinity(None, &wanted).is_ok()))
    }
}

impl Drop for Binding {
    fn drop(&mut self) {
        self.0.iter().for_each(|before| _ = sched_setaffinity(None, before));
    }
}

/// The least that affinity and the CPU quotas of cgroups allow.
pub fn usable() -> usize {
    with_all(std::thread::available_parallelism).map_or(1, usize::from)
}
