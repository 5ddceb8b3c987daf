// Times one of Boost.Compute's algorithms, and checks it against the standard library.
// Usage: boost cpu|gpu CASE. Without arguments it lists the cases. It reports as probe.c does.
#define CL_TARGET_OPENCL_VERSION 300
#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/compute.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace compute = boost::compute;
using compute::_1;
using Host = std::vector<int>;
using Buffer = compute::vector<int>;

constexpr int COUNT = 1 << 20, DISTINCT = 1000, TIMED_RUNS = 5;
constexpr int EXIT_ERROR = 70, EXIT_WRONG = 71;

// The inputs, on the host and on the device, and room for what a case returns.
struct Data {
    compute::command_queue queue;
    Host values = random_values(), sorted = sorted_copy(values);
    Buffer in{values.begin(), values.end(), queue}, in_sorted{sorted.begin(), sorted.end(), queue};
    Buffer out{2 * COUNT, queue.get_context()}, second_out{COUNT, queue.get_context()};

    static Host random_values()
    {
        Host values(COUNT);
        std::generate(values.begin(), values.end(), [random = std::mt19937()]() mutable { return random() % DISTINCT; });
        return values;
    }

    static Host sorted_copy(Host values)
    {
        std::sort(values.begin(), values.end());
        return values;
    }

    // So that skipped work shows.
    void spoil_outputs()
    {
        compute::fill(out.begin(), out.end(), -1, queue);
        compute::fill(second_out.begin(), second_out.end(), -1, queue);
        queue.finish();
    }

    // For the algorithms that work in place. Returns the end of the copy.
    Buffer::iterator copy_to_out() { return compute::copy(in.begin(), in.end(), out.begin(), queue); }

    Host read(const Buffer &buffer, long count)
    {
        Host host(std::clamp<long>(count, 0, buffer.size()));
        compute::copy_n(buffer.begin(), host.size(), host.begin(), queue);
        return host;
    }

    long length(Buffer::iterator end) { return end - out.begin(); }
    bool wrote(long count, const Host &expected) { return read(out, count) == expected; }
};

// `run` returns its answer, or the number of elements that it wrote to `out`.
struct Case {
    std::string name;
    long (*run)(Data &);
    bool (*is_right)(Data &, long);
};

static bool is_sorted_input(Data &d, long count) { return d.wrote(count, d.sorted); }

static bool is_running_sum(Data &d, long count)
{
    Host sums(COUNT);
    std::partial_sum(d.values.begin(), d.values.end(), sums.begin());
    return d.wrote(count, sums);
}

static Host distinct(Host sorted)
{
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    return sorted;
}

// Those from `detail` are what the library picks on a GPU.
static const std::vector<Case> CASES = {
    {"sort",
     [](Data &d) -> long { compute::sort(d.out.begin(), d.copy_to_out(), d.queue); return COUNT; },
     is_sorted_input},
    {"radix_sort",
     [](Data &d) -> long { compute::detail::radix_sort(d.out.begin(), d.copy_to_out(), d.queue); return COUNT; },
     is_sorted_input},
    {"merge_sort_gpu",
     [](Data &d) -> long {
         compute::detail::merge_sort_on_gpu(d.out.begin(), d.copy_to_out(), compute::less<int>(), true, d.queue);
         return COUNT;
     },
     is_sorted_input},
    {"sort_by_key",
     [](Data &d) -> long {
         compute::iota(d.second_out.begin(), d.second_out.end(), 0, d.queue);
         compute::sort_by_key(d.out.begin(), d.copy_to_out(), d.second_out.begin(), d.queue);
         return COUNT;
     },
     [](Data &d, long count) {
         Host origins = d.read(d.second_out, COUNT), all(COUNT);
         std::iota(all.begin(), all.end(), 0);
         auto holds = [&](int origin, int key) { return d.values[origin] == key; };
         return is_sorted_input(d, count) && Data::sorted_copy(origins) == all
             && std::equal(origins.begin(), origins.end(), d.sorted.begin(), holds);
     }},
    {"reduce",
     [](Data &d) -> long { int sum = 0; compute::reduce(d.in.begin(), d.in.end(), &sum, d.queue); return sum; },
     [](Data &d, long sum) { return sum == std::accumulate(d.values.begin(), d.values.end(), 0); }},
    {"accumulate",
     [](Data &d) -> long { return compute::accumulate(d.in.begin(), d.in.end(), 0, compute::bit_xor<int>(), d.queue); },
     [](Data &d, long bits) { return bits == std::accumulate(d.values.begin(), d.values.end(), 0, std::bit_xor<>()); }},
    {"scan",
     [](Data &d) -> long { compute::inclusive_scan(d.in.begin(), d.in.end(), d.out.begin(), d.queue); return COUNT; },
     is_running_sum},
    {"scan_gpu",
     [](Data &d) -> long {
         compute::detail::scan_on_gpu(d.in.begin(), d.in.end(), d.out.begin(), false, 0, compute::plus<int>(), d.queue);
         return COUNT;
     },
     is_running_sum},
    {"count_if",
     [](Data &d) -> long { return compute::count_if(d.in.begin(), d.in.end(), _1 < 100, d.queue); },
     [](Data &d, long count) { return count == std::count_if(d.values.begin(), d.values.end(), [](int v) { return v < 100; }); }},
    {"max_element",
     [](Data &d) -> long { return compute::max_element(d.in.begin(), d.in.end(), d.queue) - d.in.begin(); },
     [](Data &d, long at) { return at >= 0 && at < COUNT && d.values[at] == d.sorted.back(); }},
    {"find",
     [](Data &d) -> long { return compute::find(d.in_sorted.begin(), d.in_sorted.end(), 900, d.queue) - d.in_sorted.begin(); },
     [](Data &d, long at) { return at == std::find(d.sorted.begin(), d.sorted.end(), 900) - d.sorted.begin(); }},
    {"copy_if",
     [](Data &d) { return d.length(compute::copy_if(d.in.begin(), d.in.end(), d.out.begin(), _1 < 500, d.queue)); },
     [](Data &d, long count) {
         Host kept;
         std::copy_if(d.values.begin(), d.values.end(), std::back_inserter(kept), [](int v) { return v < 500; });
         return d.wrote(count, kept);
     }},
    {"transform",
     [](Data &d) { return d.length(compute::transform(d.in.begin(), d.in.end(), d.out.begin(), _1 * 3 + 1, d.queue)); },
     [](Data &d, long count) {
         Host mapped(COUNT);
         std::transform(d.values.begin(), d.values.end(), mapped.begin(), [](int v) { return v * 3 + 1; });
         return d.wrote(count, mapped);
     }},
    {"merge",
     [](Data &d) {
         auto begin = d.in_sorted.begin(), end = d.in_sorted.end();
         return d.length(compute::merge(begin, end, begin, end, d.out.begin(), d.queue));
     },
     [](Data &d, long count) {
         Host merged(2 * COUNT);
         std::merge(d.sorted.begin(), d.sorted.end(), d.sorted.begin(), d.sorted.end(), merged.begin());
         return d.wrote(count, merged);
     }},
    {"unique_copy",
     [](Data &d) { return d.length(compute::unique_copy(d.in_sorted.begin(), d.in_sorted.end(), d.out.begin(), d.queue)); },
     [](Data &d, long count) { return d.wrote(count, distinct(d.sorted)); }},
    {"reduce_by_key",
     [](Data &d) {
         auto keys = d.in_sorted.begin();
         auto ends = compute::reduce_by_key(keys, keys + COUNT, d.in.begin(), d.out.begin(), d.second_out.begin(), d.queue);
         return d.length(ends.first);
     },
     [](Data &d, long count) {
         Host sums(DISTINCT);
         for (int i = 0; i < COUNT; i++)
             sums[d.sorted[i]] += d.values[i];
         return d.wrote(count, distinct(d.sorted)) && d.read(d.second_out, count) == sums;
     }},
    {"set_union",
     [](Data &d) {
         auto begin = d.in_sorted.begin(), end = d.in_sorted.end();
         return d.length(compute::set_union(begin, end, begin, end, d.out.begin(), d.queue));
     },
     is_sorted_input},
    {"reverse",
     [](Data &d) -> long { compute::reverse(d.out.begin(), d.copy_to_out(), d.queue); return COUNT; },
     [](Data &d, long count) { return d.wrote(count, Host(d.values.rbegin(), d.values.rend())); }},
    {"mersenne",
     [](Data &d) -> long {
         auto begin = compute::make_buffer_iterator<unsigned>(d.out.get_buffer());
         compute::mt19937(d.queue).generate(begin, begin + 10000, d.queue);
         return 10000;
     },
     [](Data &d, long count) {
         Host numbers(count);
         std::generate(numbers.begin(), numbers.end(), std::mt19937());
         return d.wrote(count, numbers);
     }},
};

static compute::device first_device(const std::string &type)
{
    for (const compute::device &device : compute::system::devices())
        if (device.type() & (type == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU))
            return device;
    throw compute::no_device_found();
}

static int measure(const Case &chosen, const compute::device &device)
{
    compute::context context(device);
    Data data{compute::command_queue(context, device)};
    std::vector<double> times;
    for (int run = 0; run <= TIMED_RUNS; run++) {
        data.spoil_outputs();
        auto start = std::chrono::steady_clock::now();
        long answer = chosen.run(data);
        data.queue.finish();
        times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
        if ((run == 0 || run == TIMED_RUNS) && !chosen.is_right(data, answer)) {
            std::printf("run %d differs from the standard library's result\n", run);
            return EXIT_WRONG;
        }
    }
    // The first run builds the kernels.
    std::printf("probe: best_ms %g\nprobe: done 1\n", *std::min_element(times.begin() + 1, times.end()));
    return 0;
}

int main(int argc, char **argv)
try {
    for (const Case &each : CASES) {
        if (argc == 1)
            std::puts(each.name.c_str());
        else if (argc == 3 && each.name == argv[2])
            return measure(each, first_device(argv[1]));
    }
    return argc == 1 ? 0 : 2;
} catch (const std::exception &error) {
    std::puts(error.what());
    return EXIT_ERROR;
}
