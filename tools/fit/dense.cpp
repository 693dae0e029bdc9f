#include "tools/fit/dense.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/core/numerics.h"

namespace couplet::fitting {
namespace {

/// Jacobi's method converges quadratically, and takes under ten sweeps.
constexpr int most_sweeps = 60;

void rotate(Vector& a, Vector& b, double cosine, double sine) {
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double first = a[k];
    a[k] = cosine * first - sine * b[k];
    b[k] = sine * first + cosine * b[k];
  }
}

}  // namespace

double length_of(std::span<const double> vector) { return std::sqrt(runtime::dot(vector, vector)); }

// By Gram and Schmidt's modified method, whose R is as accurate as Householder's (Björck 1967).
Columns triangular_factor(const Columns& matrix) {
  Columns rest = matrix;
  Columns factor(matrix.size(), Vector(matrix.size()));
  for (std::size_t k = 0; k < rest.size(); ++k) {
    const double length = factor[k][k] = length_of(rest[k]);
    if (length == 0) continue;
    for (double& entry : rest[k]) entry /= length;
    for (std::size_t later = k + 1; later < rest.size(); ++later) {
      const double along = factor[later][k] = runtime::dot(rest[k], rest[later]);
      for (std::size_t row = 0; row < rest[k].size(); ++row) rest[later][row] -= along * rest[k][row];
    }
  }
  return factor;
}

// By one-sided Jacobi rotations, which find small values accurately however the columns are scaled (Demmel and Veselić
// 1992).
SingularValues singular_values(const Columns& matrix) {
  const std::size_t count = matrix.size();
  Columns left = matrix;
  Columns right(count, Vector(count));
  for (std::size_t k = 0; k < count; ++k) right[k][k] = 1;
  bool is_orthogonal = false;
  for (int sweep = 0; sweep < most_sweeps && !is_orthogonal; ++sweep) {
    is_orthogonal = true;
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = a + 1; b < count; ++b) {
        const double first = runtime::dot(left[a], left[a]);
        const double second = runtime::dot(left[b], left[b]);
        const double mixed = runtime::dot(left[a], left[b]);
        const double rounding = static_cast<double>(left[a].size()) * std::numeric_limits<double>::epsilon();
        if (!(std::abs(mixed) > rounding * std::sqrt(first) * std::sqrt(second))) continue;
        is_orthogonal = false;
        const double cotangent = (second - first) / (2 * mixed);
        const double tangent = std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::hypot(1.0, cotangent));
        const double cosine = 1 / std::hypot(1.0, tangent);
        rotate(left[a], left[b], cosine, cosine * tangent);
        rotate(right[a], right[b], cosine, cosine * tangent);
      }
    }
  }
  Vector values(count);
  std::ranges::transform(left, values.begin(), length_of);
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t k) { return values[k]; });
  SingularValues result;
  for (const std::size_t k : order) {
    for (double& entry : left[k]) entry = values[k] > 0 ? entry / values[k] : 0;
    result.values.push_back(values[k]);
    result.left.push_back(std::move(left[k]));
    result.right.push_back(std::move(right[k]));
  }
  return result;
}

}  // namespace couplet::fitting
