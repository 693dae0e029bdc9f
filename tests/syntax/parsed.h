#pragma once

#include <string>
#include <string_view>

#include "compiler/dyad/syntax/parse.h"
#include "compiler/support/render_diagnostic.h"

namespace couplet::syntax {

/// A text with its tree and all that the tree needs.
struct Parsed {
  explicit Parsed(std::string text) : file(parse_file(files.add("m", std::move(text)), symbols, arena, diags)) {}

  [[nodiscard]] std::string messages() const { return render_diagnostics(diags, files); }
  [[nodiscard]] const Definition& first() const { return file.definitions.front(); }
  [[nodiscard]] std::string text(const Expr* value) const {
    return value == nullptr ? "none" : std::string(files.text(value->span));
  }

  SourceFiles files;
  Symbols symbols;
  Arena arena;
  Diagnostics diags;
  File file;
};

/// A component whose second line is `text`.
inline std::string with_declaration(std::string_view text) {
  return "component A\n  " + std::string(text) + "\n  variable z::Real\nrelations\n  z = 1\nend\n";
}

/// A component whose third line is `text`; one more equation follows.
inline std::string with_relation(std::string_view text) {
  return "component A\nrelations\n  " + std::string(text) + "\n  z = 1\nend\n";
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

}  // namespace couplet::syntax
