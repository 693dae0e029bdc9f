#include "include/couplet/linear_model.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "include/couplet/error.h"
#include "runtime/spectrum/eigenvalues.h"

namespace couplet {
namespace {

using Complex = std::complex<double>;

/// Up to here each frequency is solved with A itself, whose zeros keep a steep roll-off free of rounding noise.
constexpr Eigen::Index largest_unreduced = 50;
/// The default band in rad/s where all poles are 0. Otherwise it reaches this many decades past the poles, where a
/// response has come within a few degrees of its asymptote.
constexpr std::pair<double, double> band_without_poles{0.01, 100};
constexpr double decades_past_poles = 1.25;
/// If only one end of the band is given, the other is at least this factor away.
constexpr double least_band_ratio = 100;
/// Their magnitudes and phases take 1.6 GB.
constexpr double most_response_values = 1e8;
/// In degrees. It makes the half turn of the phase at an undamped pole a lag.
constexpr double lag_bias = 1e-6;

void require_shape(const Matrix& rows, std::size_t height, std::size_t width) {
  if (rows.size() != height || std::ranges::any_of(rows, [&](const auto& row) { return row.size() != width; })) {
    throw Error(Error::Kind::wrong_usage, "the matrices do not fit the lists of states, inputs and outputs");
  }
}

void require_shapes(const LinearModel& system) {
  require_shape(system.a, system.states.size(), system.states.size());
  require_shape(system.b, system.states.size(), system.inputs.size());
  require_shape(system.c, system.outputs.size(), system.states.size());
  require_shape(system.d, system.outputs.size(), system.inputs.size());
}

Eigen::MatrixXd dense(const Matrix& rows, std::size_t width) {
  Eigen::MatrixXd matrix(rows.size(), width);
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) matrix(i, j) = rows[i][j];
  }
  return matrix;
}

/// The system in balanced states. Without that, mixed units cost the response its digits.
struct Balanced {
  explicit Balanced(const LinearModel& system) {
    require_shapes(system);
    Matrix balanced = system.a;
    const std::vector<double> factors = runtime::balance(balanced);
    a = dense(balanced, system.states.size());
    b = dense(system.b, system.inputs.size());
    c = dense(system.c, system.states.size());
    d = dense(system.d, system.inputs.size());
    for (Eigen::Index k = 0; k < a.rows(); ++k) {
      b.row(k) /= factors[k];
      c.col(k) *= factors[k];
    }
  }

  /// Leaves one diagonal below the main one, which makes each frequency cost quadratic time (Laub 1981).
  void reduce() {
    const Eigen::HessenbergDecomposition<Eigen::MatrixXd> form(a);
    const Eigen::MatrixXd q = form.matrixQ();
    a = form.matrixH();
    b = Eigen::MatrixXd(q.transpose().lazyProduct(b));
    c = Eigen::MatrixXd(c.lazyProduct(q));
  }

  Eigen::MatrixXd a, b, c, d;
};

/// Solves `(s I - A) X = B` by elimination with row exchanges, passing over zeros.
class Resolvent {
 public:
  explicit Resolvent(const Balanced& system)
      : system_(system), rows_(system.a.rows(), std::vector<Complex>(system.a.cols() + system.b.cols())) {}

  /// False if `s` is a pole.
  bool solve(Complex s) {
    for (Eigen::Index i = 0; i < size_; ++i) {
      for (Eigen::Index j = 0; j < size_; ++j) rows_[i][j] = -transposed_(j, i);
      for (Eigen::Index j = size_; j < width_; ++j) rows_[i][j] = system_.b(i, j - size_);
      rows_[i][i] += s;
    }
    for (Eigen::Index k = 0; k < size_; ++k) {
      const auto size_in_column = [k](const auto& row) { return std::abs(row[k].real()) + std::abs(row[k].imag()); };
      std::swap(rows_[k], *std::ranges::max_element(rows_.begin() + k, rows_.end(), {}, size_in_column));
      if (rows_[k][k] == 0.0) return false;
      for (Eigen::Index i = k + 1; i < size_; ++i) {
        if (rows_[i][k] != 0.0) subtract(i, rows_[i][k] / rows_[k][k], k, k + 1);
      }
    }
    for (Eigen::Index i = size_; i-- > 0;) {
      for (Eigen::Index k = i + 1; k < size_; ++k) subtract(i, rows_[i][k], k, size_);
      for (Eigen::Index j = size_; j < width_; ++j) rows_[i][j] /= rows_[i][i];
    }
    return true;
  }

  [[nodiscard]] Complex gain(Eigen::Index output, Eigen::Index input) const {
    Complex sum = system_.d(output, input);
    for (Eigen::Index k = 0; k < size_; ++k) sum += system_.c(output, k) * rows_[k][size_ + input];
    return sum;
  }

 private:
  void subtract(Eigen::Index row, Complex factor, Eigen::Index source, Eigen::Index first_column) {
    for (Eigen::Index j = first_column; j < width_; ++j) rows_[row][j] -= factor * rows_[source][j];
  }

  const Balanced& system_;
  Eigen::MatrixXd transposed_ = system_.a.transpose();
  Eigen::Index size_ = system_.a.rows();
  Eigen::Index width_ = size_ + system_.b.cols();
  std::vector<std::vector<Complex>> rows_;
};

/// Whole decades, from well below the slowest pole that is not 0 to well above the fastest.
std::pair<double, double> band_of_poles(const LinearModel& system) {
  const std::vector<Complex> all = poles(system);
  const double fastest = all.empty() ? 0 : std::abs(all.back());
  if (fastest == 0) return band_without_poles;
  const double slowest = std::abs(*std::ranges::find_if(all, [](Complex p) { return p != 0.0; }));
  return {std::pow(10, std::floor(std::log10(slowest) - decades_past_poles)),
          std::pow(10, std::ceil(std::log10(fastest) + decades_past_poles))};
}

std::vector<double> frequencies_in(const FrequencyRange& range, const LinearModel& system) {
  const auto [low, high] = range.lowest && range.highest ? std::pair{0.0, 0.0} : band_of_poles(system);
  const double lowest = range.lowest.value_or(std::min(low, range.highest.value_or(high) / least_band_ratio));
  const double highest = range.highest.value_or(std::max(high, least_band_ratio * lowest));
  if (!(lowest > 0 && lowest < highest && std::isfinite(highest / lowest) && range.count > 1)) {
    throw Error(Error::Kind::wrong_usage,
                "a frequency response needs two or more frequencies that ascend from above 0");
  }
  if (static_cast<double>(range.count) * static_cast<double>(1 + system.inputs.size() * system.outputs.size()) >
      most_response_values) {
    throw Error(Error::Kind::wrong_usage, "frequencies times inputs times outputs may be 100000000 at most");
  }
  std::vector<double> frequencies(range.count);
  const double decades = std::log10(highest / lowest);
  for (std::size_t k = 0; k < range.count; ++k) {
    frequencies[k] = lowest * std::pow(10, decades * static_cast<double>(k) / static_cast<double>(range.count - 1));
  }
  frequencies.back() = highest;
  return frequencies;
}

}  // namespace

std::vector<Complex> poles(const LinearModel& system) {
  if (system.states.empty()) return {};
  require_shapes(system);
  return runtime::eigenvalues(system.a);
}

FrequencyResponse frequency_response(const LinearModel& system, const FrequencyRange& range) {
  FrequencyResponse response{frequencies_in(range, system)};
  for (const std::string& input : system.inputs) {
    for (const std::string& output : system.outputs) response.channels.push_back({input, output});
  }
  Balanced balanced(system);
  if (balanced.a.rows() > largest_unreduced) balanced.reduce();
  Resolvent resolvent(balanced);
  for (const double frequency : response.frequencies) {
    const bool is_finite = resolvent.solve({0, frequency});
    Eigen::Index index = 0;
    for (FrequencyResponse::Channel& channel : response.channels) {
      const Complex gain = is_finite ? resolvent.gain(index % balanced.c.rows(), index / balanced.c.rows()) : HUGE_VAL;
      ++index;
      const double before = channel.phases.empty() ? 0 : channel.phases.back();
      const double phase = is_finite && gain != 0.0 ? std::arg(gain) / std::numbers::pi * 180 : before;
      channel.magnitudes.push_back(std::abs(gain));

      channel.phases.push_back(phase + 360 * std::round((before - phase - lag_bias) / 360));
    }
  }
  return response;
}

}  // namespace couplet
