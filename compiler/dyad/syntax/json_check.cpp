#include "compiler/dyad/syntax/json_check.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/support/limits.h"

namespace couplet::syntax {
namespace {

/// The library's message, less its own code and position and its echo of the input.
std::string reason_in(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  return std::string(message.substr(0, std::min(message.find("; last read"), message.find(" parsing '"))));
}

class Checker final : public nlohmann::json::json_sax_t {
 public:
  std::optional<JsonFault> fault;

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool key(string_t&) override { return true; }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t bytes_read, const std::string&, const nlohmann::json::exception& error) override {
    fault = JsonFault{std::max<std::size_t>(bytes_read, 1) - 1, reason_in(error.what())};
    return false;
  }

 private:
  bool enter() {
    if (++depth_ > limits::nesting) {
      fault = JsonFault{.too_deep = true};
    }
    return !fault;
  }
  bool leave() {
    --depth_;
    return true;
  }

  std::size_t depth_ = 0;
};

}  // namespace

std::optional<JsonFault> check_json(std::string_view text) {
  Checker checker;
  nlohmann::json::sax_parse(text, &checker);
  return checker.fault;
}

}  // namespace couplet::syntax
