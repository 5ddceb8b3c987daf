// The scalar functions, written once for `real`, which is float or double. Each part uses those before it.
// Those that `OWN_FLOATS` or `FOR_GPU` leave out are in `cl/nvptx/`.
#include "exact.h"
#include "remainders.h"
#include "exponentials.h"
#include "logarithms.h"
#include "powers.h"
#include "circular.h"
#include "inverse_circular.h"
#include "hyperbolic.h"
#include "special.h"
