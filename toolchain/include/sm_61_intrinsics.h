/* Intrinsics of compute capability 6.1, declared with the other intrinsics. */
#ifndef __SM_61_INTRINSICS_H__
#define __SM_61_INTRINSICS_H__

#include "device_functions.h"

#endif
