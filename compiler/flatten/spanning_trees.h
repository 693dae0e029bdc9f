#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/flatten/connections.h"
#include "compiler/syntax/tree.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::flattening {

/// The relations `root`, `branch` and `needs_root`, and the built-in `nearer_root`.
///
/// A potential with more entries than freedoms, such as a rotation matrix, must reach each connector by exactly one
/// path. Components declare how they pass it on. That lets a joint write its equations in the direction in which they
/// can be computed, and lets a loop or a missing root be told by its parts, and not as a count of equations.
///
/// Cost: linear in the connections.
class SpanningTrees {
 public:
  explicit SpanningTrees(Context& context) : context_(context) {}

  [[nodiscard]] static bool is_declaration(const syntax::Relation& relation);
  void declare(const syntax::Call& call, SourceSpan span, const Scope& scope);
  /// After the last declaration and `connect`. Reports loops.
  void grow();
  /// Takes two variables, and what to answer if no root is known to reach them.
  Value nearer_root(std::span<const Value> arguments, SourceSpan span);
  /// After the last equation. Reports the trees that lack a root.
  void check_roots();

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// A branch joins two nodes, a root joins a node to the ground, and a need has the same node at both ends.
  struct Link {
    std::uint32_t from;  ///< A variable, or `none` for the ground; after `grow`, a node.
    std::uint32_t to;
    const Instance* declarer;
    NameId variable;
    std::string_view advice;
    bool is_need;
  };
  /// A set of connected variables. The first is the ground.
  struct TreeNode {
    std::vector<std::uint32_t> links;
    std::uint32_t parent_link = none;
    std::uint32_t depth = 0;
    std::uint32_t top = none;  ///< The node from which its tree was grown.
  };

  std::uint32_t first_variable(const Value& value, SourceSpan span);
  std::uint32_t node_of(std::uint32_t variable);
  [[nodiscard]] std::uint32_t other_end(std::uint32_t link, std::uint32_t node) const;
  void grow_from(std::uint32_t top);
  void report_loop(std::uint32_t closing_link);
  [[nodiscard]] std::vector<bool> tops_with_undeclared_sources();

  Context& context_;
  std::vector<Link> links_;
  std::vector<TreeNode> nodes_;
  graph::DisjointSets variables_;
  std::unordered_map<std::uint32_t, std::uint32_t> node_numbers_;  // by the first variable of a set
  std::size_t loops_ = 0;
};

}  // namespace couplet::flattening
