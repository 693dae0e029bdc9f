// Nearly every change of bytes is a syntax error, and so never reaches the flattener. Most changes made here still
// parse.

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "compiler/dyad/julia/reader/tokens.h"
#include "compiler/dyad/syntax/lexer.h"
#include "tests/fuzz/fuzz_input.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed);
// NOLINTEND(readability-identifier-naming)

namespace couplet::syntax {
namespace {

/// Each `$` becomes an operand of the input.
constexpr auto operand_forms = std::to_array<std::string_view>({
    "$",
    "$",
    "$",
    "0",
    "-1",
    "2.5",
    "1e308",
    "9007199254740992",
    "true",
    "\"s\"",
    "time",
    "missing",
    "[]",
    "[$, $]",
    "[[$, $], [$, $]]",
    "($:$)",
    "($:$:$)",
    "$[$]",
    "$[:]",
    "$[$, :]",
    "$.$",
    "$($)",
    "$($ = $)",
    "$()",
    "(-$)",
    "(!$)",
    "($ + $)",
    "($ * $)",
    "($ / $)",
    "($ % $)",
    "($^$)",
    "($ .* $)",
    "($ < $)",
    "($ == $)",
    "($ and $)",
    "($ ? $ : $)",
    "[$ for i in 1:$]",
    "sum($ for i in $)",
    "maximum($ for i in $:$:$)",
    "(abs($ - $) > 1e-9)",
    "der($)",
    "pre($)",
    "instream($)",
    "noevent($)",
    "sample($, $)",
    "fill($, $)",
    "zeros($, $)",
    "reshape($, $, $)",
    "hcat($, $)",
    "vcat($, $)",
    "size($, $)",
    "length($)",
    "transpose($)",
    "cross($, $)",
    "dot($, $)",
    "norm($)",
    "max($, $)",
    "div($, $)",
    "mod($, $)",
    "floor($)",
    "only($)",
    "getproperty($, Symbol($))",
    "delay($, $)",
    "delay($, $, $)",
    "($, $)",
    "copy($)",
});
constexpr auto line_forms = std::to_array<std::string_view>({
    "extends $\n",
    "$ = $()\n",
    "$ = $($ = $) if $\n",
    "$ = [$() for i in 1:$]\n",
    "outer $::$\n",
    "variable $::$[$]\n",
    "structural parameter $::Integer = $\n",
    "parameter $::$ = $\n",
    "$ = $\n",
    "initial $ = $\n",
    "connect($, $)\n",
    "continuity($, $)\n",
    "contact($, $)\n",
    "assert($, $)\n",
    "for i in $\n$ = $\nend\n",
    "if $\n$ = $\nend\n",
    "when $\n$ = $\nreinit($, $)\nend\n",
    "switch $\ncase $\n$ = $\nend\n",
    "$ = $($[$].$ = $)\n",
    "$ = $(apply \"values.toml\")\n",
    "($, $) = $($)\n",
    "$[$] = $\n",
    "$ += $\n",
    "$, $ = $, $\n",
    "while $ < $\n$ += $\nend\n",
    "if $ < $\nreturn $\nend\n",
    "if $ < $\nbreak\nend\n",
    "continue\n",
    "for i in $:$:$\n$ += $\nend\n",
    "return $\n",
});
constexpr auto julia_operand_forms = std::to_array<std::string_view>({
    "$",
    "$",
    "$",
    "0",
    "-1",
    "2.5",
    "1e308",
    "NaN",
    "9007199254740993",
    "true",
    "nothing",
    "\"s\"",
    ":s",
    "[]",
    "()",
    "[$, $]",
    "[$ $; $ $]",
    "[$; $]",
    "($, $)",
    "($ = $,)",
    "($:$)",
    "($:$:$)",
    "$[$]",
    "$[end]",
    "$[:]",
    "$[$, :]",
    "$[]",
    "$.$",
    "$'",
    "$($)",
    "$.($)",
    "$($...)",
    "$($; $ = $)",
    "$()",
    "(-$)",
    "(!$)",
    "2$",
    "($ + $)",
    "($ * $)",
    "($ ÷ $)",
    "($^$)",
    "($ \\ $)",
    "($ .* $)",
    "($ .> $)",
    "($ < $ <= $)",
    "($ == $)",
    "($ in $)",
    "($ isa $)",
    "($ && $)",
    "($ ? $ : $)",
    "($ -> $)",
    "($; $)",
    "[$ for i in $]",
    "[$ for i in $, j in $ if $]",
    "sum($ for i in $)",
    "map($, $)",
    "filter($, $)",
    "reduce($, $)",
    "zip($, $)",
    "ntuple($, $)",
    "fill($, $)",
    "zeros($, $)",
    "similar($)",
    "reshape($, $, :)",
    "hcat($, $)",
    "size($, $)",
    "axes($, $)",
    "first($)",
    "sort($)",
    "diff($)",
    "extrema($)",
    "findfirst($, $)",
    "searchsortedlast($, $)",
    "evalpoly($, $)",
    "range($, $, length = $)",
    "round($, digits = $)",
    "push!($, $)",
    "append!($, $)",
    "fill!($, $)",
    "Vector{$}(undef, $)",
    "SMatrix{$, $}($)",
    "string($, $)",
    "split($, $)",
    "typeof($)",
    "'c'",
    "($ / $)",
    "Base.:+($, $)",
    "Float64[$, $]",
    "$($)[end]",
    "prod($ for i in 1:$ if $ < $)",
});
constexpr auto julia_line_forms = std::to_array<std::string_view>({
    "$ = $\n",
    "$[$] = $\n",
    "$ .= $\n",
    "$[$] .+= $\n",
    "$, $ = $\n",
    "local $\n",
    "$::Vector{Float64} = $\n",
    "$[$($)] += $\n",
    "Base.:*($::$, $) = $\n",
    "const $ = $\n",
    "$($) = $\n",
    "$($::$, $ = $; $ = $) = $\n",
    "$($::T...) where T = $\n",
    "$ < $ && return $\n",
    "$ < $ && break\n",
    "@assert $ < $\n",
    "@. $ = $\n",
    "push!($, $)\n",
    "for $ in $\n$ += $\nend\n",
    "for ($, $) in zip($, $)\n$ = $\nend\n",
    "while $ < $\n$ += $\nend\n",
    "if $ < $\n$ = $\nend\n",
    "let $ = $\n$\nend\n",
    "struct $ <: $\n$::$\nend\n",
    "abstract type $ <: $ end\n",
    "module $\n",
    "end\n",
    "using .$: $\n",
    "import ..$ as $\n",
    "#> $($) => \n",
});

class Mutator {
 public:
  Mutator(std::string_view text, unsigned seed) : text_(text), random_(seed) {
    if (is_julia(text)) {
      operand_forms_ = julia_operand_forms;
      line_forms_ = julia_line_forms;
      for (const julia::Token& token : julia::tokenize(text, 1)) {
        if (token.kind == julia::TokenKind::name || token.kind == julia::TokenKind::number)
          operands_.push_back(token.text);
      }
      return;
    }
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end_of_file; token = lexer.next()) {
      if (token.kind == TokenKind::identifier || token.kind == TokenKind::number) {
        operands_.push_back(token.text);
      }
    }
  }

  /// Empty where the bytes should be changed instead.
  std::string mutated() {
    if (operands_.empty()) {
      return {};
    }
    const std::string_view operand = pick(operands_);
    const std::string_view line = line_of(operand);
    switch (random_() % 8) {
      case 0: return {};
      case 1: return replaced(line, "");
      case 2: return replaced(line.substr(0, 0), line_of(pick(operands_)));
      case 3: return replaced(line.substr(0, 0), filled(pick(line_forms_)));
      default: return replaced(operand, filled(pick(operand_forms_)));
    }
  }

 private:
  std::string_view pick(std::span<const std::string_view> choices) { return choices[random_() % choices.size()]; }

  [[nodiscard]] std::size_t offset_of(std::string_view part) const { return part.data() - text_.data(); }

  [[nodiscard]] std::string_view line_of(std::string_view part) const {
    const std::size_t begin = text_.rfind('\n', offset_of(part)) + 1;
    return text_.substr(begin, std::min(text_.find('\n', begin), text_.size()) + 1 - begin);
  }

  [[nodiscard]] std::string replaced(std::string_view part, std::string_view with) const {
    return std::string(text_).replace(offset_of(part), part.size(), with);
  }

  std::string filled(std::string_view form) {
    std::string text;
    for (const char& c : form) {
      text += c == '$' ? pick(operands_) : std::string_view(&c, 1);
    }
    return text;
  }

  std::string_view text_;
  std::mt19937 random_;
  std::vector<std::string_view> operands_;
  std::span<const std::string_view> operand_forms_ = operand_forms;
  std::span<const std::string_view> line_forms_ = line_forms;
};

}  // namespace
}  // namespace couplet::syntax

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size, unsigned seed) {
  const std::string text = couplet::syntax::Mutator({reinterpret_cast<const char*>(data), size}, seed).mutated();
  if (text.empty() || text.size() > max_size) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  std::ranges::copy(text, data);
  return text.size();
}
