// `printf` leaves its format and arguments for the host, as `printed` in `crates/protocol/src/gpu.rs` describes.
#include "target.h"

#define WORDS (1 << 20)
#define POINTER 2
#define TEXT 3

// `PrintfArgument` of `crates/protocol/src/abi.rs`.
typedef struct {
    const generic uchar *data;
    ushort kind, element_bytes;
    uint lanes;
} Field;

global ulong __bh_printed[WORDS];

global void *__bh_launch(void) { return 0; }

static Field text(const generic uchar *start) {
    uint length = 0;
    while (start[length++]) {}
    return (Field){start, TEXT, 1, length};
}

static bool ends_directive(uchar c) {
    uchar lower = c | 0x20;
    return c == '%' || (lower >= 'a' && lower <= 'z' && c != 'h' && c != 'l' && c != 'v');
}

// Passes over the next directive that takes an argument, and gives its last letter.
static uchar next_conversion(const generic uchar *private *format) {
    bool is_inside = false;
    for (uchar c; (c = **format); ) {
        ++*format;
        if (is_inside && ends_directive(c) && c != '%')
            return c;
        is_inside ^= c == '%';
    }
    return 0;
}

// Gives the field's size in words, and writes it unless `to` is null.
__attribute__((noinline)) static ulong put(global ulong *to, Field field) {
    ulong bytes = (ulong)field.element_bytes * field.lanes;
    if (to) {
        *to = field.kind | (ulong)field.element_bytes << 16 | (ulong)field.lanes << 32;
        for (ulong i = 0; i < bytes; i++)
            ((global uchar *)(to + 1))[i] = field.data[i];
    }
    return 1 + (bytes + 7) / 8;
}

static ulong put_call(global ulong *to, const generic uchar *format, const private Field *arguments, uint count) {
    ulong words = put(to, text(format));
    for (uint i = 0; i < count; i++) {
        Field field = arguments[i];
        if (next_conversion(&format) == 's' && field.kind == POINTER && *(const generic ulong *)field.data)
            field = text(*(const generic uchar *const generic *)field.data);
        words += put(to ? to + words : 0, field);
    }
    return words + put(to ? to + words : 0, (Field){0});
}

__attribute__((noinline)) int __bh_printf(global void *launch, constant char *format,
                                          const private Field *arguments, uint count) {
    if (!format)
        return -1;
    const generic uchar *start = (const global uchar *)(ulong)format;
    ulong words = put_call(0, start, arguments, count);
    ulong at = 1 + atom_add(__bh_printed, 8 * words) / 8;
    if (at + words > WORDS) {
        // A call without a format ends the list.
        if (at < WORDS)
            __bh_printed[at] = 0;
        return -1;
    }
    put_call(__bh_printed + at, start, arguments, count);
    return 0;
}
