#include "duck/parquet/copyable_chunks.h"

#include <bit>
#include <map>

#include "exec/io/legacy_calendar.h"
#include "log/stats_json.h"

namespace lochan::engine::duck {
namespace {

using duckdb_parquet::ConvertedType;
using duckdb_parquet::SchemaElement;
using duckdb_parquet::Type;

// The log keeps 32 characters of a string's bounds, so a cut beyond this loses nothing.
constexpr size_t kLongBoundBytes = 128;
// Encoding costs several times what copying does, so it is for integers that use little of their
// width, and whose codec has not made up for that.
constexpr double kMostShareOfWidth = 1.0 / 3;
constexpr double kMostShareOfStored = 2.0 / 3;
constexpr int64_t kFewestBytesToShrink = 64 << 10;

// Other writers leave NaN out of a chunk's bounds without a trace.
bool OmitsBoundsOnNan(std::string_view writer) {
  return writer.starts_with(kWriterName) || writer.starts_with("DuckDB version v1.5.");
}

// These put only a chunk's own values in its dictionary. Arrow's C++ writer, for one, may repeat a
// whole file's, and a copy would then keep values whose rows were deleted.
bool IsKnownWriter(std::string_view writer) {
  return OmitsBoundsOnNan(writer) || writer.starts_with("parquet-mr version") ||
         writer.starts_with("parquet-rs version") || writer.starts_with("delta-rs version");
}

bool AllowsCopies(const duckdb_parquet::FileMetaData& footer) {
  std::map<std::string, std::string> properties;
  for (const auto& pair : footer.key_value_metadata) properties[pair.key] = pair.value;
  // Column orders came with bounds that mean one thing, and after the faults in sizes and encodings
  // that readers make up for by the writer's name.
  const auto is_by_type = [](const auto& order) { return order.__isset.TYPE_ORDER; };
  return IsKnownWriter(footer.created_by) && !footer.__isset.encryption_algorithm &&
         !footer.column_orders.empty() && std::ranges::all_of(footer.column_orders, is_by_type) &&
         !io::CalendarOf(properties).legacy;
}

int32_t ChildCount(const SchemaElement& element) {
  return element.__isset.num_children ? element.num_children : 0;
}

// Empty where the annotation adds nothing to the physical type.
std::optional<ConvertedType::type> Annotation(const SchemaElement& element) {
  const bool is_plain = !element.__isset.converted_type ||
                        element.converted_type == ConvertedType::INT_32 ||
                        element.converted_type == ConvertedType::INT_64;
  return is_plain ? std::nullopt : std::optional(element.converted_type);
}

bool HasSameMeaning(const SchemaElement& ours, const SchemaElement& theirs) {
  if (ours.logicalType.__isset.TIMESTAMP) {
    const auto& timestamp = theirs.logicalType.TIMESTAMP;
    return theirs.logicalType.__isset.TIMESTAMP && timestamp.unit.__isset.MICROS &&
           timestamp.isAdjustedToUTC == ours.logicalType.TIMESTAMP.isAdjustedToUTC;
  }
  if (theirs.__isset.logicalType && !theirs.__isset.converted_type) return false;
  return Annotation(ours) == Annotation(theirs) &&
         (Annotation(ours) != ConvertedType::DECIMAL ||
          (ours.precision == theirs.precision && ours.scale == theirs.scale));
}

bool IsSame(const SchemaElement& ours, const SchemaElement& theirs) {
  const auto id = [](const SchemaElement& element) {
    return element.__isset.field_id ? std::optional(element.field_id) : std::nullopt;
  };
  const bool is_same_type =
      ChildCount(ours) > 0 ||
      (theirs.__isset.type && ours.type == theirs.type &&
       (ours.type != Type::FIXED_LEN_BYTE_ARRAY || ours.type_length == theirs.type_length));
  return ours.name == theirs.name && id(ours) == id(theirs) && theirs.__isset.repetition_type &&
         ours.repetition_type == theirs.repetition_type && ChildCount(ours) == ChildCount(theirs) &&
         is_same_type && HasSameMeaning(ours, theirs);
}

bool HasTightBounds(const duckdb_parquet::Statistics& stats) {
  const auto is_cut = [](bool is_stated, bool is_exact, const std::string& bound) {
    return is_stated && !is_exact && bound.size() < kLongBoundBytes;
  };
  return stats.__isset.min_value && stats.__isset.max_value &&
         !is_cut(stats.__isset.is_min_value_exact, stats.is_min_value_exact, stats.min_value) &&
         !is_cut(stats.__isset.is_max_value_exact, stats.is_max_value_exact, stats.max_value);
}

bool IsAllPlain(const duckdb_parquet::ColumnMetaData& chunk) {
  using duckdb_parquet::Encoding;
  const auto is_plain_or_for_levels = [](Encoding::type encoding) {
    return encoding == Encoding::PLAIN || encoding == Encoding::RLE ||
           encoding == Encoding::BIT_PACKED;
  };
  return std::ranges::all_of(chunk.encodings, is_plain_or_for_levels);
}

// The bounds limit the bits that a difference between two of the values takes, with its sign.
template <typename Unsigned>
bool HasShortDifferences(const duckdb_parquet::ColumnMetaData& chunk) {
  const duckdb_parquet::Statistics& stats = chunk.statistics;
  if (stats.min_value.size() != sizeof(Unsigned) || stats.max_value.size() != sizeof(Unsigned)) {
    return false;
  }
  const auto load = [](const std::string& bound) {
    return duckdb::Load<Unsigned>(duckdb::const_data_ptr_cast(bound.data()));
  };
  const double bytes = (1 + std::bit_width(load(stats.max_value) - load(stats.min_value))) / 8.0;
  const auto count = static_cast<double>(chunk.num_values) - static_cast<double>(stats.null_count);
  return bytes <= kMostShareOfWidth * sizeof(Unsigned) &&
         bytes * count <= kMostShareOfStored * static_cast<double>(chunk.total_compressed_size);
}

}  // namespace

CopyableChunks::CopyableChunks(const ParquetFormat& format, const log::AddFile& file,
                               const duckdb_parquet::FileMetaData& footer)
    : format_(format),
      file_(file),
      footer_(footer),
      first_leaves_(format.schema().size()),
      needs_bounds_(format.leaf_count()) {
  if (!AllowsCopies(footer)) return;
  MatchColumns();
  RequireNullCounts();
  for (const ParquetFormat::Measure& measure : format.measures()) {
    if (measure.leaf) needs_bounds_[*measure.leaf] = log::HasBounds(measure.column.type);
  }
}

void CopyableChunks::MatchColumns() {
  const std::span<const SchemaElement> theirs(footer_.schema.data(), footer_.schema.size());
  std::map<std::string_view, ParquetFormat::Extent> by_name;
  for (size_t next = 1; next < theirs.size();) {
    ParquetFormat::Extent extent{.first_element = next, .first_leaf = leaf_count_};
    for (int64_t open = 1; open > 0 && next < theirs.size(); ++next) {
      open += ChildCount(theirs[next]) - 1;
      if (ChildCount(theirs[next]) == 0) ++leaf_count_;
    }
    extent.element_count = next - extent.first_element;
    by_name.emplace(theirs[extent.first_element].name, extent);
  }
  for (size_t i = 0; i < first_leaves_.size(); ++i) {
    const auto found = by_name.find(format_.schema()[i].name);
    if (found == by_name.end()) continue;
    const ParquetFormat::Extent& extent = format_.extents()[i];
    const std::span ours(&format_.footer().schema[extent.first_element], extent.element_count);
    const auto stored = theirs.subspan(found->second.first_element, found->second.element_count);
    if (std::ranges::equal(ours, stored, IsSame)) first_leaves_[i] = found->second.first_leaf;
  }
}

// A footer does not tell how many arrays or maps are NULL. The log does for the whole file, and so
// for each row group only if there are none.
void CopyableChunks::RequireNullCounts() {
  std::vector<ColumnPath> paths;
  std::vector<size_t> columns;
  for (const ParquetFormat::Measure& measure : format_.measures()) {
    if (measure.leaf) continue;
    paths.push_back(measure.column.physical_path);
    columns.push_back(measure.indexes[0]);
  }
  if (paths.empty()) return;
  const log::RawStats stats = log::ExtractStats(file_.stats, paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    if (i >= stats.columns.size() || stats.columns[i].null_count != "0") {
      first_leaves_[columns[i]].reset();
    }
  }
}

bool CopyableChunks::CanCopy(size_t row_group, size_t column) const {
  const auto& chunks = footer_.row_groups[row_group].columns;
  if (!first_leaves_[column] || chunks.size() != leaf_count_) return false;
  const ParquetFormat::Extent& extent = format_.extents()[column];
  for (size_t leaf = 0; leaf < extent.leaf_count; ++leaf) {
    if (!CanCopyChunk(chunks[*first_leaves_[column] + leaf], extent.first_leaf + leaf))
      return false;
  }
  return true;
}

// Only plain integers can be judged unread.
bool CopyableChunks::WouldShrink(size_t row_group, size_t column) const {
  if (!format_.packs_deltas() || format_.extents()[column].element_count > 1) return false;
  const duckdb_parquet::ColumnMetaData& chunk =
      footer_.row_groups[row_group].columns[first_leaves_[column].value()].meta_data;
  if (!IsAllPlain(chunk) || chunk.total_compressed_size < kFewestBytesToShrink) return false;
  return (chunk.type == Type::INT32 && HasShortDifferences<uint32_t>(chunk)) ||
         (chunk.type == Type::INT64 && HasShortDifferences<uint64_t>(chunk));
}

bool CopyableChunks::CanCopyChunk(const duckdb_parquet::ColumnChunk& chunk, size_t leaf) const {
  const duckdb_parquet::ColumnMetaData& metadata = chunk.meta_data;
  const int64_t start = StartOf(metadata);
  const int64_t length = metadata.total_compressed_size;
  const bool lies_in_file = chunk.__isset.meta_data && !chunk.__isset.file_path && start > 0 &&
                            start <= metadata.data_page_offset && start < file_.size &&
                            metadata.data_page_offset - start < length &&
                            length < file_.size - start;
  const duckdb_parquet::Statistics& stats = metadata.statistics;
  // Spark cannot decode this encoding.
  const bool is_split =
      std::ranges::count(metadata.encodings, duckdb_parquet::Encoding::BYTE_STREAM_SPLIT) > 0;
  if (!lies_in_file || chunk.__isset.crypto_metadata || metadata.codec != format_.codec() ||
      is_split || (!stats.__isset.null_count && !format_.IsRepeated(leaf))) {
    return false;
  }
  if (metadata.type == Type::FLOAT || metadata.type == Type::DOUBLE) {
    return OmitsBoundsOnNan(footer_.created_by);
  }
  return !needs_bounds_[leaf] || stats.null_count == metadata.num_values || HasTightBounds(stats);
}

void CopyableChunks::Copy(size_t row_group, size_t column,
                          const std::shared_ptr<const storage::ObjectReader>& source,
                          EncodedRowGroup& to) const {
  const ParquetFormat::Extent& extent = format_.extents()[column];
  for (size_t leaf = 0; leaf < extent.leaf_count; ++leaf) {
    const duckdb_parquet::ColumnMetaData& metadata =
        footer_.row_groups[row_group].columns[first_leaves_[column].value() + leaf].meta_data;
    to.chunks[extent.first_leaf + leaf] = {
        .metadata = Detached(metadata), .source = source, .source_offset = StartOf(metadata)};
  }
}

}  // namespace lochan::engine::duck
