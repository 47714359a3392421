#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "core/text.h"
#include "core/types.h"

namespace lochan {

// Answers as FindField does, for code that looks up each field of one schema in another. JSON can
// have many thousands.
class FieldIndex {
 public:
  explicit FieldIndex(const Schema& schema) {
    for (const Field& field : schema) Append(field.name);
  }

  void Append(const std::string& name) {
    by_name_.emplace(name, size_);
    by_folded_name_.emplace(FoldName(name), size_);
    ++size_;
  }

  std::optional<size_t> Find(const std::string& name) const {
    if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
    const auto alike = by_folded_name_.find(FoldName(name));
    if (alike == by_folded_name_.end()) return {};
    return alike->second;
  }

 private:
  std::unordered_map<std::string, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_folded_name_;
  size_t size_ = 0;
};

}  // namespace lochan
