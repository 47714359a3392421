#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "exec/engine.h"
#include "files/cancel_point.h"
#include "files/fast_json.h"
#include "files/json_columns.h"
#include "files/json_profile.h"
#include "files/spark/formats.h"
#include "files/spark/line_input.h"
#include "values/formats/json_values.h"

namespace lochan::engine::files {
namespace {

using Kind = JsonNode::Kind;

constexpr std::string_view kNoObject =
    "The record is no JSON object and no array of objects. If one spans several lines, set the "
    "option multiLine";

struct SparkJsonSettings {
  LineSettings lines;
  JsonSyntax syntax;
  DatetimePatterns patterns;
  CorruptColumn corrupt;
  bool is_multi_line;
  TextParser text = {patterns, Dialect::kSpark};
};

// A file's documents: its lines, or with multiLine all of it. Only a document's first value counts.
class JsonDocuments {
 public:
  // `text` is a location or a TextPart.
  JsonDocuments(const SparkJsonSettings& settings, const auto& text)
      : is_multi_line_(settings.is_multi_line),
        input_(settings.lines, text),
        parser_(settings.syntax, settings.lines.uses_fast_paths && !is_multi_line_) {}

  bool Next() {
    if (NextLikeLast()) return true;
    while (const auto text = is_multi_line_ ? input_.Rest() : input_.NextLine()) {
      if (parser_.MeasureBlanks(*text) == text->size()) continue;
      text_ = *text;
      root_ = parser_.Parse(text_);
      return true;
    }
    return false;
  }

  // Null unless the text is JSON.
  const JsonNode* root() const { return root_; }
  std::string_view text() const { return text_; }
  const LineInput& input() const { return input_; }

 private:
  // The pattern was learned from one line, so what matches it holds no line end.
  bool NextLikeLast() {
    const auto measure = [&](std::string_view text) -> size_t {
      root_ = parser_.Match(text);
      if (root_ == nullptr) return 0;
      text_ = root_->text;
      const std::string_view rest = text.substr(text_.size());
      const size_t line_end = rest.starts_with('\n') ? 1 : rest.starts_with("\r\n") ? 2 : 0;
      return line_end == 0 ? 0 : text_.size() + line_end;
    };
    return !input_.has_stated_end() && input_.TryNext(measure);
  }

  const bool is_multi_line_;
  LineInput input_;
  FastJsonParser parser_;
  std::string_view text_;
  const JsonNode* root_ = nullptr;
};

// False unless the document is an object, or an array of nothing else.
bool FindObjects(const JsonNode* root, std::vector<const JsonNode*>& objects) {
  if (root != nullptr && root->Is(Kind::kObject)) {
    objects.push_back(root);
    return true;
  }
  if (root == nullptr || !root->Is(Kind::kArray)) return false;
  for (const JsonNode& element : *root) {
    if (!element.Is(Kind::kObject)) return false;
    objects.push_back(&element);
  }
  return true;
}

class SparkJsonReader final : public RecordReader {
 public:
  SparkJsonReader(const SparkJsonSettings& settings, const auto& text, RecordRequest request)
      : request_(std::move(request)),
        corrupt_(settings.corrupt.Find(request_.schema)),
        // Spark copies JSON as it is spelled only from bytes that it need not decode.
        converter_(JsonConverter(settings.text).KeepingSpelling(!settings.lines.encoding)),
        documents_(settings, text),
        columns_(request_, settings.patterns, settings.lines.uses_fast_paths),
        reads_all_(request_.tolerance.mode != ParseMode::kPermissive ||
                   (corrupt_ && request_.wanted[*corrupt_])) {}

  bool Next(Record& record) override {
    while (next_ == objects_.size()) {
      if (!documents_.Next()) return false;
      ReadDocument(record);
    }
    // The only object of a document is in the record already.
    if (objects_.size() > 1) Fill(objects_[next_], record);
    ++next_;
    if (corrupt_ && request_.wanted[*corrupt_]) {
      record.values[*corrupt_] =
          problem_.empty() ? Value::Null() : Value::String(std::string(documents_.text()));
    }
    return true;
  }

 private:
  // One bad element makes all the rows of an array malformed.
  void ReadDocument(Record& record) {
    next_ = 0;
    objects_.clear();
    problem_.clear();
    if (!FindObjects(documents_.root(), objects_)) {
      problem_ = kNoObject;
      objects_ = {nullptr};
    }
    for (const JsonNode* object : objects_) Fill(object, record);
    if (!problem_.empty() && !documents_.input().KeepsMalformed(problem_, request_.tolerance))
      objects_.clear();
  }

  void Fill(const JsonNode* object, Record& record) {
    columns_.Start(record);
    if (object == nullptr) return;
    for (const JsonNode& member : *object) {
      const std::optional<size_t> index = columns_.Find(member.key);
      JsonConverter::Losses losses;
      if (!index) {
        losses.unknown_field = request_.rescues && HoldsData(member) &&
                               std::ranges::count(request_.partition_columns, member.key) == 0;
      } else if (index != corrupt_ && (reads_all_ || columns_.IsWanted(*index)) &&
                 !columns_.TrySet(*index, member, record)) {
        record.values[*index] = converter_.Convert(member, request_.schema[*index].type, losses);
      }
      if (!losses.mismatch && !(losses.unknown_field && request_.rescues)) continue;
      std::string json;
      AppendJson(json, member, /*respell=*/false);
      if (request_.rescues) {
        record.Rescue(member.key, json);
      } else if (problem_.empty()) {
        problem_ = DescribeMismatch(json, request_.schema[*index]);
      }
    }
  }

  const RecordRequest request_;
  const std::optional<size_t> corrupt_;
  const JsonConverter converter_;
  JsonDocuments documents_;
  JsonColumns columns_;
  const bool reads_all_;
  // Of the current document.
  std::vector<const JsonNode*> objects_;  // One for each row, and null for a row of NULLs.
  size_t next_ = 0;
  std::string problem_;  // Empty unless it is malformed.
};

// Empty if the type holds nothing but NULL.
std::optional<DataType> WithoutNullFields(const DataType& type) {
  if (!type.IsNested()) return type.Is(TypeKind::kNull) ? std::nullopt : std::optional(type);
  Schema fields;
  for (const Field& field : type.fields()) {
    if (const auto kept = WithoutNullFields(field.type)) fields.push_back({field.name, *kept});
  }
  return fields.empty() ? std::nullopt : std::optional(type.WithFields(std::move(fields)));
}

void CheckDistinctKeys(const DataType& type) {
  std::set<std::string> seen;
  for (const Field& field : type.fields()) {
    if (!seen.insert(FoldName(field.name)).second) {
      Fail("COLUMN_ALREADY_EXISTS",
           "The files have the key {} in more than one case. State a schema with one of them.",
           QuoteName(field.name));
    }
    CheckDistinctKeys(field.type);
  }
}

class SparkJsonFiles final : public RecordFormat {
 public:
  SparkJsonFiles(Options& options, const FormatContext& context)
      : settings_{LineSettings::From(options, context), JsonSyntax::From(options),
                  DatetimePatterns::From(options, context.time_zone), CorruptColumn(options),
                  options.TakeBool("multiLine").value_or(false)},
        inference_(JsonInference::From(options, settings_.text)),
        drops_null_fields_(options.TakeBool("dropFieldIfAllNull").value_or(false)),
        context_(context) {
    TakeInertOptions(options);
  }

  Schema InferSchema(const Schema& /*known*/, ParseMode mode) const override {
    const std::vector<std::vector<DataType>> files = InspectFiles<DataType>(
        context_, [&](const std::string& location) { return Inspect({settings_, location}, mode); },
        [&](const std::string& location) -> PartInspector<DataType> {
          const PartFinder find = FindParts(location);
          if (!find) return nullptr;
          return [this, find, mode](size_t part) { return Inspect({settings_, find(part)}, mode); };
        });
    JsonShape merged;
    for (const std::vector<DataType>& parts : files) {
      for (const DataType& type : parts) merged.Add(type);
    }
    DataType type = merged.ToType();
    if (drops_null_fields_) type = WithoutNullFields(type).value_or(DataType());
    type = ReadableJsonType(type).value_or(DataType());
    CheckDistinctKeys(type);
    return type.fields();
  }

  void CheckSchema(const Schema& schema) const override {
    settings_.corrupt.Find(schema);
    CheckJsonReadable(DataType::Struct(schema));
  }

  std::unique_ptr<RecordReader> Open(const std::string& location,
                                     RecordRequest request) const override {
    return std::make_unique<SparkJsonReader>(settings_, location, std::move(request));
  }

  size_t CountParts(const std::string& location) const override {
    return settings_.is_multi_line ? 1 : context_.CountParts(location);
  }

  PartOpener Split(const std::string& location, const RecordRequest& /*request*/) const override {
    const PartFinder find = FindParts(location);
    if (!find) return nullptr;
    return [this, find](size_t part, RecordRequest request) {
      return std::make_unique<SparkJsonReader>(settings_, find(part), std::move(request));
    };
  }

 private:
  PartFinder FindParts(const std::string& location) const {
    if (CountParts(location) == 1) return nullptr;
    return LineInput(settings_.lines, location).Split(CountParts(location));
  }

  DataType Inspect(JsonDocuments documents, ParseMode mode) const {
    const DataType corrupt = DataType::Struct({{settings_.corrupt.name(), DataType::String()}});
    JsonProfile profile(inference_, settings_.lines.uses_fast_paths);
    CancelPoint cancel(context_);
    for (YieldPoint pause; documents.Next(); pause.Pass()) {
      cancel.Pass();
      const JsonNode* root = documents.root();
      if (root != nullptr && root->Is(Kind::kObject)) {
        profile.Add(*root);
        continue;
      }
      JsonShape own;
      root != nullptr ? own.Add(*root, inference_) : own.Add(DataType::String());
      DataType type = own.ToType();
      while (type.Is(TypeKind::kArray)) type = DataType(type.element());
      if (type.Is(TypeKind::kStruct) || type.Is(TypeKind::kNull)) {
        profile.Add(type);
      } else if (documents.input().KeepsMalformed(kNoObject, {mode})) {
        profile.Add(corrupt);
      }
    }
    return profile.Type();
  }

  const SparkJsonSettings settings_;
  const JsonInference inference_;
  const bool drops_null_fields_;
  const FormatContext context_;
};

}  // namespace

std::shared_ptr<const RecordFormat> SparkJsonFormat(Options& options,
                                                    const FormatContext& context) {
  return std::make_shared<SparkJsonFiles>(options, context);
}

}  // namespace lochan::engine::files
