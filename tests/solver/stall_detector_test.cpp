#include "runtime/core/stall_detector.h"

#include "tests/solver/run_parts.h"

namespace couplet::testing {
namespace {

using Move = runtime::StallDetector::Move;

/// Whether a million moves of this length are found stalled, in a run with one unit of time before it.
bool stalls(Move move, double length) {
  RunParts parts(component("variable x::Real = initial 0", "der(x) = 1"));
  parts.stalls.set_remaining(1);
  for (int count = 1; count <= 1'000'000; ++count) {
    if (parts.stalls.has_stalled(move, count * length)) return true;
  }
  return false;
}

TEST_CASE("a run is stalled by its pace, and not by the number of its moves") {
  CHECK(!stalls(Move::step, 1e-9));
  CHECK(stalls(Move::step, 1e-13));
  CHECK(!stalls(Move::event, 1e-7));
  CHECK(stalls(Move::event, 0));
}

TEST_CASE("futile moves are given up at a pace that would do for steps") {
  CHECK(stalls(Move::rejected_step, 1e-9));
  CHECK(stalls(Move::instant_event, 1e-9));
}

}  // namespace
}  // namespace couplet::testing
