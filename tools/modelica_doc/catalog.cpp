#include "tools/modelica_doc/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "compiler/modelica/library/resources.h"
#include "compiler/support/limits.h"
#include "compiler/support/suggest.h"
#include "tools/common/text.h"
#include "tools/doc/site_folder.h"

namespace couplet::modelica_doc {
namespace {

namespace fs = std::filesystem;

/// A picture is copied into each page that shows it.
constexpr std::uintmax_t largest_picture = std::uintmax_t{4} << 20;

/// In an `img`, even an SVG runs no script and fetches nothing.
constexpr auto picture_types = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{".png", "png"}, {".jpg", "jpeg"}, {".jpeg", "jpeg"}, {".gif", "gif"}, {".svg", "svg+xml"}});

std::string read_picture(const fs::path& named, const fs::path& library) {
  std::error_code error;
  const fs::path path = fs::canonical(named, error);
  const fs::path inside = path.lexically_relative(fs::canonical(library, error));
  const auto* type = std::ranges::find_if(
      picture_types, [&](const auto& known) { return equal_but_for_case(known.first, path.extension().string()); });
  if (inside.empty() || *inside.begin() == ".." || type == picture_types.end() ||
      fs::file_size(path, error) > largest_picture)
    return {};
  std::ifstream file(path, std::ios::binary);
  return fmt::format("data:image/{};base64,{}", type->second, base64(std::string(std::istreambuf_iterator(file), {})));
}

void follow_package_order(Entry& package) {
  std::map<std::string, std::size_t, std::less<>> places;
  std::ifstream file(fs::path(package.definition->folder) / "package.order");
  for (std::string line; std::getline(file, line);) places.emplace(trimmed(line), places.size());
  std::ranges::stable_sort(package.members, {}, [&](const Entry* member) {
    const auto found = places.find(member->name());
    return found != places.end() ? found->second : places.size();
  });
}

}  // namespace

Catalog::Catalog(modelica::Libraries& libraries) : libraries_(libraries) {
  for (const std::string& name : libraries.opened()) {
    if (const auto named = by_name_.contains(name) ? std::nullopt : select_class(libraries, name, ignored_))
      tops_.push_back(&add(*named, nullptr, 0));
  }
  doc::PageNames pages;
  for (Entry& entry : entries_) entry.page = pages.add(entry.full_name);
}

const Entry& Catalog::add(const modelica::NamedClass& named, const Entry* package, std::size_t depth) {
  Entry& entry = entries_.emplace_back(Entry{named, {}, package});
  by_name_[entry.full_name] = by_definition_[entry.definition] = &entry;
  if (named.definition->restriction != syntax::Restriction::package &&
      named.definition->restriction != syntax::Restriction::class_)
    return entry;
  for (const syntax::Element& element : named.definition->elements) {
    // A link may lead back to a folder above.
    if (element.kind != syntax::Element::Kind::class_ || element.is_protected ||
        (!element.path.empty() && depth >= limits::folder_depth))
      continue;
    if (const syntax::Class* inner = libraries_.definition_of(element))
      entry.members.push_back(
          &add({fmt::format("{}.{}", named.full_name, element.name.text), inner}, &entry, depth + 1));
  }
  if (package == nullptr || package->definition->folder != named.definition->folder) follow_package_order(entry);
  return entry;
}

const Entry* Catalog::entry_named(std::string_view full_name) const {
  const auto found = by_name_.find(full_name);
  return found != by_name_.end() ? found->second : nullptr;
}

const Entry* Catalog::entry_of(const modelica::Class* type) const {
  const auto found = type != nullptr ? by_definition_.find(type->definition) : by_definition_.end();
  return found != by_definition_.end() ? found->second : nullptr;
}

template <class Find>
auto Catalog::quietly(Find find) {
  decltype(find()) found{};
  report_.succeeds([&] { found = find(); });
  return found;
}

modelica::Class* Catalog::class_of(const Entry& entry) {
  return quietly([&] {
    modelica::Element* element = classes_.element_named(entry.full_name);
    return element != nullptr ? classes_.resolve(*element).type : nullptr;
  });
}

modelica::Class* Catalog::class_named(const syntax::Reference& name, modelica::Frame* scope) {
  return quietly([&] { return &classes_.class_named(name, scope); });
}

modelica::Instance* Catalog::members_of(modelica::Class* type) {
  if (type == nullptr || type->body == nullptr) return nullptr;
  return quietly([&] { return &classes_.prototype(*type, type->definition->span); });
}

modelica::Element* Catalog::resolved(modelica::Element& element) {
  return quietly([&] { return &classes_.resolve(element); });
}

const syntax::Expr* Catalog::binding(modelica::Element& element) {
  const modelica::Layer* layer = quietly([&] { return classes_.binding(classes_.resolve(element)); });
  return layer != nullptr && !layer->is_part ? layer->value : nullptr;
}

const syntax::Expr* Catalog::attribute(modelica::Layers layers, std::string_view name) {
  return quietly([&] { return classes_.attribute(layers, name).value; });
}

const std::string& Catalog::picture(std::string_view uri) {
  const auto [entry, is_new] = pictures_.try_emplace(std::string(uri));
  constexpr std::string_view scheme = "modelica://";
  if (!is_new || !equal_but_for_case(uri.substr(0, scheme.size()), scheme)) return entry->second;
  const auto path_of = [&](std::string_view address) {
    return quietly([&] { return path_of_uri(libraries_, address, {}, report_); });
  };
  return entry->second = read_picture(path_of(uri), path_of(uri.substr(0, uri.find_first_of("./", scheme.size()))));
}

}  // namespace couplet::modelica_doc
