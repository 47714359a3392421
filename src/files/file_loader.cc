#include "files/file_loader.h"

#include <algorithm>
#include <set>

#include "core/datetime_text.h"
#include "core/error.h"
#include "core/field_index.h"
#include "core/sql_mode.h"
#include "core/text.h"
#include "files/avro_format.h"
#include "files/glob.h"
#include "files/parquet_records.h"
#include "files/partition_columns.h"
#include "files/record_scan.h"
#include "files/spark/formats.h"
#include "files/text_parts.h"
#include "files/xml_format.h"
#include "plan/expr_builders.h"
#include "sql/parser.h"
#include "storage/location.h"

namespace lochan::engine::files {
namespace {

std::optional<std::string> TakeFormat(Options& options) {
  const std::optional<std::string> written = options.Take("format");
  if (!written) return std::nullopt;
  for (const char* format : {"parquet", "csv", "json", "xml", "avro", "text", "binaryFile"}) {
    if (EqualsIgnoreCase(*written, format)) return format;
  }
  Unsupported(fmt::format(
      "files of the format {}. It reads parquet, csv, json, xml, avro, text and binaryFile",
      *written));
}

std::string FormatOfName(std::string_view location) {
  std::vector<std::string> parts = Split(AsciiLower(storage::NameOf(location)), '.');
  if (parts.size() > 1 && (parts.back() == "gz" || parts.back() == "zst")) parts.pop_back();
  const std::string& ending = parts.back();
  if (ending == "csv" || ending == "tsv") return "csv";
  if (ending == "json" || ending == "jsonl" || ending == "ndjson") return "json";
  return ending == "parquet" || ending == "avro" || ending == "xml" ? ending : "";
}

std::optional<int64_t> TakeMillis(Options& options, std::string_view key, const TimeZone& zone) {
  const std::optional<std::string> text = options.Take(key);
  if (!text) return std::nullopt;
  const std::optional<int64_t> micros = ParseTimestamp(*text, zone);
  if (!micros) FailOption(key, *text, "a timestamp");
  return *micros / 1000;
}

TimeZone ZoneOf(Options options, const TimeZone& session_zone) {
  const std::optional<std::string> zone = options.Take("timeZone");
  return zone ? TimeZone::Get(*zone) : session_zone;
}

template <typename Result>
std::optional<Result> TakeParsed(Options& options, std::string_view key,
                                 Result (*parse)(std::string_view)) {
  const std::optional<std::string> text = options.Take(key);
  if (!text) return std::nullopt;
  try {
    return parse(*text);
  } catch (const Error& error) {
    // Its position is within the option, not the statement.
    throw Within(fmt::format("the option {}", key), error);
  }
}

// Gives the field at the end of `path` the hint's type, and adds what the files have not shown yet.
void ApplyHint(Schema& schema, const sql::SchemaHint& hint, size_t depth = 0) {
  const std::string& name = hint.path[depth];
  if (!FindField(schema, name)) schema.push_back({name, DataType::Struct({})});
  DataType& type = schema[*FindField(schema, name)].type;
  if (depth + 1 == hint.path.size()) {
    type = hint.type;
    return;
  }
  if (!type.Is(TypeKind::kStruct) && !FindField(type.fields(), hint.path[depth + 1])) {
    Fail("INVALID_OPTIONS.VALUE", "schemaHints names {}, but {} is {}. Give the type of {} whole.",
         QuoteNameParts(hint.path), QuoteName(name), type.ToSql(), QuoteName(name));
  }
  Schema fields = type.fields();
  ApplyHint(fields, hint, depth + 1);
  type = type.WithFields(std::move(fields));
}

std::optional<Schema> TakeSchema(Options& options, std::string_view key) {
  const std::optional<Schema> parsed = TakeParsed(options, key, sql::ParseSchema);
  if (!parsed) return std::nullopt;
  const Schema& schema = *parsed;
  std::set<std::string> seen;
  for (const Field& field : schema) {
    if (seen.insert(FoldName(field.name)).second) continue;
    Fail("COLUMN_ALREADY_EXISTS", "The option {} has {} twice.", key, QuoteName(field.name));
  }
  return schema;
}

std::optional<std::vector<std::string>> TakePartitionKeys(Options& options) {
  const std::optional<std::string> list = options.Take("partitionColumns");
  if (!list) return std::nullopt;
  std::vector<std::string> keys;
  for (const std::string& key : Split(*list, ',')) {
    if (!Trim(key).empty()) keys.emplace_back(Trim(key));
  }
  return keys;
}

Evolution TakeEvolution(Options& options, bool has_schema) {
  const std::optional<std::string> mode = options.Take("schemaEvolutionMode");
  const std::string lower = AsciiLower(mode.value_or(has_schema ? "none" : "addNewColumns"));
  if (lower == "none") return Evolution::kNone;
  if (lower == "rescue") return Evolution::kRescue;
  if (has_schema) FailOption("schemaEvolutionMode", *mode, "rescue or none when there is a schema");
  if (lower == "addnewcolumns") return Evolution::kAddNewColumns;
  if (lower == "failonnewcolumns") return Evolution::kFailOnNewColumns;
  if (lower == "addnewcolumnswithtypewidening") Unsupported("the schemaEvolutionMode " + *mode);
  FailOption("schemaEvolutionMode", *mode, "addNewColumns, rescue, failOnNewColumns or none");
}

void Retype(Schema& schema, const Schema& stated) {
  const FieldIndex names(stated);
  for (Field& field : schema) {
    if (const auto index = names.Find(field.name)) field.type = stated[*index].type;
  }
  schema = PlainType(DataType::Struct(std::move(schema))).fields();
}

// Spark passes over the options of other formats. Any other that we lack could change the rows.
void DropForeignOptions(Options& options, std::string_view format) {
  static constexpr std::pair<std::string_view, std::string_view> kOwners[] = {
      {"csv",
       "header sep delimiter quote escape comment emptyValue skipRows "
       "enforceSchema ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace nanValue positiveInf "
       "negativeInf maxColumns maxCharsPerColumn unescapedQuoteHandling charToEscapeQuoteEscaping "
       "quoteAll escapeQuotes"},
      {"csv xml", "nullValue inferSchema preferDate"},
      {"json xml", "prefersDecimal"},
      {"json",
       "primitivesAsString inferTimestamp allowComments allowSingleQuotes "
       "allowUnquotedFieldNames allowUnquotedControlChars allowNumericLeadingZeros "
       "allowNonNumericNumbers allowBackslashEscapingAnyCharacter dropFieldIfAllNull"},
      {"csv json xml",
       "multiLine dateFormat timestampFormat timestampNTZFormat locale samplingRatio "
       "columnNameOfCorruptRecord"},
      {"csv json text xml", "encoding charset"},
      {"csv json text", "lineSep"},
      {"text", "wholeText"},
      {"parquet avro", "mergeSchema datetimeRebaseMode"},
      {"parquet", "int96RebaseMode"},
  };
  for (const auto& [formats, keys] : kOwners) {
    if (formats.find(format) != std::string_view::npos) continue;
    for (const std::string& key : Split(keys, ' ')) options.Take(key);
  }
}

// A Parquet value is read as its declared type wherever a cast to that type could change it.
DataType HintParquet(const DataType& own, const DataType& declared) {
  if (own.IsNested() && own.kind() == declared.kind()) {
    Schema fields = own.fields();
    for (Field& field : fields) {
      if (const std::optional<size_t> index = FindField(declared.fields(), field.name))
        field.type = HintParquet(field.type, declared.fields()[*index].type);
    }
    return own.WithFields(std::move(fields));
  }
  const bool may_change =
      declared.IsNumeric() || declared.Is(TypeKind::kBoolean) || declared.IsAnsiInterval() ||
      (declared.IsDatetime() && !(own.IsDatetime() && declared.IsAnyTimestamp()));
  return may_change && !own.IsNested() ? declared : own;
}

// The type as which a column is read, where the target declares one for it.
DataType Hint(const std::string& format, const Field& own, const Field& declared) {
  if (format == "parquet" || format == "avro") return HintParquet(own.type, declared.type);
  // An element that came once may be an array's, and one that was empty a struct's.
  if (format == "xml") return AddNewFields({declared}, {own})[0].type;
  const DataType& type = declared.type;
  const bool can_read = own.type.IsNested() || type.IsNested()
                            ? own.type.kind() == type.kind()
                            : !type.Is(TypeKind::kVariant) && !type.Is(TypeKind::kBinary);
  return can_read && (format == "csv" || format == "json") ? AddNewFields({declared}, {own})[0].type
                                                           : own.type;
}

// For files that have nothing to rescue.
PlanPtr ScanParquetFiles(RecordScan records) {
  ParquetScan scan = {std::move(records.files), NewColumns(records.request.schema),
                      NewColumns(records.partition_columns)};
  if (records.with_metadata) scan.file_metadata = NewColumn("_metadata", PlainFileMetadataType());
  PlanPtr plan = ScanParquet(std::move(scan));
  std::vector<NamedExpr> output = PassThrough(plan->output);
  if (records.rescued_column) {
    output.insert(output.end() - (records.with_metadata ? 1 : 0),
                  Named(*records.rescued_column, NullOf(DataType::String())));
  }
  return Project(std::move(plan), std::move(output));
}

}  // namespace

FileLoader::FileLoader(Engine& engine, std::string path, Options options, TimeZone zone,
                       const LoaderDefaults& defaults)
    : engine_(engine),
      path_(std::move(path)),
      uses_spark_rules_(options.TakeBool("useSparkRules").value_or(false)),
      zone_(uses_spark_rules_ ? ZoneOf(options, zone) : std::move(zone)),
      partition_parser_({.zone = zone_},
                        uses_spark_rules_ ? Dialect::kSpark : defaults.partition_dialect),
      rules_{defaults.recursive, options.Take("pathGlobFilter", "fileNamePattern"),
             TakeMillis(options, "modifiedAfter", zone_),
             TakeMillis(options, "modifiedBefore", zone_)},
      format_(TakeFormat(options)),
      partition_keys_(TakePartitionKeys(options)),
      infers_types_(options.TakeBool("inferColumnTypes").value_or(defaults.infers_types)),
      stated_(TakeSchema(options, "schema")),
      hints_(TakeParsed(options, "schemaHints", sql::ParseSchemaHints)
                 .value_or(std::vector<sql::SchemaHint>())),
      evolution_(TakeEvolution(options, stated_.has_value())),
      rescued_column_(options.Take("rescuedDataColumn")),
      bad_records_path_(options.Take("badRecordsPath")),
      strict_globs_(options.TakeBool("useStrictGlobber")),
      doubts_headers_(defaults.doubts_headers),
      timestamp_is_ntz_(defaults.timestamp_is_ntz) {
  const SqlMode sql_mode = {.timestamp_is_ntz = timestamp_is_ntz_};
  if (stated_) stated_ = sql_mode.Resolve(*std::move(stated_));
  for (sql::SchemaHint& hint : hints_) hint.type = sql_mode.Resolve(hint.type);
  rules_.has_strict_globs = strict_globs_.value_or(defaults.has_strict_globs);
  if (uses_spark_rules_) UseSparkRules(options);
  // As in Spark, this turns partitions off.
  if (options.TakeBool("recursiveFileLookup").value_or(false)) {
    rules_.recursive = true;
    if (!partition_keys_) partition_keys_.emplace();
  }
  if (!rescued_column_ && defaults.rescues && !uses_spark_rules_ &&
      evolution_ != Evolution::kNone) {
    rescued_column_ = "_rescued_data";
  }
  if (format_ == "text" || format_ == "binaryFile") rescued_column_.reset();
  const std::optional<ParseMode> mode = TakeParseMode(options);
  if (mode && bad_records_path_) {
    Fail("INVALID_OPTIONS.VALUE", "The options mode and badRecordsPath exclude each other.");
  }
  const ParseMode usual = uses_spark_rules_ ? ParseMode::kPermissive : ParseMode::kFailFast;
  mode_ = mode.value_or(bad_records_path_ ? ParseMode::kDropMalformed : usual);
  if (options.TakeBool("ignoreCorruptFiles").value_or(false)) Unsupported("ignoreCorruptFiles");
  format_options_ = std::move(options);
}

void FileLoader::UseSparkRules(Options& options) {
  rules_.recursive = false;
  rules_.has_strict_globs = strict_globs_.value_or(true);
  options.Take("timeZone");  // It is zone_.
  if (const std::optional<std::string> base = options.Take("basePath"))
    base_path_ = engine_.options().paths->Locate(*base);
  if (options.TakeBool("ignoreMissingFiles").value_or(false)) Unsupported("ignoreMissingFiles");
}

std::vector<ListedFile> FileLoader::List(const std::string& path) const {
  std::vector<ListedFile> files =
      ListFiles(*engine_.options().store, *engine_.options().paths, path, rules_);
  if (base_path_) FindPartitionsBelow(*base_path_, files);
  return files;
}

std::vector<ListedFile> FileLoader::ListArrivals() const {
  try {
    return List();
  } catch (const Error& error) {
    // In a bucket, a folder goes with its last file.
    const bool may_be_empty =
        IsGlob(path_) || !storage::SchemeOf(engine_.options().paths->Locate(path_)).empty();
    if (!error.Is("PATH_NOT_FOUND") || error.Is("PATH_NOT_FOUND.NO_BUCKET") || !may_be_empty) throw;
    return {};
  }
}

std::string FileLoader::FormatOf(const std::vector<ListedFile>& files) const {
  if (format_ || files.empty()) return format_.value_or("");
  const std::string format = FormatOfName(files[0].object.location);
  const auto agrees = [&](const ListedFile& file) {
    return FormatOfName(file.object.location) == format;
  };
  if (format.empty() || !std::ranges::all_of(files, agrees)) {
    Fail("UNABLE_TO_INFER_SCHEMA",
         "The names of the files at {} do not show one format. Add format => 'csv', 'json', "
         "'parquet', 'avro', 'xml' or 'text', and choose among the files with pathGlobFilter.",
         path_);
  }
  return format;
}

FormatContext FileLoader::ContextFor(const std::vector<ListedFile>& files,
                                     const FileSchema& schema) const {
  FormatContext context = {engine_.options().store, zone_, infers_types_, schema.keeps_first_rules,
                           &engine_};
  for (const ListedFile& file : files) context.locations.push_back(file.object.location);
  context.doubts_headers = doubts_headers_;
  PlanParts(files, context);
  return context;
}

std::shared_ptr<const RecordFormat> FileLoader::MakeFormat(const std::string& format,
                                                           const FormatContext& context) const {
  const auto make = format == "csv"    ? (uses_spark_rules_ ? SparkCsvFormat : CsvFormat)
                    : format == "json" ? (uses_spark_rules_ ? SparkJsonFormat : JsonFormat)
                    : format == "xml"  ? (uses_spark_rules_ ? SparkXmlFormat : XmlFormat)
                    : format == "avro" ? (uses_spark_rules_ ? SparkAvroFormat : AvroFormat)
                    : format == "text" ? (uses_spark_rules_ ? SparkTextFormat : TextFormat)
                                       : BinaryFormat;
  Options options = format_options_;
  DropForeignOptions(options, format);
  auto made = make(options, context);
  options.RefuseRest("files of the format " + format);
  return made;
}

bool FileLoader::MergesParquetSchemas() const {
  Options options = format_options_;
  DropForeignOptions(options, "parquet");
  const bool merges = options.TakeBool("mergeSchema").value_or(!uses_spark_rules_);
  options.RefuseRest("files of the format parquet");
  return merges;
}

Schema FileLoader::InferPartitions(const std::vector<ListedFile>& files) const {
  Schema partitions;
  for (const std::string& key : partition_keys_ ? *partition_keys_ : PartitionKeys(files)) {
    partitions.push_back({key, infers_types_ ? InferPartitionType(files, key, partition_parser_)
                                             : DataType::String()});
  }
  return partitions;
}

FileSchema FileLoader::Infer(const std::vector<ListedFile>& files, const FileSchema& known) const {
  FileSchema schema = {{}, InferPartitions(files), known.keeps_first_rules};
  const std::string format = FormatOf(files);
  CheckInferredTimes(schema.partitions);
  if (stated_ || format.empty()) return schema;
  FormatContext context = ContextFor(files, known);
  if (uses_spark_rules_ && format == "csv") {
    // Spark takes the columns from the first line that it reads, and starts with the largest file.
    const auto size = [](const ListedFile& file) { return file.object.size; };
    const auto largest = std::ranges::max_element(files, {}, size) - files.begin();
    if (largest > 0) std::swap(context.locations[0], context.locations[largest]);
  }
  if (format != "parquet") {
    schema.data = MakeFormat(format, context)->InferSchema(known.data, mode_);
    if (format == "csv" || format == "json" || format == "xml") CheckInferredTimes(schema.data);
    return schema;
  }
  if (!MergesParquetSchemas() && !files.empty()) context.locations.resize(1);
  schema.data = rescued_column_ ? ParquetRecords(context)->InferSchema(known.data, mode_)
                                : MergeParquetSchemas(engine_, context.locations);
  return schema;
}

// Spark would choose between the two types by whether any value has a zone.
void FileLoader::CheckInferredTimes(const Schema& columns) const {
  for (const Field& column : columns) {
    if (!timestamp_is_ntz_ || !column.type.Contains(TypeKind::kTimestamp)) continue;
    if (stated_ ? FindField(*stated_, column.name).has_value() : IsDeclared(column)) continue;
    Unsupported(fmt::format(
        "inferring the timestamps of the column {} while spark.sql.timestampType is TIMESTAMP_NTZ. "
        "Give its type in a schema or in schemaHints",
        QuoteName(column.name)));
  }
}

bool FileLoader::IsDeclared(const Field& column) const {
  return stated_ || FindField(declared_, column.name) ||
         std::ranges::any_of(hints_, [&](const sql::SchemaHint& hint) {
           return EqualsIgnoreCase(hint.path[0], column.name);
         });
}

FileSchema FileLoader::Complete(FileSchema schema, const std::string& format) const {
  for (Schema* columns : {&schema.data, &schema.partitions}) {
    for (Field& column : *columns) {
      // The name of a folder is text, as a CSV cell is.
      if (const std::optional<size_t> index = FindField(declared_, column.name))
        column.type = Hint(columns == &schema.data ? format : "csv", column, declared_[*index]);
    }
  }
  // A schema turns the hints off. Either may also give the type of a partition column.
  if (stated_) schema.data = *stated_;
  for (size_t i = 0; !stated_ && i < hints_.size(); ++i) ApplyHint(schema.data, hints_[i]);
  Schema stated = stated_.value_or(Schema());
  for (const sql::SchemaHint& hint : hints_) {
    if (!stated_ && hint.path.size() == 1) stated.push_back({hint.path[0], hint.type});
  }
  if (schema.data.empty()) {
    Fail("UNABLE_TO_INFER_SCHEMA",
         "No file with columns is at {}. Names that start with _ or . are skipped{}.{}", path_,
         rules_.recursive ? "" : ", and so are folders that are not named key=value",
         format == "xml" ? " Is rowTag the name of an element, with its case and prefix?" : "");
  }
  std::erase_if(schema.data, [&](const Field& field) {
    return FindField(schema.partitions, field.name).has_value();
  });
  Retype(schema.data, stated);
  Retype(schema.partitions, stated);
  return schema;
}

PlanPtr FileLoader::Scan(const std::vector<ListedFile>& files, FileSchema schema,
                         bool with_metadata) const {
  FileLayout layout{std::move(schema)};
  return ScanLayout(files, layout, with_metadata);
}

PlanPtr FileLoader::ScanLayout(const std::vector<ListedFile>& files, FileLayout& layout,
                               bool with_metadata) const {
  const Schema stored = stated_ ? Schema() : layout.schema.data;
  const std::string format = FormatOf(files);
  const FileSchema schema = Complete(layout.schema, format);
  RecordScan scan = {.store = engine_.options().store,
                     .activity = engine_.shared_activity(),
                     .partition_columns = schema.partitions,
                     .with_metadata = with_metadata,
                     .loses_rescued = loses_rescued_};
  // Files that were written from an earlier read_files have that column already.
  if (rescued_column_ && !FindField(schema.data, *rescued_column_))
    scan.rescued_column = rescued_column_;
  if (bad_records_path_)
    scan.bad_records_folder = engine_.options().paths->Locate(*bad_records_path_);
  scan.request = {schema.data,
                  FieldNames(schema.partitions),
                  {mode_},
                  scan.rescued_column.has_value(),
                  stated_.has_value()};
  scan.request.loses_unknown =
      loses_rescued_ && evolution_ == Evolution::kRescue && mode_ != ParseMode::kPermissive;
  for (const Field& column : schema.data) scan.request.declared.push_back(IsDeclared(column));
  // A stream's files come from its ledger, which has only their locations.
  const storage::MappedPath mapped = engine_.options().paths->Map(path_);
  for (const ListedFile& file : files) {
    scan.files.push_back({file.object, PartitionValues(file, schema.partitions, partition_parser_),
                          file.shown.empty() ? mapped.Show(file.object.location) : file.shown});
  }
  if (format == "parquet") {
    MergesParquetSchemas();
    if (files.empty()) return ScanRecords(std::move(scan));
    if (!scan.rescued_column && declared_.empty()) return ScanParquetFiles(std::move(scan));
    RecordScan misfits = TakeParquetMisfits(scan, ContextFor(files, schema), layout.parquet_fits);
    if (misfits.files.empty()) return ScanParquetFiles(std::move(scan));
    if (scan.files.empty()) return ScanRecords(std::move(misfits));
    return UnionAll({ScanParquetFiles(std::move(scan)), ScanRecords(std::move(misfits))});
  }
  if (!format.empty()) {
    scan.format = MakeFormat(format, ContextFor(files, schema));
    scan.format->CheckSchema(schema.data);
  }
  return ScanRecords(std::move(scan));
}

Schema AddNewFields(Schema known, const Schema& seen) {
  FieldIndex names(known);
  for (const Field& field : seen) {
    const std::optional<size_t> index = names.Find(field.name);
    if (!index) {
      known.push_back(field);
      names.Append(field.name);
    } else if (DataType& type = known[*index].type;
               type.IsNested() && type.kind() == field.type.kind()) {
      type = type.WithFields(AddNewFields(type.fields(), field.type.fields()));
    }
  }
  return known;
}

}  // namespace lochan::engine::files
