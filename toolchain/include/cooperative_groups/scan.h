/* <cooperative_groups.h> has all of them. */
#include "../cooperative_groups.h"
