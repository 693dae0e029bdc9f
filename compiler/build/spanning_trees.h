#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/flat/reporter.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet::build {

/// The virtual connection graph of overdetermined connectors: `root`, `branch`, `needs_root` and `nearer_root`.
///
/// A potential with more entries than freedoms, such as a rotation matrix, must reach each connector by exactly one
/// path. Components declare how they pass it on. That lets a joint write its equations in the direction in which they
/// can be computed, and lets a loop or a missing root be reported by its parts, and not as a count.
///
/// Cost: linear in the connections.
class SpanningTrees {
 public:
  /// The instance whose relation gives a link.
  struct Declarer {
    NameId instance;
    std::uint32_t depth;
    NameId part;  ///< What messages name instead: the instance around it that the modeller placed.
    SourceSpan part_declaration;
  };

  SpanningTrees(FlatModel& model, Reporter& report) : model_(model), report_(report) {}

  /// `advice` is what to do if the link closes a loop, or for a need if no root reaches it. It must outlive this
  /// object.
  void add_root(VarId variable, const Declarer& declarer, std::string_view advice);
  void add_branch(VarId from, VarId to, const Declarer& declarer, std::string_view advice);
  void add_need(VarId variable, const Declarer& declarer, std::string_view advice);

  /// After the last link and `connect`. Reports loops.
  void grow();
  [[nodiscard]] bool is_grown() const { return !nodes_.empty(); }
  /// Whether `a` is nearer to its root than `b`. Empty if no root reaches one of them.
  std::optional<bool> is_nearer_root(VarId a, VarId b);
  /// After the last equation. Reports the trees that lack a root, if the model lacks equations.
  void check_roots();

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// A branch joins two nodes, a root joins a node to the ground, and a need has the same node at both ends.
  struct Link {
    std::uint32_t from;  ///< A variable, or `none` for the ground; after `grow`, a node.
    std::uint32_t to;
    Declarer declarer;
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

  std::uint32_t node_of(std::uint32_t variable);
  [[nodiscard]] std::uint32_t other_end(std::uint32_t link, std::uint32_t node) const;
  void grow_from(std::uint32_t top);
  void report_loop(std::uint32_t closing_link);
  [[nodiscard]] std::vector<bool> tops_with_undeclared_sources();

  FlatModel& model_;
  Reporter& report_;
  std::vector<Link> links_;
  std::vector<TreeNode> nodes_;
  graph::DisjointSets variables_;
  std::unordered_map<std::uint32_t, std::uint32_t> node_numbers_;  // by the first variable of a set
  std::size_t loops_ = 0;
};

}  // namespace couplet::build
