#include "runtime/model/routine.h"

#include <algorithm>
#include <bit>
#include <type_traits>

namespace couplet::runtime {
namespace {

/// Passes each part of a value to `word`, as 32 bits. With a `word` that changes them, it reads the value in.
template <class Word>
class Transfer {
 public:
  explicit Transfer(Word word) : word_(word) {}

  template <class T>
  void operator()(T& value) {
    if constexpr (std::is_same_v<T, double>) {
      auto halves = std::bit_cast<std::array<std::uint32_t, 2>>(value);
      all(halves[0], halves[1]);
      value = std::bit_cast<double>(halves);
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(word_(static_cast<std::uint32_t>(value)));
    } else if constexpr (std::is_same_v<T, Routine::Step>) {
      all(value.op, value.target, value.operands[0], value.operands[1], value.operands[2]);
    } else if constexpr (std::is_same_v<T, Routine::Tangent>) {
      all(value.primal, value.block);
    } else if constexpr (std::is_same_v<T, ExternalCode::Argument>) {
      all(value.type, value.first, value.count, value.item);
    } else if constexpr (std::is_same_v<T, ExternalCode>) {
      // These bindings fail to compile if a field is not listed.
      auto& [a, b, c, d, e, f, g, h] = value;
      all(a, b, c, d, e, f, g, h);
    } else if constexpr (std::is_same_v<T, Routine>) {
      auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t] = value;
      all(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
    } else {
      value.resize(word_(static_cast<std::uint32_t>(value.size())));
      for (auto& element : value) (*this)(element);
    }
  }

 private:
  template <class... Parts>
  void all(Parts&... parts) {
    ((*this)(parts), ...);
  }

  Word word_;
};

}  // namespace

std::vector<double> encode(const Routine& routine) {
  std::vector<double> table(run_entry + 1);
  std::uint64_t digest = 0;
  Routine copy = routine;
  Transfer([&](std::uint32_t word) {
    table.push_back(word);
    digest = (digest + word + 1) * 0x9E3779B97F4A7C15ULL;
    digest ^= digest >> 29U;
    return word;
  })(copy);
  table[digest_entry] = static_cast<double>(digest >> 11U);  // as many bits as a double holds
  return table;
}

Routine decode(std::span<const double> table) {
  Routine routine;
  Transfer([next = table.begin() + run_entry + 1](std::uint32_t) mutable {
    return static_cast<std::uint32_t>(*next++);
  })(routine);
  return routine;
}

bool calls_c(const Routine& routine) {
  return any_routine(routine, [](const Routine& part) { return part.kind == Routine::Kind::external; });
}

bool has_impure_part(const Routine& routine) {
  return any_routine(routine, [](const Routine& part) { return part.is_impure; });
}

bool calls_outer_function(const Routine& routine) {
  return routine.kind == Routine::Kind::loop && std::ranges::any_of(routine.steps, [&](const Routine::Step& step) {
           return step.op == Op::call &&
                  (step.operands[1] == Routine::none || calls_outer_function(routine.callees[step.operands[1]]));
         });
}

}  // namespace couplet::runtime
