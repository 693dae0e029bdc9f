#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "compiler/dyad/library/file_system.h"
#include "compiler/support/counted.h"
#include "tools/common/text.h"
#include "tools/couplet/session.h"
#include "tools/doc/site.h"
#include "tools/modelica_doc/site.h"

namespace couplet::cli {
namespace {

struct DocOptions {
  std::vector<std::string> paths;
  std::vector<std::string> library_paths;
  std::string folder = "site";
};

/// A folder of libraries stands for each of them, and for any loose files beside them.
std::vector<std::string> documented_paths(const std::string& path) {
  if (!library::is_folder(path) || library::is_library(path)) return {path};
  Diagnostics left_to_workspace;
  const library::FolderListing listing = library::list_folder(path, left_to_workspace);
  std::vector<std::string> paths;
  for (const std::string& name : listing.folders) {
    if (std::string inner = library::join_path(path, name); library::is_library(inner))
      paths.push_back(std::move(inner));
  }
  if (paths.empty() || !listing.sources.empty()) paths.push_back(path);
  return paths;
}

std::vector<std::string> bundled_paths() {
  std::vector<std::string> paths{find_bundled_libraries()};
  const std::string examples = library::join_path(library::parent_path(paths[0]), "examples");
  if (!paths[0].empty() && library::is_folder(examples)) paths.push_back(examples);
  return paths;
}

void print_pages(std::size_t pages, const DocOptions& options) {
  print(fmt::format("Wrote {}: {}\n", counted(pages, "page"), library::join_path(options.folder, "index.html")));
}

/// The files are read anew, since the session has passed over their documentation.
ExitStatus document_modelica(Session& session, const DocOptions& options) {
  modelica::Libraries libraries(session.workspace().modelica().folders(), session.files, session.diags,
                                modelica::syntax::Annotations::for_pages);
  for (const std::string& path : options.paths) {
    if (!modelica::holds_modelica(path))
      throw UsageError(fmt::format("one site cannot hold both Modelica and `{}`, which is Dyad", path));
  }
  if (!std::ranges::all_of(options.paths, [&](const std::string& path) { return libraries.open(path); }))
    return session.finish(ExitStatus::wrong_input);
  const std::size_t pages = modelica_doc::write_site(libraries, options.folder);
  const bool is_clean = session.report();
  print_pages(pages, options);
  return is_clean ? ExitStatus::done : ExitStatus::wrong_input;
}

ExitStatus document(const DocOptions& options) {
  std::list<Options> places;
  std::vector<std::string> library_paths = options.library_paths;
  for (const std::string& given : options.paths.empty() ? bundled_paths() : options.paths) {
    for (const std::string& path : documented_paths(given)) {
      places.push_back({.path = path});
      if (library::is_library(path)) library_paths.push_back(path);
    }
  }

  std::list<Session> sessions;
  doc::Index index;
  bool is_clean = true;
  for (Options& place : places) {
    place.library_paths = library_paths;
    Session& session = sessions.emplace_back(place);
    if (!session.is_open()) return session.finish(ExitStatus::wrong_input);
    if (session.workspace().is_modelica()) return document_modelica(session, options);
    index.add(session.workspace(), session.workspace().definitions(), session.diags);
    is_clean = session.report() && is_clean;
  }
  if (index.entries().empty() && !is_clean) return ExitStatus::wrong_input;
  index.finish();
  const std::size_t pages = doc::write_site(index, options.folder, sessions.back().diags);
  sessions.back().report();
  print_pages(pages, options);
  return is_clean ? ExitStatus::done : ExitStatus::wrong_input;
}

void declare_doc(Flags& flags, DocOptions& options) {
  flags.several("PATH", options.paths,
                "Libraries, folders of them, or .dyad or .mo files (default all that is bundled)");
  flags.value("-L", "DIR", "Add a library, or a folder of libraries; repeats",
              [&](Text text) { options.library_paths.push_back(text); });
  flags.value("-o,--output", "DIR", "The folder to write (default site)", [&](Text text) { options.folder = text; });
}

const Command doc_command("doc", "Write the documentation of libraries as a static site", declare_doc, document);

}  // namespace
}  // namespace couplet::cli
