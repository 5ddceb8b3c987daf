// What one iteration stores reaches the next in a register.
// run: global=2 local=1 x=float[10]:[2,0,0,0,0,-1,0,0,0,0] n=long:5 => x=[2,4,16,256,65536,-1,1,1,1,1]
// applies: forward-stores
// has: phi float
kernel void k(global float *x, long n) {
    global float *row = x + get_group_id(0) * n;
    for (long i = 0; i < n - 1; i++) row[i + 1] = row[i] * row[i];
}
