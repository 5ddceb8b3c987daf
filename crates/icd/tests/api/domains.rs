//! Sub-devices by node and by cache, on a mock of the machine in which odd and even cores are on two nodes.

use std::fs;

use bulkhead_os::cores;
use bulkhead_testkit::in_child;

use crate::support::*;

fn divide(device: Raw, domain: cl_device_affinity_domain) -> Result<Vec<Raw>, cl_int> {
    let (scheme, mut found, mut count) =
        ([CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain as isize, 0], [null_mut(); 8], 0);
    match cl!(clCreateSubDevices(device, scheme.as_ptr(), 8, found.as_mut_ptr(), &mut count)) {
        CL_SUCCESS => Ok(found[..count as usize].to_vec()),
        error => Err(error),
    }
}

fn node_of(core: usize) -> usize {
    cores::list().iter().position(|known| *known == core).unwrap() % 2
}

/// The cores on which a thread may run. 0 is the calling one.
fn cores_of(thread: libc::pid_t) -> Vec<usize> {
    // SAFETY: the set is plain bits, and the call is told its size.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sched_getaffinity(thread, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|core| libc::CPU_ISSET(*core, &set)).collect()
    }
}

/// QEMU, a kernel without NUMA and a container's default filter all refuse these calls.
fn has_memory_policies() -> bool {
    // SAFETY: with no pointers, the call writes nothing.
    unsafe { libc::syscall(libc::SYS_get_mempolicy, 0usize, 0usize, 0usize, 0usize, 0usize) == 0 }
}

/// A bit for each node on which a helper thread may run, for each such thread.
fn nodes_of_helpers() -> Vec<u32> {
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    let helpers = threads.filter(|thread| {
        fs::read_to_string(thread.path().join("comm")).is_ok_and(|name| name.trim() == "bulkhead-cpu")
    });
    let nodes = |thread: fs::DirEntry| {
        let id = thread.file_name().to_str().unwrap().parse().unwrap();
        cores_of(id).into_iter().fold(0, |bits, core| bits | 1 << node_of(core))
    };
    helpers.map(nodes).collect()
}

#[test]
fn a_sub_device_keeps_its_threads_and_memory_on_its_node() {
    if cores::list().len() < 2 {
        return bulkhead_testkit::skip_part("a second core");
    }
    let root = tempfile::tempdir().unwrap();
    for core in cores::list() {
        let folder = root.path().join(format!("sys/devices/system/cpu/cpu{core}"));
        fs::create_dir_all(folder.join(format!("node{}", node_of(core)))).unwrap();
        fs::create_dir_all(folder.join("cache/index0")).unwrap();
        for (name, text) in [("level", "3"), ("type", "Unified"), ("shared_cpu_list", "0-1023")] {
            fs::write(folder.join("cache/index0").join(name), text).unwrap();
        }
    }
    let threads = (2 * cores::list().len()).to_string();
    in_child(
        &[("BULKHEAD_SYSTEM_ROOT", root.path().to_str().unwrap()), ("BULKHEAD_THREADS", &threads)],
        || {
            let (device, before) = (Device::open(), cores_of(0));
            let domains = |device| info!(u64, clGetDeviceInfo(device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN));
            assert_eq!(
                domains(device.id()),
                CL_DEVICE_AFFINITY_DOMAIN_NUMA | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
            );
            assert_eq!(divide(device.id(), CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE), Err(CL_INVALID_VALUE));
            let [first, _] = divide(device.id(), CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE).unwrap()[..]
            else {
                panic!()
            };
            assert_eq!(domains(first), 0);
            assert_eq!(
                list!(isize, clGetDeviceInfo(first, CL_DEVICE_PARTITION_TYPE))[1],
                CL_DEVICE_AFFINITY_DOMAIN_NUMA as isize
            );

            let context = create!(clCreateContext(null(), 1, &first, None, null_mut())).unwrap();
            let queue = create!(clCreateCommandQueue(context, first, 0)).unwrap();
            let source = "kernel void k(global int *v) { v[get_global_id(0)] = get_global_id(0); }";
            let program =
                create!(clCreateProgramWithSource(context, 1, &mut source.as_ptr().cast(), &source.len()))
                    .unwrap();
            ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
            let (kernel, mut values) =
                (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), vec![0; 1 << 20]);
            let buffer = create!(clCreateBuffer(context, 0, 4 << 20, null_mut())).unwrap();
            ok!(clSetKernelArg(kernel, 0, 8, input(&buffer)));
            after!([], clEnqueueNDRangeKernel(queue, kernel, 1, null(), &(1 << 20), null()));
            after!([], clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 << 20, output(&mut values)));
            assert!(values.into_iter().eq(0..1 << 20));

            eventually(|| {
                !nodes_of_helpers().is_empty() && nodes_of_helpers().iter().all(|nodes| *nodes == 1)
            });
            assert_eq!(cores_of(0), before);
            if has_memory_policies() {
                assert!(fs::read_to_string("/proc/self/numa_maps").unwrap().contains("prefer:0"));
            } else {
                bulkhead_testkit::skip_part("memory policies");
            }
        },
    );
}
