#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/flat/name_tree.h"
#include "compiler/support/ids.h"
#include "compiler/support/source_span.h"
#include "compiler/symbolic/expr_graph.h"

namespace couplet {

enum class EqId : std::uint32_t {};

enum class ValueType : std::uint8_t { real, integer, boolean };
/// An `internal` variable is the compiler's own, and results leave it out.
enum class VariableRole : std::uint8_t { plain, potential, flow, input, output, internal };

/// One scalar unknown.
struct Variable {
  NameId name{};
  NameId owner{};  ///< The component instance that declares it, or the connector that it is part of.
  SourceSpan declaration;
  ExprId guess = no_id<ExprId>;    ///< A parameter expression, if given.
  ExprId nominal = no_id<ExprId>;  ///< A parameter expression, if given.
  std::int32_t state_priority = 0;
  ValueType type = ValueType::real;
  VariableRole role = VariableRole::plain;
  bool is_clocked = false;         ///< Clock inference has put it on a clock.
  bool has_default_guess = false;  ///< Its guess is that of its type, so any other among its aliases goes first.
};

/// One scalar parameter that is not structural; structural ones are folded into constants.
struct Parameter {
  NameId name{};
  SourceSpan declaration;
  ExprId binding{};  ///< A parameter expression, free of cycles.
  ValueType type = ValueType::real;
  bool is_final = false;  ///< It cannot be set, or only by flattening anew, since its value has decided the structure.
};

enum class OriginKind : std::uint8_t { relation, connection, unconnected_flow };

/// Where an equation comes from: the text, and the component instance in which that text was read.
struct Origin {
  SourceSpan span;
  NameId instance{};
  OriginKind kind = OriginKind::relation;
  bool is_merged = false;  ///< The equation is `0 = ifelse(...)`, made of one from each branch of an `if` block.
};

struct Equation {
  ExprId lhs{};
  ExprId rhs{};
  Origin origin;
};

struct Assertion {
  enum class Kind : std::uint8_t {
    continuous,  ///< It holds at all times.
    in_when,     ///< It holds when its branch acts.
    type,        ///< The compiler's own: an Integer is whole, or a Boolean is 0 or 1.
    redundant,   ///< The compiler's own: a constraint that it has left out still holds.
  };
  ExprId condition{};
  std::string message;
  Origin origin;
  Kind kind = Kind::continuous;
};

/// The `min` or `max` of a variable.
struct Bound {
  VarId variable{};
  ExprId limit{};  ///< A parameter expression.
  bool is_upper = false;
};

/// Two parameter expressions whose order flattening has checked, such as a parameter's `min` and its value.
struct CheckedOrder {
  ExprId lower{};
  ExprId upper{};
};

/// A labelled signal, from one output to its inputs, for linear analyses. It adds no equation.
struct AnalysisPoint {
  NameId name{};
  VarId output{};
  std::vector<VarId> inputs;
  Origin origin;
};

/// A value that only events change; the graph has a leaf for it. In each round of the event iteration, the `assigned`
/// values take their `next` until nothing changes, then the reinits apply, and then the `previous` values take theirs.
struct Discrete {
  enum class Kind : std::uint8_t {
    assigned,  ///< By a `when` or a clock; an initial equation gives its first value.
    previous,  ///< `pre(next)`. It also takes `next` just before an event, and after initialization.
    contact,   ///< Set by the contact solver; it has no `next`.
    input,     ///< Set by the program that runs the model; it has no `next`.
    delay,     ///< Set from the history of a `Delay`, between events too; it has no `next`.
    frozen,    ///< Stands for `next` during index reduction, which must not differentiate that.
  };
  Kind kind = Kind::assigned;
  ExprId next = no_id<ExprId>;
  /// If given: what it is set to after initialization, before the event at the start time.
  ExprId start = no_id<ExprId>;
  VarId variable = no_id<VarId>;  ///< The one that it gives its value, or whose `pre` it is, if any.
  Origin origin;
  bool is_initialized = false;  ///< A `previous` value that an initial equation gives.
};

/// One branch of a `when`.
struct WhenBranch {
  struct Reinit {
    ExprId variable{};  ///< A variable leaf.
    ExprId value{};
    Origin origin;
  };
  ExprId fires{};  ///< True in the round in which its condition has become true, and that of no earlier branch has.
  Origin origin;
  std::vector<Reinit> reinits;
  bool terminates = false;
  std::string message;  ///< Of `terminate`, or of the warning.
  bool is_clock = false;
  bool is_conditional = false;  ///< An `if` inside an earlier branch. `fires` is that branch's, and the condition.
  bool warns = false;           ///< It stands for an assertion that is only a warning.
};

/// `contact(gap, force)`, or `friction(gap, force, limit)`, whose `gap` is a speed. Its equation is one of the model's:
/// `0 = ifelse(closed, der(der(gap)) + 2 * baumgarte * der(gap) + baumgarte^2 * gap, force - applied)`, or for friction
/// `0 = ifelse(closed, der(gap), force - direction * limit + applied)`. Friction in a plane is two of these, and
/// `reform_massless_friction` has the equations for friction without mass.
struct Contact {
  enum class Load : std::uint8_t { inertia, damper, spring };  ///< What the force acts on, as in `runtime::Contact`.

  ExprId gap{};
  ExprId force{};
  ExprId restitution = ExprGraph::zero;
  ExprId limit = ExprGraph::zero;
  ExprId peak = ExprGraph::one;
  bool is_friction = false;
  Load load = Load::inertia;
  std::int8_t other_axis = 0;  ///< Of friction in a plane: 1 for the next contact, or -1 for the one before.
  EqId equation{};
  DiscreteId closed{};
  DiscreteId applied{};    ///< 0, except while the solver measures what the force does.
  DiscreteId baumgarte{};  ///< The rate of the Baumgarte stabilization, which draws a closed gap back to 0.
  DiscreteId direction{};  ///< Of sliding: -1 or 1, or between if other contacts block the same motion.
  DiscreteId smoothing{};  ///< While it slides in a plane: the speed below which `direction` decides the force.
  DiscreteId low{};        ///< With `high`: the limits at which the solver gets an event to decide the contact anew.
  DiscreteId high{};
  DiscreteId impact{};   ///< True for one round when the gap has closed at speed.
  DiscreteId impulse{};  ///< What the force transmitted at the latest impact.
  DiscreteId stuck{};    ///< Friction does not slide: it is `closed`, or other contacts block its motion.
  Origin origin;
};

/// The history that the run keeps for `delay(input, duration)`. The result is a variable, whose equation is a Taylor
/// series about `center`. The run moves that to the present *lookback*, the elapsed time less the duration. So the
/// series is exact wherever it is evaluated, and has the right partial derivatives.
struct Delay {
  ExprId input{};
  ExprId duration{};
  ExprId longest = no_id<ExprId>;  ///< A bound on the duration, if one is stated.
  EqId equation{};                 ///< The derivatives of one input each have a history, and share the equation.
  DiscreteId start{};              ///< The time at which the run began.
  DiscreteId center{};
  DiscreteId value{};  ///< With `slope`: of the input at `center`.
  DiscreteId slope{};
  DiscreteId from{};  ///< With `until`: the input's jumps before and after the lookback, or -1 if there is none.
  DiscreteId until{};
  bool is_stepwise = false;  ///< Only events change the input.
  Origin origin;
};

/// What a part advises if the equations leave one of these variables undetermined.
struct Hint {
  std::vector<NameId> variables;
  NameId part{};
  SourceSpan declaration;  ///< Of the part.
  std::string advice;
};

/// A model as scalar equations. `der` is already applied, so it shows only as the order of a variable leaf.
struct FlatModel {
  std::string name;
  SourceSpan definition;  ///< The name in the root component's first line.
  ExprGraph graph;
  NameTree names;
  Store<VarId, Variable> variables;  ///< In the order of their declarations, depth first.
  Store<ParamId, Parameter> parameters;
  Store<ParamId, double> parameter_values;
  Store<EqId, Equation> equations;
  std::vector<Equation> initial_equations;
  std::vector<Assertion> assertions;
  std::vector<Bound> bounds;
  std::vector<CheckedOrder> checked_orders;  ///< For whoever gives the parameters other values without flattening.
  std::vector<AnalysisPoint> analysis_points;
  Store<DiscreteId, Discrete> discretes;
  std::vector<WhenBranch> when_branches;
  std::vector<Contact> contacts;
  std::vector<Delay> delays;
  std::vector<Hint> hints;
  /// As in Modelica: a `when` fires if its condition becomes true while `pre` catches up after initialization.
  bool fires_at_start = false;
  DiscreteId terminal = no_id<DiscreteId>;  ///< If given, an `input` that the run sets to 1 at its stop time.
  /// If given, an `input` that initialization leads from 1 to 0: the weight of the simplified equations in a homotopy.
  DiscreteId homotopy = no_id<DiscreteId>;
};

}  // namespace couplet
