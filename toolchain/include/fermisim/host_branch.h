/* What the compiler driver puts around a branch that calls the host's functions. In device code
   the branch is still compiled, for the kernels that it names, but as a lambda that nothing calls. */
#ifndef __FERMISIM_HOST_BRANCH_H__
#define __FERMISIM_HOST_BRANCH_H__

#ifdef __CUDA_ARCH__
#define __FERMISIM_HOST_BRANCH(condition)                                                          \
    {                                                                                              \
        static_assert(!(condition), "device code takes this branch, which calls host functions");  \
        (void)[&] {
#define __FERMISIM_END_OF_HOST_BRANCH                                                              \
    };                                                                                             \
    }
#else
#define __FERMISIM_HOST_BRANCH(condition)
#define __FERMISIM_END_OF_HOST_BRANCH
#endif

#endif
