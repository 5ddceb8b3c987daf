// An index that is clamped follows the id in most vectors, which a test finds out.
// run: global=131 x=int[131]:(i * i) y=int[131] last=int:100 => y=(x[min(i + 1, last)] - x[max(i - 1, 0)])
// applies: checked-strides
kernel void k(global const int *x, global int *y, int last) {
    int i = get_global_id(0);
    int right = x[min(i + 1, last)]; // expect: checked stride
    y[i] = right - x[max(i - 1, 0)];
}
