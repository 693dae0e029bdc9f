#include "runtime/control/resolvent.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/spectrum/eigenvalues.h"

namespace couplet::runtime {
namespace {

/// Up to here each frequency is solved with A itself, whose zeros keep a steep roll-off free of rounding noise.
constexpr std::size_t largest_unreduced = 50;

/// Without this, mixed units cost the response its digits.
void balance_states(StateSpace& system) {
  Matrix a = system.a();
  const std::vector<double> factors = balance(a);
  for (std::size_t i = 0; i < system.table.size(); ++i) {
    for (std::size_t j = 0; j < system.states + system.inputs; ++j)
      system.table[i][j] *= (j < system.states ? factors[j] : 1) / (i < system.states ? factors[i] : 1);
  }
}

/// Leaves one diagonal below the main one, which makes each frequency cost quadratic time (Laub 1981).
void reduce_to_hessenberg(StateSpace& system) {
  const auto states = static_cast<Eigen::Index>(system.states);
  Eigen::MatrixXd table(system.table.size(), system.states + system.inputs);
  for (Eigen::Index i = 0; i < table.rows(); ++i) {
    for (Eigen::Index j = 0; j < table.cols(); ++j) table(i, j) = system.table[i][j];
  }
  const Eigen::HessenbergDecomposition<Eigen::MatrixXd> form(Eigen::MatrixXd(table.topLeftCorner(states, states)));
  const Eigen::MatrixXd q = form.matrixQ();
  auto b = table.topRightCorner(states, table.cols() - states);
  auto c = table.bottomLeftCorner(table.rows() - states, states);
  table.topLeftCorner(states, states) = Eigen::MatrixXd(form.matrixH());
  b = Eigen::MatrixXd(q.transpose().lazyProduct(b));
  c = Eigen::MatrixXd(c.lazyProduct(q));
  for (Eigen::Index i = 0; i < table.rows(); ++i) {
    for (Eigen::Index j = 0; j < table.cols(); ++j) system.table[i][j] = table(i, j);
  }
}

}  // namespace

Resolvent::Resolvent(StateSpace system)
    : system_(std::move(system)),
      rows_(system_.states, std::vector<std::complex<double>>(system_.states + system_.inputs)) {
  balance_states(system_);
  if (system_.states > largest_unreduced) reduce_to_hessenberg(system_);
}

// Solves `(s I - A) X = B` by elimination with row exchanges, passing over zeros. In discrete time, s is `z - 1`.
bool Resolvent::solve(double frequency) {
  const double angle = frequency * system_.sample_time;
  const std::complex<double> s = system_.sample_time > 0
                                     ? std::complex(-2 * std::pow(std::sin(angle / 2), 2), std::sin(angle))
                                     : std::complex(0.0, frequency);
  const std::size_t size = system_.states;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < rows_[i].size(); ++j) rows_[i][j] = (j < size ? -1 : 1) * system_.table[i][j];
    rows_[i][i] += s;
  }
  for (std::size_t k = 0; k < size; ++k) {
    const auto size_in_column = [k](const auto& row) { return std::abs(row[k].real()) + std::abs(row[k].imag()); };
    std::swap(rows_[k], *std::ranges::max_element(rows_.begin() + k, rows_.end(), {}, size_in_column));
    if (rows_[k][k] == 0.0) return false;
    for (std::size_t i = k + 1; i < size; ++i) {
      if (rows_[i][k] != 0.0) subtract(i, rows_[i][k] / rows_[k][k], k, k + 1);
    }
  }
  for (std::size_t i = size; i-- > 0;) {
    for (std::size_t k = i + 1; k < size; ++k) subtract(i, rows_[i][k], k, size);
    for (std::size_t j = size; j < rows_[i].size(); ++j) rows_[i][j] /= rows_[i][i];
  }
  return true;
}

std::complex<double> Resolvent::gain(std::size_t output, std::size_t input) const {
  const std::vector<double>& row = system_.table[system_.states + output];
  std::complex<double> total = row[system_.states + input];
  for (std::size_t k = 0; k < system_.states; ++k) total += row[k] * rows_[k][system_.states + input];
  return total;
}

std::complex<double> Resolvent::operator()(double frequency) { return solve(frequency) ? gain(0, 0) : HUGE_VAL; }

void Resolvent::subtract(std::size_t row, std::complex<double> factor, std::size_t source, std::size_t first_column) {
  for (std::size_t j = first_column; j < rows_[row].size(); ++j) rows_[row][j] -= factor * rows_[source][j];
}

}  // namespace couplet::runtime
