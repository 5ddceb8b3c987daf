// The fields of an array of structs are read and written together, as dense vectors.
// run: global=16 local=16 points=float[48]:(i % 3 ? 2 : 2 * (i / 3 % 7))
//      => points=(fold(j, 5, s, 1, s * points[i / 3 * 3]) >> i % 3)
// options: -cl-fp32-correctly-rounded-divide-sqrt
// target: avx512
// applies: join-neighbours
// count 3: load <16 x float>
// count 1: store <48 x float>
// lacks: llvm.masked
typedef struct { float x, y, z; } Point;
kernel void k(global Point *points) {
    global Point *own = points + get_local_id(0);
    float x = own->x, square = x * x;
    own->x = x = square * square * x;
    own->y = x = x / own->y;
    own->z = x / own->z;
}
