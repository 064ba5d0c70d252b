// Comes before the headers whose structs layouts.rs compares with the host's.
#include <stddef.h>

#include "portable.cuh"

// Holds a field to the twin's field of the same name, if it has one.
#define SAME(name, field)                                                                            \
    static_assert([] {                                                                               \
        if constexpr (requires { &Twin::field; })                                                    \
            return offsetof(Host, field) == offsetof(Twin, field) && sizeof(Host::field) == sizeof(Twin::field); \
        return true;                                                                                 \
    }(), #name "." #field);

// What the headers ask of their includer, beside FORMAT. Any values that compile will do.
#define IN FORMAT
#define OUT FORMAT
#define ARITY 1
#define OPERANDS 2
#define FACTORS 1
#define DIGITS 80
#define REDUCER Norm
#define LOGARITHM 0
#define METHOD naive

#ifdef FOR_audit_tools_rs
#define IS_INTEGER 0
#define ACCUMULATOR double
#else
#define ACCUMULATOR FORMAT
#endif

#ifdef FOR_audit_load_rs
#define __device__
i64 clock64();
u32 atomicAdd(u32*, u32);
#endif

#ifdef FOR_subject_expression_rs
typedef float Input, Output;
Output evaluate(Input, Input, Input);
#endif

#ifdef FOR_elementwise_screen_layout_rs
#define MEANING 0
#define MARKS 1
#define ROUNDING_MODE 0
#define SATURATES 0
#define ROWS 1
#define TILE 4096u
#define FITS_RUNS 0
#define IS_COMPOUND 0
#define PROFILE_BITS 9
#define RESIDENT_BLOCKS 1
#include "screen/bessel.cuh"
Ball reference(double, double, double, u32*);
#include "screen/verdict.cuh"
Limit limit_at(int, const Input&);
#endif
