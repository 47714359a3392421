#include "table/schema/evolution.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/field_index.h"
#include "core/text.h"
#include "log/properties.h"
#include "plan/expr.h"
#include "table/schema/type_widening.h"

namespace lochan::table {
namespace {

bool IsStoredAsInt32(const DataType& type) {
  return type.IsIntegral() && !type.Is(TypeKind::kLong);
}

// The type that a column must take to hold `incoming` too, if type widening gets it there.
std::optional<DataType> Widened(const DataType& current, const DataType& incoming) {
  if (IsWidening(current, incoming)) return incoming;
  if (!current.Is(TypeKind::kDecimal) || !incoming.Is(TypeKind::kDecimal)) return {};
  const int scale = std::max(current.scale(), incoming.scale());
  const int precision = scale + std::max(current.precision() - current.scale(),
                                         incoming.precision() - incoming.scale());
  if (precision > kMaxDecimalPrecision) return {};
  return DataType::Decimal(precision, scale);
}

class Merger {
 public:
  Merger(const Schema& table, const Schema& incoming, const MergeRules& rules)
      : table_(table), incoming_(incoming), rules_(rules) {}

  Schema MergeFields(Schema fields, const Schema& incoming) {
    FieldIndex names(fields);
    for (const Field& field : incoming) {
      if (const auto index = names.Find(field.name)) {
        path_.push_back(fields[*index].name);
        fields[*index].type = MergeTypes(fields[*index].type, field.type);
        path_.pop_back();
      } else {
        // A new column is nullable throughout, and keeps the lengths of CHAR and VARCHAR.
        fields.push_back(engine::DeclaredSchemaOf(engine::NewColumns({field}))[0]);
        names.Append(field.name);
      }
    }
    return fields;
  }

 private:
  DataType MergeTypes(const DataType& current, const DataType& incoming) {
    if (incoming.Is(TypeKind::kNull)) return current;
    if (current.Is(TypeKind::kNull)) return PlainType(incoming);
    if (current.IsNested() && current.kind() == incoming.kind()) {
      return current.WithFields(MergeFields(current.fields(), incoming.fields()));
    }
    if (current.SameAs(incoming.WithCollation(current.collation()))) return current;
    if (const auto widened = rules_.widens ? Widened(current, incoming) : std::nullopt) {
      return *widened;
    }
    if (rules_.casts) return current;
    if (IsStoredAsInt32(current) && IsStoredAsInt32(incoming)) {
      return current.kind() < incoming.kind() ? incoming : current;
    }
    Fail("DELTA_FAILED_TO_MERGE_FIELDS",
         "The column {} is {} in the table but {} in the data, and this write does not cast. Cast "
         "the data, or {}replace the table and its schema with overwrite_schema (overwriteSchema)."
         "{}",
         QuoteNameParts(path_), current.ToSql(), incoming.ToSql(),
         IsWidening(current, incoming)
             ? "set the table property delta.enableTypeWidening and pass merge_schema, or "
             : "",
         DescribeSchemas(table_, incoming_));
  }

  const Schema& table_;
  const Schema& incoming_;
  const MergeRules& rules_;
  ColumnPath path_;
};

std::string DescribeSchema(const Schema& schema) {
  std::vector<std::string> columns;
  for (const Field& field : schema) {
    columns.push_back(QuoteNameIfNeeded(field.name) + " " + field.type.ToSql());
  }
  return Join(columns, ", ");
}

}  // namespace

Schema MergeSchemas(const Schema& table, const Schema& incoming, const MergeRules& rules) {
  return Merger(table, incoming, rules).MergeFields(table, incoming);
}

void EvolveSchema(const Table& table, Schema merged) {
  log::Metadata metadata = table.snapshot()->metadata();
  if (merged == metadata.schema) return;
  if (log::TableProperties(metadata).type_widening()) {
    merged = RecordTypeChanges(metadata.schema, std::move(merged));
  }
  metadata.schema = std::move(merged);
  table.transaction().SetMetadata(std::move(metadata));
}

void CheckDistinctNames(const Schema& schema, std::string_view where) {
  std::set<std::string> seen;
  for (const Field& field : schema) {
    if (!seen.insert(FoldName(field.name)).second) {
      Fail("DELTA_DUPLICATE_COLUMNS_FOUND",
           "Found duplicate columns {}: {}. Names that differ only by case are the same name, so "
           "rename or drop one of: {}.",
           where, QuoteName(field.name), DescribeSchema(schema));
    }
    if (field.type.IsNested()) CheckDistinctNames(field.type.fields(), where);
  }
}

std::string DescribeSchemas(const Schema& table, const Schema& data) {
  return fmt::format("\nTable schema: {}\nData schema:  {}", DescribeSchema(table),
                     DescribeSchema(data));
}

}  // namespace lochan::table
