#include "runtime/control/state_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "include/couplet/error.h"
#include "runtime/spectrum/eigenvalues.h"

namespace couplet::runtime {
namespace {

/// What is left of two terms that cancel to this part is rounding. It would move a pole off 0.
constexpr double feedback_rounding = 16 * std::numeric_limits<double>::epsilon();
/// The rounding of a map over one period, after the many products that have made it.
constexpr double map_rounding = 1e-12;
/// A real part below this share of a pole is the error of the eigenvalues.
constexpr double least_growth_share = 1e-10;

void require_shape(const Matrix& rows, std::size_t height, std::size_t width) {
  if (rows.size() != height || std::ranges::any_of(rows, [&](const auto& row) { return row.size() != width; })) {
    throw Error(Error::Kind::wrong_usage, "the matrices do not fit the lists of states, inputs and outputs");
  }
}

std::vector<std::size_t> index_range(std::size_t first, std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

Matrix submatrix(const Matrix& matrix, const std::vector<std::size_t>& rows, const std::vector<std::size_t>& columns) {
  Matrix result = zero_matrix(rows.size(), columns.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) result[i][j] = matrix[rows[i]][columns[j]];
  }
  return result;
}

StateSpace subsystem(const StateSpace& system, const std::vector<std::size_t>& states,
                     const std::vector<std::size_t>& inputs, const std::vector<std::size_t>& outputs) {
  std::vector<std::size_t> rows = states;
  std::vector<std::size_t> columns = states;
  for (const std::size_t output : outputs) rows.push_back(system.states + output);
  for (const std::size_t input : inputs) columns.push_back(system.states + input);
  return {submatrix(system.table, rows, columns), states.size(), inputs.size(), system.sample_time};
}

/// The states to which a path leads from the `ends`.
template <class Leads>
std::vector<bool> reached_states(std::size_t count, std::vector<std::size_t> ends, Leads leads) {
  std::vector<bool> is_reached(count);
  for (std::size_t next = 0; next < ends.size(); ++next) {
    for (std::size_t state = 0; state < count; ++state) {
      if (is_reached[state] || !leads(ends[next], state)) continue;
      is_reached[state] = true;
      ends.push_back(state);
    }
  }
  return is_reached;
}

}  // namespace

Matrix StateSpace::a() const { return submatrix(table, index_range(0, states), index_range(0, states)); }

Matrix StateSpace::with_held_inputs() const {
  Matrix result(table.begin(), table.begin() + static_cast<std::ptrdiff_t>(states));
  result.resize(states + inputs, std::vector<double>(states + inputs));
  return result;
}

void require_shapes(const LinearModel& system) {
  require_shape(system.a, system.states.size(), system.states.size());
  require_shape(system.b, system.states.size(), system.inputs.size());
  require_shape(system.c, system.outputs.size(), system.states.size());
  require_shape(system.d, system.outputs.size(), system.inputs.size());
  if (!(system.sample_time >= 0 && std::isfinite(system.sample_time)))
    throw Error(Error::Kind::wrong_usage, "the sample time must be 0 or a number above it");
}

StateSpace state_space(const LinearModel& system) {
  require_shapes(system);
  StateSpace result{shifted(system.a, system.sample_time > 0 ? -1 : 0), system.states.size(), system.inputs.size(),
                    system.sample_time};
  result.table.insert(result.table.end(), system.c.begin(), system.c.end());
  for (std::size_t row = 0; row < result.table.size(); ++row) {
    const std::vector<double>& right = row < result.states ? system.b[row] : system.d[row - result.states];
    result.table[row].insert(result.table[row].end(), right.begin(), right.end());
  }
  if (!std::isfinite(row_norm(result.table))) throw Error(Error::Kind::wrong_usage, "the matrices must be finite");
  return result;
}

LinearModel with_matrices(LinearModel names, const StateSpace& system) {
  const std::vector<std::size_t> states = index_range(0, system.states);
  const std::vector<std::size_t> inputs = index_range(system.states, system.inputs);
  const std::vector<std::size_t> outputs = index_range(system.states, system.outputs());
  names.a = shifted(system.a(), system.sample_time > 0 ? 1 : 0);
  names.b = submatrix(system.table, states, inputs);
  names.c = submatrix(system.table, outputs, states);
  names.d = submatrix(system.table, outputs, inputs);
  names.sample_time = system.sample_time;
  return names;
}

StateSpace between(const StateSpace& system, const std::vector<std::size_t>& inputs,
                   const std::vector<std::size_t>& outputs) {
  return subsystem(system, index_range(0, system.states), inputs, outputs);
}

std::vector<std::size_t> connected_states(const StateSpace& system) {
  const std::vector<bool> is_moved = reached_states(system.states, index_range(system.states, system.inputs),
                                                    [&](auto from, auto to) { return system.table[to][from] != 0; });
  const std::vector<bool> is_seen = reached_states(system.states, index_range(system.states, system.outputs()),
                                                   [&](auto from, auto to) { return system.table[from][to] != 0; });
  std::vector<std::size_t> states = index_range(0, system.states);
  std::erase_if(states, [&](std::size_t state) { return !is_moved[state] || !is_seen[state]; });
  return states;
}

StateSpace pruned(const StateSpace& system, std::size_t most, std::string_view purpose) {
  const std::vector<std::size_t> states = connected_states(system);
  if (states.size() > most) {
    throw Error(Error::Kind::wrong_input,
                fmt::format("{} states lie between the inputs and the outputs, and the limit for {} is {}",
                            states.size(), purpose, most));
  }
  return subsystem(system, states, index_range(0, system.inputs), index_range(0, system.outputs()));
}

StateSpace appended(const StateSpace& first, const StateSpace& second) {
  const std::size_t states = first.states + second.states;
  const std::size_t inputs = first.inputs + second.inputs;
  StateSpace result{zero_matrix(first.table.size() + second.table.size(), states + inputs), states, inputs,
                    first.sample_time};
  const auto copy = [&](const StateSpace& part, std::size_t state, std::size_t input, std::size_t output) {
    for (std::size_t i = 0; i < part.table.size(); ++i) {
      std::vector<double>& row = result.table[i < part.states ? state + i : states + output + i - part.states];
      for (std::size_t j = 0; j < part.states + part.inputs; ++j)
        row[j < part.states ? state + j : states + input + j - part.states] = part.table[i][j];
    }
  };
  copy(first, 0, 0, 0);
  copy(second, first.states, first.inputs, first.outputs());
  return result;
}

bool feed(StateSpace& system, std::size_t output, std::size_t input, double gain) {
  const double pivot = 1 - gain * system.direct(output, input);
  if (std::abs(pivot) <= feedback_rounding) return false;
  std::vector<double>& source = system.table[system.states + output];
  for (double& entry : source) entry /= pivot;
  for (std::vector<double>& row : system.table) {
    const double factor = gain * row[system.states + input];
    if (&row == &source || factor == 0) continue;
    for (std::size_t k = 0; k < row.size(); ++k) {
      const double total = row[k] + factor * source[k];
      row[k] = std::abs(total) <= feedback_rounding * std::abs(row[k]) ? 0 : total;
    }
  }
  return true;
}

Roots roots_of(const Matrix& a, double sample_time) {
  if (a.empty()) return {};
  Roots roots = eigenvalues(a);
  if (sample_time == 0) return roots;
  // Rounding splits a double pole at 1, as of a free mass, by its square root. It moves the sum and the product little.
  for (std::size_t k = 0; k < roots.size(); ++k) {
    if (std::abs(roots[k]) <= map_rounding) {
      roots[k] = 0;
    } else if (k + 1 < roots.size() &&
               std::abs(roots[k] + roots[k + 1]) + std::abs(roots[k] * roots[k + 1]) <= map_rounding) {
      roots[k] = roots[k + 1] = 0;
    }
  }
  for (std::complex<double>& root : roots) root = std::abs(root + 1.0) <= map_rounding ? 0 : root + 1.0;
  std::ranges::sort(roots, {}, [&](std::complex<double> root) {
    return std::tuple{std::abs(continuous_root(root, sample_time)), -root.real(), -root.imag()};
  });
  return roots;
}

std::complex<double> continuous_root(std::complex<double> root, double sample_time) {
  if (sample_time == 0) return root;
  const double growth = std::log(std::abs(root));
  return {std::abs(growth) <= map_rounding ? 0 : growth / sample_time,
          std::atan2(root.imag() + 0.0, root.real() + 0.0) / sample_time};
}

Roots continuous_roots(Roots roots, double sample_time) {
  for (std::complex<double>& root : roots) root = continuous_root(root, sample_time);
  return roots;
}

bool any_grows(const Roots& poles) {
  return std::ranges::any_of(poles, [](auto pole) { return pole.real() > least_growth_share * std::abs(pole); });
}

}  // namespace couplet::runtime
