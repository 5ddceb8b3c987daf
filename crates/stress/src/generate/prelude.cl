#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { uchar tag; uint value; ushort parts[3]; uint2 pair; } Record;
typedef struct { uint words[3]; } Triple;
typedef struct { uint words[8]; } Row;
constant uint SHORT_TABLE[7] = {9, 4, 77, 0, 1, 300, 2};
constant uint LONG_TABLE[27] = {5, 1, 8, 2, 90, 3, 7, 0, 64, 11, 6, 4, 13, 999, 21, 17, 9, 33, 10, 12, 70, 14, 15, 1234, 18, 19, 20};
uint digest(Record r) { return r.tag + r.value * 3 + r.parts[0] + r.parts[1] * 5 + r.parts[2] * 7 + (r.pair.x ^ r.pair.y * 9); }
uint guarded(global const uint *in, uint at) { return at < INPUT_WORDS ? in[at] : at; }
uint majority(uint a, uint b, uint c) { return (a & b) ^ (a & c) ^ (b & c); }
uint quotient(uint a, uint b) { if (b == 0) return a; return a / b; }
uint search(global const uint *in, uint from, uint key) { for (uint n = 0; n < 5; n++) if (in[from % 999 + n] % 4 == key % 4) return n; return 9; }
void order(uint *a, uint *b) { if (*a <= *b) return; uint t = *a; *a = *b; *b = t; }
