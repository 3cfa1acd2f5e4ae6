// The program under test, and what its demo is known to offer.
import process from "node:process";
import { URL, fileURLToPath } from "node:url";

export const command = process.env.SERVER ?? fileURLToPath(new URL("../../build/mcp-readonly-sql", import.meta.url));
export const args = ["demo"];
export const clientInfo = { name: "client-tests", version: "1" };

export const firstTools = ["list_views", "describe_view", "run_select"];
export const views = [
  "agent.customers",
  "agent.orders",
  "agent.shipments",
  "agent.vw_expedientes_resumen",
  "agent.vw_tramites_estado",
];

export const select = (sql) => ({ name: "run_select", arguments: { sql } });
