#include "connect/config.h"

#include "connect/python/warm_up.h"
#include "core/error.h"
#include "core/text.h"
#include "session/initial_catalog.h"
#include "session/spark_settings.h"

namespace lochan::connect {
namespace {

constexpr std::string_view kWarehouse = "spark.sql.warehouse.dir";
constexpr std::string_view kInTransaction = "lochan.inTransaction";
// To set it to a version of Python starts a worker. It is a request, and so is not kept.
constexpr std::string_view kWarmUpPython = "lochan.warmUpPython";

// What clients and scripts read, and fail without. The settings that could change a result have
// their defaults in the session.
const std::map<std::string_view, std::string_view> kDefaults = {
    {"spark.app.name", "Lochan"},
    {"spark.connect.session.planCompression.defaultAlgorithm", "ZSTD"},
    {"spark.connect.session.planCompression.threshold", "10485760"},
    {"spark.master", "local[*]"},
    {"spark.python.sql.dataFrameDebugging.enabled", "true"},
    {"spark.sql.adaptive.enabled", "true"},
    {"spark.sql.autoBroadcastJoinThreshold", "10485760b"},
    {"spark.sql.connect.serverStacktrace.enabled", "false"},
    {"spark.sql.execution.arrow.maxRecordsPerBatch", "10000"},
    {"spark.sql.execution.arrow.pyspark.enabled", "false"},
    {"spark.sql.execution.arrow.pyspark.selfDestruct.enabled", "false"},
    {"spark.sql.execution.arrow.useLargeVarTypes", "false"},
    {"spark.sql.execution.pandas.inferPandasDictAsMap", "false"},
    {"spark.sql.execution.pandas.structHandlingMode", "legacy"},
    {"spark.sql.execution.pythonUDF.arrow.enabled", "false"},
    {"spark.sql.execution.pythonUDTF.arrow.enabled", "false"},
    {"spark.sql.pyspark.inferNestedDictAsStruct.enabled", "false"},
    {"spark.sql.pyspark.jvmStacktrace.enabled", "false"},
    {"spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false"},
    {"spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false"},
    {"spark.sql.repl.eagerEval.enabled", "false"},
    {"spark.sql.repl.eagerEval.maxNumRows", "20"},
    {"spark.sql.repl.eagerEval.truncate", "20"},
    {"spark.sql.session.localRelationBatchOfChunksSizeBytes", "1073741824"},
    {"spark.sql.session.localRelationCacheThreshold", "1048576"},
    {"spark.sql.session.localRelationChunkSizeBytes", "16777216"},
    {"spark.sql.session.localRelationChunkSizeRows", "1000000"},
    {"spark.sql.session.localRelationSizeLimit", "9223372036854775807"},
    {"spark.sql.shuffle.partitions", "200"},
    {"spark.sql.sources.partitionOverwriteMode", "STATIC"},
    {"spark.sql.stackTracesInDataFrameContext", "1"},
};

// Spark fixes these when it starts, so only a session's builder may name them.
bool IsStatic(std::string_view key) {
  return key == kWarehouse || key == kInTransaction || key == "spark.sql.extensions" ||
         key == "spark.master" || key == "spark.sql.catalogImplementation";
}

bool IsModifiable(const std::string& key) {
  if (IsStatic(key) || !session::IsReservedKey(key)) return false;
  if (const auto setting = session::FindSparkSetting(key)) return setting->values.size() != 1;
  // A key that the session honours objects to a value at most.
  try {
    session::Settings().Set(key, "");
  } catch (const Error& error) {
    return !error.Is("UNSUPPORTED_FEATURE");
  }
  return true;
}

bool IsSet(std::string_view key, const session::Settings& settings) {
  return std::ranges::any_of(settings.values(),
                             [&](const auto& pair) { return EqualsIgnoreCase(pair.first, key); });
}

std::optional<std::string> ValueOf(const std::string& key, const session::Session& session) {
  if (key == kWarehouse) return session.warehouse();
  if (key == kInTransaction) return session.in_transaction() ? "true" : "false";
  const auto state = session.state();
  const auto found = kDefaults.find(key);
  if (found == kDefaults.end() || IsSet(key, state->settings)) return state->settings.Get(key);
  return std::string(found->second);
}

// A builder's options come `silent`, and Spark turns whatever is wrong with them into a warning.
// Here only a static one may fail so, since to drop any other would change results.
void Set(const proto::ConfigRequest::Set& request, ClientSession& client,
         proto::ConfigResponse& response) {
  if (request.pairs_size() == 1 && request.pairs(0).key() == kWarmUpPython) {
    return WarmUpWorker(client, request.pairs(0).value());
  }
  session::Session& session = client.session();
  const std::string& warehouse = session.warehouse();
  session.Update([&](session::SessionState& state) {
    for (const proto::KeyValue& pair : request.pairs()) {
      const std::string& key = pair.key();
      if (!IsStatic(key)) {
        pair.has_value() ? session::ApplySetting(state, key, pair.value())
                         : state.settings.Reset(key);
      } else if (!request.silent()) {
        Fail("CANNOT_MODIFY_CONFIG", "{} is fixed once the server has started.", key);
      } else if (key != kWarehouse) {
        try {
          state.settings.Set(key, pair.value());
        } catch (const Error& error) {
          response.add_warnings(fmt::format("{} has no effect. {}", key, error.message()));
        }
      } else if (pair.value() != warehouse) {
        response.add_warnings(fmt::format(
            "{} has no effect, and tables are stored in {}. Choose the warehouse with --warehouse.",
            key, warehouse));
      }
    }
  });
}

void AddPair(proto::ConfigResponse& response, const std::string& key,
             const std::optional<std::string>& value) {
  proto::KeyValue& pair = *response.add_pairs();
  pair.set_key(key);
  if (value) pair.set_value(*value);
}

}  // namespace

proto::ConfigResponse Configure(const proto::ConfigRequest::Operation& operation,
                                ClientSession& client) {
  using Operation = proto::ConfigRequest::Operation;
  session::Session& session = client.session();
  proto::ConfigResponse response;
  switch (operation.op_type_case()) {
    case Operation::kSet: Set(operation.set(), client, response); break;
    case Operation::kGet:
      for (const std::string& key : operation.get().keys()) {
        const std::optional<std::string> value = ValueOf(key, session);
        if (!value) Fail("SQL_CONF_NOT_FOUND", "The setting {} has no value. Set it first.", key);
        AddPair(response, key, value);
      }
      break;
    case Operation::kGetOption:
      for (const std::string& key : operation.get_option().keys()) {
        AddPair(response, key, ValueOf(key, session));
      }
      break;
    case Operation::kGetWithDefault:
      for (const proto::KeyValue& pair : operation.get_with_default().pairs()) {
        // As in Spark, the caller's default wins over the setting's own.
        std::optional<std::string> value;
        if (pair.has_value()) value = pair.value();
        if (pair.key() == kWarehouse || IsSet(pair.key(), session.state()->settings)) {
          value = ValueOf(pair.key(), session);
        }
        AddPair(response, pair.key(), value);
      }
      break;
    case Operation::kGetAll: {
      const std::string& prefix = operation.get_all().prefix();
      const auto state = session.state();
      for (const auto& [key, value] : state->settings.values()) {
        if (key.starts_with(prefix)) AddPair(response, key.substr(prefix.size()), value);
      }
      break;
    }
    case Operation::kUnset:
      session.Update([&](session::SessionState& state) {
        for (const std::string& key : operation.unset().keys()) state.settings.Reset(key);
      });
      break;
    case Operation::kIsModifiable:
      for (const std::string& key : operation.is_modifiable().keys()) {
        AddPair(response, key, IsModifiable(key) ? "true" : "false");
      }
      break;
    default: RefuseCase(operation, operation.op_type_case());
  }
  return response;
}

}  // namespace lochan::connect
