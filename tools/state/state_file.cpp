#include "tools/state/state_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "runtime/results/json_writer.h"

namespace couplet::state {
namespace {

using nlohmann::json;

constexpr std::string_view format_name = "couplet state";
constexpr int format_version = 1;
/// A state has about 100 bytes for each variable, so the largest model's is within this.
constexpr std::size_t most_state_bytes = std::size_t{1} << 30U;

/// JSON has no numbers that are not finite.
void write_number(runtime::JsonWriter& out, double value) {
  std::isfinite(value) ? out.value(value) : out.value(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

double number_of(const json& value) {
  if (value == "nan") return std::nan("");
  return value == "inf" ? HUGE_VAL : value == "-inf" ? -HUGE_VAL : value.get<double>();
}

void write_numbers(runtime::JsonWriter& out, const std::vector<double>& numbers) {
  out.list(numbers, [&](double value) { write_number(out, value); });
}

std::vector<double> numbers_of(const json& list) {
  std::vector<double> numbers;
  for (const json& value : list.get_ref<const json::array_t&>()) numbers.push_back(number_of(value));
  return numbers;
}

void write_named(runtime::JsonWriter& out, std::string_view key, const std::map<std::string, double>& numbers) {
  out.new_line().key(key).begin_object();
  for (const auto& [name, value] : numbers) write_number(out.new_line().key(name), value);
  out.end();
}

std::map<std::string, double> named_of(const json& object) {
  std::map<std::string, double> numbers;
  for (const auto& [name, value] : object.get_ref<const json::object_t&>()) numbers.emplace(name, number_of(value));
  return numbers;
}

RunState state_of(const json& all) {
  const json& events = all.at("events");
  const json& solver = all.at("solver");
  RunState saved{.model = all.at("model").get<std::string>(),
                 .time = all.at("time").get<double>(),
                 .time_offset = solver.at("time_offset").get<double>(),
                 .start = all.at("start").get<double>(),
                 .parameters = named_of(all.at("parameters")),
                 .variables = named_of(all.at("variables")),
                 .derivatives = named_of(all.at("derivatives")),
                 .events_digest = events.at("digest").get<std::string>(),
                 .discretes = numbers_of(events.at("values")),
                 .structure_digest = solver.at("digest").get<std::string>(),
                 .unknowns = numbers_of(solver.at("unknowns")),
                 .bands = numbers_of(solver.at("bands"))};
  if (all.contains("origin")) saved.origin = all.at("origin").get<std::int64_t>();
  for (const auto& [name, range] : solver.at("ranges").get_ref<const json::object_t&>())
    saved.ranges[name] = {range.at(0).get<double>(), range.at(1).get<double>()};
  for (const json& slide : solver.at("slides")) {
    saved.slides.push_back({slide.at(0).get<std::uint32_t>(), slide.at(1).get<double>(), slide.at(2).get<bool>(),
                            slide.at(3).get<bool>()});
  }
  for (const json& delay : all.at("delays"))
    saved.delays.push_back({number_of(delay.at("longest")), numbers_of(delay.at("history"))});
  return saved;
}

}  // namespace

std::string state_text(const RunState& saved) {
  runtime::JsonWriter out;
  out.begin_object().member("format", format_name).member("version", format_version).member("model", saved.model);
  out.member("time", saved.time).member("start", saved.start);
  if (saved.origin) out.member("origin", *saved.origin);
  write_named(out, "parameters", saved.parameters);
  write_named(out, "variables", saved.variables);
  write_named(out, "derivatives", saved.derivatives);
  out.new_line().key("events").begin_object().member("digest", saved.events_digest);
  write_numbers(out.key("values"), saved.discretes);
  out.end().new_line().key("delays").list(saved.delays, [&](const RunState::Delay& delay) {
    write_number(out.new_line().begin_object().key("longest"), delay.longest);
    write_numbers(out.key("history"), delay.record);
    out.end();
  });
  out.new_line().key("solver").begin_object().member("digest", saved.structure_digest);
  write_numbers(out.member("time_offset", saved.time_offset).new_line().key("unknowns"), saved.unknowns);
  write_numbers(out.new_line().key("bands"), saved.bands);
  out.key("slides").list(saved.slides, [&](const RunState::Slide& slide) {
    out.tuple(slide.crossing, slide.lead, slide.jumps, slide.is_algebraic);
  });
  out.new_line().key("ranges").begin_object();
  for (const auto& [name, range] : saved.ranges) out.key(name).tuple(range.first, range.second);
  return out.end().end().end().take() + '\n';
}

std::optional<RunState> parse_state(const std::string& text, const std::string& path, Diagnostics& diags) {
  const auto refuse = [&](std::string_view fault, std::string advice) {
    diags.error("bad-state", {}, fmt::format("`{}` {}", path, fault)).help(std::move(advice));
    return std::nullopt;
  };
  const json all = json::parse(text, nullptr, false);
  const bool is_state = all.is_discarded() ? text.find(format_name) != std::string::npos
                                           : all.is_object() && all.contains("format") && all["format"] == format_name;
  if (!is_state) return refuse("is no saved state", "`couplet simulate --save-state FILE` writes one");
  try {
    if (const int version = all.at("version").get<int>(); version != format_version) {
      return refuse(fmt::format("is a state of version {}, and this Couplet reads version {}", version, format_version),
                    "use the Couplet that saved it");
    }
    return state_of(all);
  } catch (const json::exception&) {
    return refuse("is a saved state, but cut off or damaged", "save it again");
  }
}

std::optional<RunState> read_state(const std::string& path, Diagnostics& diags) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text;
  std::string block(std::size_t{1} << 16U, '\0');
  while (file && text.size() <= most_state_bytes && !std::feof(file.get()) && !std::ferror(file.get()))
    text.append(block, 0, std::fread(block.data(), 1, block.size(), file.get()));
  if (!file || std::ferror(file.get())) {
    diags.error("cannot-read", {}, fmt::format("cannot read `{}`: {}", path, std::generic_category().message(errno)));
  } else if (text.size() > most_state_bytes) {
    diags.error("limit", {}, fmt::format("`{}` is larger than the limit of {} MiB", path, most_state_bytes >> 20U));
  } else {
    return parse_state(text, path, diags);
  }
  return std::nullopt;
}

}  // namespace couplet::state
