#include "compiler/dyad/format/flat_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/dyad/classes/class_table.h"
#include "compiler/dyad/format/format.h"
#include "compiler/dyad/format/json_text.h"
#include "compiler/dyad/syntax/walk.h"

namespace couplet::format {
namespace {

using dyad::Class;
using dyad::Member;
using dyad::Modifier;
using syntax::DeclarationKind;

/// Outermost first.
using Layers = std::vector<const Modifier*>;

/// Formats the text, or returns it unchanged if that fails.
std::string canonical(std::string text) {
  Diagnostics ignored;
  const SourceFile source{.text = std::move(text), .begin = 1};
  return formatted(source, ignored).value_or(source.text);
}

bool is_within(SourceSpan inner, SourceSpan outer) { return inner.begin >= outer.begin && inner.end <= outer.end; }

template <class Item>
std::uint32_t end_of(const Item& item) {
  return (item.metadata != nullptr ? item.metadata->span : item.span).end;
}

void append_item(std::string& list, std::string_view item) { list.append(list.empty() ? "" : ", ").append(item); }

/// Rewrites the text of a base so that it means the same inside the class that extends it.
class Rewriter final : public syntax::Walker {
 public:
  Rewriter(Workspace& workspace, const Class& type) : workspace_(workspace), type_(type) {
    for (const auto& [given, base] : type.clocked_bases) {
      const auto stating = std::ranges::find_if(base->lineage.rbegin(), base->lineage.rend(),
                                                [](const Definition* part) { return !part->node->clocks.empty(); });
      if (stating == base->lineage.rend()) continue;
      for (std::size_t at = 0; at < std::min(given.size(), (*stating)->node->clocks.size()); ++at) {
        clock_names_.emplace((*stating)->node->clocks[at].name.text, given[at].name.text);
      }
    }
    for (const Definition* part : type.lineage) {
      if (part != type.definition) rewrite(*part);
    }
  }

  [[nodiscard]] std::string text(SourceSpan span) const {
    std::string text;
    for (auto edit = edits_.lower_bound(span.begin); edit != edits_.end() && edit->first < span.end; ++edit) {
      text.append(workspace_.files().text({span.begin, edit->first})).append(edit->second.text);
      span.begin = edit->second.end;
    }
    return text.append(workspace_.files().text(span));
  }

  /// What a base's clock is called in the class, which may have handed one of its own to that base.
  [[nodiscard]] std::string_view clock_name(std::string_view name) const {
    for (std::size_t steps = 0; steps < clock_names_.size() && clock_names_.contains(name); ++steps) {
      name = clock_names_.at(name);
    }
    return name;
  }

 private:
  struct Edit {
    std::uint32_t end = 0;
    std::string text;
  };

  void rewrite(const Definition& base) {
    base_ = &base;
    links_ = read_metadata(base.node->metadata)["_links"];
    indices_.clear();
    references_.clear();
    walk(*base.node);
    for (const syntax::Reference* reference : references_) {
      const syntax::Identifier& first = reference->parts[0].name;
      if (indices_.contains(first.text) || type_.find(first.symbol) != dyad::no_member) continue;
      if (rename_clock(first)) continue;
      std::vector<syntax::Identifier> parts;
      for (const syntax::Reference::Part& part : reference->parts) parts.push_back(part.name);
      qualify(parts);
    }
  }

  void replace(SourceSpan span, std::string text) { edits_[span.begin] = {span.end, std::move(text)}; }

  bool rename_clock(const syntax::Identifier& name) {
    const bool is_renamed = clock_names_.contains(name.text);
    if (is_renamed) replace(name.span, std::string(clock_name(name.text)));
    return is_renamed;
  }

  void qualify(syntax::List<syntax::Identifier> parts) {
    if (base_->scope == type_.definition->scope) return;
    const Lookup there = workspace_.lookup(parts, *base_->scope);
    if (there.definition == nullptr ||
        there.definition == workspace_.lookup(parts, *type_.definition->scope).definition) {
      return;
    }
    replace({parts[0].span.begin, parts[there.parts_used - 1].span.end}, there.definition->full_name());
  }

  void resolve_link(const syntax::Metadata* metadata) {
    if (metadata != nullptr && metadata->form == syntax::Metadata::Form::link) {
      const JsonText& value = links_[metadata->text];
      replace(metadata->span, std::string(value.text.starts_with('{') ? value.text : ""));
    }
  }

  void visit_declaration(const syntax::Declaration& declaration) override { resolve_link(declaration.metadata); }
  void visit_relation(const syntax::Relation& relation) override { resolve_link(relation.metadata); }
  void visit_name(const syntax::Name& name) override { qualify(name.parts); }
  void visit_reference(const syntax::Reference& reference) override { references_.push_back(&reference); }
  void visit_clock(const syntax::Clock& clock) override { rename_clock(clock.name); }
  void visit_generator(const syntax::Generator& generator) override { indices_.insert(generator.index.text); }

  Workspace& workspace_;
  const Class& type_;
  std::map<std::uint32_t, Edit> edits_;  ///< By where they begin.
  std::map<std::string_view, std::string_view> clock_names_;

  // Of the base at hand.
  const Definition* base_ = nullptr;
  JsonText links_;
  std::set<std::string_view> indices_;
  std::vector<const syntax::Reference*> references_;
};

class Merger {
 public:
  Merger(Workspace& workspace, dyad::ClassTable& classes, const Class& type)
      : files_(workspace.files()), classes_(classes), type_(type), rewriter_(workspace, type) {}

  std::string definition() {
    const syntax::Definition& node = *type_.definition->node;
    const SourceSpan above = preamble(node.span, node.doc, *type_.definition->file, files_);
    std::string text = fmt::format("{}{}\n", files_.text({above.begin, node.name.span.end}), clocks());
    for (const Member& member : type_.members) text += declaration(member);
    std::string relations = signal_equations_;
    for (const Definition* part : type_.lineage) {
      const syntax::List<syntax::Relation> list = part->node->relations;
      if (list.empty()) continue;
      const SourceSpan span{part->node->relations_keyword.end, end_of(list.back())};
      relations += fmt::format("{}{}\n", rewriter_.text(span), comment_after(span.end, *part->file));
    }
    if (!relations.empty()) text += "relations " + relations;
    if (node.metadata != nullptr) text += fmt::format("metadata {}\n", node.metadata->text);
    return text + "end\n";
  }

 private:
  /// All the modifications of one name, merged.
  struct Setting {
    bool is_final = false;
    syntax::Binding binding;
    std::string arguments;
  };

  [[nodiscard]] std::string clocks() const {
    std::string list;
    std::set<std::string_view> names;
    for (auto part = type_.lineage.rbegin(); part != type_.lineage.rend(); ++part) {
      for (const syntax::Clock& clock : (*part)->node->clocks) {
        const std::string_view name =
            *part == type_.definition ? clock.name.text : rewriter_.clock_name(clock.name.text);
        if (!names.insert(name).second) continue;
        using enum syntax::Clock::Direction;
        append_item(list, fmt::format("{}{}{}{}",
                                      clock.direction == none    ? ""
                                      : clock.direction == input ? "input "
                                                                 : "output ",
                                      name, clock.base.parts.empty() ? "" : " extends ", clock.base.text()));
      }
    }
    return list.empty() ? "" : fmt::format("@[{}]", list);
  }

  [[nodiscard]] std::string_view comment_after(std::uint32_t offset, const syntax::File& file) const {
    const auto next = std::ranges::lower_bound(file.comments, offset, {}, &SourceSpan::begin);
    if (next == file.comments.end()) return {};
    const bool is_beside = files_.text({offset, next->begin}).find_first_not_of(" \t") == std::string_view::npos;
    return is_beside ? files_.text({offset, next->end}) : "";
  }

  std::string declaration(const Member& member) {
    const syntax::Declaration& declared = *member.declaration;
    const syntax::File& file = *(*std::ranges::find_if(type_.lineage, [&](const Definition* part) {
                                  return is_within(declared.span, part->node->span);
                                }))->file;
    const bool is_modified = member.modifiers.size() > (member.own != nullptr ? 1U : 0U);
    return fmt::format("{}{}{}{}\n", files_.text(preamble(declared.span, declared.doc, file, files_)),
                       is_modified ? modified(member) : rewriter_.text(declared.span),
                       rewriter_.text({declared.span.end, end_of(declared)}), comment_after(end_of(declared), file));
  }

  std::string modified(const Member& member) {
    const syntax::Declaration& declared = *member.declaration;
    const dyad::Type& type = classes_.type_of(member);
    const bool is_part = type.kind >= dyad::TypeKind::connector;
    std::string text = is_part ? modified_instance(member) : modified_value(member, type);
    if (declared.condition != nullptr) text += " if " + rewriter_.text(declared.condition->span);
    return text;
  }

  std::string modified_value(const Member& member, const dyad::Type& type) {
    const syntax::Declaration& declared = *member.declaration;
    Layers layers = member.modifiers;
    if (type.kind == dyad::TypeKind::record) drop_below_value(layers);
    const Setting setting = merge(layers);
    if (declared.creation != nullptr) return signal(declared, setting);
    const syntax::Type& written = *declared.type;
    std::string dimensions;
    for (const syntax::Expr* extent : written.dimensions) append_item(dimensions, rewriter_.text(extent->span));
    std::string clock_list;
    for (const syntax::Clock& clock : declared.clocks) append_item(clock_list, rewriter_.text(clock.name.span));
    const bool becomes_final = setting.is_final && !declared.is_final && declared.kind != DeclarationKind::instance;
    const std::uint32_t name_end = written.function != nullptr ? written.span.end : written.name.span.end;
    return fmt::format("{}{}{}{}{}{}", becomes_final ? "final " : "", rewriter_.text({declared.span.begin, name_end}),
                       enclosed("(", setting.arguments, ")"), enclosed("[", dimensions, "]"),
                       enclosed("@[", clock_list, "]"), binding(setting.binding));
  }

  /// A signal has no place for a binding: its start values become attributes, and its value an equation.
  std::string signal(const syntax::Declaration& declared, Setting setting) {
    const auto& [value, initial, guess] = setting.binding;
    if (initial != nullptr) append_item(setting.arguments, "initial = " + rewriter_.text(initial->span));
    if (guess != nullptr) append_item(setting.arguments, "guess = " + rewriter_.text(guess->span));
    if (value != nullptr && files_.text(value->span) != "missing") {
      signal_equations_ += fmt::format("\n{} = {}\n", declared.name.text, rewriter_.text(value->span));
    }
    return instance(declared, rewriter_.text(declared.creation->name.span), setting.arguments);
  }

  std::string modified_instance(const Member& member) {
    const syntax::Declaration& declared = *member.declaration;
    Layers layers = member.modifiers;
    const syntax::Call* replacement = drop_below_value(layers);
    if (replacement != nullptr) layers.push_back(&classes_.modifier_of(*replacement, *layers.back()));
    const SourceSpan name = replacement != nullptr         ? replacement->callee_span
                            : declared.creation != nullptr ? declared.creation->name.span
                                                           : declared.type->name.span;
    return instance(declared, rewriter_.text(name), merge(layers).arguments);
  }

  [[nodiscard]] std::string instance(const syntax::Declaration& declared, std::string_view name,
                                     std::string_view arguments) const {
    const syntax::Creation creation = declared.creation != nullptr ? *declared.creation : syntax::Creation{};
    std::string clock_list;
    for (const syntax::Clock& clock : creation.clocks) append_item(clock_list, rewriter_.text(clock.name.span));
    std::string text = fmt::format("{}{}({})", name, enclosed("@[", clock_list, "]"), arguments);
    if (!creation.generators.empty()) {
      text =
          fmt::format("[{} for {}", text, rewriter_.text({creation.generators[0].index.span.begin, creation.span.end}));
    }
    const std::uint32_t head_end = declared.type != nullptr ? declared.type->span.end : declared.name.span.end;
    return fmt::format("{} = {}", rewriter_.text({declared.span.begin, head_end}), text);
  }

  /// A value for a whole component or struct hides all that was set further in. Returns it, if it is a call.
  static const syntax::Call* drop_below_value(Layers& layers) {
    const auto whole = std::ranges::find_if(layers, [](const Modifier* m) { return m->binding.value != nullptr; });
    if (whole == layers.end()) return nullptr;
    layers.erase(whole + 1, layers.end());
    return layers.back()->binding.value->as<syntax::Call>();
  }

  static std::string enclosed(std::string_view open, std::string_view list, std::string_view close) {
    return list.empty() ? "" : fmt::format("{}{}{}", open, list, close);
  }

  [[nodiscard]] std::string binding(const syntax::Binding& parts) const {
    std::string text;
    if (parts.value != nullptr) text += " " + rewriter_.text(parts.value->span);
    if (parts.initial != nullptr) text += " initial " + rewriter_.text(parts.initial->span);
    if (parts.guess != nullptr) text += " guess " + rewriter_.text(parts.guess->span);
    return text.empty() ? "" : " =" + text;
  }

  /// For the value and for each attribute, the outermost wins; `x = initial 0` and `x(initial = 0)` are one attribute.
  [[nodiscard]] Setting merge(const Layers& layers) const {
    Setting setting;
    syntax::Binding& parts = setting.binding;
    std::map<std::string, Layers> children;
    for (const Modifier* layer : layers) {
      setting.is_final = setting.is_final || layer->is_final;
      if (parts.value == nullptr) parts.value = layer->binding.value;
      if (parts.initial == nullptr && !children.contains("initial")) parts.initial = layer->binding.initial;
      if (parts.guess == nullptr && !children.contains("guess")) parts.guess = layer->binding.guess;
      for (const Modifier& child : layer->children) {
        const std::string name = target_of(child);
        const bool is_hidden =
            (name == "initial" && parts.initial != nullptr) || (name == "guess" && parts.guess != nullptr);
        if (!is_hidden) children[name].push_back(&child);
      }
    }
    std::vector<const Layers*> in_order;
    in_order.reserve(children.size());
    for (const auto& [name, own] : children) in_order.push_back(&own);
    std::ranges::sort(in_order, {}, [&](const Layers* own) { return position_of(*own->back()); });
    for (const Layers* own : in_order) {
      const Setting child = merge(*own);
      const std::string rest = enclosed("(", child.arguments, ")") + binding(child.binding);
      if (rest.empty()) continue;
      append_item(setting.arguments,
                  fmt::format("{}{}{}", child.is_final ? "final " : "", target_of(*own->front()), rest));
    }
    return setting;
  }

  /// `cells[2]`
  [[nodiscard]] std::string target_of(const Modifier& modifier) const {
    std::string subscripts;
    for (const syntax::Expr* subscript : modifier.subscripts) append_item(subscripts, rewriter_.text(subscript->span));
    return std::string(modifier.name.text) + enclosed("[", subscripts, "]");
  }

  /// Bases first, and then as they are written.
  [[nodiscard]] std::pair<std::ptrdiff_t, std::uint32_t> position_of(const Modifier& modifier) const {
    const auto owner = std::ranges::find_if(
        type_.lineage, [&](const Definition* part) { return is_within(modifier.span, part->node->span); });
    return {owner - type_.lineage.begin(), modifier.name.span.begin};
  }

  const SourceFiles& files_;
  dyad::ClassTable& classes_;
  const Class& type_;
  Rewriter rewriter_;
  std::string signal_equations_;
};

}  // namespace

SourceSpan preamble(SourceSpan item, syntax::Doc doc, const syntax::File& file, const SourceFiles& files) {
  std::uint32_t begin = doc.empty() ? item.begin : doc.front().span.begin;
  for (auto next = std::ranges::lower_bound(file.comments, begin, {}, &SourceSpan::begin);
       next != file.comments.begin(); --next) {
    const SourceSpan comment = next[-1];
    std::string_view gap = files.text({comment.end, begin});
    gap.remove_prefix(gap.starts_with("\r\n") ? 2 : 1);
    if (gap.find_first_not_of(" \t") != std::string_view::npos) break;
    const SourceLocation place = *files.locate(comment.begin);
    if (place.line_text.find_first_not_of(" \t") != place.byte_in_line) break;
    begin = comment.begin;
  }
  return {begin, item.begin};
}

std::string own_source(const Definition& definition, const SourceFiles& files) {
  const syntax::Definition& node = *definition.node;
  return canonical(
      std::string(files.text({preamble(node.span, node.doc, *definition.file, files).begin, node.span.end})));
}

std::optional<std::string> flat_source(Workspace& workspace, const Definition& definition, Diagnostics& diags) {
  const auto is_base = [](const syntax::Declaration& member) { return member.kind == DeclarationKind::extends; };
  if (std::ranges::none_of(definition.node->declarations, is_base)) return own_source(definition, workspace.files());
  const NameTree names;
  Reporter report(diags, workspace.files(), names);
  dyad::ClassTable classes(workspace, report);
  std::string text;
  report.succeeds([&] {
    const Class& type = classes.class_of(definition, definition.node->name.span);
    for (const Member& member : type.members) {
      const auto is_for_element = [](const Modifier* layer) { return !layer->subscripts.empty(); };
      const auto found = std::ranges::find_if(member.modifiers, is_for_element);
      // A declaration has no way to say that.
      if (found != member.modifiers.end())
        report.unsupported((*found)->span, "merging a base with a modification of one element");
    }
    text = Merger(workspace, classes, type).definition();
  });
  if (!report.complete()) return std::nullopt;
  return canonical(std::move(text));
}

}  // namespace couplet::format
