#include "duck/parquet/flat/page_index.h"

#include <thrift/protocol/TCompactProtocol.h>

#include <optional>

#include "duck/parquet/encoded_row_group.h"
#include "duck/parquet/flat/page_buffer.h"

namespace lochan::engine::duck {
namespace {

using duckdb_apache::thrift::transport::TTransport;

// This is enough for tens of thousands of pages.
constexpr int32_t kLongestIndex = 1 << 20;

class IndexInput final : public TTransport {
 public:
  explicit IndexInput(std::string_view bytes) : rest_(bytes) {}

  uint32_t readAll_virt(uint8_t* bytes, uint32_t size) override {
    RequireSound(size <= rest_.size(), "A page index ends early");
    rest_.remove_prefix(rest_.copy(duckdb::char_ptr_cast(bytes), size));
    return size;
  }

 private:
  std::string_view rest_;
};

template <typename Index>
std::optional<Index> ReadIndex(const storage::ObjectReader& file, int64_t offset, int32_t size) {
  if (offset <= 0 || size <= 0 || size > kLongestIndex || offset > file.info().size - size) {
    return std::nullopt;
  }
  std::string bytes(size, 0);
  file.ReadAt(offset, bytes);
  duckdb_apache::thrift::protocol::TCompactProtocolT<TTransport> protocol(
      std::make_shared<IndexInput>(bytes), size, size);
  try {
    Index index;
    index.read(&protocol);
    return index;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<IntegerRange> BoundsOf(const std::string& least, const std::string& most,
                                     duckdb_parquet::Type::type type) {
  const size_t width = type == duckdb_parquet::Type::INT32 ? sizeof(int32_t) : sizeof(int64_t);
  if (least.size() != width || most.size() != width) return std::nullopt;
  const auto load = [&](const std::string& bound) {
    const uint8_t* bytes = duckdb::const_data_ptr_cast(bound.data());
    return width == sizeof(int32_t) ? LoadAt<int32_t>(bytes) : LoadAt<int64_t>(bytes);
  };
  if (load(least) > load(most)) return std::nullopt;
  return IntegerRange{load(least), load(most)};
}

// Whether the pages begin with the chunk's first row, and follow each other through the chunk.
bool Tiles(std::span<const duckdb_parquet::PageLocation> pages,
           const duckdb_parquet::ColumnMetaData& chunk, size_t rows) {
  int64_t last_row = -1;
  for (const duckdb_parquet::PageLocation& page : pages) {
    if (page.first_row_index <= last_row || page.offset < StartOf(chunk) ||
        page.offset - StartOf(chunk) >= chunk.total_compressed_size) {
      return false;
    }
    last_row = page.first_row_index;
  }
  return !pages.empty() && pages[0].first_row_index == 0 && static_cast<size_t>(last_row) < rows;
}

}  // namespace

std::vector<RowRange> PagesOutside(const storage::ObjectReader& file,
                                   const duckdb_parquet::ColumnChunk& chunk, size_t rows,
                                   IntegerRange wanted) {
  const duckdb_parquet::ColumnMetaData& metadata = chunk.meta_data;
  const duckdb_parquet::Statistics& stats = metadata.statistics;
  if (!chunk.__isset.column_index_offset || !chunk.__isset.offset_index_offset ||
      !stats.__isset.min_value || !stats.__isset.max_value || StartOf(metadata) <= 0) {
    return {};
  }
  const auto whole = BoundsOf(stats.min_value, stats.max_value, metadata.type);
  if (!whole || (wanted.least <= whole->least && whole->most <= wanted.most)) return {};
  const auto bounds = ReadIndex<duckdb_parquet::ColumnIndex>(file, chunk.column_index_offset,
                                                             chunk.column_index_length);
  const auto places = ReadIndex<duckdb_parquet::OffsetIndex>(file, chunk.offset_index_offset,
                                                             chunk.offset_index_length);
  if (!bounds || !places || !Tiles(places->page_locations, metadata, rows)) return {};
  const auto& pages = places->page_locations;
  if (bounds->null_pages.size() != pages.size() || bounds->min_values.size() != pages.size() ||
      bounds->max_values.size() != pages.size()) {
    return {};
  }

  const std::vector<bool>& is_null = bounds->null_pages;
  std::vector<RowRange> outside;
  IntegerRange seen{INT64_MAX, INT64_MIN};
  for (size_t i = 0; i < pages.size(); ++i) {
    // Some writers also give this mark to a page for which they kept no bounds.
    if (is_null[i]) continue;
    const auto page = BoundsOf(bounds->min_values[i], bounds->max_values[i], metadata.type);
    if (!page) return {};
    seen = {std::min(seen.least, page->least), std::max(seen.most, page->most)};
    if (page->least <= wanted.most && wanted.least <= page->most) continue;
    outside.push_back(
        {static_cast<size_t>(pages[i].first_row_index),
         i + 1 < pages.size() ? static_cast<size_t>(pages[i + 1].first_row_index) : rows});
  }
  if (seen.least != whole->least || seen.most != whole->most) return {};
  return outside;
}

}  // namespace lochan::engine::duck
