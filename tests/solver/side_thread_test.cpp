#include "runtime/core/side_thread.h"

#include <doctest/doctest.h>

#include <stdexcept>

namespace couplet::runtime {
namespace {

TEST_CASE("each job is done once and in its turn, with a thread or without") {
  for (const bool is_wanted : {false, true}) {
    int done = 0;
    int out_of_turn = 0;
    SideThread side(is_wanted);
    for (int k = 0; k < 20000; ++k) {
      side.start([&, k] { out_of_turn += done++ == k ? 0 : 1; });
      if (k % 3 == 0) side.finish();
    }
    side.finish();
    CHECK(done == 20000);
    CHECK(out_of_turn == 0);
  }
}

TEST_CASE("what a job throws reaches its owner") {
  SideThread side(true);
  side.start([] { throw std::runtime_error("job"); });
  CHECK_THROWS_AS(side.finish(), std::runtime_error);
  CHECK_NOTHROW(side.finish());
}

}  // namespace
}  // namespace couplet::runtime
