#include "duck/optimizer_rules.h"

#include <duckdb/optimizer/empty_result_pullup.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/optimizer/rule/in_clause_simplification.hpp>
#include <duckdb/optimizer/rule/join_dependent_filter.hpp>
#include <duckdb/optimizer/rule/list.hpp>

#include "duck/file_order.h"
#include "duck/operator_fences.h"
#include "duck/overflows.h"
#include "duck/planner/filter_pushdown.h"
#include "duck/planner/join_order.h"
#include "duck/planner/shared_subplans.h"
#include "duck/runtime_filters.h"

namespace lochan::engine::duck {
namespace {

using duckdb::OptimizerType;
using PlanNode = duckdb::unique_ptr<duckdb::LogicalOperator>;

// These are left out because they give wrong rows:
// - DELIMINATOR turns a correlated <> into a test that NULL passes, and drops other inequalities.
// - JOIN_FILTER_PUSHDOWN passes below LIMIT. runtime_filters.h does its job.
// - STATISTICS_PROPAGATION empties an anti join whose other side may have no rows.
// - DUPLICATE_GROUPS merges equal keys, though a grouping set may hold only one of them.
// - FILTER_PULLUP lifts a filter above the cast that it guards, and a sample above a join.
// - SUM_REWRITER turns sum(x + 1) into sum(x) + count(x), which loses the overflow error.
// - COMMON_SUBPLAN, WINDOW_SELF_JOIN, TOP_N_WINDOW_ELIMINATION and JOIN_ELIMINATION compare, copy
//   or drop whole scans by what DuckDB can serialise of them, which leaves out our snapshots and
//   deletion vectors.
// The others that are left out have nothing to work on in our plans.
constexpr OptimizerType kAllowedPasses[] = {
    OptimizerType::IN_CLAUSE,
    OptimizerType::UNUSED_COLUMNS,
    OptimizerType::COMMON_SUBEXPRESSIONS,
    OptimizerType::COLUMN_LIFETIME,
    OptimizerType::BUILD_SIDE_PROBE_SIDE,
    OptimizerType::LIMIT_PUSHDOWN,
    OptimizerType::TOP_N,
    OptimizerType::COMMON_AGGREGATE,
    OptimizerType::REORDER_FILTER,
};

// StartPlan does the work of these, because DuckDB lets no pass of ours run between its own.
constexpr OptimizerType kFirstPasses[] = {
    OptimizerType::EXPRESSION_REWRITER, OptimizerType::FILTER_PUSHDOWN,
    OptimizerType::CTE_FILTER_PUSHER,   OptimizerType::EMPTY_RESULT_PULLUP,
    OptimizerType::JOIN_ORDER,
};

template <typename... Rules>
bool IsOneOf(const duckdb::Rule& rule) {
  return ((typeid(rule) == typeid(Rules)) || ...);
}

// The rules inside EXPRESSION_REWRITER. These are left out because they give wrong values:
// - EqualOrNullSimplification makes `p = q OR (p IS NULL AND q IS NULL)` FALSE where it is NULL.
// - MoveConstantsRule, ConstantOrderNormalizationRule and ArithmeticSimplificationRule rearrange
//   integer arithmetic, which moves or loses its overflow.
bool IsAllowed(const duckdb::Rule& rule) {
  return IsOneOf<duckdb::ConstantFoldingRule, duckdb::DistributivityRule,
                 duckdb::CaseSimplificationRule, duckdb::ConjunctionSimplificationRule,
                 duckdb::ComparisonSimplificationRule, duckdb::InClauseSimplificationRule,
                 duckdb::JoinDependentFilterRule>(rule);
}

bool HasSeveralInputs(const duckdb::LogicalOperator& plan) {
  return plan.children.size() > 1 ||
         (!plan.children.empty() && HasSeveralInputs(*plan.children[0]));
}

void StartPlan(duckdb::OptimizerExtensionInput& input, PlanNode& plan) {
  duckdb::Optimizer& optimizer = input.optimizer;
  std::erase_if(optimizer.rewriter.rules, [](const auto& rule) { return !IsAllowed(*rule); });
  optimizer.rewriter.VisitOperator(*plan);
  ShareGroupings(optimizer.binder, plan);
  PushFiltersDown(optimizer, plan);
  plan = duckdb::EmptyResultPullup().Optimize(std::move(plan));

  if (!HasSeveralInputs(*plan)) return;
  if (input.context.interrupted) throw duckdb::InterruptException();
  OrderJoins(input.context, plan);
  ShareSubplans(optimizer.binder, plan);
}

void FinishPlan(duckdb::OptimizerExtensionInput& /*input*/, PlanNode& plan) {
  FenceOperators(*plan);
  KeepFileOrder(*plan);
}

void FinishOptimizedPlan(duckdb::OptimizerExtensionInput& input, PlanNode& plan) {
  PlanRuntimeFilters(input.context, *plan);
  FinishPlan(input, plan);
}

}  // namespace

void ChooseOptimizerRules(duckdb::DBConfig& config, OptimizerRules rules) {
  auto& disabled = config.options.disabled_optimizers;
  for (const std::string& name : duckdb::ListAllOptimizers()) {
    disabled.insert(duckdb::OptimizerTypeFromString(name));
  }
  disabled.erase(OptimizerType::EXTENSION);
  if (rules != OptimizerRules::kOff) {
    for (const OptimizerType pass : kAllowedPasses) disabled.erase(pass);
  }

  duckdb::OptimizerExtension own_passes;
  switch (rules) {
    case OptimizerRules::kAllowed:
      own_passes.pre_optimize_function = StartPlan;
      own_passes.optimize_function = FinishOptimizedPlan;
      break;
    case OptimizerRules::kOff: own_passes.optimize_function = FinishPlan; break;
    case OptimizerRules::kUnfenced:
      for (const OptimizerType pass : kFirstPasses) disabled.erase(pass);
      disabled.erase(OptimizerType::DELIMINATOR);
      disabled.erase(OptimizerType::JOIN_FILTER_PUSHDOWN);
      break;
  }
  ExplainOverflows(config);
  duckdb::OptimizerExtension::Register(config, std::move(own_passes));
}

}  // namespace lochan::engine::duck
