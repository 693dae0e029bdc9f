#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/flatten/connections.h"
#include "compiler/flatten/instances.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::flattening {

/// Discrete time. Clocked equations stay ordinary ones: all that goes into them is held between ticks, so they are too.
///
/// Which clock drives what is known only at the end, since a clock spreads through every equation and connection.
/// Until then `sample`, `hold` and `x@(c - k)` are bare held leaves, which also keeps the clock from spreading past
/// them.
class Clocks {
 public:
  explicit Clocks(Context& context) : context_(context) {}

  /// The clock of that name, if the instance declares one.
  std::optional<Value> find(const Instance& instance, Symbol name);
  /// Enters the `@[...]` of an instance's bases and members.
  void bind_members(Instance& instance);
  /// For two connectors that are connected.
  void join(const Instance& a, const Instance& b);
  /// `clock(c, interval = dt, offset = t0)` or `clock(c, condition = b)`
  void define(const syntax::Call& call, SourceSpan span, const Scope& scope);

  /// `x@c`, `x@(c - k)`
  Value shifted(const syntax::Clocked& clocked, SourceSpan span, const Scope& scope);
  /// `sample(u, c, initial)`
  ExprId sample(ExprId value, const Value& clock, ExprId initial, SourceSpan span);
  /// `hold(u, initial)`
  ExprId hold(ExprId value, ExprId initial, SourceSpan span);
  /// `interval(c)`
  ExprId interval(const Value& value, SourceSpan span);

  /// After all equations and initial equations: spreads the clocks, and makes the held values follow their ticks.
  void finish();

 private:
  struct Clock {
    const Instance* instance;
    Symbol name;  ///< None for that of a `hold`, or of a connector that declares none.
    ExprId interval_leaf = no_id<ExprId>;
    SourceSpan interval_use;
  };
  struct Source {
    std::uint32_t clock;
    ExprId tick;
    ExprId interval;  ///< If it is periodic.
    Origin origin;
    ExprId has_ticked = no_id<ExprId>;  ///< This and the next are made on first use.
    ExprId time = no_id<ExprId>;
  };
  struct Register {
    enum class Kind : std::uint8_t { sample, delay, hold };
    Kind kind;
    std::uint32_t clock;
    ExprId leaf;
    ExprId input;
    Reporter::Place place;
  };

  std::uint32_t clock_of(const Instance& instance, Symbol name);
  std::uint32_t named(const Instance& instance, const syntax::Identifier& name);
  std::uint32_t require_clock(const Value& value, SourceSpan span);
  void pass(const Instance& from, syntax::List<syntax::Clock> given, const Instance& to,
            syntax::List<syntax::Clock> declared);
  void attach(const Value& value, std::uint32_t clock);
  ExprId add_register(Register::Kind kind, std::uint32_t clock, ExprId input, SourceSpan span);
  ExprId delayed(ExprId value, std::uint32_t clock, SourceSpan span);

  // clock_inference.cpp
  void spread();
  void find_sources();
  Source* source_of(std::uint32_t element);
  Source* source_of(const Equation& equation);
  Source* require_source(std::uint32_t clock, SourceSpan use);
  void freeze_equations();
  ExprId sampled_time(Source& source);
  void wire(const Register& entry, Source& source);
  void check_initial_values();
  [[noreturn]] void refuse_mixing(const Node& leaf, const Equation& equation, const Source& source);

  Context& context_;
  std::vector<Clock> clocks_;
  std::map<std::pair<const Instance*, Symbol>, std::uint32_t> by_name_;
  std::vector<Source> sources_;
  std::vector<Register> registers_;
  std::map<std::pair<ExprId, std::uint32_t>, ExprId> delays_;
  std::vector<std::pair<ExprId, std::uint32_t>> attachments_;  // an expression and the clock that it is on
  /// Of the clocks; at the end, the variables follow them.
  graph::DisjointSets sets_;
  Store<ExprId, std::uint32_t> elements_;               // for each node, an element of the set that it is in, if any
  Store<HeldId, std::uint32_t> held_clocks_;            // for those that change only at its ticks
  std::map<std::uint32_t, std::uint32_t> set_sources_;  // by the first element of a set
};

}  // namespace couplet::flattening
