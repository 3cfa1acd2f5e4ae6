// Why there is no answer, for the person who asked. The server's own messages are for a model or an administrator.

const notAllowed = "The model tried to use something that you may not see or use, and was stopped.";
const noQuery = "The model could not write a query that works. Try asking in other words.";
const askAdministrator = "Try again later, and tell your administrator if it goes on.";

/** @type {Record<string, string | undefined>} */
const sentences = {
  STATEMENT_BLOCKED: "The model tried to do something other than read, and was stopped.",
  RELATION_NOT_ALLOWED: notAllowed,
  FUNCTION_NOT_ALLOWED: notAllowed,
  PERMISSION_DENIED: notAllowed,
  SYNTAX_ERROR: noQuery,
  INVALID_QUERY: noQuery,
  INVALID_ARGUMENT: noQuery,
  INPUT_TOO_LARGE: "That is too much to handle at once. Ask something narrower.",
  COST_EXCEEDED: "That would be too much work for the database. Ask something narrower.",
  TIMEOUT: "That took too long. Try again, or ask something narrower.",
  BUSY: "There are too many questions at the moment. Try again in a minute.",
  CANCELLED: "The question was stopped.",
  TENANT_REQUIRED: "Your account has not been given access to this data. Ask your administrator.",
  MODEL_UNAVAILABLE: `The model is not available, or came to no answer. ${askAdministrator}`,
  DATABASE_UNAVAILABLE: `The database is not available. ${askAdministrator}`,
};

/** @param {string} code */
export function inPlainWords(code) {
  return `${sentences[code] ?? `The server could not answer. ${askAdministrator}`} Nothing was changed.`;
}
