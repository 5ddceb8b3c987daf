// A dot product in SYCL, on unified shared memory.
#include <cstdio>

#include <sycl/sycl.hpp>

int main() {
    constexpr long count = 1000000;
    sycl::queue queue;
    long *x = sycl::malloc_shared<long>(count, queue), *dot = sycl::malloc_shared<long>(1, queue);
    for (long i = 0; i < count; i++)
        x[i] = i;
    *dot = 0;

    auto add_square = [=](sycl::id<1> i, auto &sum) { sum += x[i] * x[i]; };
    queue.parallel_for(sycl::range(count), sycl::reduction(dot, sycl::plus<>()), add_square).wait();

    bool is_right = *dot == (count - 1) * count * (2 * count - 1) / 6;
    std::string platform = queue.get_device().get_platform().get_info<sycl::info::platform::name>();
    std::printf("%s: %ld, %s\n", platform.c_str(), *dot, is_right ? "right" : "wrong");
    sycl::free(x, queue);
    sycl::free(dot, queue);
    return !is_right;
}
