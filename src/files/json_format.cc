#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "exec/engine.h"
#include "files/cancel_point.h"
#include "files/fast_json.h"
#include "files/json_columns.h"
#include "files/json_profile.h"
#include "files/text_parts.h"
#include "values/formats/json_values.h"

namespace lochan::engine::files {
namespace {

struct JsonSettings {
  std::shared_ptr<storage::ObjectStore> store;
  std::optional<std::string> encoding;
  JsonSyntax syntax;
  DatetimePatterns patterns;
  bool uses_fast_paths;
  TextParser text = {patterns, Dialect::kFile};
};

// A file's records: values one after another, whatever lines they take, or the elements of arrays.
class JsonRecords {
 public:
  JsonRecords(const JsonSettings& settings, const std::string& location, Tolerance tolerance)
      : input_(*settings.store, location, settings.encoding),
        parser_(settings.syntax, settings.uses_fast_paths),
        tolerance_(std::move(tolerance)) {}
  JsonRecords(const JsonSettings& settings, const TextPart& part, Tolerance tolerance)
      : input_(part),
        parser_(settings.syntax, settings.uses_fast_paths),
        tolerance_(std::move(tolerance)) {}

  // False at the end. `record` is null for a malformed one, unless the mode is kFailFast.
  bool Next(const JsonNode*& record) {
    input_.Consume(std::exchange(length_, 0));
    if (!SeekValue() || input_.HasLeftPart()) return false;
    do {
      record = parser_.Parse(input_.window());
    } while (parser_.offset() == input_.window().size() && input_.Extend());
    if (record != nullptr) {
      length_ = parser_.offset();
    } else if (tolerance_.mode == ParseMode::kFailFast || in_array_) {
      FailSyntax(parser_.offset());
    } else {
      const int64_t line = tolerance_.report ? input_.LineAt(0) : 0;
      const std::string_view text = input_.ReadLine().value_or("");
      if (tolerance_.report) tolerance_.report(line, text, "The record is not valid JSON");
    }
    return true;
  }

  // Throws in the mode kFailFast.
  void ReportMalformed(std::string_view problem) const {
    input_.Reject(length_, problem, tolerance_);
  }

  [[noreturn]] void FailAtRecord(std::string_view problem) const {
    input_.FailAtLine(input_.LineAt(0), problem);
  }

  // As Next, but what is not an object is malformed too.
  bool NextObject(const JsonNode*& record) {
    if (!Next(record)) return false;
    if (record == nullptr || record->Is(JsonNode::Kind::kObject)) return true;
    ReportMalformed(fmt::format("A record must be a JSON object, not {:.100}", record->text));
    record = nullptr;
    return true;
  }

 private:
  // The next character that is not blank, or '\0' at the end.
  char Peek() {
    size_t blanks = 0;
    do {
      blanks = parser_.MeasureBlanks(input_.window());
    } while (blanks == input_.window().size() && input_.Extend());
    input_.Consume(blanks);
    return input_.window().empty() ? '\0' : input_.window()[0];
  }

  // Passes the brackets and commas around records.
  bool SeekValue() {
    if (!in_array_ && input_.window().starts_with("\n{")) {
      input_.Consume(1);
      return true;
    }
    bool after_value = in_array_;
    while (true) {
      const char next = Peek();
      if (next == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (!after_value || next != ',') {
        if (after_value || (in_array_ && input_.window().empty())) FailSyntax(0);
        return !input_.window().empty();
      }
      after_value = false;
      input_.Consume(1);
    }
  }

  [[noreturn]] void FailSyntax(size_t offset) const {
    const std::string_view rest = input_.window().substr(offset);
    const int64_t line = input_.LineAt(0);
    const int64_t fault_line = input_.LineAt(offset);
    if (rest.empty()) input_.FailAtLine(line, "The file ends in the middle of the JSON");
    input_.FailAtLine(
        line, fmt::format("The record is not valid JSON at {:.30}{}. The option mode => "
                          "'DROPMALFORMED' of read_files skips such lines",
                          QuoteString(rest.substr(0, rest.find_first_of("\r\n", 1))),
                          fault_line == line ? "" : fmt::format(" on line {}", fault_line)));
  }

  TextInput input_;
  FastJsonParser parser_;
  Tolerance tolerance_;
  size_t length_ = 0;  // Of the current record, which starts the window.
  bool in_array_ = false;
};

class JsonReader final : public RecordReader {
 public:
  // `text` is a location or a TextPart.
  JsonReader(const JsonSettings& settings, const auto& text, RecordRequest request)
      : records_(settings, text, request.tolerance),
        declared_(settings.text),
        inferred_(settings.text, /*types_are_inferred=*/true),
        request_(std::move(request)),
        columns_(request_, settings.patterns, settings.uses_fast_paths) {}

  bool Next(Record& record) override {
    const JsonNode* object = nullptr;
    while (records_.NextObject(object)) {
      columns_.Start(record);
      const bool well_formed = object != nullptr && Fill(*object, record);
      if (well_formed || request_.tolerance.mode == ParseMode::kPermissive) return true;
    }
    return false;
  }

 private:
  bool Fill(const JsonNode& object, Record& record) {
    bool fits = true;
    for (const JsonNode& member : object) {
      std::optional<size_t> index = columns_.Find(member.key);
      if (!index) index = declared_.FindField(request_.schema, object, member, 0);
      if (index && (!columns_.IsWanted(*index) || columns_.TrySet(*index, member, record)))
        continue;
      FillValue(member, index, record, fits);
    }
    return fits;
  }

  [[gnu::noinline]] void FillValue(const JsonNode& member, std::optional<size_t> index,
                                   Record& record, bool& fits) {
    JsonConverter::Losses losses;
    if (index) {
      const JsonConverter& converter = request_.declared[*index] ? declared_ : inferred_;
      record.values[*index] = converter.Convert(member, request_.schema[*index].type, losses);
    } else {
      losses.unknown_field =
          HoldsData(member) && std::ranges::count(request_.partition_columns, member.key) == 0;
    }
    if (!losses.mismatch && !(losses.unknown_field && request_.rescues)) return;
    std::string json;
    AppendJson(json, member, /*respell=*/false);
    if (request_.rescues) {
      if (losses.mismatch && request_.must_fit[*index])
        records_.FailAtRecord(DescribeLoss(json, request_.schema[*index]));
      if (request_.loses_unknown) records_.FailAtRecord(DescribeUnknownLoss(json, member.key));
      record.Rescue(member.key, json);
    } else {
      if (fits) records_.ReportMalformed(DescribeMismatch(json, request_.schema[*index]));
      fits = false;
    }
  }

  JsonRecords records_;
  JsonConverter declared_;
  JsonConverter inferred_;
  const RecordRequest request_;
  JsonColumns columns_;
};

// Of keys that differ only by case, keeps the one that is `known`.
DataType WithDistinctNames(const DataType& type, const DataType& known) {
  Schema fields;
  std::map<std::string, size_t> seen;
  for (Field field : type.fields()) {
    const std::optional<size_t> index = FindField(known.fields(), field.name);
    const Field expected = index ? known.fields()[*index] : Field();
    field.type = WithDistinctNames(field.type, expected.type);
    const auto [twin, is_new] = seen.emplace(FoldName(field.name), fields.size());
    if (is_new) {
      fields.push_back(std::move(field));
    } else if (!index) {
      Fail("COLUMN_ALREADY_EXISTS",
           "The files have the keys {} and {}, which differ only by case. Give read_files a schema "
           "with one of them.",
           QuoteName(fields[twin->second].name), QuoteName(field.name));
    } else if (field.name == expected.name) {
      fields[twin->second] = std::move(field);
    }
  }
  return type.IsNested() ? type.WithFields(std::move(fields)) : type;
}

// With STRING for a DOUBLE at the end of the path.
DataType WithTextAt(const DataType& type, std::span<const std::string> path) {
  if (path.empty()) return type.IsFloating() ? DataType::String() : type;
  if (!type.IsNested()) return type;
  Schema fields = type.fields();
  for (Field& field : fields) {
    if (type.Is(TypeKind::kArray) || field.name == path[0])
      field.type = WithTextAt(field.type, path.subspan(1));
  }
  return type.WithFields(std::move(fields));
}

class JsonFiles final : public RecordFormat {
 public:
  JsonFiles(Options& options, const FormatContext& context)
      : settings_{context.store, options.Take("encoding", "charset"), JsonSyntax::From(options),
                  DatetimePatterns::From(options, context.time_zone), context.uses_fast_paths},
        inference_(JsonInference::From(options, settings_.text)),
        context_(context) {
    options.TakeBool("multiLine");  // Records may always span lines.
  }

  Schema InferSchema(const Schema& known, ParseMode mode) const override {
    std::vector<std::vector<Findings>> files = InspectFiles<Findings>(
        context_,
        [&](const std::string& location) { return Inspect({settings_, location, {mode}}); },
        [&](const std::string& location) -> PartInspector<Findings> {
          const PartFinder find = FindParts(location);
          if (!find) return nullptr;
          return
              [this, find, mode](size_t part) { return Inspect({settings_, find(part), {mode}}); };
        });
    JsonShape merged;
    std::set<KeyPath> long_numbers;
    for (std::vector<Findings>& parts : files) {
      for (Findings& part : parts) {
        merged.Add(part.type);
        long_numbers.merge(part.long_numbers);
      }
    }
    DataType type = ReadableJsonType(merged.ToType()).value_or(DataType());
    for (const KeyPath& path : long_numbers) type = WithTextAt(type, path);
    Schema schema = WithDistinctNames(type, DataType::Struct(known)).fields();
    for (Field& field : schema) {
      if (!context_.infers_types) field.type = DataType::String();
    }
    return schema;
  }

  void CheckSchema(const Schema& schema) const override {
    CheckJsonReadable(DataType::Struct(schema));
  }

  std::unique_ptr<RecordReader> Open(const std::string& location,
                                     RecordRequest request) const override {
    return std::make_unique<JsonReader>(settings_, location, std::move(request));
  }

  size_t CountParts(const std::string& location) const override {
    const bool allows_cuts = !settings_.syntax.comments && !settings_.syntax.control_characters;
    return allows_cuts ? context_.CountParts(location) : 1;
  }

  PartOpener Split(const std::string& location, const RecordRequest& /*request*/) const override {
    const PartFinder find = FindParts(location);
    if (!find) return nullptr;
    return [this, find](size_t part, RecordRequest request) {
      return std::make_unique<JsonReader>(settings_, find(part), std::move(request));
    };
  }

 private:
  struct Findings {
    DataType type;
    std::set<KeyPath> long_numbers;
  };

  PartFinder FindParts(const std::string& location) const {
    if (CountParts(location) == 1) return nullptr;
    return SplitLines(TextInput(*settings_.store, location, settings_.encoding).Rest(0),
                      CountParts(location), CutRule::kBetweenObjects);
  }

  Findings Inspect(JsonRecords records) const {
    JsonProfile profile(inference_, settings_.uses_fast_paths, &settings_.text);
    YieldPoint pause;
    CancelPoint cancel(context_);
    for (const JsonNode* object = nullptr; records.NextObject(object); pause.Pass()) {
      cancel.Pass();
      if (object != nullptr) profile.Add(*object);
    }
    return {profile.Type(), profile.LongNumbers()};
  }

  JsonSettings settings_;
  JsonInference inference_;
  FormatContext context_;
};

}  // namespace

std::shared_ptr<const RecordFormat> JsonFormat(Options& options, const FormatContext& context) {
  return std::make_shared<JsonFiles>(options, context);
}

}  // namespace lochan::engine::files
