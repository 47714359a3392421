#include "duck/file_order.h"

#include <algorithm>
#include <duckdb/planner/operator/logical_get.hpp>

#include "duck/callbacks.h"

namespace lochan::engine::duck {
namespace {

using BoundExpr = duckdb::unique_ptr<duckdb::Expression>;
using Type = duckdb::LogicalOperatorType;

bool AggregateShowsOrder(const BoundExpr& call) {
  const auto& aggregate = call->Cast<duckdb::BoundAggregateExpression>();
  const std::string& name = aggregate.function.name;
  return !aggregate.order_bys && (name == "first" || name == "last" || name == "list");
}

// A constant, as in OVER (ORDER BY 1), is how people ask for the order that the rows have.
bool WindowShowsOrder(const BoundExpr& call) {
  const auto& window = call->Cast<duckdb::BoundWindowExpression>();
  const auto is_constant = [](const auto& key) { return key.expression->IsFoldable(); };
  return window.partitions.empty() && std::ranges::all_of(window.orders, is_constant);
}

void Visit(duckdb::LogicalOperator& node, bool order_is_seen) {
  switch (node.type) {
    case Type::LOGICAL_GET:
      if (order_is_seen) ReadFilesWhole(node.Cast<duckdb::LogicalGet>());
      break;
    case Type::LOGICAL_AGGREGATE_AND_GROUP_BY:
      order_is_seen = std::ranges::any_of(node.expressions, AggregateShowsOrder);
      break;
    case Type::LOGICAL_WINDOW:
      order_is_seen = std::ranges::any_of(node.expressions, WindowShowsOrder);
      break;
    case Type::LOGICAL_ORDER_BY:
    case Type::LOGICAL_TOP_N:
    case Type::LOGICAL_DISTINCT: order_is_seen = false; break;
    default: break;
  }
  for (const auto& input : node.children) Visit(*input, order_is_seen);
}

}  // namespace

void KeepFileOrder(duckdb::LogicalOperator& plan) { Visit(plan, /*order_is_seen=*/false); }

}  // namespace lochan::engine::duck
