/* The legacy API of cuBLAS, and cuRAND's host generator, from plain C. */
#include <cublas.h>
#include <curand.h>
#include <stdio.h>

static void show(const float *on_device) {
  float found[4];
  cublasGetVector(4, sizeof *found, on_device, 1, found, 1);
  printf("%g %g %g %g\n", found[0], found[1], found[2], found[3]);
}

int main(void) {
  const float values[] = {1, 2, -4, 2}, turn[] = {-1, 0, 1, 1, 0};
  float *a, *c, x = 4, y = 3, cosine, sine;
  if (cublasInit() || cublasAlloc(4, sizeof *a, (void **)&a) || cublasAlloc(4, sizeof *c, (void **)&c)) return 1;
  cublasSetMatrix(2, 2, sizeof *a, values, 2, a, 2);
  printf("%d %d %g %g %g\n", cublasIsamax(4, a, 1), cublasIsamin(4, a, 1), cublasSasum(4, a, 1),
         cublasSnrm2(4, a, 1), cublasSdot(2, a, 1, a + 2, -1));
  cublasSgemm('t', 'N', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
  show(c);
  cublasSgemv('n', 2, 2, 1, a, 2, a, 1, 2, c, 1);
  show(c);
  cublasScopy(4, a, 1, c, -1);
  cublasSaxpy(4, 2, a, 1, c, 1);
  cublasSscal(2, 10, c, 2);
  cublasSswap(1, c, 1, c + 3, 1);
  show(c);
  cublasSger(2, 2, 1, a, 1, a + 2, 1, c, 2);
  cublasSrot(1, c, 1, c + 1, 1, 0, 1);
  cublasSrotm(1, c + 2, 1, c + 3, 1, turn);
  show(c);
  cublasSrotg(&x, &y, &cosine, &sine);
  printf("%g %g %g, error %d\n", x, cosine, sine, cublasGetError());

  cublasSgemm('x', 'n', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
  printf("error %d", cublasGetError());
  printf(", then %d\n", cublasGetError());
  cublasStrsv('l', 'n', 'u', 2, a, 2, c, 1);
  printf("error %d\n", cublasGetError());

  curandGenerator_t generator;
  unsigned bits;
  if (curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_DEFAULT) || curandGenerate(generator, &bits, 1)) return 1;
  printf("%u\n", bits);
  return cublasFree(a) || cublasFree(c) || cublasShutdown() || curandDestroyGenerator(generator);
}
