//! The cores that the process may use.
//!
//! An affinity mask belongs to one thread, and what that thread starts inherits it. So a program that pins its main
//! thread would pin all the driver's too. The process's cores are taken to be those that any of its threads or
//! OpenMP places has when it opens the platform, which still obeys `taskset` and an MPI launcher.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::{fs, mem};

#[derive(Clone, Copy)]
struct Cores(libc::cpu_set_t);

impl Cores {
    /// The thread 0 is the calling one.
    fn of_thread(id: libc::pid_t) -> Option<Self> {
        // SAFETY: all zeros is the empty set, and the call writes no more than its size.
        unsafe {
            let mut set = mem::zeroed();
            (libc::sched_getaffinity(id, size_of::<Self>(), &mut set) == 0).then_some(Self(set))
        }
    }

    fn of_process() -> Option<Self> {
        let mut cores = Self::of_thread(0)?;
        // SAFETY: one call only reads the set, and the other takes no memory.
        if unsafe { i64::from(libc::CPU_COUNT(&cores.0)) < libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } {
            let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let masks =
                threads.filter_map(|thread| Self::of_thread(thread.file_name().to_str()?.parse().ok()?));
            masks.flat_map(Self::members).chain(openmp_cores()).for_each(|core| cores.insert(core));
        }
        Some(cores)
    }

    fn members(self) -> impl Iterator<Item = usize> {
        // SAFETY: the index is within the set.
        (0..libc::CPU_SETSIZE as usize).filter(move |core| unsafe { libc::CPU_ISSET(*core, &self.0) })
    }

    fn insert(&mut self, core: usize) {
        if core < libc::CPU_SETSIZE as usize {
            // SAFETY: the index is within the set.
            unsafe { libc::CPU_SET(core, &mut self.0) };
        }
    }

    fn equals(&self, other: &Self) -> bool {
        // SAFETY: the call only reads the sets.
        unsafe { libc::CPU_EQUAL(&self.0, &other.0) }
    }

    fn apply_to_this_thread(&self) {
        // SAFETY: the call reads no more than the set's size.
        unsafe { libc::sched_setaffinity(0, size_of::<Self>(), &self.0) };
    }
}

/// Under `OMP_PROC_BIND`, GCC's runtime pins the main thread as it loads. Only its places tell of the other cores.
fn openmp_cores() -> Vec<usize> {
    type CountPlaces = Option<unsafe extern "C" fn() -> c_int>;
    type CountCores = Option<unsafe extern "C" fn(c_int) -> c_int>;
    type ListCores = Option<unsafe extern "C" fn(c_int, *mut c_int)>;
    let mut cores = Vec::new();
    // SAFETY: nothing is loaded, the functions have the types of OpenMP 4.5, and each list has the room that it needs.
    unsafe {
        let library = libc::dlopen(c"libgomp.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return cores;
        }
        let count_places: CountPlaces = mem::transmute(libc::dlsym(library, c"omp_get_num_places".as_ptr()));
        let count: CountCores = mem::transmute(libc::dlsym(library, c"omp_get_place_num_procs".as_ptr()));
        let list: ListCores = mem::transmute(libc::dlsym(library, c"omp_get_place_proc_ids".as_ptr()));
        if let (Some(count_places), Some(count), Some(list)) = (count_places, count, list) {
            for place in 0..count_places() {
                let mut ids = vec![0; count(place).max(0) as usize];
                list(place, ids.as_mut_ptr());
                cores.extend(ids.into_iter().map(|id| id as usize));
            }
        }
        libc::dlclose(library);
    }
    cores
}

/// Calls `start` while this thread may use all the process's cores, so that a new thread or process inherits them.
pub fn with_all_cores<T>(start: impl FnOnce() -> T) -> T {
    static ALL: OnceLock<Option<Cores>> = OnceLock::new();
    let masks = ALL.get_or_init(Cores::of_process).zip(Cores::of_thread(0));
    let Some((all, own)) = masks.filter(|(all, own)| !all.equals(own)) else { return start() };
    all.apply_to_this_thread();
    let started = start();
    own.apply_to_this_thread();
    started
}
