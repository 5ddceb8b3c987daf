//! Which devices are listed, in which order, and what they say of themselves.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use bulkhead_testkit::{build_mocks, built_file, in_child, with_gpus};

use super::*;

const ASSEMBLER: &str = "libnvidia-ptxjitcompiler.so.1";

fn on_mocks<'a>(variables: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [&mock_environment(), &[("TESTKIT_DEVICE", "cpu")][..], variables].concat()
}

/// The CPU is "cpu", and the mock's GPUs are "0" and "1".
fn names_of(types: cl_device_type) -> String {
    let (mut devices, mut count) = ([null_mut(); 8], 0);
    cl!(clGetDeviceIDs(null_mut(), types, 8, devices.as_mut_ptr(), &mut count));
    let name = |device: &Raw| {
        text!(clGetDeviceInfo(*device, CL_DEVICE_NAME)).strip_prefix("Mock ").unwrap_or("cpu").to_owned()
    };
    Vec::from_iter(devices[..count as usize].iter().map(name)).join(" ")
}

#[test]
fn cuda_starts_only_when_a_gpu_is_asked_for() {
    let starts = |variables: &[(&str, &str)], types, expected: &[cl_device_type]| {
        let list = || {
            let type_of = |device| info!(cl_device_type, clGetDeviceInfo(device, CL_DEVICE_TYPE));
            assert_eq!(Vec::from_iter(devices_of(types).into_iter().map(type_of)), expected);
        };
        let variables = [&mock_environment(), &[("TESTKIT_DEVICE", "cpu")][..], variables].concat();
        output_of(&variables, list, |printed| {
            assert_eq!(printed.stderr.contains("CUDA has started"), expected.len() > 1);
        });
    };
    starts(&[], CL_DEVICE_TYPE_CPU, &[CL_DEVICE_TYPE_CPU]);
    starts(&[], CL_DEVICE_TYPE_DEFAULT, &[CL_DEVICE_TYPE_CPU]);
    starts(&[], CL_DEVICE_TYPE_ALL, &[CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_GPU]);
    starts(&[("BULKHEAD_GPU", "0")], CL_DEVICE_TYPE_ALL, &[CL_DEVICE_TYPE_CPU]);
}

#[test]
fn each_device_has_its_own_uuid() {
    with_gpus(|| {
        let uuid = |device| list!(u8, clGetDeviceInfo(device, CL_DEVICE_UUID));
        let uuids = Vec::from_iter(devices_of(CL_DEVICE_TYPE_ALL).into_iter().map(uuid));
        assert!(uuids.len() > 1 && BTreeSet::from_iter(&uuids).len() == uuids.len(), "{uuids:x?}");
    });
}

#[test]
fn the_user_chooses_and_orders_the_devices() {
    for (variables, all, default) in [
        (&[("BULKHEAD_DEVICES", "gpu"), ("TESTKIT_DEVICE", "gpu")][..], "0 1", "0"),
        (&[("BULKHEAD_DEVICES", "GPU1, cpu, gpu")], "1 cpu 0", "1"),
        (&[("BULKHEAD_DEVICES", "gpu7,cpu")], "cpu", "cpu"),
        (&[("BULKHEAD_DEVICES", "gpu,cpu"), ("BULKHEAD_GPU", "0")], "cpu", "cpu"),
        (&[("BULKHEAD_DEVICES", "fpga")], "cpu 0 1", "cpu"),
    ] {
        in_child(&on_mocks(variables), || {
            assert_eq!([CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL].map(names_of), [default, all]);
            assert_eq!(names_of(cl_device_type::MAX), all);
            assert_eq!(names_of(CL_DEVICE_TYPE_CPU), if all.contains("cpu") { "cpu" } else { "" });
        });
    }
}

#[test]
fn a_prohibited_gpu_is_not_listed_and_a_taken_one_is_not_available() {
    in_child(&on_mocks(&[("MOCK_CUDA_MODES", "23")]), || {
        assert_eq!(names_of(CL_DEVICE_TYPE_GPU), "1");
        let taken = devices_of(CL_DEVICE_TYPE_GPU)[0];
        assert_eq!(info!(cl_bool, clGetDeviceInfo(taken, CL_DEVICE_AVAILABLE)), CL_FALSE);
        assert_eq!(
            create!(clCreateContext(null(), 1, &taken, None, null_mut())),
            Err(CL_DEVICE_NOT_AVAILABLE)
        );
    });
}

#[test]
fn a_gpu_answers_nvidias_queries() {
    in_child(&on_mocks(&[]), || {
        let [cpu, first, second] = devices_of(CL_DEVICE_TYPE_ALL)[..] else {
            panic!("the mock has two GPUs")
        };
        let number = |device, name| info!(u32, clGetDeviceInfo(device, name));
        let queries = [
            CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
            CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
            CL_DEVICE_WARP_SIZE_NV,
        ];
        assert_eq!(queries.map(|name| number(first, name)), [9, 0, 32]);
        assert_eq!([first, second].map(|gpu| number(gpu, CL_DEVICE_ERROR_CORRECTION_SUPPORT)), [0, 1]);
        assert_eq!(info!(u64, clGetDeviceInfo(first, CL_DEVICE_LOCAL_MEM_SIZE)), 61 << 10);
        let offers = |device| {
            text!(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS)).contains("cl_nv_device_attribute_query")
        };
        assert_eq!([cpu, first].map(offers), [false, true]);
        assert_eq!(cl!(clGetDeviceInfo(cpu, queries[0], 0, null_mut(), &mut 0)), CL_INVALID_VALUE);
    });
}

#[test]
fn the_assembler_is_found_where_nvidias_library_would_find_it() {
    // Each moves the mocks out of `lib`, which is all that the loader is told of.
    let stay = |_: &Path| {};
    let by_a_link = |root: &Path| {
        fs::rename(root.join("lib"), root.join("store")).unwrap();
        fs::create_dir(root.join("lib")).unwrap();
        std::os::unix::fs::symlink("../store/libcuda.so.1", root.join("lib/libcuda.so.1")).unwrap();
    };
    let move_assembler = |root: &Path, folder: &str| {
        fs::create_dir_all(root.join(folder)).unwrap();
        fs::rename(root.join("lib").join(ASSEMBLER), root.join(folder).join(ASSEMBLER)).unwrap();
    };
    let as_on_wsl = |root: &Path| move_assembler(root, "drivers/nv_dispi.inf");
    let by_a_run_path = |root: &Path| {
        move_assembler(root, "elsewhere");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../testkit/mock/cuda.c");
        let words = ["-shared", "-fPIC", "-Wl,-rpath,$ORIGIN/../elsewhere", source, "-o", "lib/libcuda.so.1"];
        assert!(Command::new("cc").args(words).current_dir(root).status().unwrap().success());
    };
    let layouts: [&dyn Fn(&Path); 4] = [&stay, &by_a_link, &as_on_wsl, &by_a_run_path];
    for (index, lay_out) in layouts.into_iter().enumerate() {
        let root = built_file(&format!("assembler-layout-{index}"));
        if std::env::var_os("MOCKS_ARE_LAID_OUT").is_none() {
            _ = fs::remove_dir_all(&root);
            build_mocks(&root.join("lib"), None);
            lay_out(&root);
        }
        let searched = root.join("lib");
        in_child(
            &on_mocks(&[("LD_LIBRARY_PATH", searched.to_str().unwrap()), ("MOCKS_ARE_LAID_OUT", "1")]),
            || {
                let machine = Machine::of_one_gpu();
                let buffer = machine.buffer(&[1]);
                machine.add(machine.gpu, buffer, 1, 1, &[]);
                assert_eq!(read(machine.gpu, buffer, 1), [2]);
            },
        );
    }
}

#[test]
fn a_kernels_query_needs_a_device_if_the_context_has_several() {
    with_gpus(|| {
        let machine = Machine::open();
        let program = create!(clCreateProgramWithSource(
            machine.context,
            1,
            &mut c"kernel void k() {}".as_ptr(),
            null()
        ))
        .unwrap();
        ok!(clBuildProgram(program, 1, &machine.devices[1], null(), None, null_mut()));
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        let name = CL_KERNEL_WORK_GROUP_SIZE;
        assert_eq!(
            cl!(clGetKernelWorkGroupInfo(kernel, null_mut(), name, 0, null_mut(), &mut 0)),
            CL_INVALID_DEVICE
        );
        assert_eq!(info!(usize, clGetKernelWorkGroupInfo(kernel, machine.devices[1], name)), 1024);
    });
}

#[test]
fn inline_ptx_builds_for_a_gpu_alone() {
    with_gpus(|| {
        let machine = Machine::open();
        let source =
            c"kernel void k(global int *v) { float f; asm(\"mov.f32 %0, 1.0;\" : \"=f\"(f)); *v = f; }";
        let [cpu, gpu] = [0, 1].map(|index| machine.devices[index]);
        let build = |program, device| {
            let status = cl!(clBuildProgram(program, 1, &device, null(), None, null_mut()));
            (status, text!(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG)))
        };
        let program =
            create!(clCreateProgramWithSource(machine.context, 1, &mut source.as_ptr(), null())).unwrap();
        let (status, log) = build(program, cpu);
        assert!(status == CL_BUILD_PROGRAM_FAILURE && log.contains("'asm'"), "{log}");
        assert_eq!(build(program, gpu), (CL_SUCCESS, String::new()));

        let sizes = list!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES));
        let (mut binary, mut places) = (vec![0u8; sizes[1]], vec![null_mut::<u8>(); sizes.len()]);
        places[1] = binary.as_mut_ptr();
        ok!(clGetProgramInfo(
            program,
            CL_PROGRAM_BINARIES,
            size_of_val(&places[..]),
            output(&mut places),
            null_mut()
        ));
        let moved = create!(clCreateProgramWithBinary(
            machine.context,
            1,
            &cpu,
            &sizes[1],
            &mut binary.as_ptr(),
            null_mut()
        ));
        let (status, log) = build(moved.unwrap(), cpu);
        assert!(status == CL_BUILD_PROGRAM_FAILURE && log.contains("inline PTX"), "{log}");
    });
}

#[test]
fn a_gpu_refuses_pipes_and_device_side_enqueue() {
    in_child(&on_mocks(&[("TESTKIT_DEVICE", "gpu")]), || {
        let device = Device::open();
        assert_eq!(create!(clCreatePipe(device.context(), 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
        for (source, cause) in [
            ("kernel void k(read_only pipe int p, global int *v) { read_pipe(p, v); }", "uses pipes"),
            (
                "kernel void k(void) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }",
                "get_default_queue",
            ),
        ] {
            let error = device.build(source, "-cl-std=CL2.0").err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    });
}
