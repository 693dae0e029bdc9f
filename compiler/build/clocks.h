#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/build/events.h"
#include "compiler/build/start_values.h"
#include "compiler/build/sub_clocks.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::build {

/// Discrete time. Clocked equations stay ordinary ones: all their inputs are discrete values, which change only at
/// ticks, so their results do too.
///
/// Which clock drives what is known only at the end, since clock inference follows every equation and connection.
/// Until then `sample`, `hold` and a delay are discrete leaves with no definition, which also stops the inference
/// there.
class Clocks {
 public:
  Clocks(FlatModel& model, Reporter& report, Algebra& algebra, Parameters& parameters, StartValues& start,
         Events& events, Purpose purpose)
      : sub_clocks(model, report, events),
        model_(model),
        report_(report),
        algebra_(algebra),
        parameters_(parameters),
        start_(start),
        events_(events),
        purpose_(purpose) {}

  /// A clock of the instance at `place`. Its `name` may be empty, and must outlive this object.
  ClockId add(const Reporter::Place& place, std::string_view name);
  /// States that two clocks are the same.
  void join(ClockId a, ClockId b) { sets_.join(a, b); }
  /// States that the variables in a value are on the clock.
  void attach(const Value& value, ClockId clock);
  [[nodiscard]] bool any() const { return !clocks_.empty(); }
  /// States that the variables in these are on one clock, or all on none.
  void tie(std::vector<ExprId> parts) { ties_.push_back(std::move(parts)); }
  /// The assertions from `first` on are the checks in an equation, as of a subscript. If that equation, of which `side`
  /// is a part, turns out to be on a clock, only its ticks must pass them.
  void take_checks(std::size_t first, ExprId side);
  /// Makes the clock tick at `offset + k * interval`.
  void tick_periodically(ClockId clock, ExprId offset, ExprId interval, const Origin& origin);
  /// Makes the clock tick whenever the condition becomes true.
  void tick_on(ClockId clock, const Value& condition, const Origin& origin);
  /// Reports any other kind of value.
  ClockId require_clock(const Value& value, SourceSpan span);

  /// The value as it was that many ticks ago.
  Value delayed(const Value& value, ClockId clock, std::size_t ticks, SourceSpan span);
  /// `sample(u, c, initial)`
  ExprId sample(ExprId value, ClockId clock, ExprId initial, SourceSpan span);
  /// `latest(u, c, initial)`: as `sample` of a `hold`, but it sees what `u` gets at the same instant.
  ExprId latest(ExprId value, ClockId clock, ExprId initial, SourceSpan span);
  /// `hold(u, initial)`
  ExprId hold(ExprId value, ExprId initial, SourceSpan span);
  /// `interval(c)`
  ExprId interval(ClockId id, SourceSpan span);

  // For the clocks of `sub_clocks`. Before its first tick, a variable on one of these has its guess.
  /// A leaf with no meaning but that the equations with it are on the clock.
  ExprId marker(ClockId clock, SourceSpan span);
  /// The latest value on the clock `from`, as read at the ticks of `to`.
  ExprId converted(ExprId value, ClockId from, ClockId to, SourceSpan span);
  /// The time since the tick before.
  ExprId elapsed(ClockId clock, SourceSpan span) {
    return add_register(Register::Kind::elapsed, clock, ExprGraph::zero, span);
  }
  ExprId is_first_tick(ClockId clock, SourceSpan span) {
    return add_register(Register::Kind::first_tick, clock, ExprGraph::zero, span);
  }
  /// The value at the tick before, on whichever clock it turns out to be.
  ExprId previous(ExprId value, ExprId initial, SourceSpan span);
  /// States that an input of a clock has no values between those at its ticks, so that no solver interpolates it.
  void keep_stepwise(ExprId leaf) { stepwise_.insert(leaf); }

  /// After all equations and initial equations: infers the clocks, and defines the discrete values by their ticks.
  void finish();

  SubClocks sub_clocks;

 private:
  class Partition;

  struct Clock {
    Reporter::Place place;
    std::string_view name;  ///< Empty for that of a `hold`, or of a connector that declares none.
    ExprId interval_leaf = no_id<ExprId>;
    SourceSpan interval_use;
  };
  /// What makes a clock tick.
  struct Source {
    ClockId clock;
    ExprId tick;
    ExprId interval;  ///< If it is periodic.
    Origin origin;
    ExprId has_ticked = no_id<ExprId>;  ///< This and the next are made on first use.
    ExprId time = no_id<ExprId>;
    const SubClocks::Timing* timing = nullptr;  ///< If it is one of `sub_clocks`.
  };
  /// A discrete value that takes its input at each tick.
  struct Register {
    enum class Kind : std::uint8_t { sample, latest, delay, hold, marker, elapsed, first_tick };
    Kind kind;
    ClockId clock;
    ExprId leaf;
    ExprId input;
    Reporter::Place place;
    ExprId first = no_id<ExprId>;   ///< Of a delay: its initial value, if that is known only at the first tick.
    bool is_first_clocked = false;  ///< Whether that value changes at ticks alone.
  };

  ExprId add_register(Register::Kind kind, ClockId clock, ExprId input, SourceSpan span);
  ExprId delayed_once(ExprId value, ClockId clock, SourceSpan span);

  // clock_inference.cpp
  void infer();
  void add_sub_clocks();
  void find_sources();
  /// The element of `sets_` for a variable, or for a discrete value that changes only at ticks. Other nodes have none.
  [[nodiscard]] std::uint32_t element_of_leaf(const Node& node) const;
  Source* source_of(std::uint32_t element);
  Source* require_source(ClockId clock, SourceSpan use);
  void sample_time_in_equations();
  void check_only_at_ticks();
  ExprId sampled_time(Source& source);
  ExprId has_ticked(Source& source);
  void define_register(const Register& entry, Source& source);
  void check_initial_values();
  void defer_to_first_tick(Register& entry, ExprId value);
  void solve_first_ticks();
  [[nodiscard]] bool is_off_clock(const Node& leaf) const;
  [[noreturn]] void refuse_mixing(const Node& leaf, const Equation& equation, const Source& source);

  // clocked_partitions.cpp
  void finish_partitions();

  FlatModel& model_;
  Reporter& report_;
  Algebra& algebra_;
  Parameters& parameters_;
  StartValues& start_;
  Events& events_;
  Purpose purpose_;
  std::vector<Clock> clocks_;

  std::vector<Source> sources_;
  std::vector<Register> registers_;
  std::map<std::pair<ExprId, std::uint32_t>, ExprId> delays_;
  std::set<ExprId> enum_delays_;
  std::set<ExprId> stepwise_;
  std::vector<SubClocks::Timing> timings_;
  std::vector<std::pair<ExprId, std::uint32_t>> attachments_;  // an expression and the clock that it is on
  std::vector<std::vector<ExprId>> ties_;
  std::vector<std::pair<std::size_t, ExprId>> checks_;  // an assertion, and a part of the equation that it is in
  /// Its elements are the clocks and, during the inference, the variables after them.
  graph::DisjointSets sets_;
  Store<ExprId, std::uint32_t> elements_;               // for each node, an element of the set that it is in, if any
  Store<DiscreteId, std::uint32_t> discrete_clocks_;    // of those that change only at ticks
  std::map<std::uint32_t, std::uint32_t> set_sources_;  // by the first element of a set
  Store<EqId, Source*> equation_sources_;
};

}  // namespace couplet::build
