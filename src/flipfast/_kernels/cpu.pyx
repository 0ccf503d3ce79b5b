# Detects the compiled backends that this CPU can run. This module is built for the baseline CPU, because importing a
# module built for a newer CPU can crash the process with an illegal instruction.

from libc.stdint cimport uint32_t, uint64_t


cdef extern from "vector/cpu.h":
    const bint IS_X86, IS_ARM64, HAS_VECTOR_EXTENSION
    void cpuid(uint32_t leaf, uint32_t* registers)
    uint64_t get_saved_registers()


cdef bint has_bits(uint64_t register, tuple bits):
    """Return whether all of `bits` are set in `register`."""
    return all([(register >> bit) & 1 for bit in bits])


def list_native_backends():
    """Return the names of the compiled backends that this CPU and operating system support, fastest first."""
    cdef uint32_t[4] vendor_leaf, feature_leaf, extended_leaf  # Each holds eax, ebx, ecx and edx.
    names = ["generic"] if HAS_VECTOR_EXTENSION else []
    if not IS_X86:
        return ["neon", *names] if IS_ARM64 else names
    cpuid(0, vendor_leaf)
    cpuid(1, feature_leaf)
    if not has_bits(feature_leaf[2], (9, 19, 23)):  # SSSE3, SSE4.1, POPCNT
        return []
    if vendor_leaf[0] < 7 or not has_bits(feature_leaf[2], (27, 28)):  # OSXSAVE, AVX
        return names
    cpuid(7, extended_leaf)
    # The system must save XMM and YMM, and the CPU must have BMI, AVX2 and BMI2.
    if not (has_bits(get_saved_registers(), (1, 2)) and has_bits(extended_leaf[1], (3, 5, 8))):
        return names
    if (
        has_bits(get_saved_registers(), (5, 6, 7))  # The system saves the mask registers and both parts of ZMM.
        and has_bits(extended_leaf[1], (16, 17, 30, 31))  # AVX-512 F, DQ, BW, VL
        and has_bits(extended_leaf[2], (1, 8, 12, 14))  # VBMI, GFNI, BITALG, VPOPCNTDQ
    ):
        return ["avx512", "avx2", *names]
    return ["avx2", *names]
