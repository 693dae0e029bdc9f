#include "compiler/modelica/relations/visualizers.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "compiler/modelica/library/resources.h"

namespace couplet::modelica {
namespace {

using Numbers = std::vector<ExprId>;

/// A vector has no width of its own. This suits a mechanism of about a metre.
constexpr double arrow_radius = 0.01;
/// A surface is a net of wires, with at most so many in each direction.
constexpr std::uint32_t most_wires = 13;
constexpr double wire_radius = 0.003;
/// Bindings are followed this far. Beyond that a variable stands for itself.
constexpr std::size_t longest_binding_chain = 30;
/// The highlights of a figure that has Modelica's default of 0.7 are as those of Dyad's parts.
constexpr double specular_factor = 1.5 / 0.7;

/// Empty unless the frame is that of a class in `ModelicaServices.Animation`.
std::string_view service_of(const Frame* frame) {
  const Frame* package = frame->enclosing;
  const bool is_service = package != nullptr && package->definition->name.text == "Animation" &&
                          package->enclosing != nullptr &&
                          package->enclosing->definition->name.text == "ModelicaServices";
  return is_service ? frame->definition->name.text : std::string_view();
}

class Visualizers {
 public:
  explicit Visualizers(Evaluator& evaluator) : evaluator_(evaluator), graph_(evaluator.graph) {
    for (const Equation& equation : evaluator.build.model.equations) {
      const Element* element = evaluator.components.element_of(plain_variable(graph_, equation.lhs));
      if (element != nullptr && element->prefixes.direction == Direction::input)
        bindings_.emplace(equation.lhs, equation.rhs);
    }
  }

  void add(Instance& instance, std::string_view service) {
    instance_ = &instance;
    if (service == "Shape") add_shape();
    if (service == "Vector") add_vector();
    if (service == "Surface") add_surface();
  }

  std::vector<Figure> figures;

 private:
  /// With what an input is given in place of that input. So a constant size is no series in the report, and the shapes
  /// of one frame share its series.
  ExprId resolved(ExprId id, std::size_t depth = 0) {
    if (const auto known = resolved_.find(id); known != resolved_.end()) return known->second;
    bool is_in_result = true;
    const ExprId value = Rewriter(graph_).rewrite(id, [&](ExprId part, const Node& node) {
      if (node.is_parameter_expression()) return part;
      if (arity(node.op) > 0) return no_id<ExprId>;
      is_in_result &= node.op == Op::time || plain_variable(graph_, part) != no_id<VarId>;
      const auto found = depth < longest_binding_chain ? bindings_.find(part) : bindings_.end();
      const ExprId given = found != bindings_.end() ? resolved(found->second, depth + 1) : no_id<ExprId>;
      return given != no_id<ExprId> ? given : part;
    });
    return resolved_[id] = is_in_result ? value : no_id<ExprId>;
  }

  Typed member(const Typed& owner, std::string_view name) {
    return evaluator_.field(owner, {evaluator_.classes.libraries().symbols().intern(name), name},
                            instance_->declaration);
  }
  Typed member(std::string_view name) { return member({Value::of(instance_), Type::named(*instance_->type)}, name); }

  Numbers numbers(const Typed& value, std::size_t count) {
    Numbers all;
    for (const Value& number : value.value.elements())
      all.push_back(resolved(evaluator_.algebra.numeric(number, instance_->declaration)));
    if (all.size() != count || std::ranges::count(all, no_id<ExprId>) > 0) evaluator_.report.abandon();
    return all;
  }
  Numbers vector(std::string_view name) { return numbers(member(name), 3); }
  ExprId number(std::string_view name) { return numbers(member(name), 1)[0]; }

  ExprId times(ExprId value, double factor) { return graph_.multiply(value, graph_.constant(factor)); }
  Numbers moved(Numbers point, const Numbers& direction, ExprId distance) {
    for (std::size_t k = 0; k < 3; ++k) point[k] = graph_.add(point[k], graph_.multiply(direction[k], distance));
    return point;
  }
  Numbers cross(const Numbers& a, const Numbers& b) {
    const auto part = [&](std::size_t i, std::size_t j) {
      return graph_.subtract(graph_.multiply(a[i], b[j]), graph_.multiply(a[j], b[i]));
    };
    return {part(1, 2), part(2, 0), part(0, 1)};
  }
  Numbers unit(const Numbers& vector, Numbers otherwise) {
    const ExprId length = graph_.apply(Op::hypot, graph_.apply(Op::hypot, vector[0], vector[1]), vector[2]);
    for (std::size_t k = 0; k < 3; ++k)
      otherwise[k] = graph_.select(graph_.apply(Op::less, ExprGraph::zero, length), graph_.divide(vector[k], length),
                                   otherwise[k]);
    return otherwise;
  }

  Figure& add(std::string_view kind, std::string_view origin, std::vector<Figure::Argument> arguments) {
    Numbers color = vector("color");
    for (ExprId& part : color) part = times(part, 1.0 / 255);
    arguments.insert(arguments.end(), {{"origin", vector(origin)},
                                       {"R", numbers(member(member("R"), "T"), 9)},
                                       {"color", color},
                                       {"specular", {times(number("specularCoefficient"), specular_factor)}}});
    return figures.emplace_back(Figure{kind, instance_->name, std::move(arguments)});
  }

  void add_shape() {
    const std::string_view type = evaluator_.algebra.string(member("shapeType").value, instance_->declaration).value;
    const Numbers from = vector("r_shape");
    const Numbers along = unit(vector("lengthDirection"), {ExprGraph::one, ExprGraph::zero, ExprGraph::zero});
    const ExprId length = number("length");
    const Figure::Argument radius{"radius", {times(number("width"), 0.5)}};
    std::vector<Figure::Argument> ends{{"from", from}, {"to", moved(from, along, length)}};
    if (type == "sphere") {
      add("sphere", "r", {{"center", moved(from, along, times(length, 0.5))}, {"radius", {times(length, 0.5)}}});
    } else if (type == "box" || type == "beam") {
      ends.insert(ends.end(), {{"width", {number("width")}},
                               {"height", {number("height")}},
                               {"width_direction", vector("widthDirection")}});
      add("beam", "r", ends);
    } else if (type == "spring") {
      ends.insert(ends.end(), {radius, {"windings", {number("extra")}}});
      add("spring", "r", ends);
    } else if (type == "cylinder" || type == "pipe" || type == "pipecylinder" || type == "gearwheel" ||
               type == "cone") {
      ends.push_back(radius);
      add(type == "cone" ? "cone" : "cylinder", "r", ends);
    } else {
      add_mesh(type, from, along);
    }
  }

  /// Its size is that of the file, unless `extra` is 1.
  void add_mesh(std::string_view uri, const Numbers& from, const Numbers& along) {
    const Numbers up = unit(cross(along, vector("widthDirection")), {ExprGraph::zero, ExprGraph::zero, ExprGraph::one});
    const std::array axes{along, cross(up, along), up};
    const std::array sizes{number("length"), number("width"), number("height")};
    const ExprId is_scaled = graph_.apply(Op::equal, number("extra"), ExprGraph::one);
    Numbers transform;
    for (std::size_t row = 0; row < 3; ++row) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        transform.push_back(graph_.multiply(axes[axis][row], graph_.select(is_scaled, sizes[axis], ExprGraph::one)));
      transform.push_back(from[row]);
    }
    transform.insert(transform.end(), {ExprGraph::zero, ExprGraph::zero, ExprGraph::zero, ExprGraph::one});
    const std::string path =
        path_of_uri(evaluator_.classes.libraries(), uri, instance_->declaration, evaluator_.report);
    std::error_code ignored;
    add("mesh", "r", {{"transform", transform}}).file = {std::string(uri),
                                                         std::filesystem::is_regular_file(path, ignored) ? path : ""};
  }

  void add_vector() {
    const Numbers whole = vector("coordinates");
    const Numbers tail = moved(Numbers(3), whole, graph_.negate(number("headAtOrigin")));
    add("arrow", "r",
        {{"from", tail}, {"to", moved(tail, whole, ExprGraph::one)}, {"radius", {graph_.constant(arrow_radius)}}});
  }

  void add_surface() {
    ClassTree& classes = evaluator_.classes;
    const SourceSpan span = instance_->declaration;
    constexpr std::string_view name = "surfaceCharacteristic";
    Class& function =
        *classes.resolve(classes.member(*instance_, {classes.libraries().symbols().intern(name), name})).type;
    const auto count = [&](std::string_view which) {
      return static_cast<std::uint32_t>(
          std::clamp<double>(evaluator_.integer(member(which), span, which), 2, most_wires));
    };
    const std::uint32_t rows = count("nu");
    const std::uint32_t columns = count("nv");
    const std::vector<Typed> results =
        evaluator_.invoke(function, {{Typed::integer(rows), Typed::integer(columns)}}, span);
    if (results.size() < 3) return;
    const std::size_t points = std::size_t{rows} * columns;
    const std::array parts{numbers(results[0], points), numbers(results[1], points), numbers(results[2], points)};
    const auto add_wire = [&](std::size_t from, std::size_t to) {
      add("cylinder", "r_0",
          {{"from", {parts[0][from], parts[1][from], parts[2][from]}},
           {"to", {parts[0][to], parts[1][to], parts[2][to]}},
           {"radius", {graph_.constant(wire_radius)}}});
    };
    for (std::size_t at = 0; at < points; ++at) {
      if ((at + 1) % columns != 0) add_wire(at, at + 1);
      if (at + columns < points) add_wire(at, at + columns);
    }
  }

  Evaluator& evaluator_;
  ExprGraph& graph_;
  Instance* instance_ = nullptr;
  std::unordered_map<ExprId, ExprId> bindings_;
  std::unordered_map<ExprId, ExprId> resolved_;  // `no_id` for what a result does not hold
};

}  // namespace

// What cannot be drawn is left out, and drawing adds no check to the model.
std::vector<Figure> figures_of(Evaluator& evaluator) {
  Visualizers visualizers(evaluator);
  FlatModel& model = evaluator.build.model;
  const std::size_t checks = model.assertions.size();
  const std::size_t branches = model.when_branches.size();
  for (Instance* instance : evaluator.components.instances()) {
    const auto frame = std::ranges::find_if(instance->frames, [](const Frame* at) { return !service_of(at).empty(); });
    if (frame == instance->frames.end()) continue;
    const build::Pool::Frame memory(evaluator.build.scratch);
    evaluator.report.try_quietly([&] { visualizers.add(*instance, service_of(*frame)); });
  }
  model.assertions.resize(checks);
  model.when_branches.resize(branches);
  return std::move(visualizers.figures);
}

}  // namespace couplet::modelica
