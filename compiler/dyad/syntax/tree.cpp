#include "compiler/dyad/syntax/tree.h"

namespace couplet::syntax {

std::string Name::text() const {
  std::string joined;
  for (const Identifier& part : parts) {
    joined.append(joined.empty() ? "" : ".").append(part.text);
  }
  return joined;
}

std::string_view keyword(DefinitionKind kind) {
  switch (kind) {
    case DefinitionKind::type: return "type";
    case DefinitionKind::enumeration: return "enum";
    case DefinitionKind::structure: return "struct";
    case DefinitionKind::connector:
    case DefinitionKind::scalar_connector: return "connector";
    case DefinitionKind::component: return "component";
    case DefinitionKind::analysis: return "analysis";
    case DefinitionKind::function: return "function";
  }
  return {};
}

}  // namespace couplet::syntax
