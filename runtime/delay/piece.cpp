#include "runtime/delay/piece.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/core/time.h"

namespace couplet::runtime {
namespace {

constexpr std::size_t degree = Piece::size - 1;
/// In lengths of the piece. Further out, its errors have grown more than 100 million times.
constexpr double farthest_extrapolation = 4;
/// Coefficients below this many rounding errors of the samples are noise, which extrapolation would only amplify.
constexpr double coefficient_noise = 8;
/// Where a join is compared with each of its two parts. The even spacing avoids the nodes, where it is exact.
constexpr std::array tested_shares{0.0, 0.2, 0.4, 0.6, 0.8, 1.0};

/// The discrete cosine transform: for each coefficient, the weights of the samples.
const std::array<Piece::Samples, Piece::size>& transform() {
  static const auto weights = [] {
    const auto halved_at_ends = [](std::size_t k) { return k == 0 || k == degree ? 0.5 : 1.0; };
    std::array<Piece::Samples, Piece::size> result{};
    for (std::size_t order = 0; order <= degree; ++order) {
      for (std::size_t k = 0; k <= degree; ++k) {
        const double angle = std::numbers::pi * static_cast<double>(order * (degree - k)) / degree;
        result[order][k] = 2 * halved_at_ends(order) * halved_at_ends(k) * std::cos(angle) / degree;
      }
    }
    return result;
  }();
  return weights;
}

}  // namespace

const Piece::Samples& Piece::nodes() {
  static const Samples shares = [] {
    Samples result{};
    for (std::size_t k = 0; k <= degree; ++k) {
      result[k] = (1 - std::cos(std::numbers::pi * static_cast<double>(k) / degree)) / 2;
    }
    return result;
  }();
  return shares;
}

// The transform is of the differences from the first sample, so that a constant stays exact.
Piece::Piece(double from, double to, const Samples& samples)
    : start(from), end(to), middle_((from + to) / 2), radius_((to - from) / 2) {
  const auto [lowest, highest] = std::ranges::minmax(samples);
  magnitude_ = std::max(-lowest, highest);
  sign_ = lowest >= 0 ? 1 : highest <= 0 ? -1 : 0;
  const auto& weights = transform();
  for (std::size_t order = 0; order <= degree; ++order) {
    for (std::size_t k = 1; k <= degree; ++k) coefficients_[order] += weights[order][k] * (samples[k] - samples[0]);
  }
  coefficients_[0] += samples[0];
  for (std::size_t order = degree; order > 0; --order) {
    if (!(std::abs(coefficients_[order]) <= coefficient_noise * epsilon * magnitude_)) break;
    coefficients_[order] = 0;
  }
}

double Piece::reach() const { return 2 * farthest_extrapolation * radius_; }

double Piece::tail() const { return std::abs(coefficients_[degree - 1]) + std::abs(coefficients_[degree]); }

// By Clenshaw's recurrence, and its derivative.
Piece::Reading Piece::at(double time) const {
  if (radius_ == 0) return {coefficients_[0]};
  const double place = (time - middle_) / radius_;
  const double x = std::clamp(place, -1 - 2 * farthest_extrapolation, 1 + 2 * farthest_extrapolation);
  Reading last;
  Reading earlier;
  for (std::size_t order = degree; order > 0; --order) {
    const Reading next{coefficients_[order] + 2 * x * last.value - earlier.value,
                       2 * (last.value + x * last.slope) - earlier.slope};
    earlier = last;
    last = next;
  }
  const double slope = last.value + x * last.slope - earlier.slope;
  const double value = coefficients_[0] + x * last.value - earlier.value + slope * (place - x);
  // The series' own error must not take a signal past 0, since the model may take its root.
  const double error =
      drift_ + tail() + size * coefficient_noise * epsilon * magnitude_ + std::abs(slope) * instant(end) / radius_;
  return {sign_ * value < 0 && std::abs(value) <= error ? 0 : value, slope / radius_};
}

std::optional<Piece> Piece::joined(const Piece& next, double tolerance) const {
  Samples samples{};
  for (std::size_t k = 0; k <= degree; ++k) {
    const double time = std::lerp(start, next.end, nodes()[k]);
    samples[k] = (time < next.start ? *this : next).at(time).value;
  }
  Piece whole(start, next.end, samples);
  double drift = 0;
  for (const Piece* part : {this, &next}) {
    for (const double share : tested_shares) {
      const double time = std::lerp(part->start, part->end, share);
      const auto [value, slope] = part->at(time);
      const double miss = part->drift_ + std::abs(whole.at(time).value - value);
      if (!(miss <= tolerance + std::abs(slope) * instant(time))) return std::nullopt;
      drift = std::max(drift, miss);
    }
  }
  whole.drift_ = drift;
  return whole;
}

void Piece::append_to(std::vector<double>& numbers) const {
  numbers.insert(numbers.end(), {start, end, is_feature ? 1.0 : 0.0, middle_, radius_, magnitude_, drift_,
                                 static_cast<double>(sign_)});
  numbers.insert(numbers.end(), coefficients_.begin(), coefficients_.end());
}

Piece::Piece(std::span<const double, number_count> numbers)
    : start(numbers[0]),
      end(numbers[1]),
      is_feature(numbers[2] != 0),
      middle_(numbers[3]),
      radius_(numbers[4]),
      magnitude_(numbers[5]),
      drift_(numbers[6]),
      sign_((numbers[7] > 0) - (numbers[7] < 0)) {
  std::ranges::copy(numbers.last<size>(), coefficients_.begin());
}

}  // namespace couplet::runtime
