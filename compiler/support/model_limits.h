#pragma once

#include <cstddef>

/// The stated limits on what a model may expand to.
namespace couplet::limits {

/// Components inside one another; also the length of a chain of `extends` or of derived types.
inline constexpr std::size_t instance_depth = 100;
/// Elements of one array or range.
inline constexpr std::size_t array_elements = 5'000'000;
/// Dimensions of one array.
inline constexpr std::size_t array_rank = 6;
/// Scalar variables, and likewise equations, initial equations and assertions.
inline constexpr std::size_t equations = 5'000'000;
/// Components, connectors, variables and parameters together, counting each element of an array.
inline constexpr std::size_t members = 12'000'000;
/// Distinct operations in all equations together.
inline constexpr std::size_t expression_nodes = 20'000'000;
/// Expressions evaluated, passes of loops and elements of intermediate arrays, together.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr std::size_t flattening_steps =
    1'000'000;  // so that only work that is not counted runs into its timeout
#else
inline constexpr std::size_t flattening_steps = 150'000'000;
#endif
/// So many operations of a loop or a recursion that is called while flattening count as one such step.
inline constexpr std::size_t operations_in_a_step = 8;
/// Bytes of the intermediate arrays and structs of one relation.
inline constexpr std::size_t intermediate_bytes = std::size_t{512} << 20;
/// Calls of functions and structs inside one call or struct, at all depths.
inline constexpr std::size_t inner_calls = 1'000'000;
/// Passes of one `while` loop in a function.
inline constexpr std::size_t loop_passes = 5'000'000;
/// Calls of one function inside one another.
inline constexpr std::size_t recursion = 100;
/// Numbers that one loop or recursion of the run, or one external function, takes or changes.
inline constexpr std::size_t call_arguments = 10'000;
/// Expressions inside one another once functions are inlined.
inline constexpr std::size_t inlined_nesting = 1000;

/// Members whose declarations need one that is not yet declared, with the expressions between them. A chain of
/// structural parameters that each name the next takes about three for each link.
inline constexpr std::size_t dependency_depth = 1'000'000;

}  // namespace couplet::limits
