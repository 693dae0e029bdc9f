// Simulates one .dyad or .mo file with the real program, and holds the outcome against the file's `#>` directives,
// which docs/development.md lists.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "tests/harness/program.h"

namespace couplet::harness {
namespace {

struct Expectation {
  std::string name;
  std::vector<double> values;
  double absolute;
  double relative;
};

struct ModelTest {
  std::string file;
  Words arguments;
  Words times;
  std::vector<Expectation> expectations;
  double absolute = 0;  ///< This and `relative` hold for the `expect`s that follow.
  double relative = 0;
  int status = 0;
  Codes codes;
  Words mentions;
  std::vector<std::size_t> marked_lines;
  std::optional<std::string> states;
};

std::vector<double> numbers(const Words& words) {
  std::vector<double> values;
  for (const std::string& word : words) values.push_back(std::stod(word));
  return values;
}

void apply_directive(const std::string& keyword, const Words& words, std::size_t line, ModelTest& test) {
  if (keyword == "file") {
    test.file = words.at(0);
  } else if (keyword == "run") {
    test.arguments = words;
  } else if (keyword == "times") {
    test.times = words;
  } else if (keyword == "expect" && !words.empty()) {
    test.expectations.push_back(
        {words.front(), numbers({words.begin() + 1, words.end()}), test.absolute, test.relative});
  } else if (keyword == "within") {
    test.absolute = std::stod(words.at(0));
    test.relative = std::stod(words.at(1));
  } else if (keyword == "status") {
    test.status = std::stoi(words.at(0));
  } else if (keyword == "codes") {
    test.codes.insert(words.begin(), words.end());
  } else if (keyword == "mentions") {
    test.mentions.insert(test.mentions.end(), words.begin(), words.end());
  } else if (keyword == "here") {
    test.marked_lines.push_back(line);
  } else if (keyword == "states") {
    test.states = words.at(0);
  } else {
    throw std::runtime_error("line " + std::to_string(line) + " has an unknown directive");
  }
}

ModelTest read_test(const std::string& path) {
  ModelTest test{.file = path};
  std::size_t number = 0;
  for (const std::string& line : lines_of(read_file(path))) {
    ++number;
    const std::size_t marker = line.find("#>");
    if (marker == std::string::npos) continue;
    const Words words = words_of(line.substr(marker + 2));
    const std::string& keyword = words.at(0);
    apply_directive(keyword, {words.begin() + 1, words.end()}, number, test);
  }
  if (test.expectations.empty() ? test.codes.empty() : test.times.empty()) {
    throw std::runtime_error("a test needs `times` and `expect`, or else `codes`");
  }
  if (test.status != 0 && test.codes.empty()) throw std::runtime_error("a test of a failure needs `codes`");
  return test;
}

Words command_line(const ModelTest& test) {
  Words words{"simulate", test.file, "-L", "tests/models/parts", "-o", "-"};
  words.insert(words.end(), test.arguments.begin(), test.arguments.end());
  std::string times;
  for (const std::string& time : test.times) times += (times.empty() ? "--times=" : ",") + time;
  if (!times.empty()) words.push_back(times);
  for (const Expectation& expectation : test.expectations) words.push_back("--var=" + expectation.name);
  if (test.states) words.emplace_back("--stats");
  return words;
}

/// The messages' own words, without paths and quoted source lines, where any name might stand.
std::string prose(const std::string& messages) {
  std::string text = " ";
  for (const std::string& line : lines_of(messages)) {
    const std::size_t first = line.find_first_not_of(" 0123456789");
    if (first == std::string::npos || line[first] == '|') continue;
    for (const std::string& word : words_of(line))
      text += contains(word, ".dyad") || contains(word, ".mo:") ? "" : word + ' ';
  }
  return text;
}

bool has_word(const std::string& text, const std::string& word) {
  const auto is_edge = [&](std::size_t at) {
    return std::isalnum(static_cast<unsigned char>(text[at])) == 0 && text[at] != '_';
  };
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (is_edge(at - 1) && is_edge(at + word.size())) return true;
  }
  return false;
}

void check_messages(const ModelTest& test, const std::string& messages, std::ostream& faults) {
  const std::string text = prose(messages);
  for (const std::string& name : test.mentions) {
    if (!has_word(text, name)) faults << "no message names " << name << '\n';
  }
  for (const std::size_t line : test.marked_lines) {
    const std::string place = test.file + ':' + std::to_string(line) + ':';
    if (!contains(messages, place)) faults << "no message points at " << place << '\n';
  }
  const Codes found = codes_of(messages, {"error", "warning", "note"});
  for (const std::string& code : test.codes) {
    if (!found.contains(code)) faults << "no message has the code " << code << '\n';
  }
  for (const std::string& code : codes_of(messages, {"error", "warning"})) {
    if (!test.codes.contains(code)) faults << "no message should have the code " << code << '\n';
  }
  const auto counts_states = [&](const std::string& line) { return words_of(line) == Words{"states", *test.states}; };
  if (test.states && std::ranges::none_of(lines_of(messages), counts_states)) {
    faults << "the number of states should be " << *test.states << '\n';
  }
}

void check_values(const ModelTest& test, const Table& table, std::ostream& faults) {
  if (table.column("time") != numbers(test.times)) throw std::runtime_error("the rows are not at the listed times");
  for (const auto& [name, values, absolute, relative] : test.expectations) {
    if (values.size() != test.times.size()) throw std::runtime_error(name + " needs one value for each time");
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double actual = table.column(name)[row];
      if (std::abs(actual - values[row]) <= absolute + relative * std::abs(values[row])) continue;
      faults << name << " at time " << test.times[row] << " is " << actual << ", expected " << values[row] << '\n';
    }
  }
}

bool passes(const std::string& path) {
  const ModelTest test = read_test(path);
  const Words arguments = command_line(test);
  std::cout << "couplet";
  for (const std::string& word : arguments) std::cout << ' ' << word;
  const Outcome outcome = run_couplet(arguments, ".");
  std::cout << '\n' << outcome.err;

  std::ostringstream faults;
  faults.precision(12);
  if (outcome.status != test.status) {
    faults << "the exit status is " << outcome.status << ", expected " << test.status << '\n';
  } else {
    check_messages(test, outcome.err, faults);
    if (test.status == 0 && !test.times.empty()) check_values(test, Table(outcome.out), faults);
  }
  std::cout << faults.view();
  return faults.view().empty();
}

}  // namespace
}  // namespace couplet::harness

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage, from the project's root: run_model_test FILE.dyad");
    return couplet::harness::passes(argv[1]) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
    return 1;
  }
}
