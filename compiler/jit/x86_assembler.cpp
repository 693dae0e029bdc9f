#include "compiler/jit/x86_assembler.h"

namespace couplet::x86 {

void Assembler::align(std::size_t boundary) {
  constexpr std::uint8_t trap = 0xCC;
  bytes_.resize((position() + boundary - 1) / boundary * boundary, trap);
}

void Assembler::data(std::uint64_t value, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k) bytes_.push_back(static_cast<std::uint8_t>(value >> (8 * k)));
}

void Assembler::patch(std::size_t end, std::size_t value) {
  for (std::size_t k = 0; k < 4; ++k) bytes_[end - 4 + k] = static_cast<std::uint8_t>(value >> (8 * k));
}

// The ModRM byte, and the SIB byte and the displacement if it needs them.
void Assembler::operands(unsigned first, Operand second, std::size_t bytes_after) {
  constexpr unsigned has_sib = 4;
  constexpr unsigned no_index = 4;
  constexpr unsigned relative = 5;
  const auto fields = [&](unsigned top, unsigned middle, unsigned low) {
    data(top << 6U | (middle & 7U) << 3U | (low & 7U), 1);
  };
  if (second.mode == Operand::Mode::direct) {
    fields(3, first, second.number);
  } else if (second.mode == Operand::Mode::in_code) {
    fields(0, first, relative);
    data(second.displacement - (position() + 4 + bytes_after), 4);
  } else {
    const bool is_short = second.displacement < 128;
    const bool is_indexed = second.mode == Operand::Mode::indexed;
    fields(is_short ? 1 : 2, first, is_indexed ? has_sib : second.number);
    if (is_indexed) {
      fields(3, static_cast<unsigned>(Register::rax), second.number);
    } else if ((second.number & 7U) == has_sib) {
      fields(0, no_index, second.number);
    }
    data(second.displacement, is_short ? 1 : 4);
  }
}

// The VEX prefix holds the numbers of registers inverted.
void Assembler::vector(Opcode opcode, Lanes lanes, Vector target, Vector first, Operand second,
                       std::optional<std::uint8_t> immediate) {
  const unsigned escape = static_cast<unsigned>(opcode) >> 8U;
  const unsigned low_target = target < 8 ? 0x80U : 0;
  const unsigned tail = (15U - first) << 3U | (lanes == Lanes::four ? 4U : 0) | (lanes == Lanes::one ? 3U : 1U);
  if (escape == 1 && second.number < 8) {
    data(0xC5, 1);
    data(low_target | tail, 1);
  } else {
    data(0xC4, 1);
    data(low_target | 0x40U | (second.number < 8 ? 0x20U : 0) | escape, 1);
    data(tail, 1);
  }
  data(static_cast<unsigned>(opcode), 1);
  operands(target, second, immediate ? 1 : 0);
  if (immediate) data(*immediate, 1);
}

void Assembler::clear_upper_halves() { data(0x77F8C5, 3); }

void Assembler::general(std::uint8_t opcode, bool is_wide, Register first, Operand second) {
  const unsigned extensions = (is_wide ? 8U : 0) | (first >= Register::r8 ? 4U : 0) | (second.number >= 8 ? 1U : 0);
  if (extensions != 0) data(0x40U | extensions, 1);
  data(opcode, 1);
  operands(static_cast<unsigned>(first), second, 0);
}

void Assembler::with_number(std::uint8_t extension, bool is_wide, Register target, std::int32_t number) {
  general(0x81, is_wide, static_cast<Register>(extension), Operand::of(target));
  data(number, 4);
}

void Assembler::with_register(std::uint8_t opcode, bool is_wide, Register general) {
  const unsigned extensions = (is_wide ? 8U : 0) | (general >= Register::r8 ? 1U : 0);
  if (extensions != 0) data(0x40U | extensions, 1);
  data(opcode | (static_cast<unsigned>(general) & 7U), 1);
}

void Assembler::set(Register target, std::uint64_t value) {
  with_register(0xB8, true, target);
  data(value, 8);
}

void Assembler::call(const void* function) {
  set(Register::rax, reinterpret_cast<std::uintptr_t>(function));
  data(0xD0FF, 2);
}

std::size_t Assembler::jump_ahead(Condition condition) {
  data(0x0F, 1);
  data(0x80U | static_cast<unsigned>(condition), 1);
  data(0, 4);
  return position();
}

void Assembler::jump_back(Condition condition, std::size_t target) {
  const std::size_t end = jump_ahead(condition);
  patch(end, target - end);
}

}  // namespace couplet::x86
