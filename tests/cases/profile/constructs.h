// A kernel with many of C's constructs. When 64 work-items run it, each line that has a comment
// "runs COUNT" must be counted that often.

#include "../../../kernels/dialect.h"

typedef struct {
    u32 key;
    float weight;
} Entry;

FUNCTION u32 first_set_bit(u32 bits)
{
    for (u32 bit = 0;; ++bit) {
        if (bits >> bit & 1) // runs 128
            return bit;      // runs 65
    }
}

KERNEL constructs(GLOBAL const Entry *entries, GLOBAL u32 *out, u32 turns)
{
    const u32 i = GLOBAL_ID; // runs 64
    u32 sum = first_set_bit(i + 1);
    GLOBAL u32 *next = out + i;
    if (i >= 48) {
        *next++ = i == 50 ? first_set_bit(turns) : 0; // runs 16
        return;
    }
    switch (i % 3) {
    case 0:
        sum += 5; // runs 16
    case 1:
        sum *= 3; // runs 32
        break;
    default:
        sum ^= turns; // runs 16
    }
    for (u32 turn = 0; turn < turns; ++turn) // runs 480
#pragma unroll
        for (u32 k = 0; k < 4; ++k) {
            if (k == i % 4)
                continue;
            sum += entries[(i + turn + k) % 64].key; // runs 1296
        }
    u32 left = i % 2;
    do {
        const Entry entry = entries[i]; // runs 72
        sum += entry.weight > 0.5f && entry.key > 3;
    } while (left-- > 0);
    *next = sum; // runs 48
}
