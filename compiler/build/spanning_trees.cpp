#include "compiler/build/spanning_trees.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <unordered_set>
#include <utility>

namespace couplet::build {
namespace {

using Declarer = SpanningTrees::Declarer;

constexpr std::uint32_t ground = 0;
constexpr std::size_t most_loops_reported = 10;

/// `body.frame_a.R`, for `body.frame_a.R[1,1]`.
std::string array_name(const FlatModel& model, NameId element) {
  const std::string name = model.names.text(element);
  return name.ends_with(']') ? name.substr(0, name.rfind('[')) : name;
}

/// Parts in the order in which they were added, each once.
class PartList {
 public:
  void add(const Declarer& declarer) {
    if (seen_.insert(declarer.part).second) parts_.push_back(declarer);
  }

  [[nodiscard]] const Declarer& first() const { return parts_.front(); }

  [[nodiscard]] std::string text(const FlatModel& model, std::string_view conjunction) const {
    constexpr std::size_t most = 12;
    std::string text;
    for (std::size_t at = 0; at < std::min(parts_.size(), most); ++at) {
      if (at > 0) text += at + 1 == parts_.size() ? fmt::format(" {} ", conjunction) : ", ";
      text += fmt::format("`{}`", parts_[at].part == NameTree::root ? model.name : model.names.text(parts_[at].part));
    }
    return parts_.size() > most ? fmt::format("{} {} {} more", text, conjunction, parts_.size() - most) : text;
  }

 private:
  std::vector<Declarer> parts_;
  std::unordered_set<NameId> seen_;
};

/// The parts that share in one problem, and the advice that each gives.
class Parties {
 public:
  void add(const Declarer& declarer, std::string_view advice) {
    all_.add(declarer);
    if (advice.empty()) return;
    auto cure = std::ranges::find(cures_, advice, &Cure::first);
    if (cure == cures_.end()) cure = cures_.insert(cure, {advice, {}});
    cure->second.add(declarer);
  }

  [[nodiscard]] std::string names(const FlatModel& model) const { return all_.text(model, "and"); }

  void report(const FlatModel& model, Reporter& reporter, std::string_view code, std::string message) const {
    std::string advice;
    for (const auto& [cure, parts] : cures_) {
      advice += fmt::format("{}for {}, {}", advice.empty() ? "" : "; or ", parts.text(model, "or"), cure);
    }
    const Declarer& first = (cures_.empty() ? all_ : cures_.front().second).first();
    reporter.error(code, first.part_declaration, std::move(message)).help(std::move(advice));
  }

 private:
  using Cure = std::pair<std::string_view, PartList>;
  PartList all_;
  std::vector<Cure> cures_;
};

}  // namespace

void SpanningTrees::add_root(VarId variable, const Declarer& declarer, std::string_view advice) {
  links_.push_back({none, index_of(variable), declarer, model_.variables[variable].name, advice, false});
}

void SpanningTrees::add_branch(VarId from, VarId to, const Declarer& declarer, std::string_view advice) {
  links_.push_back({index_of(from), index_of(to), declarer, model_.variables[to].name, advice, false});
}

void SpanningTrees::add_need(VarId variable, const Declarer& declarer, std::string_view advice) {
  links_.push_back({index_of(variable), index_of(variable), declarer, model_.variables[variable].name, advice, true});
}

std::uint32_t SpanningTrees::node_of(std::uint32_t variable) {
  if (variable == none) return ground;
  const auto [entry, is_new] =
      node_numbers_.try_emplace(variables_.find(variable), static_cast<std::uint32_t>(nodes_.size()));
  if (is_new) nodes_.emplace_back();
  return entry->second;
}

std::uint32_t SpanningTrees::other_end(std::uint32_t link, std::uint32_t node) const {
  return links_[link].from == node ? links_[link].to : links_[link].from;
}

void SpanningTrees::grow() {
  if (links_.empty()) return;
  variables_.grow(model_.variables.size());
  for (const Equation& equation : model_.equations) {
    const Node left = model_.graph[equation.lhs];
    const Node right = model_.graph[equation.rhs];
    if (equation.origin.kind != OriginKind::connection || left.op != Op::variable || right.op != Op::variable) continue;
    variables_.join(index_of(left.derivative().variable), index_of(right.derivative().variable));
  }
  nodes_.emplace_back();
  for (std::uint32_t at = 0; at < links_.size(); ++at) {
    Link& link = links_[at];
    link.from = node_of(link.from);
    link.to = node_of(link.to);
    if (link.is_need) continue;
    nodes_[link.from].links.push_back(at);
    nodes_[link.to].links.push_back(at);
  }
  for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node].top == none) grow_from(node);
  }
  for (std::uint32_t at = 0; at < links_.size() && loops_ < most_loops_reported; ++at) {
    const Link& link = links_[at];
    if (!link.is_need && nodes_[link.from].parent_link != at && nodes_[link.to].parent_link != at) report_loop(at);
  }
}

void SpanningTrees::grow_from(std::uint32_t top) {
  nodes_[top].top = top;
  std::vector<std::uint32_t> queue{top};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t node = queue[next];
    for (const std::uint32_t link : nodes_[node].links) {
      TreeNode& child = nodes_[other_end(link, node)];
      if (child.top != none) continue;
      child.parent_link = link;
      child.depth = nodes_[node].depth + 1;
      child.top = top;
      queue.push_back(other_end(link, node));
    }
  }
}

void SpanningTrees::report_loop(std::uint32_t closing_link) {
  ++loops_;
  std::vector<std::uint32_t> way_out{closing_link};
  std::vector<std::uint32_t> way_back;
  std::uint32_t from = links_[closing_link].from;
  std::uint32_t to = links_[closing_link].to;
  while (from != to) {
    const bool on_way_out = nodes_[from].depth >= nodes_[to].depth;
    std::uint32_t& node = on_way_out ? from : to;
    (on_way_out ? way_out : way_back).push_back(nodes_[node].parent_link);
    node = other_end(nodes_[node].parent_link, node);
  }
  way_back.insert(way_back.begin(), way_out.rbegin(), way_out.rend());
  Parties parties;
  for (const std::uint32_t link : way_back) parties.add(links_[link].declarer, links_[link].advice);
  const auto depth = [&](std::uint32_t link) {
    return std::pair{links_[link].advice.empty(), links_[link].declarer.depth};
  };
  const NameId plainest = links_[std::ranges::min(way_back, {}, depth)].variable;
  parties.report(model_, report_, "uncut-loop",
                 fmt::format("the loop through {} has no cut, so it determines `{}` twice", parties.names(model_),
                             array_name(model_, plainest)));
}

std::optional<bool> SpanningTrees::is_nearer_root(VarId a, VarId b) {
  const std::uint32_t first = node_of(index_of(a));
  const std::uint32_t second = node_of(index_of(b));
  if (nodes_[first].top != ground || nodes_[second].top != ground) return std::nullopt;
  return nodes_[first].depth < nodes_[second].depth;
}

// A component that declares nothing may still give such a variable its value, by a plain equation.
std::vector<bool> SpanningTrees::tops_with_undeclared_sources() {
  std::unordered_set<NameId> declarers;
  for (const Link& link : links_) declarers.insert(link.declarer.instance);
  std::vector<bool> has_source(nodes_.size());
  for (const Equation& equation : model_.equations) {
    if (equation.origin.kind != OriginKind::relation || declarers.contains(equation.origin.instance)) continue;
    const Node left = model_.graph[equation.lhs];
    if (left.op != Op::variable) continue;
    const auto entry = node_numbers_.find(variables_.find(index_of(left.derivative().variable)));
    if (entry != node_numbers_.end() && nodes_[entry->second].top != none) has_source[nodes_[entry->second].top] = true;
  }
  return has_source;
}

void SpanningTrees::check_roots() {
  if (links_.empty() || !report_.complete() || model_.equations.size() >= model_.variables.size()) return;
  variables_.grow(model_.variables.size());
  const std::vector<bool> has_source = tops_with_undeclared_sources();
  std::map<std::uint32_t, std::pair<NameId, Parties>> rootless;
  for (const Link& link : links_) {
    const std::uint32_t top = nodes_[link.to].top;
    if (top == ground || has_source[top]) continue;
    Parties& parties = rootless.try_emplace(top, link.variable, Parties{}).first->second.second;
    parties.add(link.declarer, link.is_need ? link.advice : "");
  }
  for (const auto& [top, tree] : rootless) {
    tree.second.report(model_, report_, "missing-root",
                       fmt::format("no root reaches {}, so nothing determines `{}`", tree.second.names(model_),
                                   array_name(model_, tree.first)));
  }
}

}  // namespace couplet::build
