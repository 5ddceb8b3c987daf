// arguments: -cl-std=CLC++
// entry: initialiser
// load has: @_ZNU3AS47CounterC2Ei
struct Counter {
    Counter(int start) : value(start * 2) {}
    int value;
};
global Counter counter(21);
kernel void k(global int *p) { *p = counter.value; }
