// cuRAND, in kernels and through the host API.
#include "arrays.h"

#include <curand_kernel.h>

typedef unsigned long long Count;

struct Start {
  Count seed, sequence, offset;
};

struct Drawn {
  unsigned bits;
  float uniform, normal[2], log_normal;
  double doubles[4];
};

__global__ void draw(Start start, Drawn *drawn, bool with_doubles) {
  curandState state;
  curand_init(start.seed, start.sequence, start.offset, &state);
  drawn->bits = curand(&state);
  drawn->uniform = curand_uniform(&state);
  for (float &value : drawn->normal) value = curand_normal(&state);
  drawn->log_normal = curand_log_normal(&state, 1, 0.5f);
  if (!with_doubles) return;
  drawn->doubles[0] = curand_uniform_double(&state);
  drawn->doubles[1] = curand_normal_double(&state);
  drawn->doubles[2] = curand_normal_double(&state);
  drawn->doubles[3] = curand_log_normal_double(&state, 1, 0.5);
}

// The wanted numbers are those of NVIDIA's cuRAND 10.4, with its device functions run on the host.
static void known_numbers() {
  const struct {
    Start start;
    Drawn wanted;
  } cases[] = {
      {{0, 0, 0},
       {3179217846u, 0.438451141, {0.9580113, 0.6337115}, 3.554253, {0.32935856264397007, -0.456207218985821, -1.77105593396298, 4.68615917770253}}},
      {{0x4d2, 0xf4240, 0},
       {499853268u, 0.370554656, {-0.9978654, -0.4817203}, 2.879314, {0.61943852243209463, -0.60980896764101, 1.34015264429405, 3.34305480218373}}},
      {{0xfedcba9876543210, 0xffffffffffffffff, 0xffffffffffffffff},
       {1160134255u, 0.0695589483, {-1.159915, -0.7389956}, 5.381985, {0.51300249191471203, -0.824153431057688, -0.280439317245586, 1.54618962400526}}},
  };
  Drawn *drawn = on_device<Drawn>(1);
  for (const auto &each : cases) {
    draw<<<1, 1>>>(each.start, drawn, has_doubles());
    Drawn found = fetch(drawn), wanted = each.wanted;
    EXPECT(found.bits == wanted.bits && found.uniform == wanted.uniform);
    for (int i = 0; i < 2; i++) EXPECT(fabs(found.normal[i] - wanted.normal[i]) < 1e-5);
    EXPECT(is_near(found.log_normal, wanted.log_normal, 1e-5));
    for (int i = 0; i < 4 && has_doubles(); i++) EXPECT(is_near(found.doubles[i], wanted.doubles[i], 1e-13));
  }
}

// Every row of the table of jumps is the sum of smaller ones, down to single steps.
static void jumps() {
  auto after = [](Count sequences, Count steps) {
    curandState state;
    curand_init(5, sequences, steps, &state);
    return state;
  };
  auto same = [](curandState a, curandState b) { return a.d == b.d && memcmp(a.v, b.v, sizeof a.v) == 0; };
  curandState state = after(0, 0);
  for (int steps = 0; steps < 1000; steps++, curand(&state)) EXPECT(same(state, after(0, steps)));
  for (Count half = 1; half << 1 != 0; half <<= 1) {
    state = after(half, half);
    skipahead(half, &state), skipahead_sequence(half, &state);
    EXPECT(same(state, after(2 * half, 2 * half)));
  }
  state = after(0, 0);
  for (int i = 0; i < 16; i++) skipahead(1ull << 63, &state);
  EXPECT(same(state, after(1, 0)));
  for (Count unit : {1, 1 << 7, 1 << 14}) {
    state = after(0, 0);
    for (int digit = 1; digit <= 128; digit++) {
      skipahead_sequence(unit, &state);
      EXPECT(same(state, after(digit * unit, 0)));
    }
  }
}

// The host API's order: 4096 sequences take turns.
struct Turns {
  std::vector<curandState> states;
  Count turn;
  Turns(Count seed, Count offset) : states(4096), turn(0) {
    for (int i = 0; i < 4096; i++) curand_init(seed, i, 0, &states[i]);
    while (turn < offset) curand(next());
  }
  curandState *next() { return &states[turn++ % 4096]; }
};

template <class T, class Generate, class Draw>
void expect(bool is_on_host, size_t count, double tolerance, Generate generate, Draw draw) {
  Array<T> out(count + 1);
  T guard = out[count];
  OK(generate(is_on_host ? &out[0] : out.device, count));
  if (!is_on_host) OK(cudaMemcpy(&out[0], out.device, (count + 1) * sizeof(T), cudaMemcpyDeviceToHost));
  std::vector<double> wanted;
  while (wanted.size() < count) draw(wanted);
  for (size_t i = 0; i < count; i++) EXPECT(fabs(out[i] - wanted[i]) <= tolerance * (1 + fabs(wanted[i])));
  EXPECT(out[count] == guard);
}

static void host_api() {
  for (bool is_on_host : {false, true}) {
    curandGenerator_t generator;
    cudaStream_t stream;
    OK((is_on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    OK(cudaStreamCreate(&stream));
    OK(curandSetStream(generator, stream));
    OK(curandSetPseudoRandomGeneratorSeed(generator, 1234));
    OK(curandSetGeneratorOffset(generator, 5000));
    Turns turns(1234, 5000);
#define ONE(T, call, value, count) \
  expect<T>(is_on_host, count, 0, [&](T *out, size_t n) { return call(generator, out, n); }, \
            [&](std::vector<double> &wanted) { wanted.push_back(value(turns.next())); })
#define PAIRS(T, call, value, tolerance) \
  expect<T>(is_on_host, 9000, tolerance, [&](T *out, size_t n) { return call(generator, out, n, 1, 0.5); }, \
            [&](std::vector<double> &wanted) { \
              auto z = pick(T(), curand_normal2, curand_normal2_double)(turns.next()); \
              wanted.insert(wanted.end(), {value(1 + 0.5 * z.x), value(1 + 0.5 * z.y)}); \
            })
    ONE(unsigned, curandGenerate, curand, 7);
    ONE(unsigned, curandGenerate, curand, 0);
    ONE(float, curandGenerateUniform, curand_uniform, 9001);
    PAIRS(float, curandGenerateNormal, +, 1e-5);
    PAIRS(float, curandGenerateLogNormal, exp, 1e-5);
    if (is_on_host || has_doubles()) {
      ONE(double, curandGenerateUniformDouble, curand_uniform_double, 5001);
      PAIRS(double, curandGenerateNormalDouble, +, 1e-13);
      PAIRS(double, curandGenerateLogNormalDouble, exp, 1e-13);
    }
    // A new seed goes on from the offset that has been reached.
    OK(curandSetPseudoRandomGeneratorSeed(generator, 9));
    turns = Turns(9, turns.turn);
    ONE(unsigned, curandGenerate, curand, 5);
    OK(curandSetGeneratorOffset(generator, 0));
    turns = Turns(9, 0);
    ONE(unsigned, curandGenerate, curand, 5);
    OK(curandDestroyGenerator(generator));
  }
}

static void mistakes() {
  curandGenerator_t generator;
  double *out = on_device<double>(4);
  EXPECT(curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32) == CURAND_STATUS_TYPE_ERROR);
  EXPECT(curandGenerateUniform(generator, (float *)out, 1) == CURAND_STATUS_NOT_INITIALIZED);
  OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_XORWOW));
  EXPECT(curandGenerateNormal(generator, (float *)out, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  EXPECT(curandGeneratePoisson(generator, (unsigned *)out, 1, 2) == CURAND_STATUS_TYPE_ERROR);
  EXPECT(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT) == CURAND_STATUS_OUT_OF_RANGE);
  EXPECT(curandGenerateUniformDouble(generator, out, 1) == (has_doubles() ? 0 : CURAND_STATUS_DOUBLE_PRECISION_REQUIRED));
}

int main(int argc, char **argv) {
  const Case cases[] = {CASE(known_numbers), CASE(jumps), CASE(host_api), CASE(mistakes)};
  return run_case(cases, argc, argv);
}
