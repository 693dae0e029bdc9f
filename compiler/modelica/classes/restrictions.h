#pragma once

#include "compiler/flat/reporter.h"
#include "compiler/modelica/classes/instance.h"

/// What each kind of class may hold and extend (sections 4.4, 4.6, 7.1 and 12.2 of the specification). Each check fails
/// at the first fault.
namespace couplet::modelica {

/// As far as its own text shows.
void check_definition(const syntax::Class& definition, Reporter& report);
void check_base(const syntax::Class& derived, const Class& base, SourceSpan span, Reporter& report);
void check_predefined_base(const Instance& instance, Reporter& report);
/// Its prefixes must not yet include those of the components around it.
void check_component(const Element& element, Reporter& report);
void check_redeclaration(const syntax::Element& old, const syntax::Element& next, bool is_final, Reporter& report);

}  // namespace couplet::modelica
