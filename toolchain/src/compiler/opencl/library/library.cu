// The built-in functions of OpenCL C 1.2, but for those in `prelude.h` and `images.h`.
//
// They are CUDA C++, so that they share CUDA's device library, with its results and its costs.
// C++ mangles the name of an overload just as OpenCL C does, so a kernel's calls link to them.

#include "atomics.h"
#include "common.h"
#include "conversions.h"
#include "geometric.h"
#include "integer.h"
#include "loads_and_stores.h"
#include "math.h"
#include "relational.h"
#include "shuffle.h"

// clang calls this for a sampler that the source defines. A sampler is its flags.
extern "C" BUILTIN const CONSTANT void *
__translate_sampler_initializer(int flags) { // NOLINT(bugprone-reserved-identifier)
  return (const CONSTANT void *)(ulong)flags; // NOLINT(performance-no-int-to-ptr)
}
