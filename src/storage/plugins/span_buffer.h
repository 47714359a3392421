#pragma once

#include <algorithm>
#include <span>
#include <streambuf>

namespace lochan::storage {

// A stream over the caller's memory. What does not fit is dropped, and what was kept can be read.
class SpanBuffer final : public std::streambuf {
 public:
  explicit SpanBuffer(std::span<char> bytes) : bytes_(bytes) {
    setg(bytes.data(), bytes.data(), bytes.data());
  }

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    const std::streamsize kept = std::min(count, bytes_.data() + bytes_.size() - egptr());
    setg(eback(), gptr(), std::copy_n(bytes, kept, egptr()));
    return count;
  }

  int_type overflow(int_type c) override {
    const char byte = traits_type::to_char_type(c);
    if (c != traits_type::eof()) xsputn(&byte, 1);
    return traits_type::not_eof(c);
  }

  // Writing stays at the end.
  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode which) override {
    const off_type size = egptr() - eback();
    const bool writes = (which & std::ios::out) != 0;
    if (from == std::ios::cur) offset += writes ? size : gptr() - eback();
    if (from == std::ios::end) offset += size;
    if (offset < 0 || offset > size || (writes && offset != size)) return -1;
    if ((which & std::ios::in) != 0) setg(eback(), eback() + offset, egptr());
    return offset;
  }

  pos_type seekpos(pos_type position, std::ios::openmode which) override {
    return seekoff(position, std::ios::beg, which);
  }

 private:
  const std::span<char> bytes_;
};

}  // namespace lochan::storage
