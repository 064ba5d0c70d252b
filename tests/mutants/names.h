// The kernels and the faults. C++ reads the choice from the environment, so that one build serves
// every mutant. OpenCL C gets `chosen_fault` as a macro.
#ifndef NAMES_H
#define NAMES_H

#define ELEMENTWISE_KERNELS(X) X(EXP) X(HYPOT) X(FMA) X(CAST) X(SILU) X(RELU) X(TANH_OVER_X)
#define ARRAY_KERNELS(X) X(SUM) X(DOT) X(NORM) X(SCAN) X(GEMV) X(GEMM) X(SOFTMAX) X(LOG_SOFTMAX) X(SCATTER_ADD)

// In values.h, arrays.h and library.cpp.
#define VALUE_FAULTS(X) \
    X(NEAR_BAND) X(FAR_BAND) X(NAN_BAND) X(SENTINEL_MINUS_ONE) X(SENTINEL_9999) X(SENTINEL_LOWEST) \
    X(EARLY_OVERFLOW) X(LARGEST_OVERFLOWS) X(SQUARE_OVERFLOWS) X(SATURATES) X(SWALLOWS_NAN) X(FLUSHES) \
    X(TRUNCATES) X(SHORT_RESULT) X(ROUNDS_TWICE) X(LOSES_ZERO_SIGN)
#define TERM_FAULTS(X) \
    X(DROPS_FIRST) X(DROPS_LAST) X(DROPS_ODD_LAST) X(DROPS_TAIL) X(DROPS_LANE) X(DROPS_WHOLE_BLOCK) \
    X(DROPS_BLOCK_EDGE) X(STOPS_AT_4096) X(STOPS_AT_65536) X(NARROW_ACCUMULATOR) X(SHORT_INPUTS) \
    X(WRONG_PITCH) X(IGNORES_STRIDES) X(MAXIMUM_FROM_ZERO) X(MAXIMUM_FROM_MASK) X(NO_SHIFT)
#define CALL_FAULTS(X) \
    X(ZERO_TAIL) X(ODD_LAST) X(LENGTH_ONE) X(VECTOR_LANE) X(WHOLE_BLOCKS) X(ONE_PAST_BLOCKS) X(BLOCK_EDGE) \
    X(LONG_CALL) X(CACHED) X(ONE_CALL_LATE) X(FIRST_CALL) X(UNWRITTEN_TAIL) X(UNWRITTEN_LAST) \
    X(FLICKERS) X(BY_PROCESS) X(BY_ALIGNMENT) X(BY_BATCH)

#define KERNELS(X) ELEMENTWISE_KERNELS(X) ARRAY_KERNELS(X)
#define FAULTS(X) X(RIGHT) VALUE_FAULTS(X) TERM_FAULTS(X) CALL_FAULTS(X)
#define ENUMERATOR(name) name,
enum { KERNELS(ENUMERATOR) };
enum { FAULTS(ENUMERATOR) };

#ifndef __OPENCL_VERSION__
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <initializer_list>

// A name that is not known ends the run, which never counts as catching a mutant.
static int chosen(const char* variable, std::initializer_list<const char*> names) {
    for (const char* const& name : names)
        if (strcmp(getenv(variable), name) == 0) return &name - names.begin();
    abort();
}

#define QUOTED(name) #name,
static const int chosen_kernel = chosen("MUTANT_KERNEL", {KERNELS(QUOTED)});
static const int chosen_fault = chosen("MUTANT_FAULT", {FAULTS(QUOTED)});
#endif

#endif
