#include "compiler/dyad/instantiate/instance.h"

#include <fmt/core.h>

namespace couplet::dyad {

std::string name_of(const NameTree& names, const Instance& instance, const Member& member) {
  const std::string prefix = names.text(instance.name);
  return fmt::format("{}{}{}", prefix, prefix.empty() ? "" : ".", member.name().text);
}

const Instance& placed_part(const Instance& instance) {
  const Instance* part = &instance;
  const auto library_of = [](const Instance* of) { return &of->type->definition->library(); };
  const auto is_packaged = [&](const Instance* whole) {
    return whole != nullptr && whole->parent != nullptr && library_of(whole) == library_of(part) &&
           !library_of(part)->name.empty();
  };
  while (is_packaged(part->parent)) part = part->parent;
  return *part;
}

}  // namespace couplet::dyad
