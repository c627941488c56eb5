/* Intrinsics: the functions that only device code has. */
#ifndef __DEVICE_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__

#include "device_types.h"
#include "vector_types.h"

#ifdef __CUDA__
#include "fermisim/address_spaces.h"
#include "fermisim/atomics.h"
#include "fermisim/convert.h"
#include "fermisim/fast.h"
#include "fermisim/integer.h"
#include "fermisim/later/atomics.h"
#include "fermisim/later/loads.h"
#include "fermisim/later/packed.h"
#include "fermisim/later/warp.h"
#include "fermisim/old_names.h"
#include "fermisim/rounded.h"
#include "fermisim/synchronise.h"
#endif

#endif
