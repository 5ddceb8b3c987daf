// After a row of optional barriers, a region also ends where the ways meet.
// run: global=24 local=12 out=int[24] on=int:0x2d => out=(fold(j, 7, s, i, on >> j & 1 ? s * 3 + j : s))
// run: global=24 local=12 out=int[24] on=int:0x52 => out=(fold(j, 7, s, i, on >> j & 1 ? s * 3 + j : s))
// applies: cut-joins
#define STAGE(j) if (on >> j & 1) { barrier(CLK_GLOBAL_MEM_FENCE); x = x * 3 + j; }
kernel void k(global int *out, int on) {
    int x = get_global_id(0);
    STAGE(0) STAGE(1) STAGE(2) STAGE(3) STAGE(4) STAGE(5) STAGE(6)
    out[get_global_id(0)] = x;
}
