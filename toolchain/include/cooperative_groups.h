/* Cooperative groups: threads that synchronise and exchange values together. */
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#ifdef __CUDA__
#if !__FERMISIM_HAS(300)
#error cooperative groups need compute capability 3.0; try the what-if board: --device gtx480-plus, or FERMISIM_DEVICE=gtx480-plus
#endif

/* With no lines of their own, its functions count as the line that calls them. */
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
#include "fermisim/later/groups.h"
#pragma clang attribute pop
#endif

#endif
