#include "policy/builtins/functions.h"

#include <array>

#include "policy/builtins/allowlists.h"

namespace policy {

std::span<const Function> known_functions() {
  using base::WordList;
  using enum Function::Trait;
  static const auto all = std::to_array<Function>({
      {WordList("abs"), strict | scalar | total, Function::like_first},
      {WordList(
           "btrim ceil floor initcap jsonb_typeof left lower ltrim md5 replace right round rtrim starts_with upper"),
       strict | scalar | total},
      {WordList("array_length cardinality strpos"), strict | scalar | total, "integer"},
      {WordList("concat concat_ws"), scalar | total},
      {WordList("jsonb_build_object"), scalar},
      {WordList("json_build_object"), scalar, "json"},
      {WordList("array_to_json json_strip_nulls row_to_json to_json"), strict | scalar, "json"},
      {WordList("json_agg json_build_array json_extract_path json_object json_object_agg"), 0, "json"},
      {WordList("unnest"), total},
      {WordList("date_part extract timezone"), strict | scalar | total_given_first},
      {WordList("date_trunc"), strict | scalar | total_given_first, Function::like_second},
      {WordList("char_length json_array_length jsonb_array_length length octet_length position"), strict | scalar,
       "integer"},
      {WordList("date make_date to_date"), strict | scalar, "date"},
      {WordList("age split_part substr substring to_char to_jsonb trunc"), strict | scalar},
      {WordList("now"), scalar, "timestamp with time zone"},
      {WordList("clock_timestamp gen_random_uuid random random_normal uuidv4 uuidv7"), scalar | is_volatile},
      {WordList("count dense_rank rank row_number"), 0, "bigint"},
      {WordList("ntile"), 0, "integer"},
      {WordList("any_value first_value lag last_value lead max min"), 0, Function::like_first},
  });
  return all;
}

const Function& function_named(const Name& name) {
  static const Function unknown{base::WordList("")};
  const std::span<const Function> all = known_functions();
  const auto found = std::ranges::find_if(all, [&](const Function& each) { return is_builtin(name, each.names); });
  return found != all.end() ? *found : unknown;
}

}  // namespace policy
