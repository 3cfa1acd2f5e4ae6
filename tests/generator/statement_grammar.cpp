#include "tests/generator/statement_grammar.h"

namespace test {
namespace {

Grammar names_and_types() {
  return {
      {"name", {"{a|b|\"Ñ\"}", "{name|text|date|position|replace|value}", "{forbidden_name}", "{forbidden_name}"}},
      {"forbidden_name",
       {"pg_typeof", "pg_typeof", "pg_column_size", "pg_column_size", "current_setting", "ts_stat",
        "{tableoid|regclass|record_out|U&\"pg\\005ftypeof\"}"}},
      {"constant",
       {"{1|1.5|.5e1|99999999999|TRUE|FALSE|NULL}", "{'x'|E'\\'é'|$q$;$q$|U&'\\0061'|N'x'|B'10'|X'1f'|'a'\n'b'}",
        "{int4|pg_catalog.text|numeric(3, 1)|bpchar(2)|{number_type}|{text_type}|bit|bit varying(2)} '1'",
        "{date|{timestamp_type}} '2020-01-02'", "{time_type} '03:04'", "interval{ '1' {interval_fields}|(2) '1'}"}},
      {"type",
       {"{simple_type}", "{simple_type}", "{|||SETOF }{simple_type}{[]|[2][]| ARRAY| ARRAY[2]}",
        "SETOF {simple_type}"}},
      {"simple_type",
       {"{number_type}", "{text_type}", "{timestamp_type}", "{time_type}", "{boolean|date|jsonb|tsvector}",
        "bit{| varying}{|(2)}", "interval{|(2)| {interval_fields}}"}},
      {"number_type",
       {"{int|integer|smallint|bigint|int8|pg_catalog.int4}", "{real|float|float(9)|double precision}",
        "{decimal|dec|numeric}{|(9)|(9, 2)}"}},
      {"text_type",
       {"{text|name|\"text\"}", "{varchar|{character|char|national {character|char}|nchar}{| varying}}{|(9)}"}},
      {"timestamp_type", {"timestamp{|(2)}{| with time zone| without time zone}"}},
      {"time_type", {"time{|(2)}{| with time zone| without time zone}"}},
      {"interval_fields",
       {"{year|month|day|hour|minute|year to month|day to hour|{day|hour} to minute}",
        "{|{day|hour|minute} to }second{|(2)}"}},
      {"comparison", {"=", "{<|>|<=|>=|<>|!=}", "OPERATOR({|pg_catalog.}=)"}},
      {"operator", {"{+|-|*|/|%|^}", "{<|>|=|<=|>=|<>}", "{&|#|OPERATOR(pg_catalog.+)}"}},
      {"normal_form", {"NFC", "NFD", "NFKC", "NFKD"}},
  };
}

Grammar calls() {
  return {
      {"any_scalar",
       {"{integer}", "{text}", "{boolean}", "{boolean}", "{array}", "{constant}", "{scalar_call}", "{scalar_call}",
        "{NULL::{type}|CAST(NULL AS {type})|ROW()|{set_call}}"}},
      // What may stand in FROM as well as in an expression.
      {"scalar_call",
       {"{current_date|{current_time|current_timestamp|localtime|localtimestamp}{|(2)}}",
        "CAST({{integer} AS {number_type}|{value} AS text|NULL AS {type}})",
        "TREAT({{integer} AS {number_type}|{value} AS text})",
        "EXTRACT({year|month|day|hour|minute|second|epoch|'dow'} FROM {moment})", "NORMALIZE({text}{|, {normal_form}})",
        "OVERLAY({text}{ PLACING {text} FROM 1{| FOR {integer}}|, {text}, 1})", "POSITION({text} IN {text})",
        "SUBSTRING({text}{ FROM {integer}{| FOR 1}| FOR 1{| FROM {integer}}| SIMILAR {text} ESCAPE '#'|, {integer}})",
        "TRIM({|BOTH |LEADING |TRAILING }{|FROM |{text} FROM }{text})", "NULLIF({text}, {text})",
        "{COALESCE|GREATEST|LEAST}({integer}, {integer})",
        "{pi()|pg_catalog.abs({integer})|\"lower\"(ALL {text})|date({moment})|{text|int4|float8}({integer})}",
        "concat{(VARIADIC {array})|_ws({text}, VARIADIC {array})}", "make_interval({|1, }days {=>|:=} {integer})"}},
      // PostgreSQL drops a cast that changes nothing, and the function inside it then names the column.
      {"set_call",
       {"{text_set}", "{text|pg_catalog.text}({text_set})", "{text|pg_catalog.text}({text_set})",
        "{CAST|TREAT}({text_set} AS text)", "{text(text({text_set}))|text({text_set}::text)|coalesce({text_set})}",
        "{generate_series(1, 2)|int4(generate_series(1, 2))|CAST(jsonb_array_elements('[1]') AS jsonb)}"}},
      {"text_set",
       {"{json|jsonb}_array_elements_text('[\"jit\"]')", "{json|pg_catalog.jsonb}_array_elements_text('[\"jit\"]')",
        "{string_to_table({text}, ',')|unnest(ARRAY[{text}])|json_object_keys(json_build_object('jit', 1))}"}},
      {"record_call",
       {"json_to_record(json_build_object('a', {integer}))", "jsonb_to_recordset('[]')",
        "unnest(ARRAY[ROW({integer})])", "coalesce(ROW({integer}))"}},
      {"aggregate",
       {"{plain_aggregate}", "{plain_aggregate}", "{plain_aggregate} FILTER (WHERE {boolean})", "{ordered}"}},
      {"plain_aggregate",
       {"count(*)", "count({|ALL |DISTINCT }{value})", "{sum|avg|min|max}({|DISTINCT }{{column}|{integer}})",
        "bool_and({boolean})", "{array_agg|jsonb_agg}({value})"}},
      {"ordered",
       {"string_agg({text}, ',' ORDER BY {sort})", "(array_agg({value} ORDER BY {sort}))[1]",
        "{mode()|percentile_disc(0.5)|rank(NULL)} WITHIN GROUP (ORDER BY {sort})"}},
      {"window_function",
       {"{row_number|rank}()", "{first_value|lag}({value})", "{plain_aggregate}{|| FILTER (WHERE {boolean})}"}},
  };
}

Grammar clauses() {
  return {
      {"window", {"()", "({|PARTITION BY {value} }ORDER BY {sort})", "(ORDER BY {integer} {frame})"}},
      {"frame", {"{ROWS|RANGE|GROUPS} {frame_extent}{|| EXCLUDE {CURRENT ROW|GROUP|TIES|NO OTHERS}}"}},
      {"frame_extent", {"{frame_start}", "BETWEEN {frame_start} AND {CURRENT ROW|{UNBOUNDED|{count}} FOLLOWING}"}},
      {"frame_start", {"UNBOUNDED PRECEDING", "CURRENT ROW", "{count} PRECEDING"}},
      {"count", {"1", "2", "{integer}", "(SELECT count({column}) FROM {source})"}},
      // The grammar has a second, narrower kind of expression for BETWEEN's lower bound.
      {"bound",
       {"{|+ |- |@ }{integer}", "{integer} {operator} {integer}::int",
        "{integer} IS {|NOT }{DISTINCT FROM {integer}|DOCUMENT}"}},
      {"sort", {"{value}{|| ASC| DESC| USING {<|>|OPERATOR(pg_catalog.<)}}{|| NULLS {FIRST|LAST}}{|||, {integer}}"}},
      {"limit",
       {"LIMIT {{count}|ALL}{| OFFSET {count}}", "OFFSET {count}{| ROW| ROWS}{| LIMIT 9}",
        "FETCH {FIRST|NEXT} {|{count} |{+1|-0|+1.5} }{ROW|ROWS} {ONLY|ONLY|WITH TIES}"}},
      {"grouping",
       {"{value}", "()", "{ROLLUP|CUBE} ({column}, ({column}, {column}))", "GROUPING SETS ((), {grouping})"}},
      {"join_type", {"JOIN", "{INNER|LEFT} JOIN", "{LEFT|RIGHT|FULL}{| OUTER} JOIN"}},
      // What the advice reads.
      {"filter",
       {"{column} {=|<>} {'x'|'X'|1|{column}}", "{column} {|NOT }IN ('x', 'z')", "{column} = ANY (ARRAY['z'])",
        "name = 'z'", "a = 1", "{column} IS NULL"}},
      {"sample",
       {"TABLESAMPLE {system|bernoulli|pg_catalog.system|system_rows} (100{| + 0 * {integer}}){| REPEATABLE "
        "({integer})}"}},
  };
}

// What the validator or PostgreSQL must refuse.
Grammar refusals() {
  return {
      {"forbidden",
       {"{current_role|current_user|session_user|user|current_catalog|current_schema|version()}",
        "{|pg_catalog.}{pg_typeof|pg_column_size}({value})", "current_setting({text})", "COLLATION FOR ({text})",
        "{1::regclass|CAST({text} AS regrole)|regclass 'pg_am'|regtype({text})}"}},
      {"xml",
       {"{value} IS {|NOT }DOCUMENT", "XMLCONCAT(NULL, NULL)", "XMLFOREST({column}, {value} AS b)",
        "XMLELEMENT(NAME a{|, XMLATTRIBUTES({value} AS b)}{|, {value}})", "XMLEXISTS('a' {passing})",
        "XMLPARSE({DOCUMENT|CONTENT} {text}{| {PRESERVE|STRIP} WHITESPACE})", "XMLPI(NAME a{|, {text}})",
        "XMLROOT(NULL, VERSION {{text}|NO VALUE}{|, STANDALONE {YES|NO|NO VALUE}})",
        "XMLSERIALIZE({DOCUMENT|CONTENT} NULL AS text)"}},
      {"passing", {"PASSING {|BY REF }'<a/>'{| BY VALUE}"}},
      {"xml_table",
       {"XMLTABLE({|XMLNAMESPACES('u' AS n{|, DEFAULT 'u'}), }'a' {passing} COLUMNS {|n int, }{name} "
        "{FOR ORDINALITY|text{| PATH {text}}{| DEFAULT {text}}{| NULL| NOT NULL}})"}},
      {"locking",
       {"FOR {UPDATE|NO KEY UPDATE|SHARE|KEY SHARE}{|| OF {name}{|, s}}{| NOWAIT| SKIP LOCKED}{| FOR SHARE| LIMIT 1}",
        "FOR READ ONLY"}},
      {"write",
       {"DELETE FROM items RETURNING *", "INSERT INTO items ({query}) RETURNING a",
        "UPDATE items SET {a|(a, one)} = ({query}) RETURNING a"}},
      {"misplaced",
       {"{DEFAULT|$1|$1.{name}|$0[1]|ARRAY[]|UNIQUE ({query})|({query})|({query}).{name}}",
        "{{aggregate}|{window_function} OVER {window}|GROUPING({column})|row_number() OVER {name}}",
        "{count|sum|unnest|text|substring|overlay}({|*|DISTINCT {value}|VARIADIC {value}|a => {value}})",
        "{count|sum|unnest|text|substring|overlay}({value}, {value})",
        "{column}{.*.a|.a.b.c|[1].{name}|[:].*|.{name}({value})}", "({value}).*",
        "{value}::{{name}|a.b.c|numeric({value})|varchar(0)}", "{name}({value}{| ORDER BY 1}) '1'",
        "{value} {+|OPERATOR(a.b.+)|OVERLAPS|AND|IN} ({value}, {value})", "{integer} {operator} ANY ({array})",
        "{(SELECT 1 LIMIT 1, 2)|ROW() OVERLAPS ROW()|NOT between}"}},
  };
}

}  // namespace

const Grammar& typed_values() {
  static const Grammar grammar{
      {"integer",
       {"{1|num_nulls({column})}", "{+|-|@|~|OPERATOR(pg_catalog.-)} {integer}", "{integer} {+|-|*|&|#} {integer}",
        "{integer} {/|%} 2", "({integer} ^ 2)::int", "{integer}::{number_type}::int", "length({text})",
        "{array}[{integer}]", "CASE {integer} WHEN {integer} THEN 1 WHEN 2 THEN {integer}{| ELSE 0} END",
        "CASE WHEN {boolean} THEN {integer}{| ELSE {integer}} END", "(SELECT count(*) FROM {source})"}},
      {"text",
       {"{'x'::text|concat({column})}", "{text} || {text}", "({value})::{text_type}", "CAST({value} AS {text_type})",
        "{text} COLLATE {\"C\"|pg_catalog.\"default\"}", "to_jsonb({text}) ->> {integer}", "{moment}::text"}},
      {"moment",
       {"timestamp '2020-01-02 03:04'", "{moment} AT TIME ZONE 'UTC'", "{moment} + {integer} * interval '1' day"}},
      {"array",
       {"(ARRAY[{integer}])", "ARRAY[{integer}, {integer}]", "ARRAY[[{integer}], [{integer}]]", "ARRAY[]::int[]",
        "ARRAY(SELECT {integer} FROM {source})", "{array}[{|{integer}}:{|{integer}}]"}},
      {"boolean",
       {"({column} IS NOT NULL)", "{value} {IS NULL|IS NOT NULL|ISNULL|NOTNULL}", "{integer} {comparison} {integer}",
        "({integer}, {text}) {comparison} {ROW(1, {text})|(SELECT 1, {text})}", "{boolean} {AND|OR} {boolean}",
        "NOT {boolean}", "{boolean} IS {|NOT }{TRUE|FALSE|UNKNOWN}",
        "{text} {|NOT }{LIKE|ILIKE|SIMILAR TO} {text}{| ESCAPE '#'}",
        "{{column}|{text}} IS {|NOT }DISTINCT FROM {NULL|{text}}",
        "{integer} {|NOT }BETWEEN {|SYMMETRIC |ASYMMETRIC }{bound} AND {integer}",
        "{integer} {|NOT }IN ({{integer}, {integer}|SELECT {integer} FROM {source}})",
        "{integer} {comparison} {ANY|SOME|ALL} ({{array}|SELECT {integer}})",
        "{text} {|NOT }{LIKE|ILIKE} {ANY|ALL} ({ARRAY[{text}]|SELECT {text}})",
        "{text} IS {|NOT }{|{normal_form} }NORMALIZED", "{|ROW}({moment}, {moment}) OVERLAPS ({moment}, {moment})",
        "{|NOT }EXISTS ({query})", "(SELECT max(b) = 'AB' FROM agent.words)"}},
  };
  return grammar;
}

const Grammar& phrases() {
  static const Grammar grammar = [] {
    Grammar all;
    for (const auto part : {names_and_types, calls, clauses, refusals}) all.merge(part());
    return all;
  }();
  return grammar;
}

}  // namespace test
