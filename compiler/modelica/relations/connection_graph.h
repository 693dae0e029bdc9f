#pragma once

#include <functional>
#include <map>
#include <vector>

#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// The virtual connection graph of overdetermined types (section 9.4 of the specification). A connection that lies on a
/// spanning tree gives the usual equations, and one that closes a loop gives those of `equalityConstraint`.
class ConnectionGraph {
 public:
  explicit ConnectionGraph(Evaluator& evaluator);

  /// Null if the type is not overdetermined.
  Class* equality_constraint(Class& type, SourceSpan span);
  /// `Connections.branch`, `root` or `potentialRoot`.
  void declare(const syntax::Expr& call, const Scope& scope);
  void add_connection(const Typed& a, const Typed& b, Class& constraint, const Origin& origin,
                      std::function<void()> join);
  /// After the last connection.
  void cut_loops();

 private:
  struct Vertex {
    std::vector<std::uint32_t> neighbours;  ///< On the tree.
    std::uint32_t depth = UINT32_MAX;       ///< From its root.
    Origin origin;
  };
  struct Link {
    std::uint32_t from;
    std::uint32_t to;
    Origin origin;
  };
  struct Connection : Link {
    Typed first;
    Typed second;
    Class* constraint;
    std::function<void()> join;
  };
  struct Root {
    std::uint32_t vertex;
    double priority;  ///< Negative for a definite one.
    Origin origin;
  };

  std::uint32_t vertex_of(const Value& value, const Origin& origin);
  std::uint32_t vertex_named(const syntax::Expr& name, const Scope& scope);
  void close_loop(const Connection& connection);
  void measure_depths(std::uint32_t root);
  Typed answer(const syntax::Expr& call, const Scope& scope);

  Evaluator& evaluator_;
  Reporter& report_;
  std::map<std::uintptr_t, std::uint32_t> numbers_;
  std::vector<Vertex> vertices_;
  std::vector<Link> branches_;
  std::vector<Connection> connections_;
  std::vector<Root> roots_;
  bool is_cut_ = false;
};

}  // namespace couplet::modelica
