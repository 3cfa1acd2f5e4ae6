#include "tests/finding/library.h"
#include "tests/support/catch.h"

namespace search_test {

using test::Json;
using test::mentions;

namespace {

Json search(test::Server& server, const std::string& words) { return server.call("list_views", {{"search", words}}); }

// Without their schema, and with spaces between.
std::string names_in(const Json& result) {
  std::string names;
  for (const Json& view : result.at("views")) {
    const std::string name = view["name"];
    names += (names.empty() ? "" : " ") + name.substr(name.find('.') + 1);
  }
  return names;
}

}  // namespace

TEST_CASE("a search reads columns, comments and values, forgives, and ranks") {
  const test::Database db(library::tables);
  test::Server server(db.url(), library::catalog);
  for (const auto& [words, names] : std::vector<std::pair<const char*, const char*>>{
           {"barcode", "book"},
           {"book", "book book_loan"},
           {"books", "book book_loan"},
           {"members", "member book_loan"},
           {"categories", "category"},
           {"public.book_loan", "book_loan"},
           {"loans of the members", "book_loan"},
           {"borrowed", "book_loan"},
           {"isbn", "book"},
           {"cover", "book"},
           {"paperbacks", "book"},
           {"overdue", "book_loan"},
           {"postal code", "member"},
           {"postalcode", "member"},
           {"PostalCode", "member"},
           {"sequel", "book"},
           {"AÑO", "book"},
           {"ano", "book"},
           {"НАЗВАНИЕ", "category"},
           {"barcdoe", "book"},
           {"memebrs", "member book_loan"},
           {"shelv", "book"},
       }) {
    CAPTURE(words);
    CHECK(names_in(search(server, words)) == names);
  }
  CHECK(search(server, "postal code")["views"][0]["matches"] == Json::array({"postal_code"}));
  CHECK(search(server, "overdue state")["views"][0]["matches"] == Json::array({"state", "state = 'OVERDUE'"}));
  CHECK(search(server, "borrowed")["views"][0]["description"] == "Who borrowed what.");
  CHECK(search(server, " * ") == server.call("list_views"));
}

TEST_CASE("a search with no match says what is near") {
  const test::Database db(library::tables);
  test::Server server(db.url(), library::catalog);
  const Json apart = search(server, "barcode overdue");
  CHECK(apart["views"].empty());
  CHECK(apart["hint"] ==
        "No view has all of these words. These have some of the words: public.book, public.book_loan.");
  CHECK(mentions(search(server, "membership")["hint"], "membership (the nearest word is member)"));
  CHECK(mentions(search(server, "zzz")["hint"], "leave out search"));

  std::string many;
  for (int i = 0; i < 33; ++i) many += " w" + std::to_string(i);
  CHECK(search(server, many)["error"] == "INVALID_ARGUMENT");
}

TEST_CASE("what is hidden, masked or not granted is never found, nor near") {
  const test::Database db(library::tables);
  test::Server server(db.url(), library::catalog);
  for (const std::string word : {"passphrase", "whispered", "banned", "platinum", "salary", "earnings", "bullion"}) {
    CAPTURE(word);
    CHECK(search(server, word)["views"].empty());
    const Json near = search(server, word.substr(1) + 'x');
    CHECK(near["views"].empty());
    CHECK(!mentions(near.dump(), word));
  }
}

TEST_CASE("without the database, a search reads the catalog and says so") {
  const test::Database db;
  test::Server server(db.url("no_such_role"), library::catalog);
  const Json found = search(server, "overdue");
  CHECK(names_in(found) == "book_loan");
  CHECK(found["warnings"][0]["code"] == "CATALOG_ONLY");
  CHECK(!server.call("list_views").contains("warnings"));
  CHECK(server.call("list_views", {{"detail", "columns"}})["error"] == "DATABASE_UNAVAILABLE");
}

TEST_CASE("a token that may not describe views learns of no column through list_views") {
  const test::Database db(library::tables);
  test::Server server(db.url(), library::catalog);
  const auto call = [&](const Json& arguments) {
    return library::call_with_scopes(server, {"sql:list_views"}, arguments);
  };
  CHECK(call({{"detail", "columns"}})["error"] == "PERMISSION_DENIED");
  CHECK(server.audit_events().back()["decision"] == "POLICY_DENIED");
  CHECK(server.audit_events().back()["reason"] == "The token lacks the scope sql:describe_view.");
  CHECK(call({{"search", "shelves"}})["views"] ==
        Json::parse(R"([{"name": "public.book", "description": "What is on the shelves."}])"));
  for (const char* words : {"postal", "overdue", "borrowed"}) CHECK(call({{"search", words}})["views"].empty());
}

}  // namespace search_test
