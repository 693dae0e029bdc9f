#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "compiler/build/events.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::build {

/// In lowest terms, with a positive denominator.
struct Ratio {
  std::int64_t numerator = 0;
  std::int64_t denominator = 1;

  bool operator==(const Ratio&) const = default;
  [[nodiscard]] double number() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
};

/// How differential equations on a clock get from one tick to the next.
enum class ClockSolver : std::uint8_t {
  none,
  external,  ///< By the run's own integrator, with the inputs held.
  explicit_euler,
  explicit_midpoint,
  explicit_runge_kutta,
  implicit_euler,
  implicit_trapezoid,
};

/// Clocks that are exact multiples and shifts of each other. Those of one *family* all count the ticks of one fast
/// clock, so ticks that should coincide do, whatever the rounding of their times.
class SubClocks {
 public:
  /// What makes a family tick.
  struct Base {
    enum class Kind : std::uint8_t { rational, periodic, varying, event };
    Kind kind;
    ClockId clock;
    Origin origin;
    Ratio period;                           ///< Of a rational one.
    ExprId value = ExprGraph::zero;         ///< The interval to the next tick, or that an event has come.
    ExprId first_interval = no_id<ExprId>;  ///< Of a varying one or an event: what counts as the interval at first.
  };
  struct Link {
    enum class Kind : std::uint8_t { slower, faster, later, earlier, any };
    Kind kind;
    ClockId from;
    ClockId to;
    Ratio amount;  ///< A factor, which is inferred if it is 0, or a share of the period.
    Origin origin;
  };
  struct Timing {
    ClockId clock;
    Origin origin;  ///< Of its base.
    ExprId tick;
    ExprId first_interval;
    bool is_periodic;
    bool starts_late;  ///< It may have no tick at the start of the run.
    ClockSolver solver;
  };

  SubClocks(FlatModel& model, Reporter& report, Events& events) : model_(model), report_(report), events_(events) {}

  /// `is_running` is false during initialization.
  void add_base(const Base& base, ExprId is_running);
  /// Its amount need not be in lowest terms.
  void add_link(const Link& link) { links_.push_back(link); }
  void set_solver(ClockId clock, ClockSolver solver, SourceSpan span) { solvers_.push_back({clock, solver, span}); }

  /// One for each of the sets that `is_used`, if its rate can be inferred.
  std::vector<Timing> resolve(graph::DisjointSets& sets, const std::function<bool(ClockId)>& is_used);

 private:
  /// In seconds if the base is rational, and otherwise in ticks of the base.
  struct Rate {
    Ratio period;
    Ratio shift;
    const Base* base = nullptr;
  };
  struct Solver {
    ClockId clock;
    ClockSolver method;
    SourceSpan span;
  };
  /// The fast clock of a family.
  struct Pulse {
    Ratio period;
    ExprId tick = no_id<ExprId>;
    ExprId count = no_id<ExprId>;  ///< Of the ticks before the present one.
  };

  Ratio reduced(__int128_t numerator, __int128_t denominator, SourceSpan span);
  Ratio product(Ratio a, Ratio b, SourceSpan span);
  Ratio sum(Ratio a, Ratio b, SourceSpan span);
  Ratio common_measure(Ratio a, Ratio b, SourceSpan span);
  bool set_rate(ClockId clock, const Rate& rate, SourceSpan span);
  void propagate(graph::DisjointSets& sets);
  void check_inferred_factor(const Link& link, graph::DisjointSets& sets);
  std::map<ClockId, ClockSolver> infer_solvers(graph::DisjointSets& sets);
  ExprId start_time(const Origin& origin);
  ExprId pulse_tick(const Base& base, Ratio period);
  ExprId tick_of(const Rate& rate, Pulse& pulse);

  FlatModel& model_;
  Reporter& report_;
  Events& events_;
  std::vector<Base> bases_;
  std::vector<Link> links_;
  std::vector<Solver> solvers_;
  std::map<ClockId, Rate> rates_;  // by the first element of a set
  ExprId is_running_ = ExprGraph::one;
  ExprId start_time_ = no_id<ExprId>;
};

}  // namespace couplet::build
