#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Small helpers that parse and format text.
namespace couplet {

/// Without the spaces, tabs and carriage returns at either end.
std::string_view trimmed(std::string_view text);

/// The pieces between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Empty unless all of the trimmed text is one finite number.
std::optional<double> finite_number(std::string_view text);

/// Whether all of `text` matches `pattern`, in which `*` stands for any text.
bool matches(std::string_view pattern, std::string_view text);

/// RFC 4648, with padding.
std::string base64(std::string_view bytes);

/// FNV-1a: the same on every machine, and enough to notice an accidental change.
std::uint64_t digest(std::string_view bytes);

}  // namespace couplet
