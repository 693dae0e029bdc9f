#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/flatten/instances.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::flattening {

/// Turns `connect` into equations, and joins paths and streams.
///
/// A connector's variable has two ends: the outside one, which its own component connects, and the inside one, which
/// the components around it connect. Joining two sets of potentials gives one equality, so a redundant `connect` gives
/// none. Each set of flows gives one sum at the end.
class Connections {
 public:
  explicit Connections(Context& context) : context_(context) {}

  Value add_path(Instance& instance, const Member& member);
  void add_stream(VarId variable, Instance& connector);
  /// Whether some expression may need all connections to be known before it is read.
  [[nodiscard]] bool has_paths_or_streams() const { return !paths_.empty() || !streams_.empty(); }

  void connect(syntax::List<const syntax::Expr*> operands, SourceSpan span, const Scope& scope);
  void continuity(syntax::List<const syntax::Expr*> operands, const Scope& scope);
  /// After the last `connect`: adds the equations of flows and streams.
  void finish();

  Value path_value(const Value& path, SourceSpan span);
  /// The value that arrives at a stream variable's connector.
  ExprId instream(const Value& stream, SourceSpan span);
  /// Whether a component around its own connects it.
  [[nodiscard]] bool is_connected(VarId variable) const;

 private:
  /// Twice the variable's index, plus one for the outside.
  using End = std::uint32_t;
  struct Joined {
    End end;
    Origin origin;
  };
  struct Path {
    Instance* instance;
    const Member* member;
    std::uint32_t source;  ///< For the first of a set: the path that gives the set its value, if any.
    std::optional<Value> value;
  };
  struct Operand {
    const syntax::Expr* expr = nullptr;
    Value value;
  };
  /// What one `connect` is joining.
  struct Pair {
    Operand first;
    Operand second;
    Origin origin;
  };

  void join(const Value& a, const Value& b, const Pair& pair, bool is_field);
  void join_connectors(Instance& a, Instance& b, const Pair& pair);
  void join_variables(VarId a, VarId b, const Pair& pair);
  void refuse_cycle(std::uint32_t path);
  void join_paths(std::uint32_t a, std::uint32_t b, SourceSpan span);
  End end_of(VarId variable, const Origin& origin, std::vector<Joined>* list);
  void check_sources(End a, End b, const Pair& pair);
  void require_connector(const Operand& operand);
  [[noreturn]] void incompatible(const Pair& pair, const std::string& reason);
  void add_flow_sums();
  ExprId mix_of_others(End end);
  void mix_set(const std::vector<End>& set);
  ExprId flow_of(VarId stream);

  Context& context_;
  graph::DisjointSets ends_;
  std::vector<bool> is_joined_;  // by end
  std::vector<Joined> flows_;
  std::vector<Joined> stream_ends_;
  std::unordered_map<End, VarId> sources_;  // by the first end of a set of signals
  std::unordered_map<VarId, Instance*> streams_;
  std::unordered_map<End, std::vector<End>> stream_sets_;
  std::unordered_map<End, ExprId> mixes_;
  graph::DisjointSets path_sets_;
  std::vector<Path> paths_;
  std::vector<std::uint32_t> pending_paths_;  // each needs the value of the next
  std::size_t pending_count_ = 0;             // of those that are still waiting
  bool is_finished_ = false;
};

}  // namespace couplet::flattening
