// The source of the binaries beside it, which have no constant among their variables. They were made with
// -cl-std=CL3.0, and the machine code of version 2 is for sse4.2.
constant int table[4] = {10, 20, 30, 40};
constant int *global cursor = table + 1;

kernel void put(global long *out) { out[0] = *cursor; }

kernel void get(global long *out) {
    out[1] = cursor - table;
    for (constant int *p = cursor; p != table + 4 && out[3] < 8; p++) out[2] += *p, out[3]++;
}
