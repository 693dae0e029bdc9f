#include "tools/export/model_description.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "compiler/data/units.h"
#include "runtime/results/result_text.h"

namespace couplet::exchange {
namespace {

using runtime::Signal;
using Role = Signal::Role;
using Type = Signal::Type;

bool is_word_character(unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); }

/// Whether the name follows FMI's structured naming convention, by which importers show the variables as a tree.
bool is_structured(const Signal& signal) {
  return std::ranges::all_of(signal.name,
                             [](char c) { return is_word_character(c) || std::string_view(".[,]").find(c) < 4; });
}

void set(pugi::xml_node node, const char* attribute, const std::string& text) {
  if (!text.empty()) node.append_attribute(attribute) = runtime::xml_characters(text).c_str();
}
void set(pugi::xml_node node, const char* attribute, double number) { set(node, attribute, fmt::format("{}", number)); }

std::string without_margins(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \r\n") + 1 - first);
}

class DescriptionWriter {
 public:
  DescriptionWriter(const Contents& contents, FmiVersion version)
      : contents_(contents), serialized_(contents.serialized), is_3_(version == FmiVersion::three) {}

  std::string text() {
    pugi::xml_node declaration = document_.append_child(pugi::node_declaration);
    set(declaration, "version", "1.0");
    set(declaration, "encoding", "UTF-8");
    root_ = document_.append_child("fmiModelDescription");
    add_heading();
    add_units();
    pugi::xml_node categories = root_.append_child("LogCategories");
    for (const char* name : {"logStatusWarning", "logStatusError"})
      set(categories.append_child("Category"), "name", name);
    add_experiment();
    const pugi::xml_node variables = root_.append_child("ModelVariables");
    for (std::size_t reference = 0; reference < serialized_.signals.size(); ++reference)
      add_variable(variables, reference);
    add_structure();
    std::ostringstream stream;
    document_.save(stream, "  ");
    return std::move(stream).str();
  }

 private:
  [[nodiscard]] const NameTree& names() const { return contents_.model.compiled().flat().names; }

  [[nodiscard]] std::string unit_of(std::size_t reference) const {
    if (reference == 0) return "s";
    return serialized_.signals[reference].type == Type::real ? names().unit(contents_.origins[reference]) : "";
  }

  void add_heading() {
    set(root_, "fmiVersion", is_3_ ? "3.0" : "2.0");
    set(root_, "modelName", contents_.model.compiled().flat().name);
    set(root_, is_3_ ? "instantiationToken" : "guid", serialized_.token);
    set(root_, "description", without_margins(names().description(NameTree::root)));
    set(root_, "generationTool", "Couplet " COUPLET_VERSION);
    set(root_, "variableNamingConvention",
        std::ranges::all_of(serialized_.signals, is_structured) ? "structured" : "flat");
    const pugi::xml_node interface = root_.append_child("CoSimulation");
    set(interface, "modelIdentifier", model_identifier(contents_));
    set(interface, "canHandleVariableCommunicationStepSize", "true");
    if (!is_3_) set(interface, "canNotUseMemoryManagementFunctions", "true");
  }

  void add_units() {
    std::set<std::string> used;
    for (std::size_t reference = 0; reference < serialized_.signals.size(); ++reference)
      used.insert(unit_of(reference));
    used.erase("");
    pugi::xml_node definitions = root_.append_child("UnitDefinitions");
    for (const std::string& name : used) {
      pugi::xml_node definition = definitions.append_child("Unit");
      set(definition, "name", name);
      const std::optional<data::Unit> unit = data::parse_unit(name);
      const auto is_whole = [](double exponent) { return exponent == std::round(exponent); };
      if (!unit || !std::ranges::all_of(unit->exponents, is_whole) || name == "degF") continue;
      const pugi::xml_node base = definition.append_child("BaseUnit");
      constexpr std::array symbols{"kg", "m", "s", "A", "K", "mol", "cd"};
      for (std::size_t k = 0; k < symbols.size(); ++k) {
        if (unit->exponents[k] != 0) set(base, symbols[k], unit->exponents[k]);
      }
      if (unit->scale != 1) set(base, "factor", unit->scale);
      if (name == "degC") set(base, "offset", 273.15);
    }
  }

  void add_experiment() {
    const runtime::RunSettings& settings = serialized_.settings;
    const pugi::xml_node experiment = root_.append_child("DefaultExperiment");
    set(experiment, "startTime", settings.start);
    set(experiment, "stopTime", settings.stop);
    set(experiment, "tolerance", settings.rtol);
    set(experiment, "stepSize",
        (settings.stop - settings.start) / static_cast<double>(settings.output_grid.points - 1));
  }

  void add_variable(pugi::xml_node variables, std::size_t reference) {
    constexpr std::array causalities{"independent", "parameter", "calculatedParameter", "input", "output", "local"};
    constexpr std::array types_2{"Real", "Integer", "Boolean"};
    constexpr std::array types_3{"Float64", "Int32", "Boolean"};
    const Signal& signal = serialized_.signals[reference];
    const auto type = static_cast<std::size_t>(signal.type);
    pugi::xml_node variable = variables.append_child(is_3_ ? types_3[type] : "ScalarVariable");
    set(variable, "name", signal.name);
    set(variable, "valueReference", std::to_string(reference));
    if (reference > 0) set(variable, "description", without_margins(names().description(contents_.origins[reference])));
    set(variable, "causality", causalities[static_cast<std::size_t>(signal.role)]);
    set(variable, "variability", signal.is_cell() ? "fixed" : signal.type == Type::real ? "continuous" : "discrete");
    const pugi::xml_node details = is_3_ ? variable : variable.append_child(types_2[type]);
    set(details, "unit", unit_of(reference));
    if (signal.role != Role::parameter && signal.role != Role::input) return;
    const double start = signal.role == Role::input ? 0 : serialized_.parameters.cells[signal.place];
    if (signal.type == Type::boolean) {
      set(details, "start", start != 0 ? "true" : "false");
    } else {
      set(details, "start", start);
    }
  }

  /// With no `dependencies`, each unknown may depend on every input.
  void add_structure() {
    pugi::xml_node structure = root_.append_child("ModelStructure");
    const auto list = [&](const char* element, const char* group, Role other_role) {
      pugi::xml_node parent = is_3_ ? structure : pugi::xml_node();
      for (std::size_t reference = 0; reference < serialized_.signals.size(); ++reference) {
        const Role role = serialized_.signals[reference].role;
        if (role != Role::output && role != other_role) continue;
        if (!parent) parent = structure.append_child(group);
        if (is_3_) set(parent.append_child(element), "valueReference", std::to_string(reference));
        if (!is_3_) set(parent.append_child("Unknown"), "index", std::to_string(reference + 1));
      }
    };
    list("Output", "Outputs", Role::output);
    list("InitialUnknown", "InitialUnknowns", Role::calculated);
  }

  const Contents& contents_;
  const runtime::SerializedModel& serialized_;
  bool is_3_;
  pugi::xml_document document_;
  pugi::xml_node root_;
};

}  // namespace

std::string model_identifier(const Contents& contents) {
  std::string identifier = contents.model.compiled().flat().name;
  std::ranges::replace_if(identifier, std::not_fn(is_word_character), '_');
  return identifier;
}

std::string model_description(const Contents& contents, FmiVersion version) {
  return DescriptionWriter(contents, version).text();
}

}  // namespace couplet::exchange
