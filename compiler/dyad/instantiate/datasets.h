#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/data/data_file.h"
#include "compiler/dyad/instantiate/instance.h"

namespace couplet::dyad {

/// Reads the columns of datasets: the structs that name the columns of a file or of a matrix.
class Datasets {
 public:
  Datasets(Workspace& workspace, ModelBuilder& builder)
      : workspace_(workspace), algebra_(builder.algebra), report_(builder.report) {}

  /// `dataset["name"]`: a vector or, for the values on a grid, a matrix. A file is parsed once for each set of columns.
  Value column(const Record& record, const Value& name, SourceSpan span);

 private:
  struct Dataset;

  Dataset dataset_of(const Record& record);

  Value kept_numbers(const Shape& shape, std::span<const double> numbers);
  std::vector<Value> grid_of(const Dataset& dataset, const data::DataColumns& columns);
  std::vector<Value> arrays_of(const Dataset& dataset, const data::DataColumns& columns);
  Value column_of_matrix(const Dataset& dataset, std::size_t column, SourceSpan span);

  Workspace& workspace_;
  Algebra& algebra_;
  Reporter& report_;
  /// The arrays read from files, by the names of the columns, the format and the path.
  std::map<std::vector<std::string>, std::vector<Value>> known_;
};

}  // namespace couplet::dyad
