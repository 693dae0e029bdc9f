#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/runs/comparison.h"
#include "runtime/runs/kept_result.h"
#include "runtime/runs/single_run.h"

namespace couplet::runtime {

/// What a caller of `simulate` has asked for.
struct RunRequest {
  const Model& model;
  const RunSettings& settings;
  std::span<const Output> columns;
  const RunObserver& observer;
  const Listener& listener;
  Partition* partition;  ///< Null if the model is solved as one.
  Continuation continuation;
};

/// All that it takes to make a run of a check again, with the same numbers.
struct RunPlan {
  /// Below this tightening, rounding errs more than the steps do.
  static constexpr double tightest = 1e-7;

  double tightening = 1;  ///< The factor on both tolerances.
  /// From this time on no tolerance would help, and the first ones serve again.
  double relaxed_from = infinity;
  /// Decay is followed as far as doubles reach, since an earlier run has missed a growth.
  bool follows_all_decay = false;

  [[nodiscard]] RunSettings applied_to(RunSettings settings) const;
};

/// A run and a looser reference run, side by side in rounds, after each of which they are compared.
/// They use two threads if that pays, and give the same numbers either way.
class RunPair {
 public:
  /// What becomes of the rest of the run once the two have diverged.
  enum class AfterDivergence : std::uint8_t { give_up, finish_alone };

  struct Outcome {
    RunPlan plan;
    RunReport report;
    Comparison::Verdict verdict;
    bool is_complete = false;  ///< The run was not given up.
    bool fails_alike = false;  ///< Both runs have failed, at about the same time.
    bool misses_growth = false;
    double checked_until = 0;
    std::vector<double> ranges, lowest, highest;  // of the columns
    KeptResult kept{0};
  };

  /// `first_ranges` are as for `Comparison`.
  RunPair(const RunRequest& request, RunPlan plan, std::span<const double> first_ranges);

  Outcome run(AfterDivergence after_divergence);
  /// Repeats the tighter run of a pair, and reports it directly to the caller.
  static RunReport repeat(const RunRequest& request, const RunPlan& plan);

 private:
  /// One of the two, with its points that are not yet compared.
  struct Side {
    struct Point {
      double time;
      double last_event;  ///< The time of the last event before it.
      std::uint64_t events;
    };
    Side(const RunRequest& request, const RunSettings& settings, KeptResult* kept);
    void add_point(double time, std::span<const double> column_values);

    std::vector<Point> points;
    std::vector<double> values;
    SingleRun run;
  };

  void advance_both(double time);
  void compare_points();
  void compare_ends();
  [[nodiscard]] bool is_at_jump(Side::Point point, Side::Point reference);
  void update_verdict(bool may_measure);

  const RunRequest& request_;
  Outcome outcome_;
  bool is_tight_;
  Comparison comparison_;
  Side tight_;
  Side loose_;
  std::optional<double> ends_differ_from_;
  std::int64_t event_lead_ = 0;
  bool is_worth_a_thread_;
};

}  // namespace couplet::runtime
