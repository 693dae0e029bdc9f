#include "runtime/model/routine.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <mutex>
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

struct Registry {
  std::mutex mutex;
  std::map<double, std::weak_ptr<const StoredRoutine>> routines;
  std::size_t size_after_purge = 0;
};

Registry& registry() {
  static Registry only;
  return only;
}

}  // namespace

SharedRoutine store(Routine routine) {
  std::uint64_t hash = 0;
  Transfer([&](std::uint32_t word) {
    hash = (hash + word + 1) * 0x9E3779B97F4A7C15ULL;
    hash ^= hash >> 29U;
    return word;
  })(routine);
  const auto digest = static_cast<double>(hash >> 11U);  // as many bits as a double holds
  auto& [mutex, routines, size_after_purge] = registry();
  const std::scoped_lock lock(mutex);
  if (routines.size() > 2 * size_after_purge) {
    std::erase_if(routines, [](const auto& entry) { return entry.second.expired(); });
    size_after_purge = routines.size();
  }
  SharedRoutine stored = routines[digest].lock();
  if (!stored) routines[digest] = stored = std::make_shared<StoredRoutine>(StoredRoutine{std::move(routine), digest});
  return stored;
}

SharedRoutine stored_routine(std::span<const double> table) {
  if (table.size() != run_entry + 1 || std::isnan(table[digest_entry])) return nullptr;
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().routines.find(table[digest_entry]);
  return found != registry().routines.end() ? found->second.lock() : nullptr;
}

std::vector<std::uint32_t> encode(Routine routine) {
  std::vector<std::uint32_t> words;
  Transfer([&](std::uint32_t word) { return words.emplace_back(word); })(routine);
  return words;
}

Routine decode(std::span<const std::uint32_t> words) {
  Routine routine;
  Transfer([next = words.begin()](std::uint32_t) mutable { return *next++; })(routine);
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
