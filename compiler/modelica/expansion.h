#pragma once

#include "compiler/modelica/relations/connect.h"
#include "compiler/modelica/relations/visualizers.h"

namespace couplet::modelica {

/// Adds Modelica's instances to a flat model. Its steps are: `add` each instance that no Modelica class declares,
/// `connect`, `builder.close_connections`, and `relate`. They must run inside `builder.report.succeeds`.
class Expansion {
 public:
  Expansion(Libraries& libraries, build::ModelBuilder& builder)
      : classes(libraries, builder.report), evaluator(builder, classes) {}

  /// An instance with no members, which stands for one of another language.
  Instance& create_host(NameId name, SourceSpan declaration, Instance* parent);
  /// It is the `inner` for each `outer` of its name further in.
  Instance& create_in_host(Instance& host, const syntax::Identifier& label, Class& type, Layers layers, NameId name);
  /// For a connection that the other language has made.
  void count_connection(const Value& connector) { connector_.count_foreign(connector); }
  /// Whether the connector is expandable or overdetermined, so that its connections must go to `add_connection`.
  bool is_more_than_fields(const Instance& connector, SourceSpan span) {
    return connector_.is_more_than_fields(connector, span);
  }
  void add_connection(Instance& a, Instance& b, const Origin& origin) { connector_.add_foreign(a, b, origin); }

  /// Declares all that is in it.
  void add(Instance& top);
  void connect();
  void relate();
  /// After the builder has finished.
  std::vector<Figure> figures() { return figures_of(evaluator); }

  ClassTree classes;
  Evaluator evaluator;

 private:
  Connector connector_{evaluator};
  syntax::Class host_definition_{.restriction = Restriction::model};
  Class host_class_{.definition = &host_definition_, .restriction = Restriction::model, .body = &host_class_};
  std::size_t automatic_inners_ = 0;  // that have been declared
};

}  // namespace couplet::modelica
