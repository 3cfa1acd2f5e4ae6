// PostgreSQL's own data types have the same ids in every release, so the database is not asked about them.
#pragma once

#include <array>
#include <string_view>

#include "server/database/execute/values.h"

namespace database {

struct BuiltinType {
  enum Width { variable, fixed };

  unsigned int id, array_id;
  std::string_view name;
  Width width = variable;
  Encoding::Scalar scalar = Encoding::Scalar::text;
  std::string_view sql_name;  // If it is not the name.
};

// Any other is read like a type of the user's.
inline constexpr auto builtin_type_table = [] {
  using enum BuiltinType::Width;
  using enum Encoding::Scalar;
  return std::to_array<BuiltinType>({
      {16, 1000, "bool", fixed, boolean, "boolean"},
      {17, 1001, "bytea"},
      {18, 1002, "char", fixed, text, "\"char\""},
      {19, 1003, "name", fixed},
      {20, 1016, "int8", fixed, integer, "bigint"},
      {21, 1005, "int2", fixed, integer, "smallint"},
      {23, 1007, "int4", fixed, integer, "integer"},
      {25, 1009, "text"},
      {26, 1028, "oid", fixed},
      {114, 199, "json", variable, json},
      {142, 143, "xml"},
      {600, 1017, "point", fixed},
      {601, 1018, "lseg", fixed},
      {602, 1019, "path"},
      {603, 1020, "box", fixed},
      {604, 1027, "polygon"},
      {628, 629, "line", fixed},
      {650, 651, "cidr"},
      {700, 1021, "float4", fixed, floating, "real"},
      {701, 1022, "float8", fixed, floating, "double precision"},
      {718, 719, "circle", fixed},
      {774, 775, "macaddr8", fixed},
      {790, 791, "money", fixed},
      {829, 1040, "macaddr", fixed},
      {869, 1041, "inet"},
      {1042, 1014, "bpchar", variable, text, "character"},
      {1043, 1015, "varchar", variable, text, "character varying"},
      {1082, 1182, "date", fixed, moment},
      {1083, 1183, "time", fixed, text, "time without time zone"},
      {1114, 1115, "timestamp", fixed, moment, "timestamp without time zone"},
      {1184, 1185, "timestamptz", fixed, moment, "timestamp with time zone"},
      {1186, 1187, "interval", fixed},
      {1266, 1270, "timetz", fixed, text, "time with time zone"},
      {1560, 1561, "bit"},
      {1562, 1563, "varbit", variable, text, "bit varying"},
      {1700, 1231, "numeric"},
      {2206, 2211, "regtype", fixed},
      {2249, 2287, "record"},
      {2950, 2951, "uuid", fixed},
      {3614, 3643, "tsvector"},
      {3615, 3645, "tsquery"},
      {3802, 3807, "jsonb", variable, json},
      {3904, 3905, "int4range"},
      {3906, 3907, "numrange"},
      {3908, 3909, "tsrange"},
      {3910, 3911, "tstzrange"},
      {3912, 3913, "daterange"},
      {3926, 3927, "int8range"},
      {4072, 4073, "jsonpath"},
      {4451, 6150, "int4multirange"},
      {4532, 6151, "nummultirange"},
      {4533, 6152, "tsmultirange"},
      {4534, 6153, "tstzmultirange"},
      {4535, 6155, "datemultirange"},
      {4536, 6157, "int8multirange"},
  });
}();

}  // namespace database
