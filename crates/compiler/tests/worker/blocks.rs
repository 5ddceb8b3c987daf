//! Device-side enqueue, from source, from a binary and from SPIR-V.

use bulkhead_testkit::{Device, ImageShape, output_of};

use crate::compiled::in_every_form;

const FORMS: &[&str] = &["spirv", "spirv-O0"];
const ROOMY: u64 = 1 << 20;
const SOURCE: &str = "
    #define LATER(range, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, __VA_ARGS__)
    void split(global int *v, int from, int length) {
        if (length <= 40)
            LATER(ndrange_1D(from, length, 16), ^{ v[get_global_id(0)] += get_global_id(0) * 3; });
        else
            LATER(ndrange_1D(2), ^{
                int first = length / 2;
                get_global_id(0) ? split(v, from + first, length - first) : split(v, from, first);
            });
    }
    kernel void tree(global int *v, int length) { split(v, 0, length); }

    kernel void reverse(global int *v, queue_t queue, long4 weights) {
        size_t size[2] = {8, 6}, group[2] = {8, 2};
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(size, group), ^(local void *unused, local void *shared) {
            local int *row = shared;
            row[get_local_linear_id()] = get_global_linear_id() * weights.w;
            barrier(CLK_LOCAL_MEM_FENCE);
            v[get_global_linear_id()] = row[15 - get_local_linear_id()];
        }, 3u, 64u);
    }

    kernel void ordered(global int *v) {
        queue_t queue = get_default_queue();
        clk_event_t gate = create_user_event(), first, marker;
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &gate, &first, ^{
            *v = 10 * *v + 2;
            LATER(ndrange_1D(1), ^{ *v = 10 * *v + 3; });
        });
        enqueue_marker(queue, 1, &first, &marker);
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &marker, NULL, ^{ *v = 10 * *v + 4; });
        LATER(ndrange_1D(1), ^{
            *v = 10 * *v + 1;
            set_user_event_status(gate, CL_COMPLETE);
            release_event(gate);
        });
        release_event(first);
        release_event(marker);
        v[1] = is_valid_event(gate);
    }";

fn blocks_do_their_work() {
    let device = Device::open();
    let (_default, other) = (device.device_queue(true, ROOMY), device.device_queue(false, ROOMY));
    for (form, program) in in_every_form(&device, SOURCE, FORMS) {
        let values = device.buffer(&[0; 5000]);
        program.launch("tree", &[1], &[], &[&values, &5000]).unwrap();
        assert!(values.read().into_iter().eq((0..5000).map(|item| item * 3)), "{form}");
        program.launch("reverse", &[1], &[], &[&values, &other, &[0i64, 0, 0, 5]]).unwrap();
        assert!(values.read()[..48].iter().copied().eq((0..48).map(|item| (item ^ 15) * 5)), "{form}");
        let digits = device.buffer(&[0; 2]);
        program.launch("ordered", &[1], &[], &[&digits]).unwrap();
        assert_eq!(digits.read(), [1234, 1], "{form}");
        assert!(program.kernel("split_block_invoke.0").is_err());
    }
}

#[test]
fn blocks_nest_capture_values_take_local_memory_and_wait_for_events() {
    blocks_do_their_work();
}

#[test]
fn the_checked_mode_follows_what_a_block_captures() {
    let body = || {
        blocks_do_their_work();
        let device = Device::open();
        let (_queue, program) =
            (device.device_queue(true, ROOMY), device.build(SOURCE, "-cl-std=CL2.0").unwrap());
        assert!(program.launch("tree", &[1], &[], &[&device.buffer(&[0; 9]), &10]).is_err());
    };
    output_of(&[("BULKHEAD_CHECK", "all")], body, |printed| {
        let is_about_the_block =
            |line: &str| line.contains("split_block_invoke") && line.contains("program.cl:5");
        assert!(
            !printed.stderr.is_empty() && printed.stderr.lines().all(is_about_the_block),
            "{}",
            printed.stderr
        );
    });
}

#[test]
fn a_block_is_vectorised_and_traced() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let body = || {
        let device = Device::open();
        let source = "kernel void k(global float *v) {
            enqueue_kernel(get_default_queue(), 0, ndrange_1D(1 << 16), ^{ v[get_global_id(0)] += 2; }); }";
        let (_queue, values) = (device.device_queue(true, ROOMY), device.buffer(&vec![1f32; 1 << 16]));
        device.build(source, "-cl-std=CL3.0").unwrap().launch("k", &[1], &[], &[&values]).unwrap();
        assert!(values.read().iter().all(|value| *value == 3.0));
    };
    let variables = [
        ("BULKHEAD_LOG", "compile"),
        ("BULKHEAD_CACHE", "0"),
        ("BULKHEAD_TRACE", trace.path().to_str().unwrap()),
    ];
    output_of(&variables, body, |printed| {
        let line =
            printed.stderr.lines().find(|line| line.contains("k_block_invoke") && line.contains("width"));
        assert!(line.is_some_and(|line| !line.contains("width 1 ")), "{}", printed.stderr);
        let spans = std::fs::read_to_string(trace.path()).unwrap();
        assert!(
            spans.lines().any(|span| span.contains("k_block_invoke") && span.contains("65536")),
            "{spans}"
        );
    });
}

#[test]
fn a_refused_enqueue_names_its_cause_only_when_built_for_debugging() {
    let source = "kernel void k(global int *v) {
        queue_t queue = get_default_queue();
        clk_event_t none = CLK_NULL_EVENT;
        void (^count)(void) = ^{ atomic_inc(v); };
        v[1] = enqueue_kernel(CLK_NULL_QUEUE, 0, ndrange_1D(1), count);
        v[2] = enqueue_kernel(queue, 0, ndrange_1D(1 << 20, 1 << 20), count);
        v[3] = enqueue_kernel(queue, 0, ndrange_1D(1), 1, &none, NULL, count);
        v[4] = enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void *p) {}, 0u);
        v[5] = enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void *p) {}, 1u << 30);
        while (!(v[6] = enqueue_kernel(queue, 0, ndrange_1D(1), count))) v[7]++;
        v[8] = queue != CLK_NULL_QUEUE && ^{ return 0 != queue; }() && queue == get_default_queue() && none == CLK_NULL_EVENT;
    }";
    let device = Device::open();
    let _queue = device.device_queue(true, 4096);
    for (options, errors) in
        [("-cl-std=CL2.0", [-101; 6]), ("-cl-std=CL2.0 -g", [-102, -160, -57, -51, -5, -161])]
    {
        let values = device.buffer(&[0; 9]);
        device.build(source, options).unwrap().launch("k", &[1], &[], &[&values]).unwrap();
        let values = values.read();
        assert_eq!(values[1..7], errors);
        assert!(values[0] == values[7] && values[0] > 30 && values[8] == 1, "{values:?}");
    }
}

#[test]
fn a_block_whose_event_fails_or_never_comes_fails_the_launch() {
    let source = "kernel void k(global int *v, int status) {
        clk_event_t gate = create_user_event();
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 1, &gate, NULL, ^{ *v = 1; });
        if (status <= 0) set_user_event_status(gate, status);
    }";
    for (status, runs) in [(0, true), (-1, false), (1, false)] {
        let device = Device::open();
        let (_queue, value) = (device.device_queue(true, ROOMY), device.buffer(&[0]));
        let program = device.build(source, "-cl-std=CL2.0").unwrap();
        assert_eq!(program.launch("k", &[1], &[], &[&value, &status]).is_ok(), runs);
        // A blocking call reports the failure once.
        // SAFETY: the queue is live.
        unsafe { bulkhead_testkit::cl::clFinish(device.queue()) };
        assert_eq!(value.read(), [i32::from(runs)]);
    }
}

#[test]
fn a_long_chain_needs_no_stack_and_a_block_may_capture_an_image_and_a_pipe() {
    let source = "
        kernel void chain(global int *v, int left) {
            ++*v;
            if (left) enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ chain(v, left - 1); });
        }
        kernel void handles(read_only image2d_t image, write_only pipe int to) {
            enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{
                int pixel = read_imagei(image, (int2)(1, 1)).x;
                write_pipe(to, &pixel);
            });
        }
        kernel void take(read_only pipe int from, global int *v) { read_pipe(from, v); }";
    let device = Device::open();
    let (_queue, value, pipe) = (device.device_queue(true, 4096), device.buffer(&[0]), device.pipe::<i32>(1));
    let program = device.build(source, "-cl-std=CL2.0").unwrap();
    program.launch("chain", &[1], &[], &[&value, &100_000]).unwrap();
    assert_eq!(value.read(), [100_001]);
    let image = device.image(ImageShape::Plane(2, 2), [0x10B0, 0x10D9], &[5, 6, 7, 8]).unwrap();
    program.launch("handles", &[1], &[], &[&image, &pipe]).unwrap();
    program.launch("take", &[1], &[], &[&pipe, &value]).unwrap();
    assert_eq!(value.read(), [8]);
}
