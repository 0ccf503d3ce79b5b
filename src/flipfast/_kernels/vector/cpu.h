/* Wraps CPUID and XGETBV. __builtin_cpu_supports would be shorter, but MSVC lacks it and macOS may not link it. */
#include <stdint.h>

#ifdef _WIN32
#define HAS_VECTOR_EXTENSION 0
#else
#define HAS_VECTOR_EXTENSION 1
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
#define IS_ARM64 1
#else
#define IS_ARM64 0
#endif

#if defined(__x86_64__)
#include <cpuid.h>
#define IS_X86 1
static void cpuid(uint32_t leaf, uint32_t *registers) {
    __cpuid_count(leaf, 0, registers[0], registers[1], registers[2], registers[3]);
}
static uint64_t get_saved_registers(void) {
    uint32_t low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return ((uint64_t)high << 32) | low;
}
#elif defined(_M_X64)
#include <intrin.h>
#define IS_X86 1
static void cpuid(uint32_t leaf, uint32_t *registers) { __cpuidex((int *)registers, (int)leaf, 0); }
static uint64_t get_saved_registers(void) { return _xgetbv(0); }
#else
#define IS_X86 0
#define cpuid(leaf, registers) ((void)0)
#define get_saved_registers() 0
#endif
