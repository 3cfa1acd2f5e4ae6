// Ids by which a node tree names what PostgreSQL ships. They are the same in every release; a test holds them against
// it.
#pragma once

#include <array>
#include <cstdint>

namespace policy {

using Oid = std::int64_t;

// Ids from here on belong to what was created after initdb.
constexpr Oid first_user_oid = 16384;
// And from here on, to what releases after 13 brought.
constexpr Oid first_recent_oid = 6150;

constexpr Oid boolean_type_id = 16;
constexpr Oid text_type_id = 25;
constexpr Oid bpchar_type_id = 1042;
constexpr Oid varchar_type_id = 1043;
constexpr Oid numeric_type_id = 1700;
constexpr Oid uuid_type_id = 2950;
constexpr std::array<Oid, 3> integer_type_ids{20, 21, 23};
constexpr std::array<Oid, 2> json_type_ids{114, 3802};
constexpr std::array<Oid, 3> time_type_ids{1082, 1114, 1184};
// Booleans, numbers, texts, times and JSON. The lists below have each operator and cast that gives one and can fail.
constexpr std::array<Oid, 19> everyday_type_ids{16,   19,   20,   21,   23,   25,   114,  700,  701, 790,
                                                1042, 1043, 1082, 1083, 1114, 1184, 1186, 1700, 3802};

// pg_authid, pg_user_mapping, pg_largeobject, pg_statistic and pg_statistic_ext_data.
constexpr std::array<Oid, 5> catalog_ids_with_values{1260, 1418, 2613, 2619, 3429};

constexpr Oid count_function_id = 2147;
constexpr Oid array_agg_id = 2335;  // Of what is no array.
constexpr Oid set_config_id = 2078;
constexpr std::array<Oid, 2> current_setting_ids{2077, 3294};
// Those that ask about the current role.
constexpr std::array<Oid, 2> has_role_ids{2709, 2710};
// Sums and averages of integers and numerics, and the least and greatest text: the same in any order.
constexpr std::array<Oid, 8> steady_aggregate_ids{2100, 2101, 2102, 2103, 2107, 2114, 2129, 2145};
// array_agg, string_agg and the like, whose values show the order of their rows.
constexpr std::array<Oid, 9> collecting_aggregate_ids{2335, 2901, 3175, 3197, 3267, 3270, 3538, 3545, 4053};
// Those, and window functions, that refuse some JSON, arrays of two sizes or a bad fraction or position.
constexpr std::array<Oid, 13> partial_aggregate_ids{2901, 3105, 3114, 3197, 3267, 3270, 3972,
                                                    3974, 3976, 3978, 3980, 3982, 4053};
// random, clock_timestamp and gen_random_uuid.
constexpr std::array<Oid, 3> volatile_function_ids{1598, 2649, 3432};
constexpr std::array<Oid, 7> jsonb_cast_ids{2580, 3449, 3450, 3451, 3452, 3453, 3556};
// From a float or a numeric, which may be NaN, to an integer or to money.
constexpr std::array<Oid, 10> rounding_cast_ids{237, 238, 317, 319, 483, 653, 1744, 1779, 1783, 3824};
// No value makes these fail; nor the others, given a good unit or time zone.
constexpr std::array<Oid, 44> total_function_ids{868,  870,  871,  872,  875,  876,  881,  882,  884,  885,  1293,
                                                 1342, 1394, 1395, 1396, 1397, 1398, 1705, 1707, 1708, 1711, 1712,
                                                 2015, 2087, 2176, 2308, 2309, 2311, 2321, 2331, 3058, 3059, 3060,
                                                 3061, 3179, 3210, 3322, 3696, 3848, 3849, 4235, 4236, 6195, 6196};
constexpr std::array<Oid, 22> ids_total_given_first_argument{1026, 1159, 1171, 1172, 1217, 1218, 1273, 1284,
                                                             1384, 1385, 2020, 2021, 2037, 2038, 2069, 2070,
                                                             6199, 6200, 6201, 6202, 6203, 6204};
// table_to_xml, ts_stat and the like, which read what a text names; and those behind pg_stat_activity.
constexpr std::array<Oid, 13> text_reader_ids{1940, 2022, 2923, 2924, 2925, 2929, 2930,
                                              2933, 2935, 2936, 2938, 3689, 3690};

constexpr std::array<Oid, 63> equality_operator_ids{
    15,   91,   92,   93,   94,   96,   98,   254,  260,  352,  353,  385,  387,  410,  416,  503,
    532,  533,  607,  620,  649,  670,  792,  900,  974,  1054, 1070, 1093, 1108, 1120, 1130, 1201,
    1220, 1320, 1330, 1500, 1535, 1550, 1616, 1752, 1784, 1804, 1862, 1868, 1955, 2060, 2347, 2360,
    2373, 2386, 2536, 2542, 2860, 2972, 2988, 3222, 3240, 3362, 3516, 3629, 3676, 3882, 5068};
// Those whose equal values cannot be told apart, as 0.2 and 0.20 can.
constexpr std::array<Oid, 15> exact_equality_ids{91,   93,   94,   96,   98,   410,  607, 900,
                                                 1093, 1108, 1320, 1955, 2060, 2972, 3516};
// Membership in an array or a JSON value.
constexpr std::array<Oid, 7> containment_operator_ids{2750, 2751, 2752, 3246, 3247, 3248, 3250};
// Of those, <@ and @> for arrays and for jsonb.
constexpr std::array<Oid, 2> contained_operator_ids{2752, 3250};
constexpr std::array<Oid, 2> contains_operator_ids{2751, 3246};
constexpr std::array<Oid, 25> division_operator_ids{439,  527,  528,  529,  530,  546,  547, 588, 593,
                                                    687,  691,  695,  821,  825,  844,  909, 913, 915,
                                                    1118, 1128, 1585, 1761, 1762, 3347, 3825};
constexpr std::array<Oid, 26> pattern_operator_ids{639,  640,  641,  642,  1055, 1056, 1207, 1208, 1209,
                                                   1210, 1211, 1212, 1226, 1227, 1228, 1229, 1234, 1235,
                                                   1625, 1626, 1627, 1628, 1629, 1630, 2016, 2017};
// Powers and roots, differences of times or addresses, what reads a `json`, and what takes from a JSON value.
constexpr std::array<Oid, 17> partial_operator_ids{596,  965,  1038, 1099, 1328, 2067, 2640, 3285, 3286,
                                                   3287, 3398, 3962, 3963, 3964, 3965, 3966, 3967};
constexpr Oid boolean_equality_id = 91;

// Of SubLinkType.
constexpr std::int64_t exists_link = 0;
constexpr std::int64_t any_link = 2;
constexpr std::int64_t row_link = 3;
constexpr std::int64_t value_link = 4;
constexpr std::int64_t array_link = 6;

}  // namespace policy
