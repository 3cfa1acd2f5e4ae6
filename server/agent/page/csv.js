/**
 * A spreadsheet runs a cell that starts like a formula, even in quotes. An apostrophe keeps it text.
 * @param {string | null} text
 * @param {boolean} isNumber
 */
function field(text, isNumber) {
  if (text === null) return "";
  if (isNumber && /^-?\d[\d.e+-]*$/i.test(text)) return text;
  const inert = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

/**
 * @param {import("./grid.js").Grid} grid
 * @param {string} fileName
 */
export function downloadCsv({ columns, rows }, fileName) {
  const lines = [
    columns.map(({ name }) => field(name, false)),
    ...rows.map((row) => row.map((text, i) => field(text, columns[i].kind === "number"))),
  ];
  const byteOrderMark = "\uFEFF"; // Without it, Excel does not read UTF-8.
  const file = new Blob([byteOrderMark, ...lines.map((fields) => `${fields.join(",")}\r\n`)], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
