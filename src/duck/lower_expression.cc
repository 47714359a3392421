#include <cmath>
#include <unordered_set>

#include "duck/aggregates.h"
#include "duck/callbacks.h"
#include "duck/errors.h"
#include "duck/lowering.h"
#include "duck/overflows.h"
#include "duck/types.h"
#include "plan/collations.h"
#include "plan/evaluation_order.h"
#include "plan/expr_builders.h"
#include "plan/interval_keys.h"
#include "plan/item_types.h"
#include "plan/user_kernel.h"

namespace lochan::engine::duck {
namespace {

using duckdb::ExpressionType;
using duckdb::make_uniq;
using duckdb::WindowBoundary;

// DuckDB's own lambda hashes its body twice, so the work doubles with each lambda inside another.
class ParsedLambda final : public duckdb::LambdaExpression {
 public:
  using LambdaExpression::LambdaExpression;

  duckdb::hash_t Hash() const override { return expr->Hash(); }
  ParsedExpr Copy() const override {
    auto copy = make_uniq<ParsedLambda>(lhs->Copy(), expr->Copy());
    copy->syntax_type = syntax_type;
    copy->CopyProperties(*this);
    return copy;
  }
};

ExpressionType ComparisonType(CompareOp op) {
  switch (op) {
    case CompareOp::kEqual: return ExpressionType::COMPARE_EQUAL;
    case CompareOp::kNotEqual: return ExpressionType::COMPARE_NOTEQUAL;
    case CompareOp::kLess: return ExpressionType::COMPARE_LESSTHAN;
    case CompareOp::kLessOrEqual: return ExpressionType::COMPARE_LESSTHANOREQUALTO;
    case CompareOp::kGreater: return ExpressionType::COMPARE_GREATERTHAN;
    case CompareOp::kGreaterOrEqual: break;
  }
  return ExpressionType::COMPARE_GREATERTHANOREQUALTO;
}

// DuckDB's search for a RANGE offset of zero can stop short of the row's peers.
FrameEdge WithoutZeroOffset(const FrameEdge& bound) {
  const Value* offset = bound.offset ? LiteralValue(bound.offset) : nullptr;
  if (offset == nullptr) return bound;
  const DataType& type = bound.offset->type;
  const Value zero = type.Is(TypeKind::kCalendarInterval) ? Value::Interval({})
                     : type.Is(TypeKind::kDecimal)        ? Value::Decimal(0)
                     : type.IsFloating()                  ? Value::Double(0)
                                                          : Value::Int(0);
  return *offset == zero ? FrameEdge{FrameEdge::Kind::kCurrentRow} : bound;
}

WindowBoundary Boundary(FrameEdge::Kind kind, bool rows) {
  switch (kind) {
    case FrameEdge::Kind::kUnboundedPreceding: return WindowBoundary::UNBOUNDED_PRECEDING;
    case FrameEdge::Kind::kUnboundedFollowing: return WindowBoundary::UNBOUNDED_FOLLOWING;
    case FrameEdge::Kind::kPreceding:
      return rows ? WindowBoundary::EXPR_PRECEDING_ROWS : WindowBoundary::EXPR_PRECEDING_RANGE;
    case FrameEdge::Kind::kFollowing:
      return rows ? WindowBoundary::EXPR_FOLLOWING_ROWS : WindowBoundary::EXPR_FOLLOWING_RANGE;
    case FrameEdge::Kind::kCurrentRow: break;
  }
  return rows ? WindowBoundary::CURRENT_ROW_ROWS : WindowBoundary::CURRENT_ROW_RANGE;
}

ParsedExpr Bool(bool value) { return ParsedConstant(duckdb::Value::BOOLEAN(value)); }

void AddBranch(duckdb::CaseExpression& choice, ParsedExpr condition, ParsedExpr result) {
  choice.case_checks.push_back({std::move(condition), std::move(result)});
}

bool LaterOperandMayFail(const Expr& expr) {
  return std::any_of(expr.args.begin() + 1, expr.args.end(),
                     [](const ExprPtr& arg) { return MayFail(*arg); });
}

// Whether DuckDB takes the value for a plainer one: -0.0 for 0.0, 30 days for a month, or 24 hours
// for a day.
bool HasTwin(const Value& value, const DataType& type) {
  if (value.is_null()) return false;
  if (type.Is(TypeKind::kCalendarInterval)) {
    const CalendarInterval& interval = value.AsInterval();
    return interval.days < 0 || interval.days >= duckdb::Interval::DAYS_PER_MONTH ||
           interval.micros < 0 || interval.micros >= duckdb::Interval::MICROS_PER_DAY;
  }
  if (type.IsFloating()) return value.AsDouble() == 0 && std::signbit(value.AsDouble());
  if (!type.IsNested()) return false;
  const ItemTypes items(type);
  for (size_t i = 0; i < value.AsList().size(); ++i) {
    if (HasTwin(value.AsList()[i], items[i])) return true;
  }
  return false;
}

// DuckDB merges expressions that differ only in such twins, unless they are volatile.
bool MustHideLiteral(const Expr& expr) {
  const auto* literal = expr.As<BoundLiteral>();
  return literal != nullptr && HasTwin(literal->value, expr.type);
}

// DuckDB turns an IN with this many constants into a join.
constexpr size_t kJoinedListSize = 5;

// `membership` is an IN of literals.
ExprPtr LookUp(const Expr& membership) {
  auto list = std::make_shared<std::unordered_set<Value, ValueHash>>();
  for (size_t i = 1; i < membership.args.size(); ++i) {
    list->insert(*LiteralValue(membership.args[i]));
  }
  const std::optional<bool> otherwise = list->contains({}) ? std::nullopt : std::optional(false);
  return Apply(Scalar([list, otherwise](const Value& value) {
                 return list->contains(value) ? std::optional(true) : otherwise;
               }),
               {membership.args[0]}, membership.type);
}

// DuckDB spells an IN out as comparisons, each of which would draw a random value anew.
ExprPtr DrawnOnce(const Expr& membership) {
  const auto find = [](std::span<const Value> args) {
    const auto list = args.subspan(1);
    if (args[0].is_null()) return Value::Null();
    if (std::ranges::find(list, args[0]) != list.end()) return Value::Bool(true);
    return std::ranges::any_of(list, &Value::is_null) ? Value::Null() : Value::Bool(false);
  };
  return Apply(OverValues(find), membership.args, membership.type);
}

class ExpressionLowering {
 public:
  explicit ExpressionLowering(Lowering& lowering, bool filters_rows = false)
      : lowering_(lowering), filters_rows_(filters_rows) {}

  ParsedExpr Lower(const Expr& expr) {
    if (const ExprPtr keyed = OverCollationKeys(expr)) return Lower(*keyed);
    if (IsLongChain(expr)) {
      ExpressionLowering inner = *this;
      inner.in_long_chain_ = true;
      return Shielded(inner.Lower(expr), expr);
    }
    return std::visit([&](const auto& node) { return Lower(node, expr); }, expr.node);
  }

  // TRUE exactly where `expr` is `wanted`. DuckDB stops early only where it tests a condition.
  ParsedExpr Test(const Expr& expr, bool wanted) {
    if (expr.Is(Operator::kNot)) return Test(*expr.args[0], !wanted);
    if (expr.Is(Operator::kAnd) || expr.Is(Operator::kOr)) {
      ParsedExprs operands;
      for (const ExprPtr& arg : expr.args) operands.push_back(Test(*arg, wanted));
      return Connect(expr.Is(Operator::kAnd) == wanted, std::move(operands));
    }
    if (wanted) return Lower(expr);
    return make_uniq<duckdb::OperatorExpression>(ExpressionType::OPERATOR_NOT, Lower(expr));
  }

  duckdb::vector<duckdb::OrderByNode> Order(const std::vector<SortKey>& keys) {
    duckdb::vector<duckdb::OrderByNode> orders;
    for (const SortKey& key : keys) {
      const ExprPtr value = CollationKey(key.value);
      // Under a cast, a number cannot be taken for a column's position.
      orders.emplace_back(
          key.descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
          key.nulls_first ? duckdb::OrderByNullType::NULLS_FIRST
                          : duckdb::OrderByNullType::NULLS_LAST,
          value->is_constant() ? Typed(Lower(*value), *value) : Lower(*value));
    }
    return orders;
  }

 private:
  static ParsedExpr Typed(ParsedExpr parsed, const Expr& expr) {
    return ParsedCast(std::move(parsed), ToLogicalType(expr.type));
  }

  ParsedExpr Marked(ParsedExpr parsed, const Expr& expr) {
    if (expr.origin) MarkOrigin(lowering_, *parsed, expr.origin);
    return parsed;
  }

  static ParsedExpr Connect(bool all, ParsedExprs operands) {
    if (operands.empty()) return Bool(all);
    if (operands.size() == 1) return std::move(operands[0]);
    return make_uniq<duckdb::ConjunctionExpression>(
        all ? ExpressionType::CONJUNCTION_AND : ExpressionType::CONJUNCTION_OR,
        std::move(operands));
  }

  ParsedExprs Each(const std::vector<ExprPtr>& exprs) {
    ParsedExprs lowered;
    for (const ExprPtr& expr : exprs) lowered.push_back(Lower(*expr));
    return lowered;
  }

  ParsedExpr Optional(const ExprPtr& expr) { return expr ? Lower(*expr) : nullptr; }

  ParsedExpr Operation(ExpressionType type, const Expr& expr) {
    return make_uniq<duckdb::OperatorExpression>(type, Each(expr.args));
  }

  ParsedExpr Compared(ExpressionType type, const Expr& expr) {
    return make_uniq<duckdb::ComparisonExpression>(type, Lower(*expr.args[0]),
                                                   Lower(*expr.args[1]));
  }

  static ParsedExpr Lower(const ColumnRef& column, const Expr& /*expr*/) {
    return ParsedColumn(ColumnName(column.id));
  }

  ParsedExpr Lower(const BoundLiteral& literal, const Expr& expr) {
    if (!MustHideLiteral(expr)) return ParsedConstant(ToDuckValue(literal.value, expr.type));
    return Lower(*ApplyVolatile(Scalar([value = literal.value] { return value; }), {}, expr.type));
  }

  ParsedExpr Lower(const Comparison& comparison, const Expr& expr) {
    return Typed(Compared(ComparisonType(comparison.op), expr), expr);
  }

  ParsedExpr Lower(const FieldRef& field, const Expr& expr) {
    ParsedExprs args = Each(expr.args);
    args.push_back(ParsedConstant(duckdb::Value(StructFieldName(field.index))));
    return Typed(ParsedCall("struct_extract", std::move(args)), expr);
  }

  ParsedExpr Lower(const NativeCall& call, const Expr& expr) {
    return Typed(Marked(ParsedCall(call.name, Each(expr.args)), expr), expr);
  }

  ParsedExpr Lower(const KernelCall& /*call*/, const Expr& expr) {
    return CallKernel(lowering_, expr, Each(expr.args));
  }

  ParsedExpr Lower(const BoundLambda& lambda, const Expr& expr) {
    return LambdaOver(lambda.parameters, Lower(*expr.args[0]));
  }

  static ParsedExpr LambdaOver(const std::vector<Column>& parameters, ParsedExpr body) {
    duckdb::vector<std::string> names;
    for (const Column& parameter : parameters) names.push_back(ColumnName(parameter.id));
    return make_uniq<ParsedLambda>(std::move(names), std::move(body));
  }

  ParsedExpr Lower(const BoundSubquery& subquery, const Expr& expr) {
    auto parsed = make_uniq<duckdb::SubqueryExpression>();
    parsed->subquery = lowering_.Statement(*subquery.plan);
    switch (subquery.kind) {
      case BoundSubquery::Kind::kScalar:
        parsed->subquery_type = duckdb::SubqueryType::SCALAR;
        break;
      case BoundSubquery::Kind::kExists:
        parsed->subquery_type = duckdb::SubqueryType::EXISTS;
        break;
      case BoundSubquery::Kind::kIn:
        parsed->subquery_type = duckdb::SubqueryType::ANY;
        parsed->comparison_type = ExpressionType::COMPARE_EQUAL;
        parsed->child = Lower(*expr.args[0]);
    }
    return parsed;
  }

  ParsedExpr Lower(const AggregateCall& call, const Expr& expr) {
    for (const ExprPtr& arg : expr.args) {
      if (call.distinct || call.name == "mode")
        RefuseCalendarIntervals(arg->type, "DISTINCT or mode");
    }
    if (call.over) return Typed(Marked(WindowCall(call, expr), expr), expr);
    if (const std::optional<Expr> faster = WithFasterAggregate(expr)) return Lower(*faster);
    auto order = make_uniq<duckdb::OrderModifier>();
    order->orders = Order(call.order_by);
    auto aggregate = make_uniq<duckdb::FunctionExpression>(call.name, FilteredArguments(call, expr),
                                                           Optional(call.filter), std::move(order),
                                                           call.distinct);
    return Typed(Marked(std::move(aggregate), expr), expr);
  }

  // DuckDB takes no volatile offset, so a literal is never hidden here.
  ParsedExpr Offset(const FrameEdge& bound) {
    const Value* literal = bound.offset ? LiteralValue(bound.offset) : nullptr;
    return literal ? ParsedConstant(ToDuckValue(*literal, bound.offset->type))
                   : Optional(bound.offset);
  }

  ParsedExpr WindowCall(const AggregateCall& call, const Expr& expr) {
    const Window& window = *call.over;
    std::string name = call.name == "count_star" ? "count" : call.name;
    // With no order, DuckDB streams first_value and forgets its frame.
    const bool is_first_as_nth = name == "first_value" && window.rows && window.order_by.empty();
    if (is_first_as_nth) name = "nth_value";
    const ExpressionType type = duckdb::WindowExpression::WindowToExpressionType(name);
    auto parsed = make_uniq<duckdb::WindowExpression>(type, "", "", name);
    parsed->children = Each(expr.args);
    if (is_first_as_nth) parsed->children.push_back(ParsedConstant(duckdb::Value::BIGINT(1)));
    if (type == ExpressionType::WINDOW_LAG || type == ExpressionType::WINDOW_LEAD) {
      if (expr.args.size() > 1) parsed->offset_expr = std::move(parsed->children[1]);
      if (expr.args.size() > 2) parsed->default_expr = std::move(parsed->children[2]);
      parsed->children.resize(1);
    }
    parsed->distinct = call.distinct;
    parsed->ignore_nulls = call.ignore_nulls;
    parsed->filter_expr = Optional(call.filter);
    parsed->arg_orders = Order(call.order_by);
    for (const ExprPtr& key : window.partition_by)
      RefuseCalendarIntervals(key->type, "PARTITION BY");
    parsed->partitions = Each(window.partition_by);
    parsed->orders = Order(window.order_by);
    const FrameEdge start = WithoutZeroOffset(window.start);
    const FrameEdge end = WithoutZeroOffset(window.end);
    parsed->start = Boundary(start.kind, window.rows);
    parsed->end = Boundary(end.kind, window.rows);
    parsed->start_expr = Offset(start);
    parsed->end_expr = Offset(end);
    return parsed;
  }

  ParsedExpr Lower(Operator op, const Expr& expr) {
    switch (op) {
      case Operator::kAnd:
      case Operator::kOr: return Connective(expr);
      case Operator::kNot: return Operation(ExpressionType::OPERATOR_NOT, expr);
      case Operator::kIsNull: return Operation(ExpressionType::OPERATOR_IS_NULL, expr);
      case Operator::kIsNotNull: return Operation(ExpressionType::OPERATOR_IS_NOT_NULL, expr);
      case Operator::kNullSafeEqual:
        return Compared(ExpressionType::COMPARE_NOT_DISTINCT_FROM, expr);
      case Operator::kIn: return Membership(expr);
      case Operator::kCase: return Typed(Choice(expr), expr);
      case Operator::kCoalesce: return Typed(FirstNotNull(expr), expr);
      case Operator::kMakeStruct: return Typed(Pack(expr.args), expr);
      case Operator::kCast: return Converted(expr);
      case Operator::kTry: return Typed(Try(expr.args[0]), expr);
      case Operator::kGrouping: break;
    }
    return Typed(Operation(ExpressionType::GROUPING_FUNCTION, expr), expr);
  }

  // Stopping early takes two copies of the operands, so it is given up where that would compound.
  ParsedExpr Connective(const Expr& expr) {
    constexpr int kMostDoublings = 4;
    if (expr.args.empty() || expr.has_subquery || expr.is_volatile ||
        doublings_ == kMostDoublings || !LaterOperandMayFail(expr)) {
      return Connect(expr.Is(Operator::kAnd), Each(expr.args));
    }
    auto choice = make_uniq<duckdb::CaseExpression>();
    const bool decisive = expr.Is(Operator::kOr);
    ++doublings_;
    AddBranch(*choice, Test(expr, decisive), Bool(decisive));
    AddBranch(*choice, Test(expr, !decisive), Bool(!decisive));
    --doublings_;
    choice->else_expr = ParsedConstant(duckdb::Value(duckdb::LogicalType::BOOLEAN));
    return choice;
  }

  // That join computes the tested value for every row, guarded or not, and loses their order. In a
  // filter it is worth having, because the scan sees the list first.
  ParsedExpr Membership(const Expr& expr) {
    if (expr.args.size() == 1) return Bool(false);
    if (expr.args[0]->is_volatile) return Lower(*DrawnOnce(expr));
    const bool joins = expr.args.size() > kJoinedListSize &&
                       std::all_of(expr.args.begin() + 1, expr.args.end(), LiteralValue);
    if (joins && (!filters_rows_ || MayFail(*expr.args[0]))) return Lower(*LookUp(expr));
    return Operation(ExpressionType::COMPARE_IN, expr);
  }

  // DuckDB computes an aggregate's arguments before it applies the FILTER.
  ParsedExprs FilteredArguments(const AggregateCall& call, const Expr& expr) {
    std::vector<ExprPtr> args = expr.args;
    for (ExprPtr& arg : args) {
      if (call.filter && !call.filter->is_volatile && MayFail(*arg)) {
        arg = If(call.filter, arg, NullOf(arg->type));
      }
    }
    return Each(args);
  }

  ParsedExpr Choice(const Expr& expr) {
    if (expr.args.size() == 1) return Lower(*expr.args[0]);
    auto choice = make_uniq<duckdb::CaseExpression>();
    for (size_t i = 0; i + 1 < expr.args.size(); i += 2) {
      AddBranch(*choice, Test(*expr.args[i], true), Lower(*expr.args[i + 1]));
    }
    choice->else_expr = Lower(*expr.args.back());
    return choice;
  }

  ParsedExpr FirstNotNull(const Expr& expr) {
    ParsedExpr parsed = Operation(ExpressionType::OPERATOR_COALESCE, expr);
    if (!LaterOperandMayFail(expr)) return parsed;
    return Shielded(std::move(parsed), expr);
  }

  // DuckDB's search for repeated subexpressions can take the cube of a chain's length.
  bool IsLongChain(const Expr& expr) const {
    constexpr uint32_t kLongChain = 100;
    return expr.depth > kLongChain && !in_long_chain_ && !filters_rows_ && !expr.has_aggregate &&
           !expr.has_window && !expr.has_subquery && expr.As<BoundLambda>() == nullptr;
  }

  // DuckDB computes a repeated subexpression ahead for all rows, unless it is in a CASE's branch.
  static ParsedExpr Shielded(ParsedExpr parsed, const Expr& expr) {
    const std::vector<ColumnId> columns = FreeColumns(std::make_shared<Expr>(expr));
    if (columns.empty()) return parsed;
    auto shield = make_uniq<duckdb::CaseExpression>();
    AddBranch(*shield, OpaqueTrue(columns.front()), std::move(parsed));
    shield->else_expr = ParsedConstant(ToDuckValue({}, expr.type));
    return shield;
  }

  ParsedExpr Pack(const std::vector<ExprPtr>& values) {
    ParsedExprs fields = Each(values);
    if (fields.empty()) fields.push_back(ParsedConstant(ToDuckValue({}, DataType::Boolean())));
    for (size_t i = 0; i < fields.size(); ++i) fields[i]->SetAlias(StructFieldName(i));
    return ParsedCall("struct_pack", std::move(fields));
  }

  ParsedExpr Converted(const Expr& expr) {
    const Expr& operand = *expr.args[0];
    if (!operand.type.Is(TypeKind::kNull)) return Typed(Lower(operand), expr);
    // A void is held as a BOOLEAN, which DuckDB does not cast to every type. It is still evaluated,
    // for raise_error.
    const auto null = [&] { return ParsedConstant(ToDuckValue({}, expr.type)); };
    if (operand.args.empty()) return null();
    auto choice = make_uniq<duckdb::CaseExpression>();
    AddBranch(*choice, Lower(operand), null());
    choice->else_expr = null();
    return Typed(std::move(choice), expr);
  }

  // DuckDB's TRY picks the wrong rows inside a CASE, lets the optimiser lift failing parts out, and
  // refuses subqueries, windows and volatile calls. So it runs as the whole body of a lambda over
  // one element, which carries those in.
  ParsedExpr Try(const ExprPtr& operand) {
    std::vector<ExprPtr> carried;
    const Column element = NewColumn("", DataType::Struct({}));
    const ExprPtr body = Rewrite(operand, [&](const ExprPtr& part) -> ExprPtr {
      const auto* kernel = part->As<KernelCall>();
      if (part->As<BoundSubquery>() == nullptr && part->As<AggregateCall>() == nullptr &&
          (kernel == nullptr || !(kernel->is_volatile || IsUserKernel(*kernel))) &&
          !MustHideLiteral(*part)) {
        return nullptr;
      }
      carried.push_back(part);
      return MakeExpr(FieldRef{carried.size() - 1}, {Ref(element)}, part->type);
    });
    ParsedExprs elements;
    elements.push_back(Pack(carried));
    ParsedExprs transform;
    transform.push_back(ParsedCall("list_value", std::move(elements)));
    transform.push_back(LambdaOver({element}, make_uniq<duckdb::OperatorExpression>(
                                                  ExpressionType::OPERATOR_TRY, Lower(*body))));
    ParsedExprs extract;
    extract.push_back(ParsedCall("list_transform", std::move(transform)));
    extract.push_back(ParsedConstant(duckdb::Value::BIGINT(1)));
    return ParsedCall("list_extract", std::move(extract));
  }

  Lowering& lowering_;
  bool filters_rows_;
  bool in_long_chain_ = false;
  int doublings_ = 0;
};

}  // namespace

ParsedExpr Lowering::Expression(const Expr& expr) { return ExpressionLowering(*this).Lower(expr); }

ParsedExpr Lowering::Condition(const Expr& expr) {
  return ExpressionLowering(*this, /*filters_rows=*/true).Test(expr, true);
}

duckdb::vector<duckdb::OrderByNode> Lowering::Order(const std::vector<SortKey>& keys) {
  return ExpressionLowering(*this).Order(keys);
}

std::string ColumnName(ColumnId id) { return "c" + std::to_string(id); }

ParsedExpr ParsedColumn(std::string name) {
  return make_uniq<duckdb::ColumnRefExpression>(std::move(name));
}

ParsedExpr ParsedConstant(duckdb::Value value) {
  return make_uniq<duckdb::ConstantExpression>(std::move(value));
}

ParsedExpr ParsedCast(ParsedExpr operand, const duckdb::LogicalType& type) {
  // DuckDB drops a cast that changes nothing, and gives its mark to the operand.
  const duckdb::optional_idx mark = operand->GetQueryLocation();
  ParsedExpr cast = make_uniq<duckdb::CastExpression>(type, std::move(operand));
  cast->SetQueryLocation(mark);
  return cast;
}

ParsedExpr ParsedCall(const std::string& function, ParsedExprs args) {
  return make_uniq<duckdb::FunctionExpression>(function, std::move(args));
}

}  // namespace lochan::engine::duck
