#include "policy/resolve/result_shape.h"

#include "base/word_list.h"

namespace policy {

using base::WordList;

Shape builtin_result_shape(std::string_view function, const std::vector<Shape>& arguments) {
  static const WordList pairs("json_each json_each_text jsonb_each jsonb_each_text");
  static const WordList vectors(
      "array_to_tsvector json_to_tsvector jsonb_to_tsvector setweight strip to_tsvector ts_delete ts_filter");
  static const WordList declared_by_caller("json_to_record json_to_recordset jsonb_to_record jsonb_to_recordset");
  static const WordList like_first_argument(R"(
    any_value first_value json_populate_record json_populate_recordset jsonb_populate_record jsonb_populate_recordset
    last_value nth_value)");
  static const WordList polymorphic(R"(
    array_append array_cat array_fill array_prepend array_remove array_replace array_reverse array_sample array_shuffle
    array_sort lag lead lower max min mode multirange percentile_disc range_agg range_intersect_agg range_merge trim_array
    upper)");

  const Shape first = arguments.empty() ? Shape::unknown() : arguments[0];
  if (function == "unnest") return first.element();
  if (function == "array_agg") return first.array();
  if (pairs.contains(function)) return Shape::record({{"key"}, {"value"}});
  if (vectors.contains(function)) return Shape::text_search_vector();
  if (declared_by_caller.contains(function)) return Shape::unknown();
  if (std::ranges::all_of(arguments, &Shape::is_plain)) return {};
  // With named arguments, the one that gives the type may come later.
  if (like_first_argument.contains(function)) return first.is_plain() ? Shape::unknown() : first.passed_on();
  return polymorphic.contains(function) ? Shape::unknown() : Shape{};
}

}  // namespace policy
