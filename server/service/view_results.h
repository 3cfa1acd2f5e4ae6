#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/schema/facts.h"

namespace service {

constexpr std::size_t views_per_page = 100;

// The views of some catalogs, one after another, as pages count them.
class ViewList {
 public:
  struct Entry {
    const policy::Catalog& catalog;
    const policy::View& view;
  };

  explicit ViewList(std::vector<const policy::Catalog*> catalogs) : catalogs_(std::move(catalogs)) {}

  std::size_t size() const;
  Entry operator[](std::size_t index) const;
  // Where a page starts; nothing for a cursor that we cannot have given.
  std::optional<std::size_t> read_cursor(std::string_view cursor) const;
  std::size_t response_bytes() const;

 private:
  std::vector<const policy::Catalog*> catalogs_;
};

}  // namespace service
