#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/flatten/instances.h"
#include "compiler/symbolic/traverse.h"

namespace couplet::flattening {

/// Lowers `when`, `pre`, `sample`, `contact` and `friction` to held values, so that all equations stay ordinary ones.
class Events {
 public:
  explicit Events(Context& context);

  /// The same value, with no event where a comparison in it changes.
  ExprId no_event(ExprId id);
  /// `pre`
  ExprId previous(ExprId id, SourceSpan span);
  /// `pre` as the model writes it. Outside a `when`, `finish` refuses it for a value that changes between events.
  ExprId written_previous(ExprId id, SourceSpan span);
  /// True for one round at `start + k * interval`, for k = 0, 1, ...
  ExprId sample(ExprId start, ExprId interval, SourceSpan span);
  /// True in the round in which a Boolean, or any element of an array of them, has become true.
  ExprId edge(const Value& condition, SourceSpan span);
  /// A leaf that keeps its value until `set_next` says when it changes.
  ExprId add_held(Held::Kind kind, const Origin& origin);
  /// Makes a discrete leaf take `value` whenever `fires`.
  void set_next(ExprId held, ExprId fires, ExprId value);

  void declare_discrete(VarId variable) { declared_discrete_.push_back(variable); }
  void add_contact(const syntax::Call& call, SourceSpan span, const Scope& scope);
  void add_friction(const syntax::Call& call, SourceSpan span, const Scope& scope);
  void add_planar_friction(const syntax::Call& call, SourceSpan span, const Scope& scope);

  // A `when` is opened, given its branches and their relations in turn, and closed.
  [[nodiscard]] bool in_when() const { return when_.has_value(); }
  void open_when() { when_ = OpenWhen{ExprGraph::zero}; }
  void open_branch(ExprId edge, const Origin& origin);
  /// When the open branch fires.
  [[nodiscard]] ExprId fires() const;
  void assign(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin);
  void reinit(ExprId target, ExprId value, SourceSpan target_span, const Origin& origin);
  void terminate(std::string message);
  void close_when();

  /// After the parameters have their values: checks what needs them, and what needs all relations.
  void finish();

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
  };
  /// The `when` that assigns a variable, and the last branch of it to do so.
  struct Assigner {
    std::size_t when;
    std::size_t branch;
    SourceSpan span;
  };

  VarId target_variable(ExprId target, SourceSpan span, std::string_view role);
  void check_intervals();
  [[nodiscard]] std::string name_of(VarId variable) const;

  // event_conditions.cpp
  class Conditions;
  void finish_conditions();
  void check_previous(Conditions& conditions);
  void initialize_previous(Conditions& conditions);
  void watch_conditions(Conditions& conditions);

  // event_contacts.cpp
  class ContactCall;
  Contact open_contact(const ContactCall& call);
  void close_contact(Contact contact, ExprId if_closed, ExprId if_open);
  Contact open_friction(const ContactCall& call);
  void close_friction(const Contact& contact, ExprId direction);
  void define_stuck(const ContactCall& call, const Contact& contact);
  void define_flag(const ContactCall& call, std::size_t argument, ExprId value);
  void define_impulse(const ContactCall& call, const Contact& contact);
  void check_contacts();

  Context& context_;
  ExprGraph& graph_;
  Rewriter unwatcher_;
  std::unordered_map<ExprId, ExprId> previous_;
  std::map<std::pair<ExprId, ExprId>, ExprId> samples_;
  std::vector<std::pair<ExprId, Origin>> intervals_;
  std::vector<std::pair<ExprId, SourceSpan>> conditions_;     // of the `when`s
  std::vector<std::pair<ExprId, SourceSpan>> bare_previous_;  // the operands of `pre` outside a `when`
  std::vector<VarId> declared_discrete_;
  std::unordered_map<VarId, Assigner> assigners_;
  std::unordered_map<VarId, std::size_t> last_reinits_;  // the branch
  std::optional<OpenWhen> when_;
  std::size_t whens_ = 0;
};

}  // namespace couplet::flattening
