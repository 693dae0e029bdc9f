#include "runtime/core/pass_queue.h"

#include <doctest/doctest.h>

#include <numeric>

namespace couplet::runtime {
namespace {

TEST_CASE("each element goes through each pass once and in order, whenever it is asked for") {
  const SideThread side = SideThread::start();
  for (const std::uint32_t size : {3U, 1024U, 1025U, 8192U, 20001U}) {
    CAPTURE(size);
    std::vector<double> x(size);
    std::iota(x.begin(), x.end(), 0.0);
    PassQueue passes(size, side);
    const auto add_map = [&](double factor, double offset) {
      passes.add([&x, factor, offset](std::size_t begin, std::size_t end) {
        for (std::size_t k = begin; k < end; ++k) x[k] = factor * x[k] + offset;
      });
    };
    add_map(2, 1);
    passes.run_for(std::vector{size - 1});
    CHECK(x.back() == 2.0 * size - 1);
    add_map(3, 0);
    passes.run_for(std::vector{1U, size - 1});
    CHECK(x[1] == 9);
    add_map(1, -3);
    const double largest = passes.run_and_maximize(
        [&](std::size_t begin, std::size_t end) { return *std::max_element(x.data() + begin, x.data() + end); });
    CHECK(largest == 6.0 * (size - 1));
    add_map(0.5, 0);
    passes.run();
    std::size_t wrong = 0;
    for (std::uint32_t k = 0; k < size; ++k) wrong += x[k] == 3.0 * k ? 0 : 1;
    CHECK(wrong == 0);
  }
}

}  // namespace
}  // namespace couplet::runtime
