// A table that a byte indexes is looked up in four registers.
// run: global=300 x=uchar[300]:(i * 7) table=uchar[256]:(i * i / 3) => x=(table[x[i]])
// target: avx512
// applies: tables
// count 4: @llvm.x86.avx512.permvar.si.512
// lacks: load i8
kernel void k(global uchar *x, global const uchar *table) {
    size_t i = get_global_id(0);
    x[i] = table[x[i]]; // expect: table lookup
}
