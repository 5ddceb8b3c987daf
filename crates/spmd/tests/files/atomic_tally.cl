// A buffer that is only counted into gets plain updates, beside the locked ones for launches without copies.
// The second buffer's counts are read, so all its updates stay locked.
// run: global=203 x=int[203]:(2) bins=int[406]:(i) tickets=int[1] => bins=(i + (i % 2 == 0)) tickets=[406]
// target: avx512
// applies: tallies
// tallies: [1]
// has: store i32
// has: atomicrmw
kernel void k(global const int *x, global int *bins, global int *tickets) {
    int ticket = atomic_add(tickets, x[get_global_id(0)]);
    atomic_inc(bins + ticket);
}
