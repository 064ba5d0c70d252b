// The one entry point of a library variant; mirrors src/array/variants/library.rs.
// The includer defines `static void compute(Call&)`, which throws on failure.
#pragma once
#include <cuda_runtime.h>

#include <cstdio>
#include <stdexcept>

#include "array/lines.cuh"

struct Call {
    Lines lines;
    // BFGS's s; its lines hold H and y.
    Walk s;
    Value* results;
    // Set by the variant: its temporary memory, or all ones if that is not known.
    u64 extra_bytes;
    char message[256];
};

static void compute(Call& call);

static void require(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Temporary memory, kept between calls as a careful caller would.
[[maybe_unused]] static char* scratch(Call& call, size_t bytes) {
    static char* kept = nullptr;
    static size_t room = 0;
    static int owner = -1;
    int device;
    require(cudaGetDevice(&device));
    if (bytes > room || device != owner) {
        require(cudaFree(kept));
        kept = nullptr, room = 0;
        require(cudaMalloc(&kept, bytes));
        room = bytes, owner = device;
    }
    call.extra_bytes = bytes;
    return kept;
}

extern "C" __attribute__((visibility("default"))) int mathcheck_run(Call* call) {
    try {
        compute(*call);
        require(cudaGetLastError());
        return 0;
    } catch (const std::exception& error) {
        snprintf(call->message, sizeof call->message, "%s", error.what());
        return 1;
    }
}
