#include "compiler/build/values/value.h"

#include <fmt/core.h>

#include <algorithm>

namespace couplet::build {

std::size_t Shape::size() const {
  std::size_t size = 1;
  for (const std::uint32_t extent : dimensions()) size = std::min<std::size_t>(size * extent, UINT32_MAX);
  return size;
}

std::string Shape::text() const {
  if (rank == 0) return "a scalar";
  if (rank == 1) return fmt::format("a vector of {}", extents[0]);
  std::string sizes;
  for (const std::uint32_t extent : dimensions()) sizes += fmt::format("{}{}", sizes.empty() ? "" : "×", extent);
  return fmt::format("a {} {}", sizes, rank == 2 ? "matrix" : "array");
}

std::string describe(const Value& value) {
  switch (value.kind) {
    case Kind::absent: return "absent";
    case Kind::missing: return "`missing`";
    case Kind::number: return "a number";
    case Kind::boolean: return "a Boolean";
    case Kind::string: return "a string";
    case Kind::array: return value.array->shape.text();
    case Kind::record: return fmt::format("a `{}`", value.record->type->name);
    case Kind::enumeration: return fmt::format("a `{}`", value.enumeration->name);
    case Kind::tuple: return fmt::format("a tuple of {}", value.array->elements.size());
    case Kind::function: return "a function";
    case Kind::clock: return "a clock";
    case Kind::path: return "a path";
    case Kind::instance: break;
  }
  return *value.instance->description;
}

}  // namespace couplet::build
