// Ids by which a node tree names what PostgreSQL ships. They are the same in every release; a test holds them against
// it.
#pragma once

#include <array>
#include <cstdint>

namespace policy {

using Oid = std::int64_t;

// Ids from here on belong to what was created after initdb.
constexpr Oid first_user_oid = 16384;

constexpr Oid boolean_type_id = 16;
constexpr Oid text_type_id = 25;

constexpr Oid count_function_id = 2147;
constexpr std::array<Oid, 2> current_setting_ids{2077, 3294};
// random, clock_timestamp and gen_random_uuid.
constexpr std::array<Oid, 3> volatile_function_ids{1598, 2649, 3432};
// to_number, to_timestamp, to_date, and the casts from jsonb.
constexpr std::array<Oid, 10> parsing_function_ids{1777, 1778, 1780, 2580, 3449, 3450, 3451, 3452, 3453, 3556};
// table_to_xml and the like, which read what a text names.
constexpr std::array<Oid, 9> xml_export_ids{2923, 2924, 2925, 2929, 2930, 2933, 2935, 2936, 2938};

// Equality of the types that keys have, and membership in an array or a JSON value.
constexpr std::array<Oid, 27> matching_operator_ids{15,   93,   94,   96,   98,   254,  260,  410,  416,
                                                    532,  533,  607,  1054, 1752, 1862, 1868, 1955, 2750,
                                                    2751, 2752, 2972, 3240, 3246, 3247, 3248, 3250, 3516};
constexpr std::array<Oid, 25> division_operator_ids{439,  527,  528,  529,  530,  546,  547, 588, 593,
                                                    687,  691,  695,  821,  825,  844,  909, 913, 915,
                                                    1118, 1128, 1585, 1761, 1762, 3347, 3825};

}  // namespace policy
