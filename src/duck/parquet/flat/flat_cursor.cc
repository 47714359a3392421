#include "duck/parquet/flat/flat_cursor.h"

#include <numeric>
#include <parquet_reader.hpp>

namespace lochan::engine::duck {
namespace {

constexpr size_t kBatchRows = STANDARD_VECTOR_SIZE;
// Every operator pays for each batch, so the rows that pass are collected until they fill one. The
// pages that they lie in are held meanwhile, and these bound them.
constexpr size_t kWidestSpanRows = 32 * kBatchRows;
constexpr size_t kWidestSpanBytes = size_t{2} << 20;
// The filters may look further, since they keep no page in which they find nothing. If no more rows
// pass in a page of another column, the few that have passed can be picked from it.
constexpr size_t kFarthestLookRows = size_t{1} << 20;
// A filter may want little of a larger row group, and keeping the rest would slow a single lookup.
constexpr size_t kMostFilteredRowsKeptAtOnce = 16 * kBatchRows;
// Decoding less than this is not worth waking a thread.
constexpr size_t kLeastSharedBytes = size_t{512} << 10;

const duckdb::ParquetColumnSchema& SchemaOf(const duckdb::ParquetReader& reader, size_t index) {
  return reader.root_schema->children[reader.column_indexes[index].GetPrimaryIndex()];
}

bool IsPosition(const duckdb::ParquetColumnSchema& column) {
  return column.schema_type == duckdb::ParquetColumnSchemaType::FILE_ROW_NUMBER;
}

}  // namespace

// The same bytes decode in two ways, as text and as BINARY.
std::string FileCache::KeyOf(const duckdb::ParquetColumnSchema& column, size_t row_group) const {
  return fmt::format("{} {} {} {}", row_group, column.column_index,
                     static_cast<int>(column.type.id()), content);
}

bool FlatCursor::CanRead(const duckdb::ParquetReader& reader) {
  for (size_t i = 0; i < reader.column_indexes.size(); ++i) {
    const duckdb::ParquetColumnSchema& column = SchemaOf(reader, i);
    if (!IsPosition(column) && !PageDecoder::CanDecode(column)) return false;
  }
  return std::ranges::all_of(reader.GetFileMetadata()->row_groups, [](const auto& group) {
    return group.num_rows >= 0 && group.num_rows <= INT32_MAX;
  });
}

FlatCursor::FlatCursor(duckdb::ClientContext& context, const duckdb::ParquetReader& reader,
                       const storage::ObjectReader& file, bool is_local, const FileCache* cache)
    : reader_(reader),
      file_(file),
      is_local_(is_local),
      cache_(cache),
      columns_(reader.column_indexes.size()) {
  duckdb::vector<duckdb::LogicalType> types;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const duckdb::ParquetColumnSchema& column = SchemaOf(reader, i);
    if (!IsPosition(column)) columns_[i].decoder.emplace(reader, column);
    types.push_back(column.type);
  }
  batch_.Initialize(context, types);
  if (!reader.filters) return;
  for (const bool is_optional : {false, true}) {
    for (const auto& [column, conditions] : reader.filters->filters) {
      ColumnFilter filter(context, *conditions, types[column], is_optional);
      if (!filter.empty()) filters_.push_back({column, std::move(filter)});
    }
  }
}

void FlatCursor::Start(size_t row_group) {
  const auto& groups = reader_.GetFileMetadata()->row_groups;
  const duckdb_parquet::RowGroup& group = groups[row_group];
  row_group_ = row_group;
  first_row_ = 0;
  for (size_t before = 0; before < row_group; ++before) first_row_ += groups[before].num_rows;
  row_count_ = group.num_rows;
  next_row_ = chosen_count_ = batch_size_ = 0;
  is_kept_at_once_.reset();
  size_t bytes = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].chunk.reset();
    bytes += BytesOf(i);
  }
  widest_span_ = std::clamp(row_count_ * kWidestSpanBytes / std::max<size_t>(bytes, 1), kBatchRows,
                            kWidestSpanRows);
  for (Filter& filter : filters_) filter.filter.StartRowGroup();
  FindSkippedRows();
}

// In a bucket, an index would take longer to fetch than the pages take to decode.
void FlatCursor::FindSkippedRows() {
  skipped_.clear();
  if (!is_local_) return;
  const auto& chunks = reader_.GetFileMetadata()->row_groups[row_group_].columns;
  for (const auto& [column, filter] : filters_) {
    const std::optional<PageDecoder>& decoder = columns_[column].decoder;
    if (!filter.range() || !decoder || !decoder->KeepsIntegers()) continue;
    const std::vector<RowRange> pages =
        PagesOutside(file_, chunks[decoder->column().column_index], row_count_, *filter.range());
    skipped_.insert(skipped_.end(), pages.begin(), pages.end());
  }
  std::ranges::sort(skipped_, std::greater(), &RowRange::first);
}

// Moves past the skipped rows that are next, and returns how many rows follow before others do.
size_t FlatCursor::SkipRows() {
  for (; !skipped_.empty() && skipped_.back().first <= next_row_; skipped_.pop_back()) {
    next_row_ = std::max(next_row_, skipped_.back().end);
  }
  return (skipped_.empty() ? row_count_ : skipped_.back().first) - next_row_;
}

// In this row group, once decompressed.
size_t FlatCursor::BytesOf(size_t index) const {
  const std::optional<PageDecoder>& decoder = columns_[index].decoder;
  if (!decoder) return 0;
  const auto& chunks = reader_.GetFileMetadata()->row_groups[row_group_].columns;
  return chunks[decoder->column().column_index].meta_data.total_uncompressed_size;
}

bool FlatCursor::ChoosesMore() const {
  if (next_row_ >= row_count_ || chosen_count_ >= kBatchRows) return false;
  if (chosen_count_ == 0) return true;
  const size_t first = chosen_[0];
  return next_row_ - first < widest_span_ || (is_local_ && next_row_ - first < kFarthestLookRows &&
                                              chosen_[chosen_count_ - 1] - first < widest_span_);
}

size_t FlatCursor::Next() {
  batch_.Reset();
  is_first_batch_ = next_row_ == 0;
  chosen_count_ -= batch_size_;
  std::memmove(chosen_.data(), chosen_.data() + batch_size_, chosen_count_ * sizeof(uint32_t));
  const auto first = [&] { return chosen_count_ > 0 ? size_t{chosen_[0]} : next_row_; };
  const auto release = [&] {
    for (Column& column : columns_) {
      column.is_read = false;
      if (column.chunk) column.chunk->pages().ReleaseBefore(first());
    }
  };
  release();
  while (ChoosesMore()) {
    const size_t count = std::min(kBatchRows, SkipRows());
    if (count == 0) break;
    chosen_count_ += Choose({chosen_.data() + chosen_count_, count});
    next_row_ += count;
    if (chosen_count_ == 0) {
      release();
      continue;
    }
    for (const Filter& filter : filters_) {
      std::optional<ChunkReader>& chunk = columns_[filter.column].chunk;
      if (chunk) chunk->pages().ReleaseWithin(chosen_[chosen_count_ - 1] + 1, next_row_);
    }
  }
  // Rows that the filters found by looking further wait for the next batch.
  const std::span rows(chosen_.data(), std::min(chosen_count_, kBatchRows));
  batch_size_ = std::ranges::lower_bound(rows, first() + widest_span_ + kBatchRows) - rows.begin();
  return batch_size_;
}

// Looks at as many rows as `rows` has room for, and returns how many it has put there.
size_t FlatCursor::Choose(std::span<uint32_t> rows) {
  size_t count = rows.size();
  const auto first = static_cast<uint32_t>(next_row_);
  if (reader_.deletion_filter) {
    duckdb::SelectionVector kept;
    count = reader_.deletion_filter->Filter(first_row_ + first, count, kept);
    for (size_t i = 0; i < count; ++i) rows[i] = first + kept.get_index(i);
  } else {
    std::iota(rows.begin(), rows.end(), first);
  }
  for (auto& [column, filter] : filters_) {
    if (count == 0) break;
    if (filter.Rests()) continue;
    if (columns_[column].decoder) {
      const size_t rows_to_come = (row_count_ - first) * count / rows.size();
      count = filter.Apply(Chunk(column), rows.first(count), rows_to_come);
    } else {
      duckdb::Vector positions(duckdb::LogicalType::BIGINT);
      ReadPositions(rows.first(count), positions);
      count = filter.Apply(positions, rows.first(count));
    }
  }
  // No filter here can fail, so their order changes only the cost.
  for (size_t i = 1; i < filters_.size(); ++i) {
    if (filters_[i].filter.merit() > filters_[i - 1].filter.merit()) {
      std::swap(filters_[i], filters_[i - 1]);
    }
  }
  return count;
}

duckdb::Vector& FlatCursor::Get(size_t index) {
  duckdb::Vector& values = batch_.data[index];
  if (!std::exchange(columns_[index].is_read, true)) {
    const RowNumbers rows(chosen_.data(), batch_size_);
    const size_t next_wanted = chosen_count_ > batch_size_ ? chosen_[batch_size_] : next_row_;
    if (columns_[index].decoder) {
      Chunk(index).Read(rows, is_local_ ? next_wanted : 0, values);
      // The next column can then use the same memory.
      Chunk(index).pages().ReleaseBefore(next_wanted);
    } else {
      ReadPositions(rows, values);
    }
  }
  return values;
}

void FlatCursor::Expect(std::span<const size_t> indexes, ThreadPool& pool) {
  const bool is_only_batch =
      is_first_batch_ && next_row_ == row_count_ && chosen_count_ == batch_size_;
  if (!is_only_batch || !is_local_ || !ThreadPool::IsInsideStep()) return;
  std::vector<size_t> unread;
  size_t bytes = 0;
  for (const size_t index : indexes) {
    if (!columns_[index].decoder || columns_[index].chunk) continue;
    // Once a column has its chunk, reading it touches nothing that belongs to another.
    if (Chunk(index).pages().is_cached()) continue;
    unread.push_back(index);
    bytes += BytesOf(index);
  }
  if (bytes < kLeastSharedBytes) return;
  std::ranges::sort(unread, std::greater(), [&](size_t index) { return BytesOf(index); });
  pool.ForEach(unread.size(), [&](size_t i) { Get(unread[i]); });
}

ChunkReader& FlatCursor::Chunk(size_t index) {
  Column& column = columns_[index];
  if (column.chunk) return *column.chunk;
  const duckdb::ParquetColumnSchema& schema = column.decoder->column();
  const auto& chunks = reader_.GetFileMetadata()->row_groups[row_group_].columns;
  column.chunk.emplace(file_, chunks[schema.column_index].meta_data, row_count_, *column.decoder,
                       reader_.allocator);
  if (cache_ != nullptr) {
    if (!is_kept_at_once_) {
      is_kept_at_once_ =
          cache_->chunks.ClaimFirstRowGroup() &&
          (!is_local_ || filters_.empty() || row_count_ <= kMostFilteredRowsKeptAtOnce);
    }
    column.chunk->pages().UseCache(cache_->chunks, cache_->KeyOf(schema, row_group_),
                                   *is_kept_at_once_);
  }
  return *column.chunk;
}

void FlatCursor::ReadPositions(RowNumbers rows, duckdb::Vector& out) const {
  auto* positions = duckdb::FlatVector::GetData<int64_t>(out);
  for (const uint32_t row : rows) *positions++ = first_row_ + row;
}

}  // namespace lochan::engine::duck
