#pragma once

#include <set>
#include <vector>

#include "compiler/modelica/relations/connection_graph.h"

namespace couplet::modelica {

/// Carries out the `connect` equations, before all others, since these may ask how a connector is connected.
class Connector {
 public:
  explicit Connector(Evaluator& evaluator)
      : evaluator_(evaluator), report_(evaluator.report), components_(evaluator.components), graph_(evaluator) {}

  void connect_in(const Instance& instance);
  // For the connections that another language states. `Expansion` says more.
  void count_foreign(const Value& connector) { ++cardinalities_[connector_key(connector)]; }
  bool is_more_than_fields(const Instance& connector, SourceSpan span);
  void add_foreign(Instance& a, Instance& b, const Origin& origin) { foreign_.push_back({&a, &b, origin}); }

  /// After all instances: fills the expandable connectors, and cuts the loops of the connection graph.
  void finish();

 private:
  using Side = Evaluator::Designated;
  /// A member of an expandable connector that is not there yet.
  struct Missing {
    Instance* bus = nullptr;
    syntax::Identifier name;
  };
  struct BusPair {
    Instance* first;
    Instance* second;
    Origin origin;
    std::set<Symbol> joined;
  };

  // connect.cpp
  void walk(syntax::List<syntax::Clause> clauses, const Scope& scope);
  void connect(const syntax::Clause& clause, const Scope& scope);
  void require_connector(const Side& side, SourceSpan span);
  void join(const Side& a, const Side& b, const Origin& origin);
  void join_parts(const Side& a, const Side& b, const Origin& origin);
  void join_scalars(const Side& a, const Side& b, const Origin& origin);
  void join_instances(Instance& a, Instance& b, const Origin& origin);
  [[noreturn]] void incompatible(const Origin& origin, const std::string& reason);

  // expandable.cpp
  Missing missing_member(const syntax::Reference& name, const Scope& scope);
  Side add_member(const Missing& missing, const Side& like);
  std::vector<Element*> present_members(const Instance& bus);
  bool join_buses(std::size_t pair);

  Evaluator& evaluator_;
  Reporter& report_;
  Components& components_;
  ConnectionGraph graph_;
  std::map<std::uintptr_t, std::size_t> cardinalities_;
  std::vector<BusPair> buses_;
  std::vector<BusPair> foreign_;
};

}  // namespace couplet::modelica
