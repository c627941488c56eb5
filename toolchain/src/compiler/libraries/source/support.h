// What the libraries share. They need no C++ library, since gcc links them into C programs too.
#pragma once
#include <stdarg.h>
#include <stdio.h>

// Shows an error as the runtime's own calls do, and keeps it for the results.
extern "C" int __cudaTellFailure(const char *message, const char *help);

namespace fermisim_support {

constexpr const char *SEE_DOCS = "docs/libraries.md says what is";
constexpr const char *NO_DOUBLES = "doubles need compute capability 1.3";
constexpr const char *TRY_DOUBLES = "try `--device gtx280`, or set FERMISIM_DEVICE";

__attribute__((format(printf, 2, 3))) inline void tell(const char *help, const char *format, ...) {
    char message[256];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    __cudaTellFailure(message, help);
}

inline void tell_unimplemented(const char *name) { tell(SEE_DOCS, "`%s` is not implemented", name); }

inline bool device_has_doubles() {
    int major = 0, minor = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
    return 10 * major + minor >= 13;
}

// Loading device code waits for the device, which a call that only enqueues work must not.
template <class Kernel> cudaError_t load_module_of(Kernel *kernel) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)kernel);
}

template <class T> struct Exactly {
    using Type = T;
};

// Unlike `<<<>>>` this has a status of its own, so the program's last error is left as it is.
template <class... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                   typename Exactly<Parameters>::Type... arguments) {
    void *pointers[] = {&arguments...};
    return cudaLaunchKernel((const void *)kernel, grid, block, pointers, 0, stream);
}

}  // namespace fermisim_support
