#include "compiler/data/csv_reader.h"

#include <csv.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "compiler/support/utf8.h"

namespace couplet::data {
namespace {

void add_cell(void* bytes, std::size_t size, void* row) {
  std::string_view cell(static_cast<const char*>(bytes), size);
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
  static_cast<CsvRow*>(row)->cells.emplace_back(cell.substr(0, cell.find_last_not_of(' ') + 1));
}

void end_row(int, void* row) { static_cast<CsvRow*>(row)->is_complete = true; }

}  // namespace

const std::string& CsvRow::cell(std::size_t place) const {
  static const std::string none;
  return place < cells.size() ? cells[place] : none;
}

CsvReader::CsvReader(const SourceFile& file, char separator) : file_(file), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), separator);
  if (file.text.starts_with(byte_order_mark)) at_ = byte_order_mark.size();
}

CsvReader::~CsvReader() { csv_free(parser_.get()); }

// libcsv is fed line by line, so that each row has its place in the file.
const CsvRow* CsvReader::next() {
  const std::string_view text = file_.text;
  const auto offset = [&](std::size_t at) { return file_.begin + static_cast<std::uint32_t>(at); };
  const auto end_of_line = [&] { return std::min(text.find_first_of("\r\n", at_), text.size()); };
  row_.cells.clear();
  row_.is_complete = false;
  const std::size_t content = text.find_first_not_of("\r\n \t", at_);
  if (content == std::string_view::npos) return nullptr;
  at_ = std::max(at_, text.find_last_of("\r\n", content) + 1);
  row_.span = {offset(at_), offset(end_of_line())};
  while (at_ < text.size() && !row_.is_complete) {
    const std::size_t end = end_of_line();
    csv_parse(parser_.get(), &text[at_], end - at_, add_cell, end_row, &row_);
    csv_parse(parser_.get(), "\n", 1, add_cell, end_row, &row_);
    at_ = std::min(end + 1, text.size());
  }
  return &row_;
}

}  // namespace couplet::data
