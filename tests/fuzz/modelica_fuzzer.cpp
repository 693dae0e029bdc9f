// Feeds any bytes to the parser of Modelica, and each model that parses to the instantiator.

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "compiler/external/compile_external.h"
#include "compiler/flat/equations_text.h"
#include "compiler/modelica/flatten.h"
#include "compiler/modelica/library/class_names.h"
#include "compiler/modelica/syntax/lexer.h"
#include "tests/fuzz/promises.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);
// NOLINTEND(readability-identifier-naming)

namespace couplet::modelica {
namespace {

using syntax::Token;

// In these forms, each `$` becomes a name of the input.
constexpr std::string_view operand_forms =
    "$|$|$|$|0|-1|2.5|1e308|3000000000|true|\"s\"|time|end|{}|{$, $}|[$, $; $, $]|($:$)|($:$:$)|$[$]|$[:]|$[$, "
    ":]|$.$|$($)|"
    "$($ = $)|$()|(-$)|(not $)|($ + $)|($ * $)|($ / $)|($ ^ $)|($ .* $)|($ < $)|($ == $)|($ and $)|(if $ then $ else "
    "$)|"
    "{$ for i in $}|sum($[i] for i)|der($)|pre($)|change($)|inStream($)|actualStream($)|noEvent($)|sample($, "
    "$)|fill($, $)|"
    "zeros($, $)|cat($, $, $)|size($, $)|size($)|transpose($)|cross($, $)|max($, $)|min($)|div($, "
    "$)|String($)|Integer($)|"
    "delay($, $)|cardinality($)|initial()|vector($)|scalar($)|($, $)|function $($ = $)|Connections.isRoot($)|Boolean";
constexpr std::string_view line_forms =
    "extends $;|extends $($ = $);|$ $;|$ $($ = $) if $;|$ $[$](each $ = $);|outer $ $;|inner $ $;|parameter $ $ = $;|"
    "constant Integer $ = $;|Real $[:] = $;|String $;|discrete Real $(start = $, fixed = true);|flow Real $;|input $ "
    "$;|"
    "output $ $;|replaceable $ $ constrainedby $;|redeclare $ $;|$ $(redeclare model $ = $);|type $ = $[$];|import "
    "$.*;|"
    "parameter Real $(fixed = false);|equation|algorithm|initial equation|initial algorithm|protected|$ = "
    "$;|connect($, $);|"
    "connect($.$, $);|assert($, $);|for i in $ loop $ = $; end for;|if $ then $ = $; else $ = $; end if;|"
    "when $ then $ = $; reinit($, $); end when;|($, $) = $($);|$ := $;|$[$] := $;|$.$ := $;|($, $) := $($);|"
    "while $ < $ loop $ := $ + 1; end while;|for i in $ loop $ := $; end for;|when $ then $ := $; end when;|"
    "if $ then return; end if;|if $ then break; end if;|Connections.branch($, $);|terminate($);";

/// Nearly every change of bytes is a syntax error. This replaces a name or a number, or adds or copies a line.
std::string mutated(std::string text, std::minstd_rand& random) {
  const SourceFile file{"input", text, 0};
  Symbols symbols = syntax::symbols_with_keywords();
  std::vector<SourceSpan> operands;
  std::vector<std::string> names;
  std::vector<std::uint32_t> line_ends;
  syntax::Lexer lexer(file, symbols);
  for (lexer.advance(); lexer.token() != Token::end_of_file; lexer.advance()) {
    if (lexer.token() >= Token::identifier) operands.push_back(lexer.span());
    if (lexer.token() == Token::identifier) names.emplace_back(lexer.text());
    if (lexer.token() == Token::semicolon) line_ends.push_back(lexer.span().end);
  }
  if (names.empty() || line_ends.size() < 2) return text;
  const auto any = [&](const auto& list) { return list[random() % list.size()]; };
  const auto filled = [&](std::string_view forms) {
    const std::size_t first = forms.rfind('|', random() % forms.size()) + 1;
    std::string result;
    for (const char c : forms.substr(first, forms.find('|', first) - first))
      result += c == '$' ? any(names) : std::string(1, c);
    return result;
  };
  const SourceSpan operand = any(operands);
  const std::size_t line = random() % (line_ends.size() - 1);
  const std::size_t length = line_ends[line + 1] - line_ends[line];
  switch (random() % 6) {
    case 0: return text.insert(any(line_ends), filled(line_forms));
    case 1: return text.insert(any(line_ends), file.text, line_ends[line], length);
    case 2: return text.erase(line_ends[line], length);
    case 3: return text.replace(operand.begin, operand.end - operand.begin, any(names));
    default: return text.replace(operand.begin, operand.end - operand.begin, filled(operand_forms));
  }
}

void run(std::string_view text) {
  SourceFiles files;
  Diagnostics diags;
  Libraries libraries({COUPLET_SOURCE_DIR "/tests/models/parts"}, files, diags);
  if (libraries.open(files.add("nowhere/input.mo", std::string(text)))) {
    for (const NamedClass& named : opened_classes(libraries)) {
      if (!named.can_run()) continue;
      const std::optional<FlatModel> model = check_class(libraries, named.full_name, {}, diags);
      require(!model || !equations_text(*model).empty(), "a flat model can be printed");
    }
  }
  require_readable(diags, files);
}

}  // namespace
}  // namespace couplet::modelica

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  couplet::external::forbid();
  couplet::modelica::run({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 10 == 0) return LLVMFuzzerMutate(data, size, max_size);
  try {
    return couplet::modelica::mutated({reinterpret_cast<const char*>(data), size}, random)
        .copy(reinterpret_cast<char*>(data), max_size);
  } catch (const couplet::modelica::syntax::SyntaxError&) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
}
// NOLINTEND(readability-identifier-naming)
