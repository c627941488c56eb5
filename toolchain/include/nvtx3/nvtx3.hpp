// NVTX for C++: a range that lasts as long as a scope.
#pragma once

#include "../nvToolsExt.h"
#include <string>

namespace nvtx3 {
struct scoped_range {
  explicit scoped_range(const std::string &name = "") { nvtxRangePushA(name.c_str()); }
  scoped_range(const scoped_range &) = delete;
  ~scoped_range() { nvtxRangePop(); }
};

inline void mark(const std::string &name) { nvtxMarkA(name.c_str()); }
}  // namespace nvtx3

#define NVTX3_FUNC_RANGE() const ::nvtx3::scoped_range nvtx3_function_range(__func__)
