// cuRAND's host API.
//
// A generator is SEQUENCES sequences of XORWOW that take turns, which is NVIDIA's default ordering.
// At its turn a sequence gives one *draw*: a number, or a pair of normal ones.
#include "support.h"

#include <curand_kernel.h>
#include <stdlib.h>

struct curandGenerator_st {
    bool is_on_host, has_doubles;
    cudaStream_t stream;
    curandOrdering_t ordering;
    unsigned long long seed;
    // The turns that have been taken or skipped.
    unsigned long long offset;
    // Whether `states` follow from the present seed and offset.
    bool is_seeded;
    curandState *states;
};

namespace cuRAND {
using namespace fermisim_support;

constexpr unsigned SEQUENCES = 4096, THREADS = 64;

// The distributions. Each makes SIZE numbers at a draw.

struct Bits {
    static constexpr size_t SIZE = 1;
    __host__ __device__ void draw(curandState *state, unsigned *out) const { *out = curand(state); }
};

struct Uniform {
    static constexpr size_t SIZE = 1;
    __host__ __device__ void draw(curandState *state, float *out) const { *out = curand_uniform(state); }
    __host__ __device__ void draw(curandState *state, double *out) const {
        *out = curand_uniform_double(state);
    }
};

template <class Real> struct Normal {
    static constexpr size_t SIZE = 2;
    Real mean, deviation;

    __host__ __device__ void draw(curandState *state, float *out) const { scale(curand_normal2(state), out); }
    __host__ __device__ void draw(curandState *state, double *out) const {
        scale(curand_normal2_double(state), out);
    }

    template <class Pair> __host__ __device__ void scale(Pair z, Real *out) const {
        out[0] = mean + deviation * z.x, out[1] = mean + deviation * z.y;
    }
};

template <class Real> struct LogNormal {
    static constexpr size_t SIZE = 2;
    Normal<Real> logarithm;

    __host__ __device__ void draw(curandState *state, Real *out) const {
        Real pair[SIZE];
        logarithm.draw(state, pair);
        out[0] = exp(pair[0]), out[1] = exp(pair[1]);
    }
};

// Work that a generator does for each of its sequences.

struct Seed {
    unsigned long long seed, offset;

    __host__ __device__ void operator()(unsigned i, curandState *states) const {
        curand_init(seed, i, offset / SEQUENCES + (i < offset % SEQUENCES), &states[i]);
    }
};

// Thread `i` takes the sequence whose turn is the `i`th from now, so neighbours write side by side.
template <class Distribution, class Number> struct Generate {
    Distribution distribution;
    Number *out;
    size_t draws;
    unsigned next_sequence;

    __host__ __device__ void operator()(unsigned i, curandState *states) const {
        if (i >= draws) return;
        curandState &kept = states[(next_sequence + i) % SEQUENCES], state = kept;
        for (size_t turn = i; turn < draws; turn += SEQUENCES) {
            distribution.draw(&state, out + turn * Distribution::SIZE);
        }
        kept = state;
    }
};

template <class Work> __global__ void each_sequence(Work work, curandState *states) {
    work(blockIdx.x * THREADS + threadIdx.x, states);
}

static curandStatus_t fail(const char *call, curandStatus_t status, const char *reason,
                           const char *help = nullptr) {
    tell(help, "`%s` failed: %s", call, reason);
    return status;
}

static curandStatus_t no_generator(const char *call) {
    return fail(call, CURAND_STATUS_NOT_INITIALIZED, "the generator is null", "see `curandCreateGenerator`");
}

template <class Work> curandStatus_t run(const char *call, curandGenerator_t generator, Work work) {
    if (generator->is_on_host) {
        for (unsigned i = 0; i < SEQUENCES; i++) work(i, generator->states);
        return CURAND_STATUS_SUCCESS;
    }
    cudaError_t error = launch(each_sequence<Work>, SEQUENCES / THREADS, THREADS, generator->stream,
                               work, generator->states);
    if (error == cudaSuccess) return CURAND_STATUS_SUCCESS;
    return fail(call, CURAND_STATUS_LAUNCH_FAILURE, cudaGetErrorString(error));
}

static curandStatus_t seed(const char *call, curandGenerator_t generator) {
    curandStatus_t status = run(call, generator, Seed{generator->seed, generator->offset});
    generator->is_seeded = status == CURAND_STATUS_SUCCESS;
    return status;
}

template <class Number, class Distribution>
curandStatus_t generate(const char *call, curandGenerator_t generator, Number *out, size_t count,
                        Distribution distribution) {
    if (!generator) return no_generator(call);
    if (sizeof(Number) == sizeof(double) && !generator->has_doubles) {
        return fail(call, CURAND_STATUS_DOUBLE_PRECISION_REQUIRED, NO_DOUBLES, TRY_DOUBLES);
    }
    if (count % Distribution::SIZE != 0) {
        return fail(call, CURAND_STATUS_LENGTH_NOT_MULTIPLE, "the count is odd, and these numbers come in pairs");
    }
    curandStatus_t status = generator->is_seeded ? CURAND_STATUS_SUCCESS : seed(call, generator);
    if (status != CURAND_STATUS_SUCCESS || count == 0) return status;
    size_t draws = count / Distribution::SIZE;
    unsigned next_sequence = generator->offset % SEQUENCES;
    status = run(call, generator, Generate<Distribution, Number>{distribution, out, draws, next_sequence});
    if (status == CURAND_STATUS_SUCCESS) generator->offset += draws;
    return status;
}

static const char *name_of(curandRngType_t type) {
#define FERMISIM_GENERATOR(name, number) if (type == (number)) return #name;
#include <fermisim/curand_generators.inc>
    return "unknown";
}

static curandStatus_t create(const char *call, curandGenerator_t *made, curandRngType_t type, bool is_on_host) {
    if (!made) return fail(call, CURAND_STATUS_NOT_INITIALIZED, "the pointer to the generator is null");
    // A program that ignores a failure then gets more errors, and not a crash.
    *made = nullptr;
    if (type != CURAND_RNG_PSEUDO_DEFAULT && type != CURAND_RNG_PSEUDO_XORWOW) {
        tell("use `CURAND_RNG_PSEUDO_DEFAULT`", "`%s` failed: the generator `%s` is not implemented", call,
             name_of(type));
        return CURAND_STATUS_TYPE_ERROR;
    }
    if (!is_on_host && load_module_of(each_sequence<Seed>) != cudaSuccess) {
        return fail(call, CURAND_STATUS_INITIALIZATION_FAILED, "the device cannot be used");
    }
    size_t bytes = SEQUENCES * sizeof(curandState);
    // On the host, the states follow the generator in one allocation.
    auto *generator = (curandGenerator_t)calloc(1, sizeof **made + (is_on_host ? bytes : 0));
    if (!generator || (!is_on_host && cudaMalloc(&generator->states, bytes) != cudaSuccess)) {
        free(generator);
        return fail(call, CURAND_STATUS_ALLOCATION_FAILED, "out of memory");
    }
    if (is_on_host) generator->states = (curandState *)(generator + 1);
    generator->is_on_host = is_on_host;
    generator->has_doubles = is_on_host || device_has_doubles();
    generator->ordering = CURAND_ORDERING_PSEUDO_DEFAULT;
    *made = generator;
    return CURAND_STATUS_SUCCESS;
}

}  // namespace cuRAND

using namespace cuRAND;

extern "C" {

curandStatus_t curandCreateGenerator(curandGenerator_t *made, curandRngType_t type) {
    return create(__func__, made, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *made, curandRngType_t type) {
    return create(__func__, made, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    if (!generator) return no_generator(__func__);
    if (!generator->is_on_host) cudaFree(generator->states);
    free(generator);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    if (!generator) return no_generator(__func__);
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

// As in NVIDIA's library, this leaves the offset where it has got to.
curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
    if (!generator) return no_generator(__func__);
    generator->is_seeded &= seed == generator->seed;
    generator->seed = seed;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
    if (!generator) return no_generator(__func__);
    generator->is_seeded = false;
    generator->offset = offset;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t ordering) {
    if (!generator) return no_generator(__func__);
    switch (ordering) {
    case CURAND_ORDERING_PSEUDO_DEFAULT:
    case CURAND_ORDERING_PSEUDO_BEST:
    case CURAND_ORDERING_PSEUDO_LEGACY:
    // This one leaves the order to the library.
    case CURAND_ORDERING_PSEUDO_DYNAMIC:
        generator->is_seeded &= ordering == generator->ordering;
        generator->ordering = ordering;
        return CURAND_STATUS_SUCCESS;
    case CURAND_ORDERING_PSEUDO_SEEDED:
        return fail(__func__, CURAND_STATUS_OUT_OF_RANGE, "`CURAND_ORDERING_PSEUDO_SEEDED` is not implemented");
    default: return fail(__func__, CURAND_STATUS_OUT_OF_RANGE, "this generator has no such ordering");
    }
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
    return generator ? seed(__func__, generator) : no_generator(__func__);
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned *out, size_t count) {
    return generate(__func__, generator, out, count, Bits{});
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *out, size_t count) {
    return generate(__func__, generator, out, count, Uniform{});
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double *out, size_t count) {
    return generate(__func__, generator, out, count, Uniform{});
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float *out, size_t count, float mean,
                                    float deviation) {
    return generate(__func__, generator, out, count, Normal<float>{mean, deviation});
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double *out, size_t count,
                                          double mean, double deviation) {
    return generate(__func__, generator, out, count, Normal<double>{mean, deviation});
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float *out, size_t count,
                                       float mean, float deviation) {
    return generate(__func__, generator, out, count, LogNormal<float>{{mean, deviation}});
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double *out, size_t count,
                                             double mean, double deviation) {
    return generate(__func__, generator, out, count, LogNormal<double>{{mean, deviation}});
}

curandStatus_t curandGetVersion(int *version) {
    if (!version) return fail(__func__, CURAND_STATUS_OUT_OF_RANGE, "the pointer to the result is null");
    *version = CURAND_VERSION;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGetProperty(libraryPropertyType property, int *value) {
    const int parts[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
    if (!value || (unsigned)property > PATCH_LEVEL) {
        return fail(__func__, CURAND_STATUS_OUT_OF_RANGE, "there is no such property, or no place for it");
    }
    *value = parts[property];
    return CURAND_STATUS_SUCCESS;
}

#define FERMISIM_REFUSED_CALL(name, parameters) \
    curandStatus_t name parameters { return tell_unimplemented(#name), CURAND_STATUS_TYPE_ERROR; }
#include <fermisim/curand_refused.inc>

}  // extern "C"
