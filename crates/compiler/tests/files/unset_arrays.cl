// An array that stays in memory is not filled at run time, and a small one still goes to registers.
// normalise has: @__bh_unset
// optimise lacks: @__bh_unset
// optimise lacks: call void @llvm.memset
// optimise has: alloca [4096 x i32]
// optimise lacks: alloca [4 x float]
kernel void k(global int *v, global float *f) {
    int i = get_global_id(0), big[4096];
    float small[4];
    for (int j = 0; j < 4; j++) small[j] = f[4 * i + j];
    for (int j = 0; j < v[0]; j++) big[j] = j * i;
    f[i] = small[0] * small[3] + small[1] * small[2] + big[v[1]];
}
