#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/flat/leaf_names.h"
#include "compiler/structure/system/unknowns.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

[[nodiscard]] std::vector<std::string> variable_names(const FlatModel& model, std::span<const VarId> variables);

/// The name of an unknown in the terms of the model. The variable so named may be the negative of the unknown.
struct UnknownName {
  std::string text;
  VarId variable;
};
[[nodiscard]] UnknownName unknown_name(const FlatModel& model, const Unknowns& unknowns, std::uint32_t unknown);

/// A longer list would bury the message.
inline constexpr std::size_t most_listed = 6;

/// "a, b and c", or with more than `most`: "a, b and 7 more".
[[nodiscard]] std::string listed(std::span<const std::string> items, std::size_t most = most_listed);
/// Likewise, each in backquotes.
[[nodiscard]] std::string quoted(std::span<const std::string> names, std::size_t most = most_listed);

/// Where to point for a variable or an equation: at its own text or, if that is in another library, at the declaration
/// by which the model's author brought it in.
[[nodiscard]] SourceSpan place_of(const FlatModel& model, VarId variable);
[[nodiscard]] SourceSpan place_of(const FlatModel& model, const Origin& origin);
/// Shows the equation itself as a note, if `place_of` does not.
void note_imported(Diagnostic& diagnostic, const FlatModel& model, const Origin& origin);

/// "`motor.coil`", or the model's name for the root.
[[nodiscard]] std::string instance_phrase(const FlatModel& model, NameId instance);
/// "this connection", "this equation in `motor`"; where `place_of` points elsewhere, "an equation in `motor.coil`".
[[nodiscard]] std::string equation_phrase(const FlatModel& model, const Origin& origin);

/// "the gap `ball.h`" or "the force `ball.f`".
[[nodiscard]] std::string contact_phrase(const FlatModel& model, const Contact& contact, ExprId Contact::* part);

/// Adds the note "PHRASE `what`" for the first few origins that have a place of their own.
void note_origins(Diagnostic& diagnostic, const FlatModel& model, std::span<const Origin> origins,
                  const std::string& what);

/// The variables in an equation of the flat model, in the order of their declarations.
[[nodiscard]] std::vector<VarId> variables_in(const FlatModel& model, const Equation& equation, NodeOrder& scratch);

}  // namespace couplet
