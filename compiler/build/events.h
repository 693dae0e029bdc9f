#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/build/parameters.h"
#include "compiler/build/values/algebra.h"

namespace couplet::build {

enum class Purpose : std::uint8_t {
  simulate,
  check,  ///< The model may be a part: what only a model around it could supply may be lacking.
};

/// Lowers `when`, `pre` and `sample` to discrete values, so that all equations stay ordinary ones.
///
/// A *round* is one pass of the event iteration; see `Discrete`.
class Events {
 public:
  Events(FlatModel& model, Reporter& report, Algebra& algebra, Parameters& parameters, Purpose purpose);

  /// The same value, with no event where a comparison in it changes.
  ExprId no_event(ExprId id) { return algebra_.no_event(id); }
  /// `pre`
  ExprId previous(ExprId id, SourceSpan span);
  /// `pre` as the model writes it. Outside a `when`, `finish` refuses it for a value that changes between events.
  ExprId written_previous(ExprId id, SourceSpan span);
  /// True for one round at `start + k * interval`, for k = 0, 1, ...
  ExprId sample(ExprId start, ExprId interval, SourceSpan span);
  /// The same, for arguments that the caller knows to hold for the whole run, once initialization has found them.
  ExprId periodic(ExprId start, ExprId interval, SourceSpan span);
  /// True in the round in which a Boolean, or any element of an array of them, has become true.
  ExprId edge(const Value& condition, SourceSpan span);
  /// A leaf that keeps its value until `set_next` says when it changes.
  ExprId add_discrete(Discrete::Kind kind, const Origin& origin);
  /// Makes a discrete leaf take `value` whenever `fires`.
  void set_next(ExprId leaf, ExprId fires, ExprId value);

  void declare_discrete(VarId variable) { declared_discrete_.push_back(variable); }
  /// Reports a target that is no plain variable. `role` says what it is for: "what `reinit` sets".
  VarId target_variable(ExprId target, SourceSpan span, std::string_view role);

  // A `when` is opened, given its branches and their relations in turn, and closed.
  [[nodiscard]] bool in_when() const { return when_.has_value(); }
  void open_when() { when_ = OpenWhen{ExprGraph::zero}; }
  /// Until the `when` is closed, all that is evaluated has the guard that this branch acts.
  void open_branch(ExprId edge, const Origin& origin);

  /// The same value once the branch has settled: each variable that it has assigned so far stands as its new value.
  ExprId with_new_values(ExprId id);
  void assign(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin);
  void reinit(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin);
  void terminate(std::string message, const Origin& origin);
  void close_when();

  /// After the parameters have their values: checks what needs them, and what needs all relations.
  /// A partial model may leave the definition of a discrete variable to the models that extend it.
  void finish(bool is_partial);

 private:
  struct Assignment {
    VarId variable;
    ExprId fires;
    ExprId value;
    Origin origin;
  };
  struct OpenWhen {
    ExprId earlier;  ///< Whether a branch before the next one has its edge.
    std::vector<Assignment> assignments;
    std::size_t branch = 0;  ///< The open one.
    Guard guard{};
  };
  /// The `when` that assigns a variable, and the last branch of it to do so.
  struct Assigner {
    std::size_t when;
    std::size_t branch;
    SourceSpan span;
  };

  /// When the open branch fires.
  [[nodiscard]] ExprId fires() const;
  std::size_t guarded_branch(const Origin& origin);
  void check_intervals();
  [[nodiscard]] std::string name_of(VarId variable) const;

  // event_conditions.cpp
  class Conditions;
  void finish_conditions(bool is_partial);
  void find_stepwise_delays();
  void check_previous(Conditions& conditions);
  void initialize_previous(Conditions& conditions);
  void give_conditions_events(Conditions& conditions);

  FlatModel& model_;
  Reporter& report_;
  Algebra& algebra_;
  Parameters& parameters_;
  Purpose purpose_;
  ExprGraph& graph_;

  std::unordered_map<ExprId, ExprId> previous_;
  std::map<std::pair<ExprId, ExprId>, ExprId> samples_;
  std::vector<std::pair<ExprId, Origin>> intervals_;
  std::vector<std::pair<ExprId, SourceSpan>> conditions_;     // of the `when`s
  std::vector<std::pair<ExprId, SourceSpan>> bare_previous_;  // the operands of `pre` outside a `when`
  std::vector<VarId> declared_discrete_;
  std::unordered_map<VarId, Assigner> assigners_;
  std::unordered_map<VarId, std::size_t> last_reinits_;  // the last branch with a `reinit` of each, from 1
  std::optional<OpenWhen> when_;
  std::size_t whens_ = 0;
};

}  // namespace couplet::build
