#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace couplet::runtime {

/// A signal over an interval of time, as a Chebyshev series.
class Piece {
 public:
  /// Two more than the integrators' polynomials have coefficients, so that the last two can tell the error.
  static constexpr std::size_t size = 8;
  using Samples = std::array<double, size>;

  struct Reading {
    double value = 0;
    double slope = 0;
  };

  /// Where the samples are taken, from 0 to 1: the Chebyshev points, with both ends.
  [[nodiscard]] static const Samples& nodes();

  Piece(double from, double to, const Samples& samples);
  /// A constant, of length 0.
  Piece(double time, double value) : start(time), end(time), coefficients_{value} {}

  /// Past either end the series goes on for its `reach`, and from there its tangent.
  [[nodiscard]] Reading at(double time) const;
  [[nodiscard]] double reach() const;
  /// The estimated error of a piece that is made from samples.
  [[nodiscard]] double tail() const;
  /// The largest sample, in size.
  [[nodiscard]] double magnitude() const { return magnitude_; }
  /// One piece for this and the next, if that stays within `tolerance` of the pieces that both were made of.
  [[nodiscard]] std::optional<Piece> joined(const Piece& next, double tolerance) const;

  /// All of it as so many numbers, and back.
  static constexpr std::size_t number_count = size + 8;
  void append_to(std::vector<double>& numbers) const;
  explicit Piece(std::span<const double, number_count> numbers);

  double start;
  double end;  ///< An event may bring it forward.
  /// The piece before it tells nothing of it, so a step that passed over it could miss a pulse.
  bool is_feature = true;

 private:
  double middle_ = start;
  double radius_ = 0;
  Samples coefficients_{};
  double magnitude_ = 0;
  double drift_ = 0;  ///< What all joins have changed, at most.
  int sign_ = 0;      ///< 1 if no sample is negative, else -1 if none is positive.
};

}  // namespace couplet::runtime
