// Neighbours' copies of a struct are one wide load and store.
// run: global=8 local=8 from=float[32]:(i) to=float[32] => to=(i)
// applies: short-copies
// has: load <32 x i32>
// lacks: llvm.memcpy
typedef struct { float parts[4]; } Record;
kernel void k(global const Record *from, global Record *to) {
    to[get_local_id(0)] = from[get_local_id(0)];
}
