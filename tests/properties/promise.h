#pragma once

#include <couplet/model.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>

namespace couplet::harness {

/// Every value is within this fraction of its variable's range.
inline constexpr double promised_share = 1e-3;

/// The same numbers with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double between(double least, double most) {
    return least + (most - least) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  }
  /// Evenly over the powers of ten.
  double size_between(double least, double most) { return least * std::pow(most / least, between(0, 1)); }
  /// From `least` to `most`.
  int pick(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool one_in(int count) { return pick(1, count) == 1; }

 private:
  std::mt19937_64 engine_;
};

/// How many random models to try: `usual`, times the environment's COUPLET_TRIALS for a longer search.
inline int trials(int usual) {
  const char* factor = std::getenv("COUPLET_TRIALS");
  return factor == nullptr ? usual : usual * std::stoi(factor);
}

}  // namespace couplet::harness
