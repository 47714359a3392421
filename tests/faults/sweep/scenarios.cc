// Every way to write, each on tables of a few rows.
#include <algorithm>

#include "core/datetime_text.h"
#include "scenario.h"

namespace lochan::faults {
namespace {

const std::string kVectors = "'delta.enableDeletionVectors' = 'true'";
const std::string kFeed = "'delta.enableChangeDataFeed' = 'true'";
const char* const kRows = "SELECT * FROM t";
const char* const kChanges = "SELECT id, n, _change_type FROM table_changes('t', 0)";
const char* const kHistory = "SELECT version, operation FROM (DESCRIBE HISTORY t)";
const char* const kMerge =
    "MERGE INTO t USING (VALUES (1, 7), (3, 0), (9, 9)) s(id, n) ON t.id = s.id "
    "WHEN MATCHED AND s.n = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * "
    "WHEN NOT MATCHED THEN INSERT *";

Steps operator+(Steps steps, const Steps& more) {
  steps.insert(steps.end(), more.begin(), more.end());
  return steps;
}

Step Do(const std::function<void(Client&)>& action) {
  return Step([action](Client& client) {
    action(client);
    return std::string();
  });
}

Step Arrive(const std::string& name, const std::string& text) {
  return Do([=](Client& client) { client.store().Put(Root() + "/in/" + name, text); });
}

Step Pipeline(const std::string& text, bool full_refresh = false) {
  return Do([=](Client& client) { client.RunPipeline(text, full_refresh); });
}

std::vector<std::string> FilesWith(Client& client, const std::string& text) {
  std::vector<std::string> found;
  for (const auto& [location, file] : ImageOf(client.store())) {
    if (location.find(text) != std::string::npos) found.push_back(location);
  }
  return found;
}

Step CountFiles(const std::string& text) {
  return Step([=](Client& client) { return std::to_string(FilesWith(client, text).size()); });
}

// Makes the one RESTORE name only a time, as Spark's may.
Step RestoredByTime() {
  return Do([](Client& client) {
    const std::string version = R"("version":"1")";
    for (auto [location, file] : ImageOf(client.store())) {
      if (file.bytes.find(R"("operation":"RESTORE")") == std::string::npos) continue;
      const std::string earlier = location.substr(0, location.size() - 6) + "2.json";
      const int64_t micros = 1000 * client.store().Stat(earlier).value().modified_millis;
      file.bytes.replace(file.bytes.find(version), version.size(),
                         R"("timestamp":")" + FormatTimestamp(micros) + R"(Z")");
      client.store().Put(location, file.bytes);
    }
  });
}

// Two versions of two rows each.
Steps Table(const std::string& properties = "'k' = 'v'", const std::string& name = "t") {
  return {"CREATE TABLE " + name + " TBLPROPERTIES (" + properties +
              ") AS SELECT * FROM VALUES (1, 10), (2, 20) v(id, n)",
          "INSERT INTO " + name + " VALUES (3, 30), (4, 40)"};
}

// How many of the dataset's batches the event log of t has counted.
Step Counts(const std::string& dataset) {
  Step step([=](Client& client) {
    const std::string rows = client.Sql(
        "SELECT 1 FROM event_log(TABLE(t)) WHERE details:flow_progress.status = 'RUNNING' "
        "AND origin.dataset_name = '" +
        dataset + "'");
    return std::to_string(std::ranges::count(rows, '{'));
  });
  step.is_tally = true;
  return step;
}

std::vector<Scenario> RowStatements() {
  const Steps partitioned = {
      "CREATE TABLE t PARTITIONED BY (n) AS SELECT * FROM VALUES (1, 10), (2, 20) v(id, n)"};
  const Steps featured = Table(kVectors + ", 'delta.enableRowTracking' = 'true', " + kFeed);
  const char* insert = "INSERT INTO t VALUES (5, 50)";
  return {
      {"Insert", Table(), {insert}, {kRows}},
      {"InsertPartitions", partitioned, {"INSERT INTO t VALUES (5, 10), (6, 60)"}, {kRows}},
      {"InsertIdentity",
       {"CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, n INT)"},
       {"INSERT INTO t (n) VALUES (1)"},
       {kRows}},
      {"InsertThenCheckpoint", Table("'delta.checkpointInterval' = '2'"), {insert}, {kRows}},
      {"InsertThenCleanUp",
       Table("'delta.checkpointInterval' = '1', 'delta.checkpointPolicy' = 'v2'"),
       {insert},
       {kRows},
       Promise::kAtomic,
       kExpiredMillis},
      {"InsertThenCompact",
       Table("'delta.autoOptimize.autoCompact' = 'true'"),
       {"SET spark.databricks.delta.autoCompact.minNumFiles = 2", insert},
       {kRows}},
      {"InsertOnce",
       Table(),
       {"SET spark.databricks.delta.write.txnAppId = a",
        "SET spark.databricks.delta.write.txnVersion = 1", insert},
       {kRows},
       Promise::kResumable},
      {"Overwrite", Table(), {"INSERT OVERWRITE t VALUES (5, 50)"}, {kRows}},
      {"OverwriteFiles",
       {"CREATE TABLE t (id INT, n INT) USING csv PARTITIONED BY (n)",
        "INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)"},
       {"INSERT OVERWRITE t SELECT id + 10, n FROM t WHERE id < 3"},
       {kRows}},
      {"AppendFiles",
       {"CREATE TABLE t (id INT, n INT) USING csv PARTITIONED BY (n)",
        "INSERT INTO t VALUES (1, 10)"},
       {"INSERT INTO t VALUES (2, 10), (3, 20), (4, 30)"},
       {kRows}},
      {"ReplaceWhere", partitioned, {"INSERT INTO t REPLACE WHERE n = 10 VALUES (5, 10)"}, {kRows}},
      {"WriteArrow",
       Table(),
       {Do([](Client& client) { client.Write("t", "SELECT 5 AS id, 'new' AS note"); })},
       {kRows}},
      {"Update", Table(), {"UPDATE t SET n = n + 1 WHERE id IN (2, 3)"}, {kRows}},
      {"UpdateVectors", featured, {"UPDATE t SET n = n + 1 WHERE id = 2"}, {kRows, kChanges}},
      {"Delete", Table(kFeed), {"DELETE FROM t WHERE id = 2"}, {kRows, kChanges}},
      {"DeleteVectors",
       Table(kVectors) + Steps{"DELETE FROM t WHERE id = 1"},
       {"DELETE FROM t WHERE id IN (2, 3)"},
       {kRows}},
      {"Truncate", Table(), {"TRUNCATE TABLE t"}, {kRows}},
      {"Merge", Table(), {kMerge}, {kRows}},
      {"MergeVectors", featured, {kMerge}, {kRows, kChanges}},
      {"Transaction",
       Table(kFeed),
       {"BEGIN", insert, "UPDATE t SET n = 0 WHERE id IN (1, 5)", "COMMIT"},
       {kRows, kChanges}},
      {"CopyInto",
       {"CREATE TABLE t (id INT)", Arrive("a.csv", "1\n"),
        "COPY INTO t FROM '${root}/in' FILEFORMAT = CSV", Arrive("b.csv", "2\n3\n")},
       {"COPY INTO t FROM '${root}/in' FILEFORMAT = CSV"},
       {kRows},
       Promise::kResumable},
  };
}

std::vector<Scenario> Definitions() {
  const Steps both = {kRows, "SELECT * FROM u"};
  return {
      {"CreateTable", {}, {"CREATE TABLE t (id INT)"}, {kRows}},
      {"CreateTableAs", {}, {"CREATE TABLE t AS SELECT 1 AS id"}, {kRows}},
      {"CreateAtPath",
       {},
       {"CREATE TABLE delta.`${root}/t` PARTITIONED BY (n) AS SELECT 1 AS id, 2 AS n"},
       {"SELECT * FROM delta.`${root}/t`"}},
      {.name = "CreateExternal",
       .action = {"CREATE TABLE t LOCATION '${root}/t' AS SELECT 1 AS id"},
       .probes = {kRows},
       .rerun = {"CREATE OR REPLACE TABLE t LOCATION '${root}/t' AS SELECT 1 AS id"}},
      {"CreateLike", Table(), {"CREATE TABLE u LIKE t"}, both},
      {"ReplaceTable", Table(), {"CREATE OR REPLACE TABLE t AS SELECT 'a' AS s"}, {kRows}},
      {"AddColumn", Table(), {"ALTER TABLE t ADD COLUMN s STRING"}, {kRows}},
      {"RenameColumn",
       Table("'delta.columnMapping.mode' = 'name'"),
       {"ALTER TABLE t RENAME COLUMN n TO m"},
       {kRows}},
      {"AddConstraint", Table(), {"ALTER TABLE t ADD CONSTRAINT c CHECK (n > 0)"}, {kHistory}},
      {"SetProperties",
       Table(),
       {"ALTER TABLE t SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')"},
       {kRows, kHistory}},
      {"RenameTable", Table(), {"ALTER TABLE t RENAME TO u"}, both},
      {"DropTable", Table(), {"DROP TABLE t"}, {kRows}},
      {"PurgeTable", Table(), {"DROP TABLE t PURGE"}, {kRows}},
      {"UndropTable", Table() + Steps{"DROP TABLE t"}, {"UNDROP TABLE t"}, {kRows}},
      {"CreateSchema", {}, {"CREATE SCHEMA s"}, {"SHOW SCHEMAS"}},
      {"DropSchema",
       {"CREATE SCHEMA s", "CREATE TABLE s.t AS SELECT 1 AS id", "CREATE VIEW s.v AS SELECT 2 n"},
       {"DROP SCHEMA s CASCADE"},
       {"SELECT * FROM s.t", "SELECT * FROM s.v"}},
      {"ReplaceView",
       Table() + Steps{"CREATE VIEW u AS SELECT id FROM t"},
       {"CREATE OR REPLACE VIEW u AS SELECT n FROM t"},
       both},
      {"CreateFunction", {}, {"CREATE FUNCTION f(x INT) RETURN x + 1"}, {"SELECT f(1)"}},
  };
}

std::vector<Scenario> Maintenance() {
  const Steps thinned = Table(kVectors) + Steps{"DELETE FROM t WHERE id = 1"};
  const Steps both = {kRows, "SELECT * FROM u"};
  const auto lose = [](const std::string& text) {
    return Do([=](Client& client) {
      for (const std::string& file : FilesWith(client, text)) client.store().Delete(file);
    });
  };
  return {
      {"Optimize", thinned, {"OPTIMIZE t"}, {kRows, kHistory}},
      {"Zorder", Table(), {"OPTIMIZE t ZORDER BY (id, n)"}, {kRows, kHistory}},
      {"Cluster",
       Table() + Steps{"ALTER TABLE t CLUSTER BY (n)"},
       {"OPTIMIZE t"},
       {kRows, kHistory}},
      {"Reorg", thinned, {"REORG TABLE t APPLY (PURGE)"}, {kRows, kHistory}},
      {"Restore", thinned, {"RESTORE t VERSION AS OF 0"}, {kRows}},
      {"RestoreByCopying",
       Table("'delta.deletedFileRetentionDuration' = 'interval 0 seconds'") +
           Steps{"DELETE FROM t WHERE id < 3"},
       {"RESTORE t VERSION AS OF 1"},
       {kRows}},
      {"Revert", thinned, {"REVERT TABLE t VERSION 2"}, {kRows}},
      {"Vacuum",
       Table() + Steps{"INSERT OVERWRITE t VALUES (5, 50)"},
       {"SET spark.databricks.delta.retentionDurationCheck.enabled = false",
        "VACUUM t RETAIN 0 HOURS"},
       {kRows, CountFiles(".parquet")},
       Promise::kResumable},
      {"Fsck",
       {"CREATE TABLE t PARTITIONED BY (n) AS SELECT * FROM VALUES (1, 10), (2, 20) v(id, n)",
        lose("/n=10/")},
       {"FSCK REPAIR TABLE t"},
       {"SELECT * FROM t WHERE n = 20", kHistory}},
      {"DeepClone", thinned, {"CREATE TABLE u DEEP CLONE t"}, both},
      {"ShallowClone", thinned, {"CREATE TABLE u SHALLOW CLONE t"}, both},
      {"ReplaceByClone",
       Table() + Steps{"CREATE TABLE u AS SELECT 0 AS id"},
       {"CREATE OR REPLACE TABLE u SHALLOW CLONE t"},
       // Whether or not the source may be dropped, the clone must stay readable.
       {Step([](Client& client) {
         Client dropper(StoreOf(ImageOf(client.store())));
         Attempt(dropper, {"DROP TABLE t PURGE"});
         return dropper.Sql("SELECT * FROM u");
       })}},
      {"CloneToPath",
       thinned,
       {"CREATE TABLE delta.`${root}/u` DEEP CLONE t"},
       {"SELECT * FROM delta.`${root}/u`"}},
      {"Convert",
       Table("'k' = 'v'", "delta.`${root}/t`") + Steps{lose("_delta_log")},
       {"CONVERT TO DELTA parquet.`${root}/t`"},
       {"SELECT * FROM delta.`${root}/t`"}},
  };
}

std::vector<Scenario> Streams() {
  const Steps source = Table("'k' = 'v'", "s");
  const char* more = "INSERT INTO s VALUES (1, 50), (6, -1)";
  const std::string copy = "STREAMING TABLE t AS SELECT * FROM STREAM(s)";
  const char* refresh = "REFRESH STREAMING TABLE t";
  const auto events = [](const std::string& seconds) {
    return "INSERT INTO s SELECT timestamp_seconds(col) FROM explode(array(" + seconds + "))";
  };
  const char* windows =
      "CREATE STREAMING TABLE t AS SELECT window.start, count(*) AS n FROM STREAM(s) "
      "WATERMARK ts DELAY OF INTERVAL 1 SECOND GROUP BY window(ts, '10 seconds')";
  const auto resumable = [](std::string name, Steps setup, Steps action, Steps probes) {
    return Scenario{std::move(name), std::move(setup), std::move(action), std::move(probes),
                    Promise::kResumable};
  };
  const std::string view =
      "MATERIALIZED VIEW t AS SELECT id % 2 AS odd, sum(n) AS total FROM s GROUP BY 1";
  // The batch after these compacts the state store, trims its log and sweeps its folder.
  Steps aged = {"CREATE TABLE s (ts TIMESTAMP)", windows};
  for (int batch = 0; batch < 40; ++batch) {
    aged = aged + Steps{events(std::to_string(batch)), refresh};
  }
  return {
      resumable("FirstStreamRun", source, {"CREATE OR REFRESH " + copy}, {kRows, Counts("t")}),
      resumable("CreateStreamIfNotExists", source,
                {"CREATE STREAMING TABLE IF NOT EXISTS t AS SELECT * FROM STREAM(s)"}, {kRows}),
      resumable("TableStream", source + Steps{"CREATE " + copy, more}, {refresh},
                {kRows, Counts("t")}),
      resumable("ChangeFeedStream",
                Table(kFeed, "s") +
                    Steps{"CREATE STREAMING TABLE t AS SELECT id, n, _change_type AS kind "
                          "FROM STREAM(s) WITH (readChangeFeed = true)",
                          "UPDATE s SET n = 0 WHERE id = 1"},
                {refresh}, {kRows}),
      resumable("StreamAfterRestoreByTime",
                source + Steps{"CREATE " + copy, "DELETE FROM t WHERE id = 1",
                               "RESTORE t VERSION AS OF 1", RestoredByTime(), more},
                {refresh}, {kRows}),
      resumable("StreamThenCompact", source + Steps{"CREATE " + copy, more},
                {"SET spark.databricks.delta.autoCompact.enabled = true",
                 "SET spark.databricks.delta.autoCompact.minNumFiles = 2", refresh},
                {kRows}),
      resumable("FullRefresh", source + Steps{"CREATE " + copy, more},
                {"REFRESH STREAMING TABLE t FULL"}, {kRows}),
      resumable("ReplaceStream", source + Steps{"CREATE " + copy},
                {"CREATE OR REPLACE STREAMING TABLE t AS SELECT -id AS id FROM STREAM(s)", refresh},
                {kRows}),
      {"CloneOfStream",
       source + Steps{"CREATE " + copy},
       {"CREATE TABLE u DEEP CLONE t"},
       {"SELECT * FROM u"}},
      resumable("StreamInClone", source + Steps{"CREATE " + copy, more},
                {"CREATE TABLE IF NOT EXISTS u DEEP CLONE t", "REFRESH STREAMING TABLE u"},
                {"SELECT * FROM u"}),
      resumable("FileStream", {Arrive("a.json", R"({"id":1})"), Arrive("b.json", R"({"id":2})")},
                {"CREATE OR REFRESH STREAMING TABLE t AS SELECT id FROM STREAM read_files("
                 "'${root}/in', format => 'json', maxFilesPerTrigger => 1)"},
                {kRows}),
      resumable("StatefulStream",
                {"CREATE TABLE s (ts TIMESTAMP)", events("1, 2"), windows, events("3"), refresh,
                 events("4, 25")},
                {refresh}, {kRows}),
      resumable("StateIsTidied", aged + Steps{events("45, 55")}, {refresh}, {kRows}),
      resumable("StreamWithCallback", source + Steps{"CREATE TABLE t AS SELECT 0L AS total"},
                {Do([](Client& client) {
                  client.Stream("SELECT * FROM STREAM(s)", "t",
                                {"UPDATE t SET total = total + (SELECT sum(n) FROM batch)"});
                })},
                {kRows}),
      resumable("FirstViewRefresh", source, {"CREATE OR REFRESH " + view}, {kRows}),
      resumable("ViewRefresh", source + Steps{"CREATE " + view, more},
                {"REFRESH MATERIALIZED VIEW t"}, {kRows, Counts("t")}),
  };
}

std::vector<Scenario> Pipelines() {
  const Steps source = Table("'k' = 'v'", "s");
  const char* more = "INSERT INTO s VALUES (1, 50), (6, -1), (2, 0)";
  const std::string screened =
      "CREATE STREAMING TABLE t (CONSTRAINT small EXPECT (n < 40) ON VIOLATION QUARANTINE,"
      " CONSTRAINT positive EXPECT (n > 0) ON VIOLATION DROP ROW) AS SELECT * FROM STREAM(s);";
  const std::string cdc =
      "CREATE STREAMING TABLE t; CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(s) KEYS (id)"
      " APPLY AS DELETE WHEN n = 50 SEQUENCE BY n STORED AS SCD TYPE 2;";
  const std::string chain =
      "CREATE STREAMING LIVE VIEW v (CONSTRAINT odd EXPECT (id % 2 = 1)) AS SELECT * FROM "
      "STREAM(s);"
      "CREATE STREAMING TABLE b AS SELECT * FROM STREAM(v);"
      "CREATE MATERIALIZED VIEW t (CONSTRAINT positive EXPECT (n > 0) ON VIOLATION QUARANTINE)"
      " AS SELECT * FROM b;";
  const Steps sorted = {kRows, "SELECT * FROM t_quarantine"};
  const Steps counted = sorted + Steps{Counts("t")};
  const Promise resumes = Promise::kResumable;
  return {
      {"FirstPipelineRun", source, {Pipeline(screened)}, counted, resumes},
      {"Quarantine",
       source + Steps{Pipeline(screened), more},
       {Pipeline(screened)},
       counted,
       resumes},
      {"PipelineFullRefresh",
       source + Steps{Pipeline(screened), more},
       {Pipeline(screened, true)},
       sorted,
       resumes},
      {"FirstAutoCdc", source, {Pipeline(cdc)}, {kRows}, resumes},
      {"AutoCdc", source + Steps{Pipeline(cdc), more}, {Pipeline(cdc)}, {kRows}, resumes},
      {"StreamIntoView",
       source + Steps{Pipeline(chain), more},
       {Pipeline(chain)},
       counted + Steps{Counts("v")},
       resumes},
  };
}

}  // namespace

std::vector<Scenario> AllScenarios() {
  std::vector<Scenario> all;
  for (const auto& group : {RowStatements, Definitions, Maintenance, Streams, Pipelines}) {
    std::ranges::move(group(), std::back_inserter(all));
  }
  return all;
}

}  // namespace lochan::faults
