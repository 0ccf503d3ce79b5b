#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ALIGNED __attribute__((aligned(64)))
#define UNROLLED _Pragma("GCC unroll 128")
#define PREFETCH(address) __builtin_prefetch((const char *)(address) + 4096)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define POPCOUNT(x) (sizeof(x) > 4 ? __builtin_popcountll(x) : __builtin_popcount(x))

/* Makes `x` opaque to the vectoriser, which would otherwise replace table lookups with slower gathers. */
#define KEEP_SCALAR(x) __asm__("" : "+r"(x))
