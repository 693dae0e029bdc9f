// The zeros of a channel are the poles of what is left of the system while its output is held at 0.

#include <algorithm>
#include <cmath>

#include "include/couplet/error.h"
#include "runtime/control/state_space.h"
#include "runtime/core/exchange.h"
#include "runtime/spectrum/eigenvalues.h"

namespace couplet {
namespace runtime {
namespace {

/// A sum below this part of its terms is 0. Otherwise its rounding would make a huge zero, which spoils the others.
constexpr double zero_cancellation = 1e-12;

double without_remains(double total, double terms) { return std::abs(total) <= zero_cancellation * terms ? 0 : total; }

/// Solves `output = 0` for the coordinate of that column, and takes it out of the table.
void hold_output(Matrix& table, std::size_t output, std::size_t column) {
  const auto subtract = [](double entry, double term) { return without_remains(entry - term, std::abs(term)); };
  jordan_exchange(table.size(), [&](std::size_t k) { return std::span(table[k]); }, output, column, subtract);
  table.erase(table.begin() + static_cast<std::ptrdiff_t>(output));
  for (std::vector<double>& row : table) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
}

/// The row of the output's rate, over that of the state `pivot`.
std::vector<double> output_rate(const Matrix& table, std::size_t pivot) {
  const std::vector<double>& output = table.back();
  std::vector<double> rate(output.size());
  std::vector<double> terms(output.size());
  for (std::size_t state = 0; state + 1 < table.size(); ++state) {
    for (std::size_t k = 0; output[state] != 0 && k < rate.size(); ++k) {
      const double term = output[state] / output[pivot] * table[state][k];
      rate[k] += term;
      terms[k] += std::abs(term);
    }
  }
  std::ranges::transform(rate, terms, rate.begin(), without_remains);
  return rate;
}

}  // namespace

// While the input does not act on the output directly, the output fixes one state, and its rate becomes the output
// (Emami-Naeini and Van Dooren 1982, with eliminations for rotations, which keep the model's zeros exact).
Roots zeros_of(StateSpace system) {
  Matrix& table = system.table;
  balance(table);
  while (table.back().back() == 0) {
    const std::vector<double>& output = table.back();
    const auto largest = std::ranges::max_element(output, {}, [](double entry) { return std::abs(entry); });
    if (*largest == 0) return {};
    const auto pivot = static_cast<std::size_t>(largest - output.begin());
    table.push_back(output_rate(table, pivot));
    hold_output(table, table.size() - 2, pivot);
    table.erase(table.begin() + static_cast<std::ptrdiff_t>(pivot));
  }
  hold_output(table, table.size() - 1, table.size() - 1);
  return roots_of(table, system.sample_time);
}

}  // namespace runtime

std::vector<std::complex<double>> zeros(const LinearModel& system, std::size_t input, std::size_t output) {
  if (input >= system.inputs.size() || output >= system.outputs.size())
    throw Error(Error::Kind::wrong_usage, "the linear model has no such input or output");
  const runtime::StateSpace channel = between(runtime::state_space(system), {input}, {output});
  return zeros_of(pruned(channel, runtime::most_control_states, "zeros"));
}

}  // namespace couplet
