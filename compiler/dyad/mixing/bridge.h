#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/modelica/expansion.h"

namespace couplet::dyad {

/// Runs the Modelica front end on the same builder as Dyad's, and converts what passes between the two.
class Bridge final : public Foreign {
 public:
  Bridge(Workspace& workspace, InstanceTree& instances);

  Type type_of(const Definition& definition, SourceSpan use) override;
  Value instantiate(const Definition& definition, Layers layers, Instance& proxy) override;
  Value member(Instance& proxy, const Member& member) override;
  Value value_of(const Definition& definition, SourceSpan span) override;
  Value call(const Definition& definition, std::span<const Argument> arguments, SourceSpan span) override;
  void note_connection(const Value& connector) override;
  bool takes_connection(Instance& a, Instance& b, const Origin& origin) override;
  std::vector<Figure> figures() override { return modelica_.figures(); }

  [[nodiscard]] bool has_instances() const override { return !tops_.empty(); }
  void expand() override;
  void connect() override { modelica_.connect(); }
  void relate() override { modelica_.relate(); }

 private:
  /// All that the `Class` of a proxy points to.
  struct ProxyClass {
    syntax::Definition node;
    Definition definition;
    Class type;
    std::deque<syntax::Declaration> declarations;
    std::deque<Type> types;
    std::deque<syntax::Expr> conditions;
  };
  /// A record, an enumeration or one of its literals, as Dyad holds it.
  struct Wrapped : RecordClass {
    modelica::Type original;
  };

  // bridge.cpp
  modelica::syntax::Identifier identifier(std::string_view text, SourceSpan span);
  const modelica::syntax::Reference& name_of(const Definition& definition, SourceSpan span);
  modelica::Instance& host_for(const Instance& parent);
  const modelica::syntax::Modification* modification_of(const Modifier& modifier, const Layer& layer);
  const Class& proxy_class(modelica::Instance& original);
  void make_proxy(Instance& proxy, modelica::Instance& original);

  // conversions.cpp
  modelica::Typed to_modelica(const Value& value, SourceSpan span);
  Value to_dyad(const modelica::Typed& value, SourceSpan span, const Instance* parent = nullptr);
  const Wrapped& wrapped(const modelica::Type& type, std::uint32_t ordinal, SourceSpan span);

  Workspace& workspace_;
  InstanceTree& instances_;
  ModelBuilder& build_;
  Reporter& report_;
  modelica::Expansion modelica_;
  std::vector<modelica::Instance*> tops_;
  std::map<NameId, modelica::Instance*> hosts_;
  std::deque<ProxyClass> proxy_classes_;
  std::map<std::pair<const void*, std::uint32_t>, Wrapped> wrapped_;
  Library library_{.name = "Modelica"};
  Namespace scope_{&library_};
  syntax::Definition wrapped_node_{.kind = syntax::DefinitionKind::structure};
  Definition wrapped_definition_{.node = &wrapped_node_, .scope = &scope_, .is_modelica = true};
};

}  // namespace couplet::dyad
