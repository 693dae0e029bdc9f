#include "tools/api/model_messages.h"

#include <unordered_set>

#include "compiler/support/render_diagnostic.h"

namespace couplet {

std::vector<Message> messages_of(Sources& sources, Severity severity) {
  std::vector<Message> messages;
  std::unordered_set<std::string> seen;
  for (const Diagnostic& diagnostic : sources.diags.all()) {
    if (diagnostic.severity != severity || sources.is_irrelevant(diagnostic)) continue;
    Message message{.severity = severity == Severity::error     ? Message::Severity::error
                                : severity == Severity::warning ? Message::Severity::warning
                                                                : Message::Severity::note,
                    .code = std::string(diagnostic.code),
                    .summary = diagnostic.message,
                    .advice = diagnostic.advice,
                    .text = render_diagnostic(diagnostic, sources.files)};
    if (const std::optional<SourceLocation> place = sources.files.locate(diagnostic.span.begin)) {
      message.file = place->file->path;
      message.line = place->line;
      message.column = place->column;
    }
    if (seen.insert(message.text).second) messages.push_back(std::move(message));
  }
  return messages;
}

std::string text_of(const std::vector<Message>& messages) {
  std::string text;
  for (const Message& message : messages) text += message.text;
  return text;
}

void append(const Diagnostics& more, Diagnostics& diags) {
  for (const Diagnostic& one : more.all()) {
    (one.severity == Severity::error ? diags.error({}, {}, {}) : diags.note({}, {}, {})) = one;
  }
}

}  // namespace couplet
