#include "duck/parquet/trusted_statistics.h"

#include <cmath>

#include "duck/parquet/parquet_format.h"

namespace lochan::engine::duck {
namespace {

using duckdb_parquet::SchemaElement;
using duckdb_parquet::Type;

struct Writer {
  std::string_view name;  // How created_by begins.
  // Whether it orders a decimal's bytes as a signed number, if they have a fixed or any length.
  bool orders_fixed_decimals;
  bool orders_variable_decimals;
};

// The writers whose NaN handling, Bloom filters and page indexes are known. The first match counts.
constexpr Writer kKnownWriters[] = {
    {kWriterName, true, false},
    {"parquet-mr", true, true},
    {"parquet-cpp-arrow", true, false},
    // Arrow before 4.0, which misplaced negative decimals.
    {"parquet-cpp", false, false},
    {"parquet-rs", true, false},
    {"delta-rs", true, false},
    {"datafusion", true, false},
    {"DuckDB", true, false},
};

const Writer* FindWriter(std::string_view created_by) {
  for (const Writer& writer : kKnownWriters) {
    if (created_by.starts_with(writer.name)) return &writer;
  }
  return nullptr;
}

template <typename Number>
bool IsNumber(const std::string& bytes) {
  return bytes.size() == sizeof(Number) &&
         !std::isnan(duckdb::Load<Number>(duckdb::const_data_ptr_cast(bytes.data())));
}

// What a file's footer may say about one leaf column.
class Trust {
 public:
  // `has_order`: the footer promises bounds in the order that Parquet defines for the type.
  Trust(const SchemaElement& leaf, const Writer* writer, bool has_order)
      : leaf_(leaf), writer_(writer), has_order_(has_order) {}

  void Apply(duckdb_parquet::ColumnMetaData& chunk) const {
    duckdb_parquet::Statistics& stats = chunk.statistics;
    if (!TrustsBounds() || !IsBound(stats.min_value) || !IsBound(stats.max_value)) {
      stats.__isset.min_value = stats.__isset.max_value = false;
    }
    // The older pair compares all values as signed, and a NaN may have spoiled it unseen.
    if (!IsSignedInteger() || !TrustsBounds() || !IsBound(stats.min) || !IsBound(stats.max)) {
      stats.__isset.min = stats.__isset.max = false;
    }
    if ((writer_ == nullptr && !has_order_) || stats.null_count < 0 ||
        stats.null_count > chunk.num_values) {
      stats.__isset.null_count = false;
    }
    if (writer_ == nullptr) chunk.__isset.bloom_filter_offset = false;
  }

 private:
  bool IsDecimal() const {
    return leaf_.__isset.converted_type &&
           leaf_.converted_type == duckdb_parquet::ConvertedType::DECIMAL;
  }

  bool IsSignedInteger() const {
    using duckdb_parquet::ConvertedType;
    const bool is_unsigned = leaf_.__isset.converted_type &&
                             leaf_.converted_type >= ConvertedType::UINT_8 &&
                             leaf_.converted_type <= ConvertedType::UINT_64;
    return (leaf_.type == Type::INT32 || leaf_.type == Type::INT64) && !is_unsigned;
  }

  bool TrustsBounds() const {
    const bool is_known = writer_ != nullptr;
    if (!has_order_) return is_known && IsSignedInteger();
    switch (leaf_.type) {
      case Type::BOOLEAN:
      case Type::INT32:
      case Type::INT64: return true;
      case Type::FLOAT:
      case Type::DOUBLE: return is_known;
      case Type::BYTE_ARRAY: return !IsDecimal() || (is_known && writer_->orders_variable_decimals);
      case Type::FIXED_LEN_BYTE_ARRAY:
        if (IsDecimal()) return is_known && writer_->orders_fixed_decimals;
        return is_known && !leaf_.logicalType.__isset.FLOAT16;
      default: return false;  // INT96 has no order.
    }
  }

  bool IsBound(const std::string& bytes) const {
    switch (leaf_.type) {
      case Type::BOOLEAN: return bytes.size() == 1;
      case Type::INT32: return bytes.size() == sizeof(int32_t);
      case Type::INT64: return bytes.size() == sizeof(int64_t);
      case Type::FLOAT: return IsNumber<float>(bytes);
      case Type::DOUBLE: return IsNumber<double>(bytes);
      // A string's bounds may be cut short, and a number's may not.
      case Type::FIXED_LEN_BYTE_ARRAY:
        return !IsDecimal() || std::ssize(bytes) == leaf_.type_length;
      default: return !IsDecimal() || !bytes.empty();
    }
  }

  const SchemaElement& leaf_;
  const Writer* const writer_;
  const bool has_order_;
};

}  // namespace

void DropUntrustedStatistics(duckdb_parquet::FileMetaData& footer) {
  const Writer* writer = FindWriter(footer.created_by);
  size_t leaf = 0;
  for (const SchemaElement& element : footer.schema) {
    if (!element.__isset.type || (element.__isset.num_children && element.num_children > 0))
      continue;
    const bool has_order =
        leaf < footer.column_orders.size() && footer.column_orders[leaf].__isset.TYPE_ORDER;
    const Trust trust(element, writer, has_order);
    for (duckdb_parquet::RowGroup& group : footer.row_groups) {
      if (leaf >= group.columns.size()) throw std::runtime_error("A row group lacks a column");
      trust.Apply(group.columns[leaf].meta_data);
      if (writer == nullptr || !has_order) group.columns[leaf].__isset.column_index_offset = false;
    }
    ++leaf;
  }
}

bool CanProbeBloomFilter(const duckdb::LogicalType& type) {
  switch (type.id()) {
    case duckdb::LogicalTypeId::TINYINT:
    case duckdb::LogicalTypeId::SMALLINT:
    case duckdb::LogicalTypeId::INTEGER:
    case duckdb::LogicalTypeId::BIGINT:
    case duckdb::LogicalTypeId::VARCHAR: return true;
    default: return false;
  }
}

}  // namespace lochan::engine::duck
