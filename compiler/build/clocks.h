#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/build/events.h"
#include "compiler/build/start_values.h"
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
      : model_(model),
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

  /// After all equations and initial equations: infers the clocks, and defines the discrete values by their ticks.
  void finish();

 private:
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
  };
  /// A discrete value that takes its input at each tick.
  struct Register {
    enum class Kind : std::uint8_t { sample, latest, delay, hold };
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
  void find_sources();
  /// The element of `sets_` for a variable, or for a discrete value that changes only at ticks. Other nodes have none.
  [[nodiscard]] std::uint32_t element_of_leaf(const Node& node) const;
  Source* source_of(std::uint32_t element);
  Source* source_of(const Equation& equation);
  Source* require_source(ClockId clock, SourceSpan use);
  void sample_time_in_equations();
  void check_only_at_ticks();
  ExprId sampled_time(Source& source);
  void define_register(const Register& entry, Source& source);
  void check_initial_values();
  void defer_to_first_tick(Register& entry, ExprId value);
  void solve_first_ticks();
  [[noreturn]] void refuse_mixing(const Node& leaf, const Equation& equation, const Source& source);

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
  std::vector<std::pair<ExprId, std::uint32_t>> attachments_;  // an expression and the clock that it is on
  std::vector<std::pair<std::size_t, ExprId>> checks_;         // an assertion, and a part of the equation that it is in
  /// Its elements are the clocks and, during the inference, the variables after them.
  graph::DisjointSets sets_;
  Store<ExprId, std::uint32_t> elements_;               // for each node, an element of the set that it is in, if any
  Store<DiscreteId, std::uint32_t> discrete_clocks_;    // of those that change only at ticks
  std::map<std::uint32_t, std::uint32_t> set_sources_;  // by the first element of a set
};

}  // namespace couplet::build
