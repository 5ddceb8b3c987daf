// Small SYCL programs, one feature each. Every result is checked in full.
//
//     programs            lists the names
//     programs NAME       runs one, and prints its best warm time in milliseconds
#include <algorithm>
#include <cassert>
#include <chrono>
#include <complex>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include <sycl/sycl.hpp>

namespace extension = sycl::ext::oneapi::experimental;

constexpr size_t ITEMS = 1 << 20, GROUP = 64, SIDE = 512;
constexpr sycl::specialization_id<int> FACTOR(1);
#ifdef WITH_DEVICE_GLOBAL // It joins every module of the program, and not every driver can take that.
extension::device_global<float> bias;
#endif

static float input(size_t i) { return float(i % 7 + 1); }

struct Trial {
    sycl::queue queue{sycl::cpu_selector_v, sycl::property::queue::in_order()};
    float *x = sycl::malloc_shared<float>(ITEMS, queue), *y = sycl::malloc_shared<float>(ITEMS, queue);
    double best_milliseconds = INFINITY;

    Trial() {
        for (size_t i = 0; i < ITEMS; i++)
            x[i] = input(i);
    }

    void time(const std::function<void()> &launch) {
        using Clock = std::chrono::steady_clock;
        auto deadline = Clock::time_point::max();
        for (int round = 0; round < 4 || Clock::now() < deadline; round++) {
            auto start = Clock::now();
            launch();
            queue.wait_and_throw();
            std::chrono::duration<double, std::milli> taken = Clock::now() - start;
            best_milliseconds = std::min(best_milliseconds, taken.count());
            if (round == 0)
                deadline = Clock::now() + std::chrono::milliseconds(150);
        }
    }

    bool holds(const std::function<double(size_t)> &expected, size_t count = ITEMS) const {
        for (size_t i = 0; i < count; i++)
            if (!(std::abs(y[i] - expected(i)) <= 1e-5 * std::abs(expected(i)))) {
                std::fprintf(stderr, "element %zu is %g, not %g\n", i, y[i], expected(i));
                return false;
            }
        return true;
    }

    // y[i] = function(item, x[i]), in groups.
    template <class Function> bool map(Function function, const std::function<double(size_t)> &expected) {
        time([&, x = x, y = y] {
            queue.parallel_for(sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item) {
                y[item.get_global_id(0)] = function(item, x[item.get_global_id(0)]);
            });
        });
        return holds(expected);
    }
};

static double sum_of_inputs(size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += input(i);
    return sum;
}

template <int Size> static bool sub_group_sum(Trial &trial) {
    trial.time([&, x = trial.x, y = trial.y] {
        trial.queue.parallel_for(
            sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Size)]] {
                size_t i = item.get_global_id(0);
                y[i] = sycl::reduce_over_group(item.get_sub_group(), x[i], sycl::plus<>());
            });
    });
    return trial.holds([](size_t i) { return sum_of_inputs(i / Size * Size, i / Size * Size + Size); });
}

static bool accessors(Trial &trial) {
    {
        sycl::buffer<float> from(trial.x, ITEMS), to(trial.y, ITEMS);
        trial.time([&] {
            trial.queue.submit([&](sycl::handler &handler) {
                sycl::accessor x(from, handler, sycl::read_only);
                sycl::accessor y(to, handler, sycl::write_only);
                // The runtime rounds this range up, and wraps the kernel in a loop.
                handler.parallel_for(ITEMS - 3, [=](sycl::id<1> i) { y[i] = 3 * x[i]; });
            });
        });
    }
    return trial.holds([](size_t i) { return 3 * input(i); }, ITEMS - 3);
}

static bool local_memory(Trial &trial) {
    trial.time([&, x = trial.x, y = trial.y] {
        trial.queue.submit([&](sycl::handler &handler) {
            sycl::local_accessor<float> tile(GROUP, handler);
            handler.parallel_for(sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item) {
                tile[item.get_local_id(0)] = x[item.get_global_id(0)];
                sycl::group_barrier(item.get_group());
                y[item.get_global_id(0)] = tile[GROUP - 1 - item.get_local_id(0)];
            });
        });
    });
    return trial.holds([](size_t i) { return input(i ^ (GROUP - 1)); });
}

static bool reduction(Trial &trial) {
    trial.time([&, x = trial.x] {
        auto sum = sycl::reduction(trial.y, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
        trial.queue.parallel_for(sycl::range(ITEMS), sum, [=](sycl::id<1> i, auto &total) { total += x[i]; });
    });
    return trial.holds([](size_t) { return sum_of_inputs(0, ITEMS); }, 1);
}

static bool float_atomics(Trial &trial) {
    trial.time([&, x = trial.x, y = trial.y] {
        trial.queue.fill(y, 0.0f, 1);
        trial.queue.parallel_for(ITEMS, [=](sycl::id<1> i) {
            sycl::atomic_ref<float, sycl::memory_order::relaxed, sycl::memory_scope::device>(*y) += x[i];
        });
    });
    return trial.holds([](size_t) { return sum_of_inputs(0, ITEMS); }, 1);
}

static bool histogram(Trial &trial) {
    auto *bins = sycl::malloc_shared<unsigned>(7, trial.queue);
    trial.time([&, x = trial.x] {
        trial.queue.fill(bins, 0u, 7);
        trial.queue.parallel_for(ITEMS, [=](sycl::id<1> i) {
            sycl::atomic_ref<unsigned, sycl::memory_order::relaxed, sycl::memory_scope::device>(bins[int(x[i]) - 1])++;
        });
    });
    std::copy_n(bins, 7, trial.y);
    return trial.holds([](size_t bin) { return (ITEMS + 6 - bin) / 7; }, 7);
}

static bool hierarchical(Trial &trial) {
    trial.time([&, x = trial.x, y = trial.y] {
        trial.queue.submit([&](sycl::handler &handler) {
            handler.parallel_for_work_group(sycl::range(ITEMS / GROUP), sycl::range(GROUP), [=](sycl::group<1> group) {
                float first = x[group.get_group_id(0) * GROUP];
                group.parallel_for_work_item([&](sycl::h_item<1> item) { y[item.get_global_id(0)] = first; });
            });
        });
    });
    return trial.holds([](size_t i) { return input(i / GROUP * GROUP); });
}

static bool specialisation(Trial &trial) {
    trial.time([&, x = trial.x, y = trial.y] {
        trial.queue.submit([&](sycl::handler &handler) {
            handler.set_specialization_constant<FACTOR>(5);
            handler.parallel_for(sycl::range(ITEMS), [=](sycl::item<1> i, sycl::kernel_handler constants) {
                y[i] = x[i] * constants.get_specialization_constant<FACTOR>();
            });
        });
    });
    return trial.holds([](size_t i) { return 5 * input(i); });
}

static bool matrix_product(Trial &trial) {
    trial.time([&, x = trial.x, y = trial.y] {
        trial.queue.parallel_for(sycl::range(SIDE, SIDE), [=](sycl::id<2> at) {
            float sum = 0;
            for (size_t k = 0; k < SIDE; k++)
                sum += x[at[0] * SIDE + k] * x[k * SIDE + at[1]];
            y[at[0] * SIDE + at[1]] = sum;
        });
    });
    auto element = [](size_t i) {
        double sum = 0;
        for (size_t k = 0; k < SIDE; k++)
            sum += input(i / SIDE * SIDE + k) * input(k * SIDE + i % SIDE);
        return sum;
    };
    return trial.holds(element, SIDE * SIDE);
}

#define MAP(name, value, expected)                                                                    \
    {name, [](Trial &trial) {                                                                         \
         return trial.map([](sycl::nd_item<1> item, float x) -> float { return value; },              \
                          [](size_t i) -> double { [[maybe_unused]] double x = input(i); return expected; }); \
     }}

static const std::map<std::string, std::function<bool(Trial &)>> PROGRAMS = {
    {"accessors", accessors},
    {"float_atomics", float_atomics},
    {"hierarchical", hierarchical},
    {"histogram", histogram},
    {"local_memory", local_memory},
    {"matrix_product", matrix_product},
    {"reduction", reduction},
    {"specialisation", specialisation},
    {"sub_groups_of_8", sub_group_sum<8>},
    {"sub_groups_of_16", sub_group_sum<16>},
    {"sub_groups_of_32", sub_group_sum<32>},
    MAP("assertion", (assert(x > 0), x), x),
    MAP("complex", std::abs(std::complex<float>(x, 1) * std::complex<float>(2, x)), std::hypot(x, x * x + 2)),
    MAP("half", sycl::half(x) * sycl::half(x), x * x),
    MAP("math", sycl::cos(x) + sycl::exp(x), std::cos(x) + std::exp(x)),
    MAP("group_product", sycl::reduce_over_group(item.get_group(), item.get_local_id(0) < 2 ? x : 1, sycl::multiplies<>()),
        input(i / GROUP * GROUP) * input(i / GROUP * GROUP + 1)),
    MAP("group_scan", sycl::inclusive_scan_over_group(item.get_group(), x, sycl::plus<>()),
        sum_of_inputs(i / GROUP * GROUP, i + 1)),
    MAP("shuffle", sycl::permute_group_by_xor(item.get_sub_group(), x, 3), input(i ^ 3)),
#ifdef WITH_DEVICE_GLOBAL
    {"device_global", [](Trial &trial) {
         float value = 4;
         trial.queue.copy(&value, bias).wait();
         return trial.map([](auto, float x) { return x + bias.get(); }, [](size_t i) { return input(i) + 4; });
     }},
#endif
};

int main(int count, char **words) {
    if (count < 2) {
        for (auto &program : PROGRAMS)
            std::puts(program.first.c_str());
        return 0;
    }
    Trial trial;
    if (!PROGRAMS.at(words[1])(trial))
        return 1;
    std::printf("%f\n", trial.best_milliseconds);
}
