#pragma once

#include <vector>

#include "runtime/delay/delay_lines.h"
#include "runtime/events/sliding.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {

/// All of a run that its future depends on. Unlike a bare `Handover`, it may be resumed with other parameters.
struct Checkpoint {
  /// To resume, only the unknowns, their rates and the discrete values count. One that is NaN keeps its start value.
  Handover point;
  double start = 0;  ///< Of the first run, from which histories count their time.
  std::vector<DelayLines::Record> delays;
  std::vector<Sliding::Saved> slides;
};

}  // namespace couplet::runtime
