#include "compiler/modelica/library/resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "compiler/support/suggest.h"

namespace couplet::modelica {
namespace {

bool take_scheme(std::string_view& uri, std::string_view scheme) {
  if (!equal_but_for_case(uri.substr(0, scheme.size()), scheme)) return false;
  uri.remove_prefix(scheme.size());
  return true;
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned code = 0;
    const char* digits = text.data() + at + 1;
    const bool is_code =
        text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    result += is_code ? static_cast<char>(code) : text[at];
    at += is_code ? 2 : 0;
  }
  return result;
}

}  // namespace

std::string path_of_uri(Libraries& libraries, std::string_view uri, SourceSpan span, Reporter& report) {
  std::string path(uri);
  if (take_scheme(uri, "file://")) {
    path = percent_decoded(uri);
  } else if (take_scheme(uri, "modelica://") || take_scheme(uri, "modelica:/")) {
    const std::string_view name = uri.substr(0, uri.find_first_of("./"));
    const syntax::Element* library = libraries.top_level(name);
    if (library == nullptr)
      report.fail("no-library", span, fmt::format("this names a file of the library `{}`, which is not here", name),
                  libraries.advice_for_missing(name));
    std::string rest = percent_decoded(uri.substr(name.size()));
    std::replace(rest.begin(), std::ranges::find(rest, '/'), '.', '/');
    path = std::string(library->definition->folder) + rest;
  }
  std::error_code ignored;
  return path.empty() ? path : std::filesystem::absolute(path, ignored).lexically_normal().string();
}

}  // namespace couplet::modelica
