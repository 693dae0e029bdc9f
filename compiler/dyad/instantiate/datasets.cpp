#include "compiler/dyad/instantiate/datasets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "compiler/dyad/classes/data_files.h"
#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using data::DataColumns;

char mark_of(const StringLiteral& text, Reporter& report) {
  if (text.value.size() > 1) report.fail("bad-data", text.span, "a separator or a decimal mark must be one character");
  return text.value.empty() ? '\0' : text.value[0];
}

}  // namespace

/// The fields of a dataset, whichever of the structs it is.
struct Datasets::Dataset {
  Value source;
  std::vector<const StringLiteral*> columns;
  data::DataFormat format;
  bool is_series = false;  ///< Its first column ascends.
  bool is_grid = false;    ///< It has a row for each pair of values of its first two columns.
};

Datasets::Dataset Datasets::dataset_of(const Record& record) {
  Dataset dataset;
  for (std::size_t at = 0; at < record.fields.size(); ++at) {
    const std::string_view name = record.type->fields[at];
    const Value& value = record.fields[at].value;
    if (name == "source") {
      dataset.source = value;
      continue;
    }
    dataset.is_series = dataset.is_series || name == "independent_var";
    dataset.is_grid = dataset.is_grid || name == "axis2_name";
    for (const Value& text : value.elements()) {
      if (text.kind != Kind::string) continue;
      if (name == "delim") {
        dataset.format.separator = mark_of(*text.string, report_);
      } else if (name == "decimal") {
        dataset.format.decimal = mark_of(*text.string, report_);
      } else if (name == "time_format") {
        dataset.format.time = text.string;
      } else if (name != "hub_name") {
        dataset.columns.push_back(text.string);
      } else if (!text.string->value.empty()) {
        refuse_remote(*text.string, report_);
      }
    }
  }
  return dataset;
}

Value Datasets::kept_numbers(const Shape& shape, std::span<const double> numbers) {
  Array& array = algebra_.kept_array(shape);
  std::ranges::transform(numbers, array.elements.begin(), [](double number) { return Value::of(number); });
  return Value::of(&array);
}

/// Makes the first two columns into axes, and the third into the matrix of their pairs.
std::vector<Value> Datasets::grid_of(const Dataset& dataset, const DataColumns& columns) {
  std::array axes{columns.values[0], columns.values[1]};
  for (std::vector<double>& axis : axes) {
    std::ranges::sort(axis);
    axis.erase(std::ranges::unique(axis).begin(), axis.end());
  }
  const auto pair_text = [&](std::size_t place) {
    return fmt::format("`{}` = {} and `{}` = {}", dataset.columns[0]->value, axes[0][place / axes[1].size()],
                       dataset.columns[1]->value, axes[1][place % axes[1].size()]);
  };
  std::vector<std::pair<std::size_t, std::size_t>> rows_by_place;
  for (std::size_t row = 0; row < columns.rows.size(); ++row) {
    const auto along = [&](std::size_t axis) -> std::size_t {
      return std::ranges::lower_bound(axes[axis], columns.values[axis][row]) - axes[axis].begin();
    };
    rows_by_place.emplace_back((along(0) * axes[1].size()) + along(1), row);
  }
  std::ranges::sort(rows_by_place);
  std::vector<double> values;
  for (const auto& [place, row] : rows_by_place) {
    if (place < values.size())
      report_.fail("bad-data", columns.rows[row], "this is a second row for " + pair_text(place));
    if (place > values.size()) break;
    values.push_back(columns.values[2][row]);
  }
  if (values.size() < axes[0].size() * axes[1].size()) {
    report_.fail("bad-data", dataset.columns[2]->span, "the table has no row for " + pair_text(values.size()),
                 "give one row for each pair of values of the two axes");
  }
  return {kept_numbers(Shape::vector(axes[0].size()), axes[0]), kept_numbers(Shape::vector(axes[1].size()), axes[1]),
          kept_numbers(Shape::matrix(axes[0].size(), axes[1].size()), values)};
}

std::vector<Value> Datasets::arrays_of(const Dataset& dataset, const DataColumns& columns) {
  report_.spend(columns.rows.size() * columns.values.size() * 4, dataset.columns[0]->span);
  if (dataset.is_grid) return grid_of(dataset, columns);
  const std::vector<double>& first = columns.values[0];
  if (const auto fall = std::ranges::is_sorted_until(first); dataset.is_series && fall != first.end()) {
    report_.fail("bad-data", columns.rows[fall - first.begin()],
                 fmt::format("`{}` must ascend, but {} follows {}", dataset.columns[0]->value, *fall, fall[-1]),
                 "sort the rows by that column");
  }
  std::vector<Value> arrays;
  arrays.reserve(columns.values.size());
  for (const std::vector<double>& column : columns.values)
    arrays.push_back(kept_numbers(Shape::vector(column.size()), column));
  return arrays;
}

/// For a dataset that is given a matrix in place of a file. A vector counts as one row.
Value Datasets::column_of_matrix(const Dataset& dataset, std::size_t column, SourceSpan span) {
  const Shape shape = dataset.source.shape();
  const std::size_t width = dataset.columns.size();
  if (shape.rank == 0 || shape.rank > 2 || shape.extents[shape.rank - 1] != width) {
    report_.fail("bad-data", dataset.columns[0]->span,
                 fmt::format("the dataset needs a file or a matrix of {}, but is given {}", counted(width, "column"),
                             describe(dataset.source)));
  }
  const std::span<const Value> cells = dataset.source.elements();
  if (dataset.is_grid) {
    DataColumns columns{std::vector<std::vector<double>>(width), std::vector(cells.size() / width, span)};
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const double number = algebra_.constant(cells[at], span, "the rows of a grid");
      if (!std::isfinite(number)) report_.fail("bad-data", span, fmt::format("the table holds {}", number));
      columns.values[at % width].push_back(number);
    }
    return arrays_of(dataset, columns)[column];
  }
  const Array& result = algebra_.new_array(Shape::vector(cells.size() / width), span);
  for (std::size_t row = 0; row < result.elements.size(); ++row) result.elements[row] = cells[(row * width) + column];
  return Value::of(&result);
}

Value Datasets::column(const Record& record, const Value& name, SourceSpan span) {
  if (name.kind != Kind::string) algebra_.mismatch(name, "the name of a column", span);
  const Dataset dataset = dataset_of(record);
  std::vector<std::string> key;
  key.reserve(dataset.columns.size() + 2);
  for (const StringLiteral* column : dataset.columns) key.emplace_back(column->value);
  const std::size_t place = std::ranges::find(key, name.string->value) - key.begin();
  if (place == key.size()) {
    const std::string advice = did_you_mean(name.string->value, key);
    report_.fail("bad-data", name.string->span, fmt::format("the dataset names no column `{}`", name.string->value),
                 advice.empty() ? "add it to the columns where the dataset is made" : advice);
  }
  if (dataset.source.kind != Kind::string) return column_of_matrix(dataset, place, span);

  key.push_back(record.type->name + dataset.format.separator + dataset.format.decimal);
  if (dataset.format.time != nullptr) key.back() += dataset.format.time->value;
  const SourceFile& file = open_data_file(workspace_, report_, *dataset.source.string);
  key.push_back(file.path);
  auto known = known_.find(key);
  if (known == known_.end()) {
    const DataColumns columns = data::read_columns(file, dataset.columns, dataset.format, report_);
    known = known_.emplace(key, arrays_of(dataset, columns)).first;
  }
  return known->second[place];
}

}  // namespace couplet::dyad
