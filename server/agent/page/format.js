// How a person reads a value. A format is chosen for a whole column, so that its values line up, in the browser's locale.

/** @typedef {(exact: string) => string} Format */

/** @type {Format} */
export const plainFormat = (exact) => exact;

const decimal = /^-?\d+(\.\d+)?$/;

/** More decimals than these come from a division, and say nothing. */
const mostMeantDecimals = 6;

/** @param {string} value */
export const isYear = (value) => /^(19|20)\d\d$/.test(value);

/** @param {string[]} numbers */
function decimalsFor(numbers) {
  const fractions = numbers.map((number) => number.split(".")[1] ?? "");
  const written = Math.max(0, ...fractions.map(({ length }) => length));
  if (written <= mostMeantDecimals) return written;
  const significant = Math.max(...fractions.map((fraction) => fraction.replace(/0+$/, "").length));
  if (significant === 0) return 0;
  const smallest = Math.min(...numbers.map((number) => Math.abs(Number(number))).filter((size) => size > 0));
  const forThreeDigits = 2 - Math.floor(Math.log10(smallest));
  return Math.max(2, Math.min(significant, forThreeDigits, 20));
}

/**
 * @param {string[]} values
 * @returns {Format}
 */
export function numberFormat(values) {
  if (values.every(isYear)) return plainFormat;
  const decimals = decimalsFor(values.filter((value) => decimal.test(value)));
  const format = new Intl.NumberFormat(undefined, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  // Given a string, Intl keeps the digits that a double would lose. It would show a number past a double's range as ∞.
  return (exact) => (decimal.test(exact) && exact.length < 100 ? format.format(/** @type {`${number}`} */ (exact)) : exact);
}

/**
 * The time on the clock in the server's zone, as if that were UTC. The browser's own zone never shifts it.
 * @param {string} exact
 * @returns {Date | null} Null for infinity, years before 1000, and whatever else is no date.
 */
export function clockTime(exact) {
  const [, day, time = "T00:00:00"] = /^([1-9]\d{3}-\d\d(?:-\d\d)?)(?:(T[\d:.]+)(?:[+-][\d:]+)?)?$/.exec(exact) ?? [];
  const date = new Date(`${day?.padEnd(10, "-01")}${time}Z`);
  return day && !Number.isNaN(date.getTime()) ? date : null;
}

/**
 * @param {Intl.DateTimeFormatOptions} options
 * @returns {(date: Date) => string}
 */
const dateFormat = (options) => new Intl.DateTimeFormat(undefined, { timeZone: "UTC", year: "numeric", ...options }).format;

export const monthOf = dateFormat({ month: "short" });

/**
 * A date on the 1st may be a month or just that day. It takes the query's word, or three of a kind, to tell.
 * @param {Date[]} dates All at midnight.
 * @param {string} name
 * @param {string} sql
 * @returns {(date: Date) => string}
 */
function periodFormat(dates, name, sql) {
  const [selected] = sql.split(/\bwhere\b/i);
  /** @type {(period: string, months: number) => boolean} */
  const are = (period, months) =>
    dates.every((date) => date.getUTCDate() === 1 && date.getUTCMonth() % months === 0) &&
    (name.toLowerCase().endsWith(period) ||
      new RegExp(`date_trunc\\s*\\(\\s*'${period}'`, "i").test(selected) ||
      (period === "month" && new Set(dates.map(Number)).size >= 3));
  if (are("quarter", 3)) return (date) => `Q${date.getUTCMonth() / 3 + 1} ${date.getUTCFullYear()}`;
  if (are("year", 12) && !/month/i.test(name)) return dateFormat({});
  return are("month", 1) ? monthOf : dateFormat({ month: "short", day: "numeric" });
}

/**
 * @param {string[]} values
 * @param {string} name The column's.
 * @param {string} sql
 * @returns {Format}
 */
export function timeFormat(values, name, sql) {
  const dates = values.flatMap((value) => clockTime(value) ?? []);
  const hasTimes = dates.some((date) => date.getTime() % 86_400_000 !== 0);
  const second = dates.some((date) => date.getUTCSeconds() !== 0) ? "2-digit" : undefined;
  const format = hasTimes
    ? dateFormat({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second, hourCycle: "h23" })
    : periodFormat(dates, name, sql);
  return (exact) => {
    const date = clockTime(exact);
    const offset = hasTimes ? /T.*([+-][\d:]+)$/.exec(exact)?.[1] : undefined;
    return date ? format(date) + (offset ? ` UTC${offset.replace("+00:00", "")}` : "") : exact;
  };
}
