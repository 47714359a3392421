#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/thread_pool.h"
#include "duck/parquet/flat/column_filter.h"

namespace lochan::engine::duck {

// The cache of a file's decoded chunks.
struct FileCache {
  const ChunkCache& chunks;
  std::string content;  // Stands for the file's present content.

  std::string KeyOf(const duckdb::ParquetColumnSchema& column, size_t row_group) const;
};

// Reads the columns and applies the filters that a reader of DuckDB's has been given, if all of
// those columns are flat. The filters choose a batch of rows first, and a column's values are then
// made for those rows alone. For one thread.
class FlatCursor {
 public:
  static bool CanRead(const duckdb::ParquetReader& reader);

  // `cache` may be null. Only a file that `is_local` is read in small pieces. The arguments must
  // outlive this.
  FlatCursor(duckdb::ClientContext& context, const duckdb::ParquetReader& reader,
             const storage::ObjectReader& file, bool is_local, const FileCache* cache);

  void Start(size_t row_group);
  // Moves to the next batch and returns its size; 0 ends the row group.
  size_t Next();
  size_t batch_size() const { return batch_size_; }
  // `index` is among the reader's columns. Valid until the next batch.
  duckdb::Vector& Get(size_t index);
  // Says which columns of the batch will be asked for. If the batch is all that is wanted of a
  // large row group, as in a lookup, the pool's idle threads help to read them.
  void Expect(std::span<const size_t> indexes, ThreadPool& pool);

 private:
  struct Column {
    std::optional<PageDecoder> decoder;  // Empty for the row's position.
    std::optional<ChunkReader> chunk;    // Empty until the row group needs it.
    bool is_read = false;                // For this batch.
  };
  struct Filter {
    size_t column;
    ColumnFilter filter;
  };

  ChunkReader& Chunk(size_t index);
  size_t BytesOf(size_t index) const;
  void FindSkippedRows();
  size_t SkipRows();
  bool ChoosesMore() const;
  size_t Choose(std::span<uint32_t> rows);
  void ReadPositions(RowNumbers rows, duckdb::Vector& out) const;

  const duckdb::ParquetReader& reader_;
  const storage::ObjectReader& file_;
  const bool is_local_;
  const FileCache* const cache_;
  std::deque<Column> columns_;
  std::vector<Filter> filters_;
  duckdb::DataChunk batch_;

  size_t row_group_ = 0;
  int64_t first_row_ = 0;  // The row group's position in the file.
  size_t row_count_ = 0;
  std::optional<bool> is_kept_at_once_;  // By the cache. Empty until a chunk is read.
  size_t widest_span_ = 0;               // Of the rows that one batch is chosen from.
  size_t next_row_ = 0;                  // The first that the filters have not seen.
  std::vector<RowRange> skipped_;        // Rows that cannot pass, with the latest start first.
  // The rows that have passed. The first `batch_size_` are the batch, and the rest wait.
  std::array<uint32_t, 2 * size_t{STANDARD_VECTOR_SIZE}> chosen_;
  size_t chosen_count_ = 0;
  size_t batch_size_ = 0;
  bool is_first_batch_ = false;
};

}  // namespace lochan::engine::duck
