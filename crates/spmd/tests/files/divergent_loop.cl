// The counter of a divergent loop stays scalar inside it, and each lane keeps the count at which it left.
// Masks go from block to block as integers.
// run: global=8 local=8 x=float[8]:[1,2,3,9,10,100,-3,-4] counts=int[8] => counts=[4,3,2,2,1,1,3,2]
// applies: integer-masks
// summary: divergent loops: 1
// has: phi <8 x i32>
// lacks: phi <8 x i1>
// has: phi i32
// has: select <8 x i1>
kernel void k(global const float *x, global int *counts) {
    size_t i = get_local_id(0);
    float start = x[i], value = start;
    int count = 0;
    do {
        value = value * value + start;
        count++;
    } while (value < 100); // expect: divergent loop
    counts[i] = count;
}
