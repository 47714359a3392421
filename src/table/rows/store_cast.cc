#include "table/rows/store_cast.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/field_index.h"
#include "core/text.h"
#include "plan/expr_builders.h"
#include "plan/expr_origin.h"
#include "table/rows/expressions.h"
#include "table/schema/type_widening.h"
#include "values/cast.h"
#include "values/casts/cast_traits.h"

namespace lochan::table {
namespace {

using engine::ExprPtr;

bool MayOverflow(const DataType& from, const DataType& to) {
  return from.IsNumeric() && to.IsNumeric() && !to.IsFloating() && !IsWidening(from, to);
}

// Whether a struct in `type`, reached through structs, has a field that `value` lacks.
bool LacksFields(const DataType& value, const DataType& type) {
  if (!value.Is(TypeKind::kStruct) || !type.Is(TypeKind::kStruct)) return false;
  const FieldIndex names(value.fields());
  return std::ranges::any_of(type.fields(), [&](const Field& field) {
    const auto index = names.Find(field.name);
    return !index || LacksFields(value.fields()[*index].type, field.type);
  });
}

class StoreCaster {
 public:
  StoreCaster(ColumnPath path, const StoreRules& rules, const engine::ExprContext& context)
      : path_(std::move(path)), rules_(rules), context_(context) {
    context_.mode.ansi = context.mode.store_assignment != StoreAssignment::kLegacy;
  }

  ExprPtr Convert(const ExprPtr& value, const DataType& type, const ExprPtr& previous) {
    const DataType& from = value->type;
    if (from.Is(TypeKind::kNull)) return engine::NullOf(type);
    if (from.WithCollation({}).SameAs(type.WithCollation({})))
      return engine::NativeCast(value, type);
    if (!type.IsNested() || from.kind() != type.kind()) return ConvertLeaf(value, type);
    if (type.Is(TypeKind::kStruct)) return ConvertStruct(value, type, previous);
    return MapEntries(value, [&](const ExprPtr& entry, size_t child) {
      return ConvertField(entry, type.fields()[child], nullptr);
    });
  }

 private:
  ExprPtr ConvertField(const ExprPtr& value, const Field& field, const ExprPtr& previous) {
    path_.push_back(field.name);
    ExprPtr converted = Convert(value, field.type, previous);
    path_.pop_back();
    return converted;
  }

  ExprPtr ConvertStruct(const ExprPtr& value, const DataType& type, const ExprPtr& previous) {
    const Schema& given = value->type.fields();
    const FieldIndex names(given);
    std::vector<ExprPtr> fields;
    size_t found = 0;
    for (const Field& field : type.fields()) {
      const ExprPtr kept = previous ? engine::GetField(previous, fields.size()) : nullptr;
      if (const auto index = names.Find(field.name)) {
        fields.push_back(ConvertField(engine::GetField(value, *index), field, kept));
        ++found;
      } else {
        fields.push_back(kept ? kept : engine::NullOf(field.type));
      }
    }
    if (!rules_.loose_fields && (found != fields.size() || found != given.size())) {
      Fail(rules_.is_insert ? ErrorClass("DELTA_INSERT_COLUMN_ARITY_MISMATCH")
                            : ErrorClass("DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION"),
           "Cannot cast {} to {} for the column {}. All nested fields must match by name, unless "
           "schema evolution is on.",
           value->type.ToString(), type.ToString(), QuoteNameParts(path_));
    }
    ExprPtr is_null = engine::IsNull(value);
    if (previous && LacksFields(value->type, type)) {
      is_null = engine::And({is_null, engine::IsNull(previous)});
    }
    return StructUnless(std::move(is_null), type.fields(), std::move(fields));
  }

  ExprPtr ForColumn(const ExprPtr& value, const DataType& type) const {
    const auto explain = [column = QuoteNameParts(path_)](const Error& error) {
      return Reworded(error,
                      fmt::format("{} The value is for the column {}.", error.message(), column));
    };
    return engine::WithOrigin(
        (context_.mode.ansi ? engine::AnsiCast : engine::Cast)(value, type, context_),
        {explain, value->origin ? value->origin->position : SourcePosition()});
  }

  ExprPtr ConvertLeaf(const ExprPtr& value, const DataType& type) const {
    const DataType& from = value->type;
    if (!engine::CanCast(from, type, context_.mode)) {
      Fail("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
           R"(Cannot write the column {}: cannot cast "{}" to "{}".)", QuoteNameParts(path_),
           from.ToSql(), type.ToSql());
    }
    if (context_.mode.store_assignment == StoreAssignment::kStrict &&
        !engine::IsUpCast(from, type)) {
      Fail(
          "CANNOT_UP_CAST_DATATYPE",
          R"(Cannot write "{}" to the "{}" column {}, since spark.sql.storeAssignmentPolicy is STRICT. Cast it.)",
          from.ToSql(), type.ToSql(), QuoteNameParts(path_));
    }
    if (!context_.mode.ansi || !MayOverflow(from, type)) return ForColumn(value, type);
    const auto overflow = [from, type, path = path_, is_insert = rules_.is_insert](const Row& row) {
      Fail(is_insert ? ErrorClass("CAST_OVERFLOW_IN_TABLE_INSERT")
                     : ErrorClass("DELTA_CAST_OVERFLOW_IN_TABLE_WRITE"),
           R"(The "{}" value {} overflows the "{}" column {}. Use try_cast to write NULL instead.)",
           from.ToSql(), engine::FormatValue(row[0], from, {}), type.ToSql(), QuoteNameParts(path));
    };
    return engine::Coalesce(
        {engine::TryCast(value, type, context_),
         engine::If(engine::IsNull(value), engine::NullOf(type), Raise(type, {value}, overflow))});
  }

  ColumnPath path_;
  const StoreRules& rules_;
  engine::ExprContext context_;  // The policy, and not the session, decides on ANSI mode.
};

}  // namespace

ExprPtr StoreCast(const ExprPtr& value, const DataType& type, const ColumnPath& path,
                  const StoreRules& rules, const engine::ExprContext& context,
                  const ExprPtr& previous) {
  return StoreCaster(path, rules, context).Convert(value, PlainType(type), previous);
}

}  // namespace lochan::table
