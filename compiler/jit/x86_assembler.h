#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

/// The few instructions of x86-64 with AVX that kernels need.
namespace couplet::x86 {

/// By their numbers in an instruction.
enum class Register : std::uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15 };
/// The number of an `xmm` or a `ymm` register.
using Vector = std::uint8_t;

/// What the ModRM byte names.
struct Operand {
  enum class Mode : std::uint8_t {
    direct,
    displaced,
    indexed,  ///< The double at position `rax` from the base.
    in_code,  ///< At the offset `displacement` in the code.
  };
  Mode mode;
  std::uint8_t number = 0;
  std::int32_t displacement = 0;

  static Operand of(Vector vector) { return {Mode::direct, vector}; }
  static Operand of(Register general) { return {Mode::direct, static_cast<std::uint8_t>(general)}; }
  static Operand at(Register base, std::size_t offset) {
    return {Mode::displaced, static_cast<std::uint8_t>(base), static_cast<std::int32_t>(offset)};
  }
  static Operand element_of(Register base) { return {Mode::indexed, static_cast<std::uint8_t>(base)}; }
  static Operand in_code(std::size_t offset) { return {Mode::in_code, 0, static_cast<std::int32_t>(offset)}; }
};

/// The high byte says which escape comes before the low one: 1 for 0F, 2 for 0F 38, and 3 for 0F 3A.
enum class Opcode : std::uint16_t {
  load = 0x110,
  store = 0x111,
  load_high = 0x116,
  copy = 0x128,
  sqrt = 0x151,
  bit_and = 0x154,
  and_not = 0x155,
  bit_or = 0x156,
  bit_xor = 0x157,
  add = 0x158,
  multiply = 0x159,
  subtract = 0x15C,
  min = 0x15D,
  divide = 0x15E,
  max = 0x15F,
  compare = 0x1C2,
  broadcast = 0x219,
  round = 0x309,
  insert_half = 0x318,
  blend = 0x34B,
};

/// How many doubles an instruction works on.
enum class Lanes : std::uint8_t { one, two, four };
enum class Condition : std::uint8_t { below = 2, not_below = 3, zero = 4, not_zero = 5 };

class Assembler {
 public:
  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] std::size_t position() const { return bytes_.size(); }
  void align(std::size_t boundary);
  void data(std::uint64_t value, std::size_t size);
  /// Sets the 32 bits that end at this position.
  void patch(std::size_t end, std::size_t value);

  /// `first` is 0 for an instruction with one source.
  void vector(Opcode opcode, Lanes lanes, Vector target, Vector first, Operand second,
              std::optional<std::uint8_t> immediate = {});
  void clear_upper_halves();

  void load32(Register target, Operand source) { general(0x8B, false, target, source); }
  void move(Register target, Register source) { general(0x8B, true, target, Operand::of(source)); }
  void load_address(Register target, Operand source) { general(0x8D, true, target, source); }
  void set(Register target, std::uint64_t value);
  /// The number is the last 32 bits of the instruction.
  void add(Register target, std::int32_t number) { with_number(0, true, target, number); }
  void subtract32(Register target, std::int32_t number) { with_number(5, false, target, number); }
  void compare32(Register target, std::int32_t number) { with_number(7, false, target, number); }
  void push(Register source) { with_register(0x50, false, source); }
  void pop(Register target) { with_register(0x58, false, target); }
  /// It changes `rax`.
  void call(const void* function);
  void leave_function() { data(0xC3, 1); }

  void jump_back(Condition condition, std::size_t target);
  /// Returns what `land` takes.
  [[nodiscard]] std::size_t jump_ahead(Condition condition);
  void land(std::size_t jump) { patch(jump, position() - jump); }

 private:
  void general(std::uint8_t opcode, bool is_wide, Register first, Operand second);
  void with_number(std::uint8_t extension, bool is_wide, Register target, std::int32_t number);
  void with_register(std::uint8_t opcode, bool is_wide, Register general);
  void operands(unsigned first, Operand second, std::size_t bytes_after);

  std::vector<std::uint8_t> bytes_;
};

}  // namespace couplet::x86
