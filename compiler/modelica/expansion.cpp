#include "compiler/modelica/expansion.h"

#include "compiler/modelica/relations/relations.h"
#include "compiler/modelica/relations/semi_linear.h"

namespace couplet::modelica {

Instance& Expansion::create_host(NameId name, SourceSpan declaration, Instance* parent) {
  return evaluator.components.create_top(host_class_, {}, name, declaration, parent);
}

Instance& Expansion::create_in_host(Instance& host, const syntax::Identifier& label, Class& type, Layers layers,
                                    NameId name) {
  Instance& instance = evaluator.components.create_top(type, layers, name, label.span, &host);
  Element& element = classes.add_element(*classes.make(syntax::Element{.name = label, .span = label.span}), host.top());
  element.resolution = element.valuation = Progress::ready;
  element.is_inner = true;
  element.declaration = element.written;
  element.type = &type;
  element.value = Value::of(&instance);
  instance.element = &element;
  host.components.push_back(&element);
  return instance;
}

void Expansion::add(Instance& top) {
  evaluator.components.expand(top);
  while (automatic_inners_ < classes.automatic_inners.size()) {
    Element& inner = *classes.automatic_inners[automatic_inners_++];
    evaluator.report.attempt([&] { evaluator.components.expand(inner); });
  }
}

void Expansion::connect() {
  for (const Instance* instance : std::vector(evaluator.components.instances())) connector_.connect_in(*instance);
  connector_.finish();
}

void Expansion::relate() {
  Relations(evaluator).add_all();
  join_semi_linear_chains(evaluator);
  classes.check_constraints();
}

}  // namespace couplet::modelica
