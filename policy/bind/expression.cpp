#include "policy/bind/expression.h"

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {

const Expr& Expr::without_casts() const {
  return is(Kind::cast) && &policy::without_casts(*node) != node ? first().without_casts() : *this;
}

const Expr& Expr::under_respelling() const {
  return is(Kind::call) && &policy::under_respelling(*node) != node ? first() : *this;
}

std::optional<std::string> Expr::text() const {
  const Expr& value = under_casts();
  if (!value.is(Kind::constant) || value.is_null() || value.type == "boolean") return std::nullopt;
  return (*value.node)["sval"] ? std::string(value.string()) : literal_in(*value.node);
}

std::vector<const Expr*> conjuncts(const Expr& condition) {
  if (!condition.is(Expr::Kind::boolean, "AND"))
    return condition.node != nullptr ? std::vector{&condition} : std::vector<const Expr*>();
  std::vector<const Expr*> parts;
  for (const Expr* operand : condition.operands) base::append(parts, conjuncts(*operand));
  return parts;
}

}  // namespace policy
