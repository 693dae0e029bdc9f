#include "tools/doc/behavior.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/doc/html.h"
#include "tools/doc/markdown.h"
#include "tools/doc/mathml.h"
#include "tools/doc/typeset.h"

namespace couplet::doc {
namespace {

using syntax::Binding;
using syntax::Connection;
using syntax::Expr;
using syntax::Relation;

std::string math(std::string_view content) { return fmt::format(R"(<math displaystyle="true">{}</math>)", content); }
std::string keyword_html(std::string_view word) { return element("b", word) + ' '; }
std::string grid(std::string_view rows) { return rows.empty() ? "" : element("div", "equations", rows) + '\n'; }

/// Makes the rows of a grid in which the signs of equality stand in line.
class Rows {
 public:
  Rows(const Index& index, const Entry& entry, bool shows_connections)
      : index_(index),
        entry_(entry),
        typesetter_(!entry.members.contains("t")),
        shows_connections_(shows_connections) {}

  [[nodiscard]] std::string of_relations(syntax::List<Relation> relations) const {
    std::string rows;
    for (const Relation& relation : relations) {
      const std::string own = of_relation(relation);
      if (own.empty()) continue;
      const std::string note = markdown_html(index_.description(entry_, relation.span, relation.doc));
      rows += (note.empty() ? "" : element("div", "note", note)) + own + '\n';
    }
    return rows;
  }

  [[nodiscard]] std::string of_declarations(const Expr* Binding::* part, std::string_view prefix) const {
    std::string rows;
    for (const syntax::Declaration& member : entry_.flat->declarations) {
      const Expr* value = member.binding.*part;
      if (member.kind != syntax::DeclarationKind::variable || value == nullptr) continue;
      if (index_.files().text(value->span) == "missing") continue;
      const std::string row = equation(prefix, typesetter_.name(member.name.text), *value);
      rows += member.condition != nullptr ? block(keyword_html("if") + formula(*member.condition), row) : row;
    }
    return rows;
  }

  [[nodiscard]] std::string of_function() const { return of_statements(entry_.flat->body); }

 private:
  [[nodiscard]] std::string of_statements(syntax::List<syntax::Statement> statements) const {
    std::string rows;
    for (const syntax::Statement& statement : statements) rows += of_statement(statement);
    return rows;
  }

  [[nodiscard]] std::string of_statement(const syntax::Statement& statement) const {
    if (const auto* step = statement.as<syntax::Assignment>(); step != nullptr && !step->update) {
      return equation("", typesetter_.expression(*step->target), *step->value);
    }
    if (const auto* result = statement.as<syntax::Return>()) {
      const bool is_last = &statement == &entry_.flat->body.back() &&
                           std::ranges::none_of(entry_.flat->body, &syntax::Statement::as<syntax::IfStatement>);
      return equation(is_last ? "" : "return", mathml::upright(entry_.name()), *result->value);
    }
    if (const auto* call = statement.as<syntax::CallStatement>()) return of_call(call->call);
    if (const auto* repetition = statement.as<syntax::WhileStatement>()) {
      return block(keyword_html("while") + formula(*repetition->loop.condition), of_statements(repetition->loop.body));
    }
    if (const auto* loop = statement.as<syntax::ForStatement>()) {
      return block(keyword_html("for") + math(typesetter_.generators(loop->generators)), of_statements(loop->body));
    }
    if (const auto* choice = statement.as<syntax::IfStatement>()) {
      return of_branches(choice->branches, "if", "else if");
    }
    return element("div", "statement", code(index_.files().text(statement.span)));
  }

  [[nodiscard]] std::string of_body(const syntax::Block& branch) const { return of_statements(branch.body); }
  [[nodiscard]] std::string of_body(const syntax::Branch& branch) const { return of_relations(branch.body); }

  [[nodiscard]] std::string formula(const Expr& expr) const { return math(typesetter_.expression(expr)); }

  [[nodiscard]] std::string equation(std::string_view prefix, const std::string& left, const Expr& right) const {
    std::string terms;
    for (const std::string& term : typesetter_.terms(right)) terms += math(term) + "<wbr>";
    return element("div", "left", (prefix.empty() ? "" : keyword_html(prefix)) + math(left)) +
           element("div", "equals", math(mathml::sign("="))) + element("div", "right", terms);
  }

  [[nodiscard]] static std::string block(const std::string& heading, const std::string& rows) {
    return rows.empty() ? "" : element("div", "block", element("div", "heading", heading) + grid(rows));
  }

  /// An empty branch is shown if a later one is, since its condition limits when that one holds.
  template <class Branch>
  [[nodiscard]] std::string of_branches(syntax::List<Branch> branches, std::string_view first,
                                        std::string_view later) const {
    std::string rows;
    std::string passed_over;
    for (const Branch& branch : branches) {
      const std::string heading =
          branch.condition == nullptr
              ? keyword_html("else")
              : keyword_html(&branch == branches.data() ? first : later) + formula(*branch.condition);
      if (const std::string own = block(heading, of_body(branch)); !own.empty()) {
        rows += std::exchange(passed_over, {}) + own;
      } else {
        passed_over += block(heading, element("div", "note", "nothing"));
      }
    }
    return rows;
  }

  [[nodiscard]] std::string of_connection(const Relation& relation, const Connection& connection) const {
    std::string operands;
    for (const Expr* operand : connection.operands) {
      operands += (operands.empty() ? "" : element("span", "joins", " — ")) + code(index_.files().text(operand->span));
    }
    const std::string kind = connection.kind == Connection::Kind::connect      ? ""
                             : connection.kind == Connection::Kind::continuity ? keyword_html("continuity")
                                                                               : keyword_html("analysis point");
    return element("div", "statement",
                   kind + (relation.label.present() ? code(relation.label.text) + ": " : "") + operands);
  }

  [[nodiscard]] std::string of_call(const syntax::Call& call) const {
    const bool is_assertion = call.callee.parts[0].name.text == "assert" && call.arguments.size() == 2;
    const auto* message = is_assertion ? call.arguments[1].value->as<syntax::String>() : nullptr;
    if (message == nullptr) return element("div", "statement", math(typesetter_.call(call)));
    return element(
        "div", "statement",
        keyword_html("assert") + formula(*call.arguments[0].value) + ' ' + element("q", escaped(message->value)));
  }

  [[nodiscard]] std::string of_relation(const Relation& relation) const {
    if (const auto* loop = relation.as<syntax::For>()) {
      return block(keyword_html("for") + math(typesetter_.generators(loop->generators)), of_relations(loop->body));
    }
    if (const auto* choice = relation.as<syntax::If>()) return of_branches(choice->branches, "if", "else if");
    if (const auto* when = relation.as<syntax::When>()) return of_branches(when->branches, "when", "else when");
    if (const auto* selection = relation.as<syntax::Switch>()) {
      std::string rows;
      for (const syntax::Switch::Case& arm : selection->cases) {
        rows +=
            block(keyword_html("if") + formula(*selection->subject) + ' ' + keyword_html("is") + code(arm.variant.text),
                  of_relations(arm.body));
      }
      return rows;
    }
    const auto* connection = relation.as<Connection>();
    if (shows_connections_ != (connection != nullptr)) return {};
    if (connection != nullptr) return of_connection(relation, *connection);
    if (const auto* statement = relation.as<syntax::CallStatement>()) {
      return statement->call.callee.parts[0].name.text == "draw" ? "" : of_call(statement->call);
    }
    const auto& [kind, left, right] = *relation.as<syntax::Equation>();
    return equation(kind == syntax::Equation::Kind::initial ? "initial"
                    : kind == syntax::Equation::Kind::guess ? "guess"
                                                            : "",
                    typesetter_.expression(*left), *right);
  }

  const Index& index_;
  const Entry& entry_;
  Typesetter typesetter_;
  bool shows_connections_;
};

}  // namespace

std::string equations_html(const Index& index, const Entry& entry) {
  const Rows rows(index, entry, false);
  if (entry.kind() == syntax::DefinitionKind::function) return grid(rows.of_function());
  return grid(rows.of_declarations(&Binding::value, "") + rows.of_relations(entry.flat->relations) +
              rows.of_declarations(&Binding::initial, "initial"));
}

std::string connections_html(const Index& index, const Entry& entry) {
  return grid(Rows(index, entry, true).of_relations(entry.flat->relations));
}

}  // namespace couplet::doc
