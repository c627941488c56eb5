/* All that CUDA source can use without an #include. */
#ifndef __FERMISIM_DEVICE_H__
#define __FERMISIM_DEVICE_H__

/* Device overloads must be declared before the host's <stdlib.h> and <math.h> are read. */
#include "math/std.h"

#include "../common_functions.h"
#include "../device_functions.h"
#include "../device_launch_parameters.h"
#include "../device_types.h"
#include "../math_functions.h"
#include "host_branch.h"

#endif
