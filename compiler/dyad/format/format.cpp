#include "compiler/dyad/format/format.h"

#include <algorithm>

#include "compiler/dyad/format/lay_out.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/dyad/syntax/walk.h"

namespace couplet::format {
namespace {

/// A node by its kind and its words. Two trees over the same words are equal if all their nodes are.
struct Node {
  std::size_t first = 0;
  std::size_t last = 0;
  char category = 0;
  std::size_t kind = 0;

  bool operator==(const Node&) const = default;
};

class NodeLister final : public syntax::Walker {
 public:
  NodeLister(const Words& words, const syntax::File& tree) : words_(words) {
    for (const syntax::Import& import : tree.imports) add(import.span, 'i', 0);
    for (const syntax::Definition& definition : tree.definitions) {
      add(definition.span, 'D', static_cast<std::size_t>(definition.kind));
      walk(definition);
    }
  }

  std::vector<Node> nodes;

 private:
  void add(SourceSpan span, char category, std::size_t kind) {
    nodes.push_back({words_.index_at(span.begin), words_.index_at(span.end), category, kind});
  }
  void visit_declaration(const syntax::Declaration& node) override {
    add(node.span, 'd', static_cast<std::size_t>(node.kind));
  }
  void visit_relation(const syntax::Relation& node) override { add(node.span, 'r', node.node.index()); }
  void visit_statement(const syntax::Statement& node) override { add(node.span, 's', node.node.index()); }
  void visit_modification(const syntax::Modification& node) override { add(node.span, 'm', 0); }
  void visit_expr(const syntax::Expr& node) override { add(node.span, 'e', node.node.index()); }

  const Words& words_;
};

bool is_same(const Word& a, const Word& b) {
  return a.kind == b.kind && (a.text == b.text || canonical_text(a) == canonical_text(b)) &&
         std::ranges::equal(a.comments, b.comments, {}, &Comment::text, &Comment::text);
}

SourceSpan span_of(const Word& word) {
  return {word.offset, word.offset + static_cast<std::uint32_t>(word.text.size())};
}

}  // namespace

ParsedText::ParsedText(std::string text)
    : source(files.add("", std::move(text))), tree(syntax::parse_file(source, symbols, arena, diags)) {}

std::optional<SourceSpan> first_difference(const SourceFile& source, const syntax::File& tree,
                                           const ParsedText& other) {
  const Words words(source, tree);
  const Words other_words(other.source, other.tree);
  // Both lists end with the end-of-file token, which equals no other, so neither index can run past its list.
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (!is_same(words[index], other_words[index])) return span_of(words[index]);
  }
  const std::vector<Node> nodes = NodeLister(words, tree).nodes;
  const std::vector<Node> other_nodes = NodeLister(other_words, other.tree).nodes;
  const auto [node, other_node] = std::ranges::mismatch(nodes, other_nodes);
  if (node != nodes.end()) return span_of(words[node->first]);
  if (other_node != other_nodes.end()) return span_of(words[other_node->first]);
  return std::nullopt;
}

std::optional<std::string> formatted(const SourceFile& source, Diagnostics& diags) {
  Symbols symbols;
  Arena arena;
  const std::size_t errors = diags.error_count();
  const syntax::File tree = syntax::parse_file(source, symbols, arena, diags);
  if (diags.error_count() > errors) return std::nullopt;

  const Words words(source, tree);
  std::string text = lay_out(words, tree);
  if (text == source.text) return text;

  const ParsedText result(text);
  std::optional<SourceSpan> difference;
  if (result.diags.has_errors()) {
    const auto error = std::ranges::find(result.diags.all(), Severity::error, &Diagnostic::severity);
    std::size_t index = 0;
    const char* const place = &result.source.text[error->span.begin - result.source.begin];
    for (syntax::Lexer lexer(result.source.text); lexer.next().text.data() < place;) ++index;
    difference = span_of(words[std::min(index, words.size() - 1)]);
  } else {
    difference = first_difference(source, tree, result);
  }
  if (!difference) return text;
  diags.error("cannot-format", *difference, "the meaning of this statement depends on where its lines break")
      .help("move the comments inside it to above it, or put its sides in parentheses");
  return std::nullopt;
}

}  // namespace couplet::format
