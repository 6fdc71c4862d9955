#pragma once

#include "dense/texture/charts.h"
#include "runtime/cpu.h"

namespace rayweld::dense {

/// Evens out the exposures of painted charts, in the two steps of Waechter, Moehrle and Goesele
/// ("Let there be color!", 2014). Each chart gets the offset that best fits its neighbours, and
/// what is left at a seam fades out to either side of it.
void LevelSeams(Cpu& cpu, Atlas& atlas);

}  // namespace rayweld::dense
