#include "table/schema/enforcement.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/field_index.h"
#include "core/text.h"
#include "log/properties.h"
#include "plan/expr_builders.h"
#include "table/rows/store_cast.h"
#include "table/schema/evolution.h"

namespace lochan::table {
namespace {

// Gives the data's fields the names of the table's at the same positions, at any depth.
Schema NamesByPosition(Schema data, const Schema& fields, const std::string& place);

DataType NamesByPosition(const DataType& data, const Field& field) {
  if (!data.IsNested() || data.kind() != field.type.kind()) return data;
  return data.WithFields(
      NamesByPosition(data.fields(), field.type.fields(), "the column " + QuoteName(field.name)));
}

Schema NamesByPosition(Schema data, const Schema& fields, const std::string& place) {
  if (data.size() < fields.size()) {
    Fail("DELTA_INSERT_COLUMN_ARITY_MISMATCH",
         "Cannot write to {}, not enough data columns: it has {} but the data has {}.{}", place,
         fields.size(), data.size(), DescribeSchemas(fields, data));
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    data[i].name = fields[i].name;
    data[i].type = NamesByPosition(data[i].type, fields[i]);
  }
  return data;
}

// The input's schema under the names by which it meets the table's.
Schema MatchedSchema(const WriteInput& input, const Table& table, ColumnMatch match) {
  const log::SnapshotPtr snapshot = table.snapshot();
  const Schema& schema = snapshot->schema();
  Schema data = engine::DeclaredSchemaOf(input.plan->output);
  if (match == ColumnMatch::kByPosition) {
    data = NamesByPosition(std::move(data), schema, table.name());
  } else if (match == ColumnMatch::kColumnList) {
    const FieldIndex names(schema);
    for (Field& field : data) {
      const auto index = names.Find(field.name);
      if (index) field.type = NamesByPosition(field.type, schema[*index]);
    }
  }
  CheckDistinctNames(data, "in the data to write");
  return data;
}

// Such as "`a`, `s`.`b`": where `merged` differs from `schema`.
void ListChanges(const Schema& schema, const Schema& merged, const std::string& prefix,
                 std::vector<std::string>& names) {
  for (size_t i = 0; i < merged.size(); ++i) {
    if (i < schema.size() && schema[i] == merged[i]) continue;
    const std::string name = prefix + QuoteName(merged[i].name);
    if (i < schema.size() && schema[i].type.IsNested()) {
      ListChanges(schema[i].type.fields(), merged[i].type.fields(), name + ".", names);
    } else {
      names.push_back(name + " " + merged[i].type.ToSql());
    }
  }
}

[[noreturn]] void FailMismatch(const Table& table, const Schema& data, const Schema& merged,
                               const SaveOptions& options) {
  const log::SnapshotPtr snapshot = table.snapshot();
  std::vector<std::string> names;
  ListChanges(snapshot->schema(), merged, "", names);
  const bool is_frame = options.match == ColumnMatch::kDataFrame;
  Fail("DELTA_METADATA_MISMATCH",
       "A schema mismatch: {} has no place for {}. To change its schema, {} or set "
       "spark.databricks.delta.schema.autoMerge.enabled to true.{}{}",
       table.name(), Join(names, ", "),
       is_frame ? "pass merge_schema (mergeSchema)" : "use INSERT WITH SCHEMA EVOLUTION",
       is_frame && options.mode == SaveMode::kOverwrite
           ? " To replace it, pass overwrite_schema (overwriteSchema)."
           : "",
       DescribeSchemas(snapshot->schema(), data));
}

NewRows ToNewRows(const Context& context, const WriteInput& input, const Schema& data,
                  const Schema& schema, const StoreRules& rules) {
  NewRows rows{.plan = input.plan};
  const FieldIndex names(data);
  for (const Field& field : schema) {
    const std::optional<size_t> index = names.Find(field.name);
    if (!index || std::ranges::count(input.default_columns, *index) > 0) {
      rows.values.push_back(nullptr);
      continue;
    }
    const engine::ExprPtr renamed =
        engine::NativeCast(engine::Ref(input.plan->output[*index]), PlainType(data[*index].type));
    rows.values.push_back(StoreCast(renamed, field.type, {field.name}, rules, context.expressions));
  }
  return rows;
}

}  // namespace

std::vector<NewRows> FitToTable(const Context& context, const Table& table,
                                const std::vector<WriteInput>& inputs, const SaveOptions& options) {
  const log::SnapshotPtr before = table.snapshot();
  const bool evolves = options.merge_schema.value_or(context.settings.auto_merge_schema);
  const MergeRules rules = {
      .casts = options.match != ColumnMatch::kDataFrame,
      .widens = evolves && log::TableProperties(before->metadata()).type_widening()};
  std::vector<Schema> data;
  Schema merged = before->schema();
  for (const WriteInput& input : inputs) {
    data.push_back(MatchedSchema(input, table, options.match));
    merged = MergeSchemas(merged, data.back(), rules);
    if (!evolves && merged != before->schema()) FailMismatch(table, data.back(), merged, options);
  }
  EvolveSchema(table, std::move(merged));

  const log::SnapshotPtr after = table.snapshot();
  const StoreRules store = {.is_insert = true, .loose_fields = evolves || !rules.casts};
  std::vector<NewRows> rows;
  for (size_t i = 0; i < inputs.size(); ++i) {
    rows.push_back(ToNewRows(context, inputs[i], data[i], after->schema(), store));
  }
  return rows;
}

}  // namespace lochan::table
