#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/linear/rank_revealing_lu.h"
#include "runtime/linear/rough_solver.h"
#include "runtime/model/model.h"

namespace couplet::runtime {

/// The exact derivatives of some equalities by some unknowns: the chain rule over the rows' partial derivatives.
///
/// The work is planned once. In a large system, an intermediate that depends on many unknowns is kept as a further
/// row and column, since eliminating it would fill the matrix: so a chain of joints costs time linear in its length.
class Jacobian {
 public:
  struct Column {
    Slot value;
    Slot rate = no_slot;  ///< If given, it moves with the value, `rate_factor` times as fast.
  };
  enum class Intermediates : std::uint8_t { keep_if_large, eliminate };

  /// `schedule` must cover the equalities, with held switches.
  Jacobian(const Program& program, const Schedule& schedule, std::size_t slot_count, std::span<const Column> columns,
           std::span<const Equality> equalities, Intermediates intermediates = Intermediates::keep_if_large);

  /// A partial derivative that is not finite counts as 0: it comes from an idle branch, or the tip of a root.
  void assemble(const double* partials, double rate_factor = 0);
  /// `assemble` with the same partial derivatives as before. False unless rates enter only as the sides of equalities,
  /// or if too few digits would be left.
  [[nodiscard]] bool change_rate_factor(double rate_factor);
  /// The equalities' rows and the unknowns' columns come first.
  [[nodiscard]] const SparseMatrix& matrix() const { return matrix_; }

  /// For a square system. False if it is singular.
  bool factor();
  /// The same for the iteration of an implicit step, which corrects its own errors. A large matrix may get a
  /// `RoughSolver` in place of factors, so only `solve_roughly` may follow.
  bool factor_roughly();
  /// The `weights` are the reciprocals of the unknowns' tolerances. False if the matrix has turned out singular.
  [[nodiscard]] bool solve_roughly(double* vector, std::span<const double> weights);
  /// Whether that reads the weights, with the present factors.
  [[nodiscard]] bool needs_weights() const { return rough_.needs_weights(); }
  /// After `factor`: the `errors` that the last digits of unknowns of these sizes make in the equalities, and the
  /// changes of the unknowns that make up for them.
  [[nodiscard]] std::vector<double> effect_of_last_digits(std::span<const double> scales, std::vector<double>& errors);
  /// The changes if the intermediate results err in that way too.
  [[nodiscard]] std::vector<double> effect_of_all_last_digits(std::span<const double> scales);
  /// Takes factors that `RankRevealingLu` describes. They serve until the next are taken, and the three functions below
  /// need them. `samples` are of the equalities' rounding errors, which `may_cancel` where several share one.
  void factor_revealing_rank(std::vector<double> scales, std::span<std::vector<double>> samples, bool may_cancel);
  bool solve_above_noise(double* vector);
  /// `solve`, in which a free unknown moves too if it has a pivot at all.
  void solve_with_free_columns(double* vector);
  [[nodiscard]] std::vector<std::uint32_t> free_columns() const;
  void complete_null_vector(double* vector);

  [[nodiscard]] bool has_factors() const { return has_factors_; }
  /// Turns a change of the residuals into the change of the unknowns that makes it.
  void solve(double* vector);
  void solve_transposed(double* vector);
  /// Like `solve`, without factors, and the shortest of the best changes. Returns whether it is the only one.
  bool solve_least_squares(double* vector);
  /// After `factor` has failed: an unknown or intermediate that is not determined.
  [[nodiscard]] Slot singular_slot() const {
    return column_slots_[reveals_rank_ ? revealing_.free_columns().front() : solver_->singular_column()];
  }

 private:
  class Planner;
  /// Adds a partial derivative times `count` entries from `source` to as many from `destination`. If the source is
  /// `unit_source`, it adds `count` adjacent partial derivatives themselves: those by unknowns, whose own entry is 1.
  struct Product {
    std::uint32_t partial;
    std::uint32_t source;
    std::uint32_t destination;
    std::uint32_t count;
  };
  static constexpr std::uint32_t unit_source = UINT32_MAX;
  /// Adds `count` entries, times the sign, to as many of the matrix from `position`.
  struct Copy {
    std::uint32_t position;
    std::uint32_t entry;
    std::uint32_t count;
    float sign;
  };

  explicit Jacobian(std::size_t unknown_count) : unknown_count_(unknown_count) {}

  void add_scales_of_intermediates(std::vector<double>& scales, double factor) const;
  void weigh_rows(std::span<const double> weights);
  void load_last_digits(std::span<const double> scales);
  template <class Solve>
  void solve_padded(double* vector, Solve solve);

  std::size_t unknown_count_;
  std::vector<Slot> column_slots_;
  std::vector<double> entries_;  ///< The gradients of all slots.
  std::vector<std::uint32_t> unit_entries_;
  std::vector<std::uint32_t> rate_entries_;
  std::vector<Product> products_;
  std::vector<Copy> copies_;
  SparseMatrix matrix_;
  std::unique_ptr<LinearSolver> solver_;
  RankRevealingLu revealing_;
  bool has_factors_ = false;
  bool reveals_rank_ = false;
  RoughSolver rough_;
  double rate_factor_ = 0;
  double largest_rate_factor_ = 0;  ///< Since `assemble`.
  std::size_t explicit_rows_ = 0;   ///< The first ones, if each only gives the rate of its unknown.
  bool has_only_explicit_rates_ = false;
  std::vector<double> row_weights_;
  std::vector<double> padded_;
};

}  // namespace couplet::runtime
