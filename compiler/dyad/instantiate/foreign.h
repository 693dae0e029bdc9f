#pragma once

#include <span>

#include "compiler/dyad/instantiate/instance.h"
#include "compiler/flat/drawing.h"

namespace couplet::dyad {

/// What a Dyad model can do with Modelica. Each `Definition` here `is_modelica`.
///
/// An instance of a Modelica class appears as a *proxy*: an `Instance` whose class lists the public members, and whose
/// `foreign` has their values. So references and `connect` treat it like any other. It is not among
/// `InstanceTree::all`.
class Foreign {
 public:
  struct Argument {
    syntax::Identifier name;  ///< If it is given by name.
    Value value;
    SourceSpan span;
  };

  Foreign() = default;
  Foreign(const Foreign&) = delete;
  Foreign& operator=(const Foreign&) = delete;
  virtual ~Foreign() = default;

  virtual Type type_of(const Definition& definition, SourceSpan use) = 0;
  virtual Value instantiate(const Definition& definition, Layers layers, Instance& proxy) = 0;
  virtual Value member(Instance& proxy, const Member& member) = 0;
  /// A constant, or a literal of an enumeration.
  virtual Value value_of(const Definition& definition, SourceSpan span) = 0;
  /// Of a function or a record.
  virtual Value call(const Definition& definition, std::span<const Argument> arguments, SourceSpan span) = 0;
  /// Counts a connection, if the connector is Modelica's.
  virtual void note_connection(const Value& connector) = 0;
  /// Takes over a connection of two of Modelica's connectors that is more than one of their fields, as where they are
  /// expandable or overdetermined. Returns whether it has.
  virtual bool takes_connection(Instance& a, Instance& b, const Origin& origin) = 0;
  /// Those of its visualizers.
  virtual std::vector<Figure> figures() = 0;

  [[nodiscard]] virtual bool has_instances() const = 0;
  /// Once Dyad's parameters are bound, since Modelica may need their values: declares all members.
  virtual void expand() = 0;
  /// After Dyad's connections.
  virtual void connect() = 0;
  /// After the connections are closed.
  virtual void relate() = 0;
};

}  // namespace couplet::dyad
