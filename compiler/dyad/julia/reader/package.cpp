#include "compiler/dyad/julia/reader/package.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "compiler/dyad/library/file_system.h"
#include "compiler/support/limits.h"
#include "compiler/support/utf8.h"

namespace couplet::julia {
namespace {

/// Of one package. A file may be included in many modules, so links and includes can multiply.
constexpr std::size_t most_files = 4096;
/// Imports of imports. Modules may use each other, so the search needs an end.
constexpr std::size_t longest_import_chain = 4;

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

/// The path in `include("a.jl")` or `include(joinpath(@__DIR__, "a.jl"))`, from the folder of the file; else empty.
std::string included_path(Tokens statement) {
  std::filesystem::path path;
  for (const Token& token : statement) {
    if (token.kind == TokenKind::string && token.text.find_first_of("$\\") == std::string_view::npos) {
      path /= token.text.substr(1, token.text.size() - 2);
    } else if (!is_among(token.text, {"include", "joinpath", "@__DIR__", "(", ")", ",", "\n"})) {
      return {};
    }
  }
  return path;
}

Binding& bind(Module& module, const std::string& name) {
  return module.bindings.try_emplace(name, Binding{name, &module}).first->second;
}

}  // namespace

Package::Package(Workspace& workspace, const Library& owner)
    : library(owner), workspace_(workspace), root_(&submodule(modules_.emplace_back(Module{this}), owner.name)) {
  read_file(library::join_path(owner.root, fmt::format("src/{}.jl", owner.name)), *root_, 0, {});
  read_file(library::join_path(owner.root, "dyad/module.jl"), *root_, 1, {});
  read_folder(library::join_path(owner.root, "dyad"), root_->parent, owner.name, 0);
  mark_what_loading_may_change();
}

Module& Package::submodule(Module& parent, const std::string& name) {
  Binding& binding = bind(parent, name);
  if (binding.module == nullptr) binding.module = &modules_.emplace_back(Module{this, &parent});
  return *binding.module;
}

void Package::read_folder(const std::string& path, Module* parent, const std::string& name, std::size_t depth) {
  if (depth > limits::folder_depth || !read_.emplace(nullptr, library::real_path(path)).second) return;
  Module& module = submodule(*parent, name);
  read_file(library::join_path(path, "definitions.jl"), module, 1, {});
  Diagnostics ignored;
  for (const std::string& inner : library::list_folder(path, ignored).folders) {
    read_folder(library::join_path(path, inner), &module, inner, depth + 1);
  }
}

void Package::read_file(const std::string& path, Module& outermost, std::size_t depth, SourceSpan cause) {
  const auto give_up = [&](SourceSpan span, std::string construct) {
    if (!damage) damage = Refusal{span, std::move(construct)};
  };
  if (!is_file(path)) {
    if (cause.known()) give_up(cause, "an `include`, whose file is not there");
    return;
  }
  if (!read_.emplace(&outermost, library::real_path(path)).second) return;
  if (depth > limits::folder_depth || files_.size() == most_files) {
    give_up(cause, fmt::format("more than {} files, or {} inside one another", most_files, limits::folder_depth));
    return;
  }
  Diagnostics ignored;
  const SourceFile* file = workspace_.load_data(path, ignored);
  if (file == nullptr || valid_utf8_length(file->text) < file->text.size() ||
      file->text.find('\0') != std::string::npos) {
    give_up(cause, fmt::format("`{}`, which cannot be read as UTF-8 text", path));
    return;
  }
  std::vector<Module*> open{&outermost};
  for (const Item& item : outline(files_.emplace_back(tokenize(file->text, file->begin)))) {
    Module& module = *open.back();
    switch (item.kind) {
      case Item::Kind::module:
        open.push_back(depth == 0 && open.size() == 1 ? root_ : &submodule(module, item.names[0]));
        break;
      case Item::Kind::module_end: open.pop_back(); break;
      case Item::Kind::include:
        if (const std::string name = included_path(item.tokens); name.empty()) {
          give_up(item.tokens[0].span, "an `include`, whose path is computed");
        } else if (!name.starts_with("generated/") && name.find("/generated/") == std::string::npos) {
          read_file((std::filesystem::path(library::parent_path(path)) / name).lexically_normal(), module, depth + 1,
                    item.tokens[0].span);
        }
        break;
      case Item::Kind::import: add_imports(item, module); break;
      case Item::Kind::export_:
        for (const Token& token : item.tokens) module.exports.insert(canonical(token.text));
        break;
      case Item::Kind::unclosed: give_up(item.tokens[0].span, "a statement that is never closed"); break;
      default: add_definition(item, module);
    }
  }
}

void Package::add_imports(const Item& item, Module& module) {
  Module::Path source;  // what stands before `:`
  Module::Path path;
  std::string alias;
  const auto finish = [&] {
    if (path.empty()) return;
    if (source.empty() && item.tokens[0].is("using")) module.used.push_back(path);
    path.insert(path.begin(), source.begin(), source.end());
    module.imports[alias.empty() ? path.back() : alias] = path;
    path.clear();
    alias.clear();
  };
  for (std::size_t at = 1; at < item.tokens.size(); ++at) {
    const Token& token = item.tokens[at];
    if (token.is(":")) {
      source = std::exchange(path, {});
    } else if (token.is(",")) {
      finish();
    } else if (token.is("as") && at + 1 < item.tokens.size()) {
      alias = canonical(item.tokens[++at].text);
    } else if (is_among(token.text, {".", "..", "..."})) {
      if (path.empty() || path.back().empty()) path.resize(path.size() + token.text.size());
    } else if (token.kind != TokenKind::newline) {
      path.push_back(canonical(token.text));
    }
  }
  finish();
}

void Package::add_definition(const Item& item, Module& module) {
  const SourceSpan span = item.tokens[0].span;
  const auto is_mutating = [](const Token& token) {
    return token.kind == TokenKind::name && token.text.ends_with('!');
  };
  if (item.kind == Item::Kind::other || item.names[0] == "__init__" ||
      (item.kind == Item::Kind::constant && std::ranges::any_of(item.tokens, is_mutating))) {
    effects_.push_back(item.tokens);
  }
  for (std::size_t at = 1; at + 1 < item.tokens.size(); ++at) {
    if (!item.tokens[at].is("global")) continue;
    for (std::size_t k = at + 1; k < item.tokens.size() && (k == at + 1 || item.tokens[k - 1].is(",")); k += 2) {
      const std::string name = canonical(item.tokens[k].text);
      bind(module, name).obstacle = {item.tokens[k].span, fmt::format("this assignment to the global `{}`", name)};
    }
  }
  for (const std::string& name : item.names) {
    Binding& binding = bind(module, name);
    if (item.kind == Item::Kind::other) {
      binding.obstacle = {span, fmt::format("this statement, which may define `{}`", name)};
    } else if (item.kind == Item::Kind::method) {
      binding.methods.push_back(item);
      if (!item.is_qualified && !module.imports.contains(name)) continue;
      binding.extends_foreign = true;
      extensions_.emplace(name, &binding);
    } else if (binding.declaration) {
      binding.obstacle = {span, fmt::format("this second definition of `{}`", name)};
    } else {
      binding.declaration = item;
    }
  }
}

// This goes by names alone, in all modules alike, so it errs on the side of refusing.
void Package::mark_what_loading_may_change() {
  std::multimap<std::string, Binding*> named;
  for (Module& module : modules_) {
    for (auto& [name, binding] : module.bindings) named.emplace(name, &binding);
  }
  for (const auto& [name, binding] : named) {
    if (!binding->extends_foreign) continue;
    for (auto [other, end] = named.equal_range(name); other != end; ++other) {
      if (other->second == binding || other->second->obstacle) continue;
      other->second->obstacle = {binding->methods[0].tokens[0].span,
                                 fmt::format("methods of `{}` from two modules", name)};
    }
  }
  std::vector<std::pair<Tokens, SourceSpan>> pending;
  pending.reserve(effects_.size());
  for (const Tokens effect : effects_) pending.emplace_back(effect, effect[0].span);
  while (!pending.empty()) {
    const auto [code, cause] = pending.back();
    pending.pop_back();
    for (const Token& token : code) {
      if (token.kind != TokenKind::name) continue;
      for (auto [entry, end] = named.equal_range(canonical(token.text)); entry != end; ++entry) {
        Binding& binding = *entry->second;
        if (binding.mutation || (binding.declaration && binding.declaration->tokens[0].span == cause)) continue;
        binding.mutation = {cause, fmt::format("this statement, which may change `{}`", binding.name)};
        for (const Item& method : binding.methods) pending.emplace_back(method.tokens, cause);
        if (binding.declaration) pending.emplace_back(binding.declaration->tokens, cause);
      }
    }
  }
}

const Module& Package::module_of(const Namespace& folder) const {
  const Module* module = root_;
  for (std::size_t dot = folder.name.find('.'); dot != std::string::npos;) {
    const std::size_t begin = dot + 1;
    dot = folder.name.find('.', begin);
    const auto inner = module->bindings.find(std::string_view(folder.name).substr(begin, dot - begin));
    if (inner == module->bindings.end() || inner->second.module == nullptr) break;
    module = inner->second.module;
  }
  return *module;
}

const Binding* Package::follow(const Module& from, const Module::Path& path, std::size_t depth) const {
  const Module* module = path[0].empty() ? &from : root_->parent;
  const Binding* found = nullptr;
  for (std::size_t at = path[0].empty() ? 1 : 0; at < path.size(); ++at) {
    if (module == nullptr) return nullptr;
    found = path[at].empty() ? nullptr : find(*module, path[at], depth + 1);
    module = path[at].empty() ? module->parent : found != nullptr ? found->module : nullptr;
  }
  return found;
}

const Binding* Package::find(const Module& module, std::string_view name, std::size_t depth) const {
  if (const auto own = module.bindings.find(name); own != module.bindings.end()) return &own->second;
  if (name == library.name) return &root_->parent->bindings.begin()->second;
  if (depth >= longest_import_chain) return nullptr;
  if (const auto path = module.imports.find(name); path != module.imports.end())
    return follow(module, path->second, depth);
  for (const Module::Path& path : module.used) {
    const Binding* source = depth == 0 ? follow(module, path, depth) : nullptr;
    if (source == nullptr || source->module == nullptr || !source->module->exports.contains(name)) continue;
    if (const Binding* found = find(*source->module, name, depth + 1)) return found;
  }
  return nullptr;
}

}  // namespace couplet::julia
