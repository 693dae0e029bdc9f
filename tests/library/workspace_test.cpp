#include "compiler/dyad/library/workspace.h"

#include <doctest/doctest.h>

#include <filesystem>

#include "compiler/support/limits.h"
#include "compiler/support/render_diagnostic.h"
#include "tests/harness/scratch_folder.h"

namespace couplet {
namespace {

namespace fs = std::filesystem;

/// A scratch folder with a small base library under `bundled/`.
class Project {
 public:
  Project() {
    library("bundled/Dyad", "Dyad");
    write("bundled/Dyad/dyad/types.dyad", "type Mass = Real\ntype Length = Real");
  }

  void write(const std::string& path, std::string_view text) const { scratch.write(path, text); }
  void library(const std::string& path, const std::string& name, const std::string& more = "") const {
    write(path + "/Project.toml", "name = \"" + name + "\"\n" + more);
    fs::create_directories(root / path / "dyad");
  }
  bool open(const std::string& path, const std::vector<std::string>& libraries = {}) {
    WorkspaceOptions options{root / path, {}, root / "bundled"};
    for (const std::string& folder : libraries) {
      options.library_paths.push_back(root / folder);
    }
    workspace = Workspace::open(options, files, diags);
    return workspace.has_value();
  }

  /// The full name of what `name` means inside the definition `user`, or "none".
  std::string resolve(std::string_view user, std::string name) {
    const Definition* from = workspace->select(user);
    REQUIRE_MESSAGE(from != nullptr, messages());
    std::vector<syntax::Identifier> parts;
    for (const auto& part : workspace->parse_expression("name", std::move(name))->as<syntax::Reference>()->parts) {
      parts.push_back(part.name);
    }
    const Definition* found = workspace->resolve({parts}, *from->scope);
    return found != nullptr ? found->full_name() : "none";
  }
  [[nodiscard]] std::string messages() const { return render_diagnostics(diags, files); }
  /// Checks the messages since the last call.
  void check_said(const std::string& code, std::string_view text = "") {
    CHECK_MESSAGE(messages().find('[' + code + ']') != std::string::npos, messages());
    CHECK_MESSAGE(messages().find(text) != std::string::npos, messages());
    diags.clear();
  }

  harness::ScratchFolder scratch;
  fs::path root = scratch.path();
  SourceFiles files;
  Diagnostics diags;
  std::optional<Workspace> workspace;
};

class Plant : public Project {
 public:
  Plant() {
    library("plant", "Plant", "[dyad]\nkernel = \"3.1.0\"");
    write("plant/dyad/a.dyad", "component Top end\ncomponent Mass end\ncomponent Plant end");
    write("plant/dyad/Wet/b.dyad", "component Pump end\ncomponent Valve end\nenum Start = Cold | Warm");
    write("plant/dyad/Dry/c.dyad", "component Fan end\ncomponent Valve end");
  }
};

TEST_CASE_FIXTURE(Plant, "a bare name is sought in its folder, then in the base library") {
  REQUIRE(open("plant"));
  CHECK(resolve("Top", "Mass") == "Plant.Mass");
  CHECK(resolve("Top", "Dyad.Mass") == "Dyad.Mass");
  CHECK(resolve("Pump", "Mass") == "Dyad.Mass");
  CHECK(resolve("Top", "Plant.Wet.Pump") == "Plant.Wet.Pump");
  CHECK(resolve("Top", "Plant") == "Plant.Plant");
  CHECK(messages() == "");
}

TEST_CASE_FIXTURE(Plant, "a name that means nothing gets a way out") {
  REQUIRE(open("plant"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Lenght", "did you mean `Length`?"},
      {"Float64", "write `Real`"},
      {"Pump", "`Plant.Wet.Pump`"},
      {"Plant.Pump", "did you mean `Plant.Wet.Pump`?"},
      {"Plant.Wet.Pmup", "did you mean `Pump`?"},
      {"Plnat.Top", "did you mean `Plant`?"},
      {"Other.Thing", "`-L`"},
      {"Plant.Wet", "is a folder"},
      {"Plant.Top.x", "holds no definition `x`"},
  };
  for (const auto& [name, advice] : cases) {
    CHECK(resolve("Top", name) == "none");
    check_said("unknown-name", advice);
  }
}

TEST_CASE_FIXTURE(Plant, "a look-up stops at an enum, and is silent about an absent name") {
  REQUIRE(open("plant"));
  const Namespace& top = *workspace->select("Top")->scope;
  const std::vector<syntax::Identifier> parts{{.text = "Plant"}, {.text = "Wet"}, {.text = "Start"}, {.text = "Cold"}};
  CHECK(workspace->lookup(parts, top).parts_used == 3);
  CHECK(workspace->lookup({&parts[3], 1}, top).definition == nullptr);
  CHECK(messages() == "");
}

TEST_CASE_FIXTURE(Plant, "the command line may shorten a name while it stays unique") {
  REQUIRE(open("plant"));
  CHECK(workspace->select("Dry.Valve")->full_name() == "Plant.Dry.Valve");
  CHECK(workspace->select("Dyad.Length")->full_name() == "Dyad.Length");
  CHECK(workspace->select("Valve") == nullptr);
  check_said("ambiguous-name", "`Plant.Dry.Valve`, `Plant.Wet.Valve`");
  CHECK(workspace->select("pump") == nullptr);
  check_said("unknown-name", "did you mean `Pump`?");
  CHECK(workspace->select("") == nullptr);
  check_said("unknown-name", "it defines `Top`");
}

TEST_CASE_FIXTURE(Plant, "a file sees its library, and a loose file no neighbour") {
  REQUIRE(open("plant/dyad/Wet/b.dyad"));
  CHECK(workspace->definitions().size() == 3);
  CHECK(resolve("Valve", "Valve") == "Plant.Wet.Valve");
  CHECK(resolve("Pump", "Plant.Dry.Fan") == "Plant.Dry.Fan");

  write("plant/examples/x.dyad", "component X end");
  write("plant/examples/y.dyad", "component Y end");
  REQUIRE(open("plant/examples/x.dyad"));
  CHECK(resolve("X", "Plant.Top") == "Plant.Top");
  CHECK(resolve("X", "Y") == "none");
  check_said("unknown-name", "give their folder");
  REQUIRE(open("plant/examples"));
  CHECK(resolve("X", "Y") == "Y");
}

TEST_CASE_FIXTURE(Plant, "imports") {
  write("use/a.dyad", "using Plant.Wet\nimport Plant.Dry\nusing Plant: Mass\ncomponent U end");
  write("both.dyad", "using Plant.Wet\nusing Plant.Dry\nusing Plant: Absent\ncomponent U end");
  REQUIRE(open("use", {"plant"}));
  CHECK(resolve("U", "Valve") == "Plant.Wet.Valve");
  CHECK(resolve("U", "Dry.Fan") == "Plant.Dry.Fan");
  CHECK(resolve("U", "Mass") == "Plant.Mass");
  CHECK(messages() == "");
  CHECK(resolve("U", "Fan") == "none");

  REQUIRE(open("both.dyad", {"plant"}));
  CHECK(resolve("U", "Pump") == "Plant.Wet.Pump");
  check_said("unknown-name", "`Plant` has no `Absent`");
  CHECK(resolve("U", "Valve") == "none");
  check_said("ambiguous-name");
}

TEST_CASE_FIXTURE(Project, "the first library of a name hides the others") {
  for (const auto& [folder, name] : {std::pair{"bundled/Lib", "Bundled"}, {"one", "One"}, {"many/two", "Two"}}) {
    library(folder, "Lib");
    write(std::string(folder) + "/dyad/a.dyad", std::string("component ") + name + " end");
  }
  write("m.dyad", "component M end");
  REQUIRE(open("m.dyad"));
  CHECK(resolve("M", "Lib.Bundled") == "Lib.Bundled");
  REQUIRE(open("m.dyad", {"many", "one"}));
  CHECK(resolve("M", "Lib.Two") == "Lib.Two");
  CHECK(resolve("M", "Lib.One") == "none");
  CHECK(resolve("M", "Lib.Bundled") == "none");
  REQUIRE(open("one", {"many"}));
  CHECK(resolve("One", "Lib.One") == "Lib.One");
}

TEST_CASE_FIXTURE(Project, "the kernel gives the dialect") {
  write("lib/dyad/a.dyad", "component A end");
  for (const auto& [more, dialect] : {std::pair{"", Dialect::a},
                                      {"[dyad]\nkernel = \"2.0.0\"", Dialect::b},
                                      {"[dyad]\r\nkernel = \"10.1\"\r\n", Dialect::c}}) {
    library("lib", "Lib", more);
    REQUIRE(open("lib"));
    CHECK(workspace->select("A")->library().dialect == dialect);
  }
}

TEST_CASE_FIXTURE(Plant, "an error stops only what needs its file") {
  write("plant/dyad/broken.dyad", "component Broken\n  variable x\nend");
  write("plant/dyad/twice.dyad", "component Mass end");
  write("plant/dyad/hidden.dyad", "model Hidden end");
  REQUIRE(open("plant"));
  CHECK(resolve("Top", "Plant.Wet.Pump") == "Plant.Wet.Pump");
  CHECK(messages() == "");
  CHECK(resolve("Top", "Broken") == "none");
  CHECK(resolve("Top", "Broken") == "none");
  CHECK(diags.error_count() == 1);
  check_said("syntax", "broken.dyad:2:");
  CHECK(resolve("Top", "Mass") == "none");
  check_said("duplicate-name", "defined twice");
  CHECK(resolve("Top", "Hidden") == "none");
  check_said("syntax", "write `component`");
  CHECK(workspace->definitions().size() == 7);
}

TEST_CASE_FIXTURE(Plant, "a path of no use is refused") {
  CHECK_FALSE(open("absent.dyad"));
  check_said("cannot-read", "No such file");
  CHECK_FALSE(open("plant/dyad/absent.dyad"));
  check_said("cannot-read", "No such file");
  write("empty/._a.dyad", "junk");
  CHECK_FALSE(open("empty"));
  check_said("no-sources", "holds no `.dyad` or `.mo` file");
  CHECK_FALSE(open("plant", {"empty"}));
  check_said("no-library", "is not a library");
  write("huge.dyad", "");
  fs::resize_file(root / "huge.dyad", limits::file_bytes + 1);
  CHECK_FALSE(open("huge.dyad"));
  check_said("limit");
  write("plant/Project.toml", "name = \"Plant\"\nversion 1");
  CHECK_FALSE(open("plant"));
  check_said("project", "Project.toml:2:");
}

TEST_CASE_FIXTURE(Plant, "a link back up the tree is followed once") {
  fs::create_directory_symlink("..", root / "plant/dyad/Wet/Up");
  REQUIRE(open("plant"));
  CHECK(workspace->check_syntax() == 3);
  CHECK(messages() == "");
}

TEST_CASE_FIXTURE(Project, "of a bundled library, only the files in use are read") {
  library("bundled/Lib", "Lib");
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    const std::string name = std::string(1, letter) + "Part";
    write("bundled/Lib/dyad/" + name + ".dyad", "component " + name + " end");
  }
  workspace = Workspace::of_text("m", "component M end", root / "bundled", files, diags);
  CHECK(resolve("M", "Lib.QPart") == "Lib.QPart");
  CHECK(resolve("Lib.QPart", "Length") == "Dyad.Length");
  std::vector<std::string> parts_read;
  for (const SourceFile& file : files.all()) {
    if (file.path.ends_with("Part.dyad")) {
      parts_read.push_back(fs::path(file.path).filename());
    }
  }
  CHECK(parts_read == std::vector<std::string>{"QPart.dyad"});
}

TEST_CASE("each bundled definition lies in a file where a look-up will find it") {
  SourceFiles files;
  Diagnostics diags;
  auto workspace = Workspace::open({.path = COUPLET_SOURCE_DIR "/stdlib"}, files, diags);
  REQUIRE(workspace.has_value());
  const std::vector<const Definition*> all = workspace->definitions();
  CHECK(render_diagnostics(diags, files) == "");
  CHECK(all.size() > 100);
  for (const Definition* definition : all) {
    const fs::path path = files.locate(definition->node->span.begin)->file->path;
    CHECK_MESSAGE(files.locate(definition->node->span.begin)->column == 1, path.string());
    const std::string stem = path.stem();
    if (stem[0] >= 'A' && stem[0] <= 'Z') {
      CHECK_MESSAGE(definition->node->name.text.starts_with(stem), path.string());
    }
    const Library& library = definition->library();
    CHECK(fs::path(library.root).filename().string() == library.name);
  }
}

}  // namespace
}  // namespace couplet
