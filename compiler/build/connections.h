#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/flat/reporter.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::build {

/// One side of a connector's variable. Its own component connects the outside end, and the components around it the
/// inside end, as with Modelica's outside and inside connectors.
using End = std::uint32_t;
[[nodiscard]] inline End inside_end(VarId variable) { return index_of(variable) * 2; }
[[nodiscard]] inline bool is_outside(End end) { return end % 2 == 1; }
[[nodiscard]] inline VarId variable_of(End end) { return static_cast<VarId>(end / 2); }

[[nodiscard]] inline bool is_signal(VariableRole role) {
  return role == VariableRole::input || role == VariableRole::output;
}

/// Connection sets and their equations. Joining two sets of potentials or signals gives one equality, so a redundant
/// `connect` gives none. Each set of flows gives one sum at the end, and a flow that nothing connects is 0.
class Connections {
 public:
  /// An end, with the first `connect` that names it.
  struct Joined {
    End end;
    Origin origin;
  };

  Connections(FlatModel& model, Reporter& report) : model_(model), report_(report) {}

  /// Every flow variable must be entered, with the declaration of its connector.
  void add_flow(VarId variable, SourceSpan connector) { declared_flows_.emplace_back(variable, connector); }
  /// Connects two variables of one role; a plain one counts as a stream. `origin.instance` decides which ends meet.
  void join(VarId a, VarId b, const Origin& origin);
  /// After the last `join`: adds the equations of the flows.
  void close();

  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] bool is_joined(End end) const { return end < is_joined_.size() && is_joined_[end]; }
  /// The end that names the set of a joined end.
  [[nodiscard]] End set_of(End end) { return ends_.find(end); }
  [[nodiscard]] const std::vector<Joined>& stream_ends() const { return stream_ends_; }

 private:
  End end_of(VarId variable, const Origin& origin, std::vector<Joined>* list);
  void check_sources(End a, End b, SourceSpan span);

  FlatModel& model_;
  Reporter& report_;
  graph::DisjointSets ends_;
  std::vector<bool> is_joined_;  // by end
  std::vector<std::pair<VarId, SourceSpan>> declared_flows_;
  std::vector<Joined> flows_;
  std::vector<Joined> stream_ends_;
  std::unordered_map<End, VarId> sources_;  // for each set of signals, the variable that feeds it
  bool is_closed_ = false;
};

}  // namespace couplet::build
