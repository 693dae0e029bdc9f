#include "runtime/core/side_thread.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

namespace couplet::runtime {
namespace {

TEST_CASE("both jobs are done once before the owner goes on, with a thread or without") {
  for (const SideThread& side : {SideThread(), SideThread::start()}) {
    int own = 0;
    int other = 0;
    int out_of_turn = 0;
    for (int k = 1; k <= 20000; ++k) {
      side.run_both([&] { ++own; }, [&] { ++other; });
      out_of_turn += own == k && other == k ? 0 : 1;
      if (k % 5000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));  // the thread falls asleep
    }
    CHECK(out_of_turn == 0);
  }
}

TEST_CASE("a split loop visits each element once, also within a shared job") {
  const SideThread side = SideThread::start();
  const auto count_visits = [&](std::vector<int>& visits) {
    side.split(visits.size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k) ++visits[k];
    });
  };
  std::vector<int> first(2 * SideThread::shortest_shared_loop + 1);
  std::vector<int> second = first;
  count_visits(first);
  side.run_both([&] { count_visits(first); }, [&] { count_visits(second); });
  CHECK(std::ranges::all_of(first, [](int visits) { return visits == 2; }));
  CHECK(std::ranges::all_of(second, [](int visits) { return visits == 1; }));
}

TEST_CASE("what either job throws reaches the owner") {
  const SideThread side = SideThread::start();
  const auto fail = [] { throw std::runtime_error("job"); };
  CHECK_THROWS_AS(side.run_both([] {}, fail), std::runtime_error);
  CHECK_THROWS_AS(side.run_both(fail, [] {}), std::runtime_error);
  CHECK_NOTHROW(side.run_both([] {}, [] {}));
}

}  // namespace
}  // namespace couplet::runtime
