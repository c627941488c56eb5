/* Some programs include this part of curand_kernel.h by itself. */
#include "curand_kernel.h"
