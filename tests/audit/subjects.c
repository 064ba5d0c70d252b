/* Row sums of an f32 array whose behaviour is known, for `--lib` on the CPU. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../examples/mathcheck.h"

static int64_t length(const mathcheck_array* x) { return x->shape[x->rank - 1]; }

/* Adds each row from its term `start` onwards and round again, leaving out the last `lost` terms. */
static int sums(const mathcheck_array* x, const mathcheck_array* out, int64_t start, int64_t lost) {
    const int64_t n = length(x), step = x->strides[x->rank - 1];
    for (int64_t row = 0; row < x->size / n; row++) {
        const float* terms = (float*)x->data + row * x->strides[0];
        float total = 0;
        for (int64_t k = start % n, left = n - lost; left > 0; left--, k = k + 1 == n ? 0 : k + 1) total += terms[k * step];
        ((float*)out->data)[row] = total;
    }
    return 0;
}

static int calls;

MATHCHECK_FUNCTION(steady) { return sums(in, out, 0, 0); }
MATHCHECK_FUNCTION(rarely) { return sums(in, out, ++calls % 211 ? 0 : length(in) / 3, 0); }
MATHCHECK_FUNCTION(first_call) { return sums(in, out, calls++ ? 0 : length(in) / 3, 0); }
MATHCHECK_FUNCTION(when_long) { return sums(in, out, length(in) > 500 ? 7 * ++calls : 0, 0); }
MATHCHECK_FUNCTION(racing) { return sums(in, out, 0, ++calls % 7 ? 0 : 32); }
MATHCHECK_FUNCTION(by_process) { return sums(in, out, 37 * getpid(), 0); }
MATHCHECK_FUNCTION(by_batch) { return sums(in, out, in->shape[0] == 1 ? length(in) / 3 : 0, 0); }
MATHCHECK_FUNCTION(by_alignment) { return sums(in, out, (uintptr_t)in->data % 16 ? length(in) / 3 : 0, 0); }
MATHCHECK_FUNCTION(by_layout) { return sums(in, out, in->strides[in->rank - 1] == 1 ? 0 : length(in) / 3, 0); }
MATHCHECK_FUNCTION(by_variable) { return sums(in, out, getenv("START") ? atoi(getenv("START")) : 0, 0); }

MATHCHECK_FUNCTION(one_step_by_variable) {
    sums(in, out, 0, 0);
    if (getenv("START")) *(float*)out->data = nextafterf(*(float*)out->data, INFINITY);
    return 0;
}

/* The load on a CPU is more threads, and /proc/self/task has a link for each. */
MATHCHECK_FUNCTION(by_load) {
    static nlink_t usual;
    struct stat tasks;
    stat("/proc/self/task", &tasks);
    if (!usual) usual = tasks.st_nlink;
    return sums(in, out, tasks.st_nlink > usual && ++calls % 2 ? length(in) / 3 : 0, 0);
}

MATHCHECK_FUNCTION(needs_alignment) {
    if ((uintptr_t)in->data % 16) abort();
    return sums(in, out, 0, 0);
}

/* Varies in every process but the first to call it in this folder. */
MATHCHECK_FUNCTION(in_later_processes) {
    static int is_later;
    if (!calls++) is_later = mkdir("called", 0700) != 0;
    return sums(in, out, is_later ? 7 * calls : 0, 0);
}

MATHCHECK_FUNCTION(writes_nothing) { return 0; }

MATHCHECK_FUNCTION(spoils_input) {
    sums(in, out, 0, 0);
    *(float*)in->data = 0;
    return 0;
}

MATHCHECK_FUNCTION(in_double) {
    double total = 0;
    for (int64_t k = in->size - 1; k >= 0; k--) total += ((float*)in->data)[k * in->strides[0]];
    *(float*)out->data = total;
    return 0;
}

/* For x=f32[M,N], w=f64[N], s=f32[M] and i=i64[M]: out=f64[M] has weighted row sums, and out2=i64[M] is i. */
static int weighted(const mathcheck_array* in, const mathcheck_array* out, int64_t start) {
    const mathcheck_array *x = in, *w = in + 1, *s = in + 2, *i = in + 3;
    if (strcmp(w->dtype, "f64") || strcmp(i->dtype, "i64") || strcmp(out->dtype, "f64") || strcmp(out[1].dtype, "i64")) return 1;
    if (w->size != length(x) || s->size != x->shape[0] || i->size != s->size || out->size != s->size) return 2;
    for (int64_t row = 0; row < s->size; row++) {
        double total = 0;
        for (int64_t step = 0; step < w->size; step++) {
            const int64_t k = (start + step) % w->size;
            total += ((float*)x->data)[row * x->strides[0] + k * x->strides[1]] * ((double*)w->data)[k * w->strides[0]];
        }
        ((double*)out->data)[row] = total * ((float*)s->data)[row * s->strides[0]];
        ((int64_t*)out[1].data)[row] = ((int64_t*)i->data)[row * i->strides[0]];
    }
    return 0;
}

MATHCHECK_FUNCTION(mixed) { return weighted(in, out, getenv("START") ? atoi(getenv("START")) : 0); }
MATHCHECK_FUNCTION(mixed_rarely) { return weighted(in, out, length(in) > 20 && ++calls % 5 == 0 ? 7 : 0); }
MATHCHECK_FUNCTION(mixed_by_process) { return weighted(in, out, 1 + getpid() % 500); }
MATHCHECK_FUNCTION(mixed_by_alignment) { return weighted(in, out, (uintptr_t)in[3].data % 16 ? 7 : 0); }
MATHCHECK_FUNCTION(mixed_by_layout) { return weighted(in, out, in[3].strides[0] == 1 ? 0 : 7); }
MATHCHECK_FUNCTION(mixed_by_batch) { return weighted(in, out, in[3].size == 1 ? 7 : 0); }
