#pragma once

#include <duckdb/planner/table_filter_state.hpp>
#include <optional>
#include <vector>

#include "duck/parquet/flat/chunk_reader.h"
#include "duck/parquet/flat/page_index.h"

namespace lochan::engine::duck {

// Conditions on one column, as one thread applies them.
class ColumnFilter {
 public:
  // The conditions that `filter` requires, or else those that only save later work, such as the
  // bounds of a join's keys. The first two arguments must outlive this.
  ColumnFilter(duckdb::ClientContext& context, const duckdb::TableFilter& filter,
               const duckdb::LogicalType& type, bool is_optional);

  bool empty() const { return !range_ && conditions_.empty(); }
  // No value outside it passes, and no NULL.
  const std::optional<IntegerRange>& range() const { return range_; }
  // The rows that it has lately removed for its cost, which says which filter should go first.
  double merit() const;

  void StartRowGroup();
  // Whether to leave this filter out for one batch, since it is optional and removes few rows.
  bool Rests();
  // These move the rows that pass to the front, and return their number. About `rows_to_come` will
  // be asked about in the rest of the row group.
  size_t Apply(ChunkReader& chunk, std::span<uint32_t> rows, size_t rows_to_come);
  size_t Apply(duckdb::Vector& values, std::span<uint32_t> rows);

 private:
  struct Condition {
    const duckdb::TableFilter* filter;
    duckdb::unique_ptr<duckdb::TableFilterState> state;
  };

  void Add(duckdb::ClientContext& context, const duckdb::TableFilter& filter, bool is_optional);
  bool NarrowRange(const duckdb::TableFilter& filter);
  size_t Test(duckdb::Vector& values, std::span<uint32_t> labels);
  size_t TestRange(duckdb::Vector& values, std::span<uint32_t> labels) const;
  void TestEntries(ChunkReader& chunk);
  size_t Count(size_t tested, size_t passed);

  duckdb::LogicalType type_;
  bool is_optional_;
  std::optional<IntegerRange> range_;
  std::vector<Condition> conditions_;
  std::unique_ptr<duckdb::DataChunk> values_;

  // For each entry of the chunk's dictionary and for NULL, whether it passes. May be empty.
  std::vector<uint8_t> verdicts_;
  bool uses_verdicts_ = false;  // In the last batch.
  size_t tested_ = 0;
  size_t passed_ = 0;
  size_t resting_batches_ = 0;
};

}  // namespace lochan::engine::duck
