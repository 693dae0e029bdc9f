#pragma once

#include <complex>
#include <cstddef>
#include <string_view>
#include <vector>

#include "runtime/control/matrices.h"

namespace couplet::runtime {

using Roots = std::vector<std::complex<double>>;

/// Zeros, margins and steps take cubic time, with no help from LAPACK.
inline constexpr std::size_t most_control_states = 500;

/// A linear model without names, as the one table `[A B; C D]`. In discrete time, A is kept as an increment.
struct StateSpace {
  Matrix table;
  std::size_t states = 0;
  std::size_t inputs = 0;
  double sample_time = 0;

  [[nodiscard]] std::size_t outputs() const { return table.size() - states; }
  [[nodiscard]] double& direct(std::size_t output, std::size_t input) { return table[states + output][states + input]; }
  [[nodiscard]] Matrix a() const;
  /// `[A B; 0 0]`, which moves the states and keeps the inputs.
  [[nodiscard]] Matrix with_held_inputs() const;
};

/// Throws `Error` unless the matrices fit the names.
void require_shapes(const LinearModel& system);
[[nodiscard]] StateSpace state_space(const LinearModel& system);
/// Gives the matrices to a model that has the names for them.
[[nodiscard]] LinearModel with_matrices(LinearModel names, const StateSpace& system);

/// With only these inputs and outputs.
[[nodiscard]] StateSpace between(const StateSpace& system, const std::vector<std::size_t>& inputs,
                                 const std::vector<std::size_t>& outputs);
/// The states that lie on a path from an input to an output.
[[nodiscard]] std::vector<std::size_t> connected_states(const StateSpace& system);
/// With only those. Throws `Error` if they are more than `most`; the message says that `purpose` needs fewer.
[[nodiscard]] StateSpace pruned(const StateSpace& system, std::size_t most, std::string_view purpose);
/// Both systems side by side: the states, inputs and outputs of the second follow those of the first.
[[nodiscard]] StateSpace appended(const StateSpace& first, const StateSpace& second);
/// Adds `gain` times an output to an input. False, with no change, if that makes an algebraic loop with no solution.
[[nodiscard]] bool feed(StateSpace& system, std::size_t output, std::size_t input, double gain);

/// The eigenvalues of a matrix in the form of `StateSpace::a`, as values of s or z, slowest first.
[[nodiscard]] Roots roots_of(const Matrix& a, double sample_time);
[[nodiscard]] inline Roots poles_of(const StateSpace& system) { return roots_of(system.a(), system.sample_time); }
/// Of a system with one input and one output. Modes that are hidden from either are among them.
[[nodiscard]] Roots zeros_of(StateSpace system);

/// The s with `z = exp(s T)`, or the root itself if T is 0. A real part that is only rounding is 0.
[[nodiscard]] std::complex<double> continuous_root(std::complex<double> root, double sample_time);
[[nodiscard]] Roots continuous_roots(Roots roots, double sample_time);
/// Whether one of these values of s belongs to a mode that grows.
[[nodiscard]] bool any_grows(const Roots& poles);

}  // namespace couplet::runtime
