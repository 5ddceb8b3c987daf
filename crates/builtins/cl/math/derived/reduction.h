// Written by crates/builtins/coefficients/derive.py. Change that script, not this file.

// Pieces of pi / 2. The product of any but the last and an integer below 2^20 is exact.
#define SHORT_HALF_PI_1 (0x1.921fb544p+0)
#define SHORT_HALF_PI_2 (0x1.0b4611a6p-34)
#define SHORT_HALF_PI_3 (0x1.3198a2ep-69)
#define SHORT_HALF_PI_4 (0x1.b839a252049c1p-104)

// The bits of 2 / pi, with the binary point after the first word.
static constant ulong TWO_OVER_PI[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};
