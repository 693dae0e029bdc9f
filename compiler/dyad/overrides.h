#pragma once

#include <deque>
#include <span>

#include "compiler/dyad/expansion.h"
#include "compiler/dyad/flatten.h"

namespace couplet::dyad {

/// Overrides as modifiers, the last one first, since the outermost wins. Faulty ones are reported and left out.
std::deque<Modifier> read_overrides(Expansion& expansion, std::span<const Override> overrides, const Namespace& scope);

}  // namespace couplet::dyad
