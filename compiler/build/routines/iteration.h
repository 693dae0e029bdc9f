#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "compiler/build/routines/open_routine.h"

namespace couplet::build {

/// Whether the expression can only be a whole number.
[[nodiscard]] bool is_whole(const FlatModel& model, ExprId expression);

/// How a loop or a recursion gets from one pass to the next, and what that suggests. Whether a loop has converged is
/// decided by the run, in each call.
class Iteration {
 public:
  /// A recursion has one for each argument of each call of itself.
  struct Update {
    ExprId input;
    ExprId start;
    ExprId next;
  };
  /// A comparison of an error with a tolerance.
  struct ConvergenceTest {
    ExprId comparison;
    bool holds_when_converged;
    bool is_sure = true;  ///< Otherwise it is one only in a call where its threshold turns out to be tiny.
  };

  /// It narrows a bracket, as bisection does: some inputs only ever become means of each other, and comparisons that
  /// depend on them choose which.
  struct Search {
    std::vector<ExprId> bracket;
    std::vector<ExprId> points;  ///< Those of the bracket that are places, and no widths.
    std::vector<ExprId> choices;
    /// False if it adds up something that the choices never read, as CORDIC does. That is no root of theirs.
    bool finds_root = true;
  };

  /// `go_on` is that there is another pass. `head` is the part of it that a loop tests before each pass.
  Iteration(FlatModel& model, OpenRoutine& routine, std::span<const Update> updates, ExprId go_on,
            ExprId head = ExprGraph::one);

  [[nodiscard]] bool is_whole(ExprId input) const { return whole_.contains(input); }
  /// Whether it is neither whole nor a counter.
  [[nodiscard]] bool is_iterate(ExprId input) const { return real_.contains(input); }
  /// Those that the text shows.
  [[nodiscard]] std::span<const ConvergenceTest> convergence_tests() const { return tests_; }
  /// Also every other comparison that ends the loop when a function of its iterates falls below something.
  [[nodiscard]] std::vector<ConvergenceTest> possible_tests() const;
  /// Whether it has a possible test, and compares nothing but to iterate.
  [[nodiscard]] bool may_converge() const;
  /// Whether the head reads a flag that such a test has set in the pass before.
  [[nodiscard]] bool carries_its_test() const;
  /// Whether no jump can reach a result, other than those that converging removes.
  [[nodiscard]] bool converges(const std::optional<Search>& search) const;
  /// The condition that a forced pass hardly moves the bracket.
  [[nodiscard]] ExprId is_narrow(const Search& search) const;
  /// `results` must be such means too.
  [[nodiscard]] std::optional<Search> search(std::span<const ExprId> results = {}) const;

 private:
  using Ids = std::set<ExprId>;

  template <class Holds>
  Ids inputs_that_stay(Holds holds) const;
  [[nodiscard]] Ids inputs_that_follow(Ids sources) const;
  [[nodiscard]] bool reads(ExprId expression, const Ids& inputs) const;
  [[nodiscard]] std::vector<ExprId> nexts_of(ExprId input) const;
  [[nodiscard]] Ids comparisons_in(std::span<const ExprId> conditions) const;
  [[nodiscard]] ExprId bare(ExprId id) const;
  [[nodiscard]] double parameter_value(ExprId id, int depth) const;
  [[nodiscard]] bool is_tolerance(ExprId id, int depth) const;
  [[nodiscard]] bool is_magnitude(ExprId id, int depth) const;
  [[nodiscard]] bool becomes(ExprId input, ExprId value) const;
  [[nodiscard]] bool only_ends_it(ExprId comparison) const;
  /// All that the roots read, in this pass and in earlier ones. It looks inside no node for which `is_closed`.
  [[nodiscard]] Ids sources_of(std::vector<ExprId> roots, const std::function<bool(ExprId)>& is_closed = {}) const;
  [[nodiscard]] bool has_side_comparison(const std::optional<Search>& search, bool must_read_iterate) const;
  [[nodiscard]] bool marches(const Update& update) const;
  [[nodiscard]] bool accumulates(ExprId input) const;
  [[nodiscard]] bool can_approach(ExprId error) const;
  void examine_exit(ExprId comparison);

  const FlatModel& model_;
  ExprGraph& graph_;
  OpenRoutine& routine_;
  std::span<const Update> updates_;
  Ids whole_;
  Ids real_;
  ExprId go_on_;
  ExprId head_;
  std::vector<ConvergenceTest> tests_;
};

/// Rewrites a body so that no test of convergence holds while the routine's input `forced` is set.
class ForcedPasses {
 public:
  ForcedPasses(ExprGraph& graph, OpenRoutine& routine, std::span<const Iteration::ConvergenceTest> tests)
      : graph_(graph), routine_(routine), tests_(tests) {}

  /// The `head` of a loop then holds too, if the `condition` does.
  void force_head(ExprId head, ExprId condition) {
    head_ = head;
    head_condition_ = condition;
  }
  ExprId operator()(ExprId expression);

 private:
  ExprId is_forced(const Iteration::ConvergenceTest& test);

  ExprGraph& graph_;
  OpenRoutine& routine_;
  std::span<const Iteration::ConvergenceTest> tests_;
  ExprId head_ = no_id<ExprId>;
  ExprId head_condition_ = ExprGraph::one;
  Rewriter rewriter_{graph_};
};

}  // namespace couplet::build
