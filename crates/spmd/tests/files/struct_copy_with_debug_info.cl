// With -g, a variable's debug record that follows the copy of a private struct must survive the copy's expansion.
// run: global=12 out=int[12] in=int[6]:(10 * i) => out=(10 * (i % 5 + 1))
// options: -g
typedef struct { int key, values[5]; } Record;
int pick(Record record, int at) {
    return record.values[at];
}
kernel void k(global int *out, global const Record *in) {
    Record own = *in;
    out[get_global_id(0)] = pick(own, (int)get_global_id(0) % 5);
}
