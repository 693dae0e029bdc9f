#pragma once

#include <cstddef>

/// The stated limits on input. Each lies well above real use; past one, Couplet refuses with the code "limit".
namespace couplet::limits {

/// Bytes in one source file.
inline constexpr std::size_t file_bytes = std::size_t{64} << 20;
/// Bytes in all source files of a run together.
inline constexpr std::size_t source_bytes = std::size_t{1} << 30;
/// Brackets, blocks, modifications, signs and powers inside one another. Passes may recurse over the syntax tree.
inline constexpr std::size_t nesting = 200;
/// Syntax errors reported for one file; parsing stops after them.
inline constexpr std::size_t syntax_errors = 20;
/// Folders inside one another in a library.
inline constexpr std::size_t folder_depth = 32;
/// Dots in a TOML file, besides decimal points. The TOML reader recurses over the parts of a dotted key, and sets no
/// limit itself.
inline constexpr std::size_t toml_dots = 4096;

}  // namespace couplet::limits
